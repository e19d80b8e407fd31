//! Which stages a question goes through, and how much each may spend.

use std::time::Instant;

use askdf_model::{Device, Model, Reply, Request, Role, Steer};
use askdf_program::{Author, Program};
use askdf_table::Table;

use crate::coding::{self, Draft, Verdict};
use crate::execute::execute;
use crate::words::words;
use crate::{
    Answer, Cost, Doubt, Effort, Error, Event, Job, Question, Selector, Session, Settings, mend, reading,
    select,
};

/// What `normal` may spend on generating. It is counted in tokens at each device's usual rate, not by the
/// clock, so that a busy machine gives the same answer as an idle one.
const BUDGET_SECONDS: f32 = 15.0;
const SAMPLES: usize = 4;

/// One question on its way to an answer.
pub struct Inquiry<'a, 'job> {
    pub session: &'a Session,
    pub table: &'a Table,
    pub question: &'a Question,
    pub job: &'a mut Job<'job>,
    pub cost: Cost,
}

impl Inquiry<'_, '_> {
    /// A reply for each seed, added to the cost. `steer` sees each grow, and can report on it.
    pub fn generate(
        &mut self,
        model: &Model,
        request: &Request,
        seeds: &[u64],
        mut steer: impl FnMut(&str, &mut dyn FnMut(Event)) -> Steer,
    ) -> Result<Vec<Reply>, Error> {
        let (started, report) = (Instant::now(), &mut *self.job.report);
        let replies = model.sample_while(request, seeds, &mut |text| steer(text, report), self.job.cancel)?;
        self.cost.seconds += started.elapsed().as_secs_f64();
        for reply in &replies {
            self.cost.read += reply.prompt_tokens - reply.reused;
            self.cost.generated += reply.generated;
        }
        Ok(replies)
    }

    /// The words of the question and of those that it follows up.
    pub fn words(&self) -> Vec<String> {
        let earlier = crate::prompt::thread(self.question).iter().map(|turn| &turn.question);
        earlier.chain([&self.question.text]).flat_map(|text| words(text)).collect()
    }
}

/// The roles that these settings can call on.
pub fn roles(settings: &Settings) -> Vec<Role> {
    match (settings.selector, settings.effort) {
        (Selector::Model, _) => vec![Role::Coder, Role::Reader, Role::Selector],
        (Selector::Evidence, Effort::Fast) => vec![Role::Coder],
        (Selector::Evidence, _) => vec![Role::Coder, Role::Reader],
    }
}

pub fn answer(inquiry: &mut Inquiry) -> Result<Answer, Error> {
    let settings = inquiry.session.settings();
    if let Some(program) = &inquiry.question.fix {
        return fix(inquiry, program);
    }
    let mut read = None;
    if settings.selector == Selector::Model && select::prefers_reading(inquiry)? {
        read = reading::read(inquiry)?;
        if let Some(answer) = read.clone().filter(|answer| answer.answer.is_some()) {
            return Ok(with_routes(answer, None, read.as_ref()));
        }
    }

    let first = coding::draft(inquiry, None)?;
    let unaided = first.answer.answer.clone();
    let mut answer = improve(inquiry, first, read)?;
    answer.evidence.first_program = Some(unaided);
    Ok(answer)
}

