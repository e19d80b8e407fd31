//! `askdf dataset`: training examples from the programs and readings that reach the gold answer.

use std::fmt;
use std::sync::atomic::AtomicBool;

use askdf_answer::prompt::{self, REFUSAL};
use askdf_answer::{Answer, Job, Session, Written, cell_notes, item_text};
use askdf_model::{Message, Style};
use askdf_program::{Author, Program, Severity};
use askdf_table::Table;
use serde::Serialize;
use serde_json::{Value, json};

use crate::cases::{self, Case};
use crate::journal::{self, Run};
use crate::metric::Gold;
use crate::{EvalError, Plan, Progress};

#[derive(Serialize)]
pub struct Yield {
    pub questions: usize,
    pub programs: usize,
    pub repairs: usize,
    pub readings: usize,
    pub selections: usize,
    pub dropped: usize,
}

/// Writes the examples to `plan.out`. What each question gave, or why it gave nothing, is kept
/// beside it in a `.log` file, which is also what a killed run resumes from.
pub fn dataset(
    session: &Session,
    plan: &Plan,
    progress: Progress,
    cancel: &AtomicBool,
) -> Result<Yield, EvalError> {
    let cases = cases::load(plan)?;
    let log = Plan { out: plan.out.with_added_extension("log"), questions: plan.questions.clone(), ..*plan };
    if plan.out.exists() && !log.out.exists() {
        return Err(EvalError::Occupied(plan.out.clone()));
    }
    let run = Run { session, plan: &log, cases: &cases, command: "dataset", progress, cancel };
    let lines = journal::run(&run, |case, table, job| match &case.program {
        Some(program) => written(session, case, table, program, job),
        None => taught(session, case, table, job),
    })?;

    let examples = lines.iter().flat_map(|line| line["examples"].as_array()).flatten().collect::<Vec<_>>();
    let text = examples.iter().map(|example| format!("{example}\n")).collect::<String>();
    std::fs::write(&plan.out, text).map_err(crate::file_error(&plan.out))?;
    let count = |task: &str| examples.iter().filter(|example| example["task"] == task).count();
    Ok(Yield {
        questions: cases.len(),
        programs: count("code"),
        repairs: count("repair"),
        readings: count("reading"),
        selections: count("selector"),
        dropped: cases.len() - count("code"),
    })
}

/// A program that came with its question is held to the same checks as a teacher's.
fn written(
    session: &Session,
    case: &Case,
    table: &Table,
    program: &str,
    job: &mut Job,
) -> Result<Value, EvalError> {
    let mut question = case.question();
    for turn in &mut question.earlier {
        if let Written::Compiled(whole) = Written::read(&turn.program, table, Style::Askdf) {
            whole.text().clone_into(&mut turn.program);
        }
    }
    let coding = prompt::coding(table, &question, Style::Askdf);
    let (parsed, is_compiled) = match Written::read(program, table, Style::Askdf) {
        Written::Refusal(_) => {
            return Ok(json!({"examples": [example(case, "code", coding, program)], "answer": null}));
        }
        Written::Compiled(parsed) => (parsed, true),
        Written::Program(parsed) => (parsed, false),
    };
    let program = parsed.text();
    let answer = session.run(table, program, job)?;
    let findings = parsed.check(table.names(), Author::Model);
    let mut faults = findings.into_iter().filter(|finding| matches!(finding.severity, Severity::Error));
    let misspellings = cell_notes(table, &parsed);
    let is_misspelt = case.answer.is_none() && !misspellings.is_empty();
    let fault = (faults.next().map(|finding| finding.message))
        .or(answer.reason.clone())
        .or(is_misspelt.then(|| misspellings.join(" ")))
        .or(case.answer.as_ref().and_then(|_| shortfall(case, &answer)));
    if let Some(fault) = fault {
        return Ok(json!({"dropped": fault}));
    }
    let mut examples = vec![example(case, "code", coding, program)];
    examples[0]["compiled"] = is_compiled.into();
    examples.extend(case.answer.as_ref().and_then(|_| reading_example(case, table)));
    Ok(json!({"examples": examples, "answer": answer.answer, "notes": answer.notes}))
}

