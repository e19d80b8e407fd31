//! `askdf eval`: one line a question, holding the answer and how each route did.

use std::sync::atomic::AtomicBool;

use askdf_answer::{Job, Session};
use askdf_table::Table;
use serde_json::{Value, json};

use crate::cases::{self, Case};
use crate::journal::{self, Run};
use crate::{EvalError, Plan, Progress, Report};

pub fn evaluate(
    session: &Session,
    plan: &Plan,
    progress: Progress,
    cancel: &AtomicBool,
) -> Result<Report, EvalError> {
    let cases = cases::load(plan)?;
    if let Some(case) = cases.iter().find(|case| case.answer.is_none()) {
        return Err(EvalError::NoGold(case.id.clone()));
    }
    let run = Run { session, plan, cases: &cases, command: "eval", progress, cancel };
    let lines = journal::run(&run, |case, table, job| score(session, plan, case, table, job))?;
    Ok(Report::of(&lines))
}

fn score(
    session: &Session,
    plan: &Plan,
    case: &Case,
    table: &Table,
    job: &mut Job,
) -> Result<Value, EvalError> {
    let (question, gold) = (case.question(), case.gold());
    let answer = session.ask(table, &question, job)?;
    let (mut code, mut reading) = (answer.evidence.code.clone(), answer.evidence.reading.clone());
    if plan.both && code.is_none() {
        code = Some(session.write(table, &question, None, job)?.answer);
    }
    if plan.both && reading.is_none() {
        reading = Some(session.read(table, &question, job)?.answer);
    }
    let route = |given: &Option<Option<Vec<Value>>>| {
        given.as_ref().map(|given| json!({"answer": given, "correct": gold.accepts(given.as_deref())}))
    };
    let agree = match (&code, &reading) {
        (Some(Some(code)), Some(Some(reading))) => gold.with_items(code).accepts(Some(reading)),
        _ => false,
    };
    let mut line = json!(answer);
    line["correct"] = json!(gold.accepts(answer.answer.as_deref()));
    line["fuzzy"] = json!(gold.nearly_accepts(answer.answer.as_deref()));
    line["question"] = json!(case.question);
    line["gold"] = json!(case.answer);
    line["routes"] = json!({"code": route(&code), "reading": route(&reading), "agree": agree});
    line["routes"]["first_program"] = json!(route(&answer.evidence.first_program));
    line["evidence"] = json!(answer.evidence);
    Ok(line)
}
