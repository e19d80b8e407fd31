//! What the jobs do.

mod answering;
mod files;
mod writing;

pub use answering::{ask, run, use_other, warm};
pub use files::{export, open_notebook, set_options};
pub use writing::CellMark;
