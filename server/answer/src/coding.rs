//! The route through code: have a program written, judge what it gave, and repair it.

use askdf_model::{Message, ModelError, Reply, Request, Role, Steer, Style};
use askdf_program::{Author, Program, quote};
use askdf_runner::FailureKind;
use serde_json::Value;

use crate::execute::{empty_filter, execute};
use crate::method::Inquiry;
use crate::prompt::PROGRAM_START;
use crate::replies::{Written, is_complete, steer};
use crate::{Answer, Doubt, Error, Event, Stage, doubts, faithful, mend, prompt};

const TEMPERATURE: f32 = 0.7;

#[derive(Clone)]
pub struct Draft {
    pub answer: Answer,
    pub verdict: Verdict,
}

#[derive(Clone, PartialEq)]
pub enum Verdict {
    Answered,
    /// There is no answer, and no other program or reading may overrule that.
    Final,
    /// The program is at fault; this is the evidence for the model.
    Faulty(String),
}

/// One program, streamed to the user. `rejected` is an earlier one and its problem.
pub fn draft(inquiry: &mut Inquiry, rejected: Option<(&str, &str)>) -> Result<Draft, Error> {
    let (spec, model) = inquiry.session.model(Role::Coder, inquiry.job)?;
    let mut messages = prompt::coding(inquiry.table, inquiry.question, spec.style);
    if let Some((program, problem)) = rejected {
        messages = prompt::repairing(&messages, program, problem);
    }
    inquiry.job.begin(if rejected.is_some() { Stage::Repairing } else { Stage::Writing })?;
    let attempt = inquiry.question.attempt;
    let request = request(messages, spec.style, if attempt == 0 { 0.0 } else { TEMPERATURE }, attempt);
    let table = inquiry.table;
    let show = |text: &str, report: &mut dyn FnMut(Event)| {
        let verdict = steer(text, table, &spec);
        if verdict != Steer::Refuse {
            report(Event::Text(text.to_owned()));
        }
        verdict
    };
    let reply = inquiry.generate(&model, &request, &[request.seed], show)?.remove(0);
    judge(inquiry, &reply, spec.style)
}

/// Programs sampled for a vote, numbered from `first`.
pub fn samples(inquiry: &mut Inquiry, first: usize, count: usize) -> Result<Vec<Draft>, Error> {
    let (spec, model) = inquiry.session.model(Role::Coder, inquiry.job)?;
    inquiry.job.begin(Stage::Voting)?;
    let request =
        request(prompt::coding(inquiry.table, inquiry.question, spec.style), spec.style, TEMPERATURE, 0);
    let seeds =
        (first..first + count).map(|n| inquiry.question.attempt + 1000 * n as u64).collect::<Vec<_>>();
    let table = inquiry.table;
    let replies = inquiry.generate(&model, &request, &seeds, |text, _| steer(text, table, &spec))?;
    replies.iter().map(|reply| judge(inquiry, reply, spec.style)).collect()
}

/// `failed`, or a faithful correction of it made in at most `tries` turns.
pub fn repair(inquiry: &mut Inquiry, failed: Draft, tries: usize) -> Result<Draft, Error> {
    let mut latest = failed.clone();
    for repairs in 1..=tries {
        let (Verdict::Faulty(problem), Some(program)) = (&latest.verdict, &latest.answer.program) else {
            break;
        };
        let mut next = match draft(inquiry, Some((program, problem))) {
            // With no room left for a repair, the first failure is the more useful thing to report.
            Err(Error::Model(ModelError::TooLong { .. })) => break,
            next => next?,
        };
        next.answer.evidence.repairs = repairs;
        match next.verdict {
            Verdict::Faulty(_) if next.answer.program == latest.answer.program => break,
            Verdict::Faulty(_) => latest = next,
            Verdict::Final => return Ok(next),
            Verdict::Answered => {
                return Ok(if stands_in(inquiry, &failed, &mut next) { next } else { failed });
            }
        }
    }
    Ok(failed)
}

