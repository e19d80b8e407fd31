//! Scoring the method on questions with known answers, and building training data from them.

mod cases;
mod dataset;
mod evaluate;
mod journal;
pub mod metric;
mod report;

use std::path::PathBuf;

pub use dataset::{Yield, dataset};
pub use evaluate::evaluate;
pub use report::Report;

/// Whether `given` answers `case`, which is a line of a `questions.jsonl`.
pub fn is_right(case: &str, given: Option<&[serde_json::Value]>) -> serde_json::Result<bool> {
    Ok(serde_json::from_str::<cases::Case>(case)?.gold().accepts(given))
}

pub struct Plan {
    /// A `questions.jsonl`, or a WikiTableQuestions `.tsv`.
    pub questions: PathBuf,
    pub out: PathBuf,
    pub sample: Option<usize>,
    pub seed: u64,
    /// How many questions an endpoint is asked at once.
    pub jobs: usize,
    /// Also have the model read the table for every question.
    pub both: bool,
}

/// Hears how many questions are done, and of how many.
pub type Progress<'a> = &'a (dyn Fn(usize, usize) + Sync);

#[derive(Debug, thiserror::Error)]
pub enum EvalError {
    #[error("Can't use {}: {cause}; check the path and its permissions.", path.display())]
    File { path: PathBuf, cause: std::io::Error },
    #[error("Line {line} of {} is not a question ({cause}); correct or remove it.", path.display())]
    Question { path: PathBuf, line: usize, cause: String },
    #[error("{} holds no questions; name a questions.jsonl or a WikiTableQuestions .tsv.", .0.display())]
    NoQuestions(PathBuf),
    #[error("{} holds something other than this run's results; choose a new file for --out.", .0.display())]
    Occupied(PathBuf),
    #[error("{} is being written by another run; wait for it, or choose a new file for --out.", .0.display())]
    Busy(PathBuf),
    #[error("The question {0:?} has no `answer` to score against; add one, or null for \"no answer\".")]
    NoGold(String),
    #[error(transparent)]
    Table(#[from] askdf_table::TableError),
    #[error(transparent)]
    Answer(#[from] askdf_answer::Error),
}

fn file_error(path: &std::path::Path) -> impl Fn(std::io::Error) -> EvalError {
    move |cause| EvalError::File { path: path.to_owned(), cause }
}
