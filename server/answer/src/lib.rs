//! The method, start to finish: prompt, program, check, run, repair, vote, read, select.

mod answer;
mod coding;
mod doubts;
mod execute;
mod faithful;
mod job;
mod mend;
mod method;
pub mod prompt;
mod reading;
mod replies;
mod select;
mod session;
pub mod settings;
mod words;

pub use answer::{Answer, Confidence, Cost, Evidence, Origin, item_text};
pub use doubts::Doubt;
pub use job::{Error, Event, Job, Question, Stage, Turn};
pub use mend::cell_notes;
pub use replies::Written;
pub use session::{Download, Session, Status};
pub use settings::*;