/// Repairs, votes and reads, as far as the effort and the first program call for.
fn improve(inquiry: &mut Inquiry, first: Draft, mut read: Option<Answer>) -> Result<Answer, Error> {
    let settings = inquiry.session.settings();
    let effort = settings.effort;
    let (coder, model) = inquiry.session.model(Role::Coder, inquiry.job)?;
    let device = model.device();
    // Repairs and votes don't make the built-in model right more often, so they must be asked for.
    let may_retry = effort == Effort::Thorough || !coder.is_builtin();
    let is_cpu = matches!(device, Device::Cpu);
    let first = coding::repair(inquiry, first, if may_retry { repairs(effort, &device) } else { 0 })?;
    if first.verdict == Verdict::Final || effort == Effort::Fast {
        return Ok(with_routes(first.answer.clone(), Some(&first.answer), None));
    }

    // Most programs have an unlikely token, so on a CPU that alone isn't worth several times the wait.
    let has = |doubt: Doubt| first.answer.evidence.doubts.contains(&doubt);
    let is_doubtful = has(Doubt::UnusedWord) || (has(Doubt::UnlikelyToken) && !is_cpu);
    let is_convincing = first.verdict == Verdict::Answered && !is_doubtful;
    let wants_more = effort == Effort::Thorough || (may_retry && !is_convincing);
    // Under review each sample would be one more program for the user to read.
    let may_vote = !settings.review && askdf_runner::sandbox().is_ok();
    let (mut opinions, mut asked) = (Vec::new(), 1);
    if first.verdict == Verdict::Answered {
        opinions.push(first.answer.clone());
    }
    if wants_more && may_vote {
        asked += vote(inquiry, &first, &device, &mut opinions)?;
    }

    let reader = inquiry.session.spec(Role::Reader)?.style;
    let by_code = select::elect(opinions.clone(), asked, reader).unwrap_or(first.answer.clone());
    // On a CPU reading can take a minute, so at `normal` it only stands in for a failed program.
    let is_second_opinion = wants_more && (effort == Effort::Thorough || !is_cpu);
    if read.is_none() && (opinions.is_empty() || is_second_opinion) {
        read = reading::read(inquiry)?;
    }
    let Some(mut reading) = read.clone().filter(|answer| answer.answer.is_some()) else {
        return Ok(with_routes(by_code.clone(), Some(&by_code), read.as_ref()));
    };
    if let Some(reason) = by_code.reason.as_ref() {
        reading.notes.push(format!("No program gave an answer. {reason}"));
    }
    opinions.push(reading);
    let chosen = select::elect(opinions, asked + 1, reader).unwrap_or(first.answer);
    Ok(with_routes(chosen, Some(&by_code), read.as_ref()))
}

/// Adds sampled programs' answers to `opinions`, and returns how many were sampled.
fn vote(
    inquiry: &mut Inquiry,
    first: &Draft,
    device: &Device,
    opinions: &mut Vec<Answer>,
) -> Result<usize, Error> {
    let is_thorough = inquiry.session.settings().effort == Effort::Thorough;
    // A CPU writes one program at a time, so it can stop as soon as the outcome is clear.
    let (batch, seconds_a_token) = if matches!(device, Device::Cpu) { (1, 0.065) } else { (SAMPLES, 0.01) };
    let mut sampled = 0;
    while sampled < SAMPLES {
        let next_costs = inquiry.cost.generated / (sampled + 1 + first.answer.evidence.repairs);
        let is_spent = (inquiry.cost.generated + next_costs) as f32 * seconds_a_token > BUDGET_SECONDS;
        let most = opinions.iter().map(|a| opinions.iter().filter(|b| select::agree(a, b)).count()).max();
        if !is_thorough && (is_spent || most >= Some(3)) {
            break;
        }
        for mut sample in coding::samples(inquiry, sampled + 1, batch)? {
            if sample.verdict == Verdict::Answered
                && (first.verdict == Verdict::Answered || coding::stands_in(inquiry, first, &mut sample))
            {
                opinions.push(sample.answer);
            }
        }
        sampled += batch;
    }
    Ok(sampled)
}

fn repairs(effort: Effort, device: &Device) -> usize {
    match (effort, device) {
        (Effort::Fast, _) => 0,
        (Effort::Normal, Device::Cpu) => 1,
        (Effort::Normal, _) => 2,
        (Effort::Thorough, _) => 3,
    }
}

/// Corrects a program that the user has in hand: without the model where respelling is enough.
fn fix(inquiry: &mut Inquiry, program: &str) -> Result<Answer, Error> {
    let program = mend::mend(inquiry.table, Program::parse(program));
    let answer = execute(inquiry.session, inquiry.table, &program, Author::User, inquiry.job)?;
    match answer.reason.clone().filter(|_| answer.blocked_by.is_empty()) {
        Some(problem) => {
            Ok(coding::repair(inquiry, Draft { answer, verdict: Verdict::Faulty(problem) }, 2)?.answer)
        }
        None => Ok(answer),
    }
}

fn with_routes(mut answer: Answer, code: Option<&Answer>, reading: Option<&Answer>) -> Answer {
    answer.evidence.code = code.map(|code| code.answer.clone());
    answer.evidence.reading = reading.map(|reading| reading.answer.clone());
    answer
}
