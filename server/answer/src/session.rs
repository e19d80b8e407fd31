//! The expensive things that questions share: models, the worker and earlier answers.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use askdf_model::{Model, Role, Spec, resolve};
use askdf_program::{Author, Program};
use askdf_runner::{Limits, RunnerError, Worker};
use askdf_table::Table;

use crate::method::{self, Inquiry};
use crate::{Answer, Cost, Error, Event, Job, Question, Settings, Stage, coding, execute, prompt, reading};

const LONGEST_QUESTION: usize = 2000;
const REMEMBERED_ANSWERS: usize = 64;

pub struct Session {
    python: PathBuf,
    settings: Settings,
    models: Mutex<Vec<(Spec, Arc<Model>)>>,
    /// Held while a model loads, so that `status` never waits for one.
    loading: Mutex<()>,
    worker: Mutex<Option<Worker>>,
    answers: Mutex<VecDeque<(u64, Question, Answer)>>,
    last_used: Mutex<Instant>,
}

pub struct Download {
    pub name: String,
    pub bytes: Option<u64>,
}

pub struct Status {
    pub model: String,
    /// `None` until the model is loaded.
    pub device: Option<String>,
}

impl Session {
    /// Starts nothing: models and the worker come up when first needed.
    pub fn new(python: PathBuf, settings: Settings) -> Session {
        Session {
            python,
            settings,
            models: Mutex::default(),
            loading: Mutex::default(),
            worker: Mutex::default(),
            answers: Mutex::default(),
            last_used: Mutex::new(Instant::now()),
        }
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Lets pandas import while the caller does something else.
    pub fn start_worker(&self) {
        // A failure to start is reported by the run that needs the worker.
        if let Ok(mut worker) = self.worker.try_lock()
            && worker.is_none()
        {
            *worker = Worker::start(&self.python, self.limits()).ok();
        }
    }

    /// What a question may have to download first, over all roles.
    pub fn pending_download(&self) -> Result<Option<Download>, Error> {
        let mut missing: Vec<Spec> = Vec::new();
        for role in method::roles(&self.settings) {
            let spec = self.spec(role)?;
            if !spec.is_ready() && !missing.contains(&spec) {
                missing.push(spec);
            }
        }
        let name = missing.iter().map(|spec| spec.name.as_str()).collect::<Vec<_>>().join(" and ");
        Ok((!missing.is_empty())
            .then(|| Download { name, bytes: missing.iter().map(Spec::download_size).sum() }))
    }

    pub fn status(&self) -> Status {
        let model = self.spec(Role::Coder).map_or_else(|error| error.to_string(), |spec| spec.name);
        Status { model, device: lock(&self.models).first().map(|(_, model)| model.device().to_string()) }
    }

    /// Does all that can be done before the question is known.
    pub fn warm(&self, table: &Table, job: &mut Job) -> Result<(), Error> {
        self.start_worker();
        let (spec, model) = self.model(Role::Coder, job)?;
        self.with_worker(|worker| worker.load(table))?;
        job.begin(Stage::Preparing)?;
        Ok(model.warm(&prompt::prefix(table, spec.style), job.cancel)?)
    }

    /// The coder's prompt as text. Loads no model.
    pub fn prompt(&self, table: &Table, question: &Question) -> Result<String, Error> {
        validate(question)?;
        let messages = prompt::coding(table, question, self.spec(Role::Coder)?.style);
        Ok(messages.into_iter().map(|message| message.content).collect::<Vec<_>>().join("\n\n"))
    }

    /// Answers by the whole method.
    pub fn ask(&self, table: &Table, question: &Question, job: &mut Job) -> Result<Answer, Error> {
        let question = Question { earlier: prompt::thread(question).to_vec(), ..question.clone() };
        let is_same = |(id, asked, _): &&(u64, Question, Answer)| *id == table.id() && *asked == question;
        if let Some((_, _, known)) = lock(&self.answers).iter().find(is_same) {
            return Ok(Answer { seconds: 0.0, tokens: 0, ..known.clone() });
        }
        let answer = self.inquire(table, &question, job, method::answer)?;
        // A failure may pass, as a time limit on a busy machine does.
        if answer.failure.is_none() {
            let mut answers = lock(&self.answers);
            answers.truncate(REMEMBERED_ANSWERS - 1);
            answers.push_front((table.id(), question, answer.clone()));
        }
        Ok(answer)
    }

    /// Writes and runs one program, with no repair, vote or reading.
    /// `rejected` is an earlier program and what to tell the model about it.
    pub fn write(
        &self,
        table: &Table,
        question: &Question,
        rejected: Option<(&str, &str)>,
        job: &mut Job,
    ) -> Result<Answer, Error> {
        self.inquire(table, question, job, |inquiry| Ok(coding::draft(inquiry, rejected)?.answer))
    }

    /// Has the model read the table and answer, with no program.
    pub fn read(&self, table: &Table, question: &Question, job: &mut Job) -> Result<Answer, Error> {
        self.inquire(table, question, job, |inquiry| {
            let too_long =
                || Answer::default().withheld("The table is too long for the model to read whole.");
            Ok(reading::read(inquiry)?.unwrap_or_else(too_long))
        })
    }

    /// Checks and runs a user's program, with no model.
    pub fn run(&self, table: &Table, program: &str, job: &mut Job) -> Result<Answer, Error> {
        let started = Instant::now();
        let answer = execute::execute(self, table, &Program::parse(program), Author::User, job)?;
        Ok(Answer { seconds: seconds_since(started), ..answer })
    }

    pub fn release_if_idle(&self) {
        let idle = Duration::from_secs(self.settings.idle);
        if !idle.is_zero() && lock(&self.last_used).elapsed() >= idle {
            let mut models = lock(&self.models);
            let unused =
                models.extract_if(.., |(_, model)| Arc::strong_count(model) == 1).collect::<Vec<_>>();
            drop(models);
            drop(unused);
        }
    }

    fn inquire(
        &self,
        table: &Table,
        question: &Question,
        job: &mut Job,
        work: impl FnOnce(&mut Inquiry) -> Result<Answer, Error>,
    ) -> Result<Answer, Error> {
        validate(question)?;
        let started = Instant::now();
        self.start_worker();
        let mut inquiry = Inquiry { session: self, table, question, job, cost: Cost::default() };
        let answer = work(&mut inquiry);
        *lock(&self.last_used) = Instant::now();
        let mut answer = answer?;
        answer.evidence.cost = inquiry.cost;
        Ok(Answer { seconds: seconds_since(started), tokens: inquiry.cost.generated, ..answer })
    }

    pub fn spec(&self, role: Role) -> Result<Spec, Error> {
        Ok(resolve(self.settings.model.as_deref(), self.settings.endpoint.as_deref(), role)?)
    }

    pub(crate) fn model(&self, role: Role, job: &mut Job) -> Result<(Spec, Arc<Model>), Error> {
        let spec = self.spec(role)?;
        let _loading = lock(&self.loading);
        let loaded = lock(&self.models).iter().find(|(other, _)| *other == spec).cloned();
        let entry = match loaded {
            Some(entry) => entry,
            None => {
                let model = Model::open(&spec, &mut |step| (job.report)(Event::Model(step)), job.cancel)?;
                let entry = (spec, Arc::new(model));
                lock(&self.models).push(entry.clone());
                entry
            }
        };
        *lock(&self.last_used) = Instant::now();
        Ok(entry)
    }

    pub(crate) fn with_worker<T>(
        &self,
        work: impl FnOnce(&mut Worker) -> Result<T, RunnerError>,
    ) -> Result<T, RunnerError> {
        let mut slot = lock(&self.worker);
        match &mut *slot {
            Some(worker) => work(worker),
            None => work(slot.insert(Worker::start(&self.python, self.limits())?)),
        }
    }

    fn limits(&self) -> Limits {
        Limits { seconds: self.settings.timeout, ..Limits::default() }
    }
}

fn validate(question: &Question) -> Result<(), Error> {
    match question.text.trim().chars().count() {
        0 => Err(Error::EmptyQuestion),
        1..=LONGEST_QUESTION => Ok(()),
        _ => Err(Error::LongQuestion(LONGEST_QUESTION)),
    }
}

fn seconds_since(started: Instant) -> f64 {
    started.elapsed().as_millis() as f64 / 1000.0
}

/// A panic in one job must leave the session usable, and no lock here guards a half-made change.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
