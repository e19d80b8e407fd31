//! The route through code: have a program written, judge what it gave, and repair it.

use askdf_model::{Message, ModelError, Reply, Request, Role, Style};
use askdf_program::{Author, Program, end_of_program, extract, quote};
use askdf_runner::FailureKind;
use serde_json::Value;

use crate::execute::{empty_filter, execute};
use crate::method::Inquiry;
use crate::prompt::{PROGRAM_START, REFUSAL};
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
    let report = &mut *inquiry.job.report;
    let mut stream = |text: &str| {
        report(Event::Text(text.to_owned()));
        !is_complete(text)
    };
    let reply = model.generate(&request, &mut stream, inquiry.job.cancel)?;
    judge(inquiry, &reply)
}

/// Programs sampled for a vote, numbered from `first`.
pub fn samples(inquiry: &mut Inquiry, first: usize, count: usize) -> Result<Vec<Draft>, Error> {
    let (spec, model) = inquiry.session.model(Role::Coder, inquiry.job)?;
    inquiry.job.begin(Stage::Voting)?;
    let request =
        request(prompt::coding(inquiry.table, inquiry.question, spec.style), spec.style, TEMPERATURE, 0);
    let seeds =
        (first..first + count).map(|n| inquiry.question.attempt + 1000 * n as u64).collect::<Vec<_>>();
    let replies = model.sample_while(&request, &seeds, &mut |text| !is_complete(text), inquiry.job.cancel)?;
    replies.iter().map(|reply| judge(inquiry, reply)).collect()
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

fn is_complete(text: &str) -> bool {
    let has_refused = || refusal(&Program::parse(&extract(text))).is_some();
    text.trim_end_matches(' ').ends_with('\n') && text.contains(REFUSAL) && has_refused()
        || end_of_program(text).is_some()
}

/// The reason, if the plan is a refusal.
fn refusal(program: &Program) -> Option<String> {
    let reason = program.plan()?.strip_prefix(REFUSAL)?;
    let reason =
        reason.strip_prefix([':', '.']).or(reason.is_empty().then_some(""))?.trim().trim_end_matches('.');
    let mut letters = reason.chars();
    Some(match letters.next() {
        Some(first) => format!("{}{}.", first.to_uppercase(), letters.as_str()),
        None => "The table doesn't hold what the question asks for.".to_owned(),
    })
}

fn judge(inquiry: &mut Inquiry, reply: &Reply) -> Result<Draft, Error> {
    inquiry.tokens += reply.generated;
    let (table, asked) = (inquiry.table, inquiry.words());
    let settled = |answer: Answer, reason: String| {
        Ok(Draft { answer: answer.withheld(reason), verdict: Verdict::Final })
    };
    let faulty = |answer: Answer, problem: String| Ok(Draft { answer, verdict: Verdict::Faulty(problem) });

    let text = extract(&reply.text[..end_of_program(&reply.text).unwrap_or(reply.text.len())]);
    let program = Program::parse(&format!("{}\n", text.trim_end()));
    if let Some(reason) = refusal(&program) {
        return settled(Answer::default(), reason);
    }
    if reply.cut && end_of_program(&reply.text).is_none() {
        let answer = Answer { program: Some(text), ..Answer::default() };
        return faulty(answer.withheld("The model's program was cut off."), "It is too long.".to_owned());
    }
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
    doubts::weigh_tokens(&mut answer, reply);
    doubts::weigh_words(&mut answer, table, &inquiry.question.text, &program);
    Ok(Draft { answer, verdict: Verdict::Answered })
}