/// Whether `other` answers the question that `failed` tried to. If so, its substitutions go in its notes.
pub fn stands_in(inquiry: &Inquiry, failed: &Draft, other: &mut Draft) -> bool {
    let program = Program::parse(other.answer.program.as_deref().unwrap_or_default());
    let Some(notes) = faithful::substitutions(inquiry.table, &inquiry.words(), &failed.answer, &program)
    else {
        return false;
    };
    other.answer.doubt(Doubt::Repaired, None);
    for note in notes {
        other.answer.doubt(Doubt::Substitution, Some(note));
    }
    true
}

fn request(messages: Vec<Message>, style: Style, temperature: f32, seed: u64) -> Request {
    // Other models may think aloud first.
    let max_tokens = if style == Style::Askdf { 300 } else { 2048 };
    Request { messages, start: PROGRAM_START.to_owned(), max_tokens, temperature, seed }
}

fn judge(inquiry: &mut Inquiry, reply: &Reply, style: Style) -> Result<Draft, Error> {
    let (table, asked) = (inquiry.table, inquiry.words());
    let settled = |answer: Answer, reason: String| {
        Ok(Draft { answer: answer.withheld(reason), verdict: Verdict::Final })
    };
    let faulty = |answer: Answer, problem: String| Ok(Draft { answer, verdict: Verdict::Faulty(problem) });

    let is_cut = reply.cut && !is_complete(&reply.text, table, style);
    let program = match Written::read(&reply.text, table, style) {
        Written::Refusal(reason) => return settled(Answer::default(), reason),
        Written::Program(program) | Written::Compiled(program) if is_cut => {
            let answer = Answer { program: Some(program.text().to_owned()), ..Answer::default() };
            return faulty(answer.withheld("The model's program was cut off."), "It is too long.".to_owned());
        }
        Written::Program(program) | Written::Compiled(program) => program,
    };
    let program = mend::mend(table, program);
    let mut answer = execute(inquiry.session, table, &program, Author::Model, inquiry.job)?;

    let failure = answer.failure.as_ref().map(|failure| &failure.kind);
    if !answer.blocked_by.is_empty() || matches!(failure, Some(FailureKind::Ambiguous)) {
        return Ok(Draft { answer, verdict: Verdict::Final });
    }
    if let Some(name) = faithful::lacking_column(table, &asked, &answer) {
        return settled(answer, format!("The table has no column for {}.", quote(&name)));
    }
    let absent = mend::absent_values(table, &program);
    if let Some(test) = absent.iter().find(|test| !faithful::is_truly_absent(table, &asked, test)) {
        return faulty(answer.withheld(mend::absence(test)), faithful::evidence(table, test));
    }
    let is_empty = empty_filter(&answer.steps).is_some();
    // "Is there any?" is rightly answered by an absence, and "all but" is untouched by one.
    let is_yes_or_no = matches!(answer.answer.as_deref(), Some([Value::Bool(_)]));
    let is_alone = |column: &str| program.cell_tests().iter().filter(|t| t.column == column).count() == 1;
    let decisive = absent.iter().find(|test| !test.negated && (is_empty || is_alone(&test.column)));
    if let Some(test) = decisive.filter(|_| !is_yes_or_no) {
        return settled(answer, mend::absence(test));
    }
    if let Some(reason) = answer.reason.clone() {
        return if is_empty { settled(answer, reason) } else { faulty(answer, reason) };
    }
    match faithful::lookalikes(table, &asked, &program) {
        Ok(notes) => notes.into_iter().for_each(|note| answer.doubt(Doubt::Substitution, Some(note))),
        Err(reason) => return settled(answer, reason),
    }
    doubts::weigh_tokens(&mut answer, reply, style);
    doubts::weigh_words(&mut answer, table, &inquiry.question.text, &program);
    Ok(Draft { answer, verdict: Verdict::Answered })
}