fn taught(session: &Session, case: &Case, table: &Table, job: &mut Job) -> Result<Value, EvalError> {
    let (question, gold) = (case.question(), case.gold());
    let coding = prompt::coding(table, &question, Style::Askdf);
    let first = session.write(table, &question, None, job)?;
    let mut last = first.clone();
    if let Some(problem) = shortfall(case, &first) {
        last = session.write(table, &question, Some((&reply(&first), &problem)), job)?;
    }
    let fault = shortfall(case, &last);
    let mut examples = Vec::new();
    if fault.is_none() {
        examples.push(example(case, "code", coding.clone(), &reply(&last)));
        // A repair is taught only from evidence that exists when answering, never from the gold answer.
        if let (Some(program), Some(problem), Some(_)) = (&first.program, &first.reason, &last.answer) {
            examples.push(example(
                case,
                "repair",
                prompt::repairing(&coding, program, problem),
                &reply(&last),
            ));
        }
    }
    examples.extend(reading_example(case, table));
    let choice = if shortfall(case, &first).is_none() {
        Some("code")
    } else {
        let read = session.read(table, &question, job)?.answer;
        (read.is_some() && gold.accepts(read.as_deref())).then_some("reading")
    };
    let selecting = prompt::selecting(table, &question, Style::Askdf);
    examples.extend(choice.map(|choice| example(case, "selector", selecting, choice)));
    Ok(json!({"examples": examples, "dropped": fault}))
}

/// What keeps `answer` from being an example, worded for the teacher.
fn shortfall(case: &Case, answer: &Answer) -> Option<String> {
    let gold = case.gold();
    // A failed program also gives no answer, but only a refusal is the right way to give none.
    let is_right =
        gold.accepts(answer.answer.as_deref()) && (answer.answer.is_some() || answer.program.is_none());
    match (&gold, is_right) {
        (_, true) => {
            states_the_answer(case, answer).then(|| "It states the answer; compute it from df.".to_owned())
        }
        (Gold::NoAnswer, false) => {
            Some(format!("The table can't answer this; make the plan “{REFUSAL}: why”."))
        }
        (_, false) => {
            Some(format!("The right answer is {}, but it gave {}", json!(case.answer), answer.summary()))
        }
    }
}

/// The checker rejects a result that ignores `df`; this finds the answer smuggled in through a filter.
fn states_the_answer(case: &Case, answer: &Answer) -> bool {
    let (Some(program), Some(items)) = (&answer.program, &answer.answer) else { return false };
    let tests = Program::parse(program).cell_tests();
    let question = askdf_program::fold(&case.question);
    let is_mentioned =
        |text: &str| text.split_whitespace().any(|word| question.contains(&askdf_program::fold(word)));
    items
        .iter()
        .map(item_text)
        .all(|item| tests.iter().any(|test| test.value == item) && !is_mentioned(&item))
}

fn reply(answer: &Answer) -> String {
    let reason = answer.reason.as_deref().unwrap_or_default();
    answer.program.clone().unwrap_or_else(|| format!("{} {REFUSAL}: {reason}", prompt::PROGRAM_START))
}

fn reading_example(case: &Case, table: &Table) -> Option<Value> {
    let messages = prompt::reading(table, &case.question(), Style::Askdf, usize::MAX)?;
    let items = case.answer.clone().flatten().map(|items| items.iter().map(item_text).collect::<Vec<_>>());
    Some(example(case, "reading", messages, &items.map_or(REFUSAL.to_owned(), |items| items.join(" | "))))
}

fn example(case: &Case, task: &str, mut messages: Vec<Message>, reply: &str) -> Value {
    messages.push(Message::assistant(reply.trim_end()));
    json!({"id": case.id, "task": task, "messages": messages})
}

impl fmt::Display for Yield {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Yield { questions, programs, repairs, readings, selections, dropped } = self;
        write!(
            f,
            "Questions: {questions} ({dropped} gave no program). Programs: {programs}. Repairs: {repairs}. \
             Direct answers: {readings}. Selector examples: {selections}."
        )
    }
}
