//! What a front end hands over, and what it hears back while it waits.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};

use askdf_model::{ModelError, Progress};
use askdf_runner::RunnerError;
use serde::Deserialize;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Question {
    pub text: String,
    /// The conversation so far, oldest first. It reaches the model only if this is a follow-up.
    pub earlier: Vec<Turn>,
    /// How many times the user has asked to try again.
    pub attempt: u64,
    /// A failing program to correct, in place of writing a new one.
    pub fix: Option<String>,
}

impl Question {
    pub fn new(text: impl Into<String>) -> Question {
        Question { text: text.into(), ..Question::default() }
    }
}

#[derive(Clone, Debug, Deserialize, PartialEq)]
pub struct Turn {
    pub question: String,
    pub program: String,
}

pub struct Job<'a> {
    pub cancel: &'a AtomicBool,
    pub report: &'a mut dyn FnMut(Event),
    /// Asked before a generated program runs under review, and before any program without a sandbox.
    pub approve: &'a mut dyn FnMut(&str) -> bool,
}

impl Job<'_> {
    /// Does `work` with nobody watching, and so with nobody to approve a program.
    pub fn unattended<T>(cancel: &AtomicBool, work: impl FnOnce(&mut Job) -> T) -> T {
        work(&mut Job { cancel, report: &mut |_| {}, approve: &mut |_| false })
    }

    pub(crate) fn begin(&mut self, stage: Stage) -> Result<(), Error> {
        if self.cancel.load(Ordering::Relaxed) {
            return Err(Error::Cancelled);
        }
        (self.report)(Event::Stage(stage));
        Ok(())
    }
}

pub enum Event {
    Model(Progress),
    Stage(Stage),
    /// The program so far.
    Text(String),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    Preparing,
    Selecting,
    Writing,
    Running,
    Repairing,
    Voting,
    Reading,
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Stage::Preparing => "Showing the table to the model",
            Stage::Selecting => "Choosing between code and reading",
            Stage::Writing => "Writing the program",
            Stage::Running => "Running the program",
            Stage::Repairing => "Repairing the program",
            Stage::Voting => "Comparing with other programs",
            Stage::Reading => "Reading the whole table",
        })
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("Cancelled.")]
    Cancelled,
    #[error("The question is empty; write what you want to know about the table.")]
    EmptyQuestion,
    #[error("The question is longer than {0} characters; shorten it, or ask it in parts.")]
    LongQuestion(usize),
    #[error("The program was not approved, so it did not run.")]
    Declined,
    #[error(transparent)]
    Model(ModelError),
    #[error(transparent)]
    Runner(RunnerError),
}

impl From<ModelError> for Error {
    fn from(error: ModelError) -> Error {
        match error {
            ModelError::Cancelled => Error::Cancelled,
            other => Error::Model(other),
        }
    }
}

impl From<RunnerError> for Error {
    fn from(error: RunnerError) -> Error {
        match error {
            RunnerError::Cancelled => Error::Cancelled,
            other => Error::Runner(other),
        }
    }
}
