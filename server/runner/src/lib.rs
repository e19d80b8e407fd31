//! Runs a program on a table in a sandboxed Python process, and records what each step did.
//!
//! Three processes take part. This crate, in the server, sets the policy and enforces the limits. The
//! worker (`askdf._worker`) holds pandas and the table, and never runs a program. Each program runs in a
//! fresh fork of the worker, which talks only to this crate and whose reply is treated as untrusted.

mod csv;
mod fork;
mod grid;
mod process;
mod record;
mod sandbox;
mod worker;

use std::io;
use std::path::PathBuf;

pub use grid::{Grid, display, visible};
pub use record::{Failure, FailureKind, Output, Run, StepRecord};
pub use sandbox::sandbox;
pub use worker::Worker;

/// What one program may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Wall-clock time, not counting the worker's start or the loading of the table.
    pub seconds: u64,
    /// Bytes of memory, on top of room for a few copies of the table.
    pub memory: u64,
    /// Bytes that it may print.
    pub output: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Limits { seconds: 30, memory: 2 << 30, output: 1 << 20 }
    }
}

/// Why a program could not be run. A program's own fault is a [`Failure`] instead.
#[derive(Debug, thiserror::Error)]
pub enum RunnerError {
    #[error("The run was cancelled.")]
    Cancelled,
    #[error("There is no sandbox here ({0}), so a program runs only after you have read and approved it.")]
    NoSandbox(String),
    #[error("Could not start {} ({source}); reinstall askdf in a working Python.", python.display())]
    Start { python: PathBuf, source: io::Error },
    #[error("The Python worker stopped ({0}); try again, and run `askdf doctor` if it keeps happening.")]
    Stopped(String),
    #[error("Could not hand the table to pandas ({0}); free some memory and try again.")]
    Load(String),
    #[error(
        "Could not reach the Python worker ({0}); try again, and run `askdf doctor` if it keeps happening."
    )]
    Io(#[from] io::Error),
}
