//! Keeps a worker alive, with the right table loaded and a fork ready for the next program.

use std::io::{BufWriter, Write};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use askdf_program::Program;
use askdf_table::Table;
use serde_json::{Value, json};

use crate::fork::{Fork, death};
use crate::process::{Process, memory_file};
use crate::{Limits, Run, RunnerError};

/// From this many rows, carrying unused columns through a filter costs more than seeing them in the
/// previews is worth.
const NARROW_FROM: usize = 200_000;

pub struct Worker {
    python: PathBuf,
    limits: Limits,
    /// None after a failure, until the next use starts another.
    live: Option<Live>,
}

struct Live {
    process: Process,
    table: Option<u64>,
    next: Option<Fork>,
    /// The worker has answered since it was last given slow work.
    idle: bool,
}

impl Worker {
    /// Returns at once; pandas is imported while the caller reads the table.
    pub fn start(python: &Path, limits: Limits) -> Result<Worker, RunnerError> {
        Ok(Worker { python: python.to_owned(), limits, live: Some(Live::start(python)?) })
    }

    /// Hands over the table unless it is the one loaded, and has a fork made ready. Waits for neither.
    pub fn load(&mut self, table: &Table) -> Result<(), RunnerError> {
        self.retrying(|live, limits| {
            live.load(table, &AtomicBool::new(false))?;
            live.fork_ahead(limits)
        })
    }

    /// Runs a program in the sandbox, and refuses where there is none.
    pub fn run(&mut self, table: &Table, program: &Program, cancel: &AtomicBool) -> Result<Run, RunnerError> {
        self.execute(table, program, false, cancel)
    }

    /// Runs a program that the user has read and approved: in the sandbox if there is one, else without.
    pub fn run_approved(
        &mut self,
        table: &Table,
        program: &Program,
        cancel: &AtomicBool,
    ) -> Result<Run, RunnerError> {
        self.execute(table, program, true, cancel)
    }

    fn execute(
        &mut self,
        table: &Table,
        program: &Program,
        approved: bool,
        cancel: &AtomicBool,
    ) -> Result<Run, RunnerError> {
        let request = request(table, program);
        let fork = self.retrying(|live, limits| {
            if !approved {
                live.process.confine(cancel)?.map_err(RunnerError::NoSandbox)?;
            }
            live.load(table, cancel)?;
            live.begin(&request, limits, cancel)
        })?;
        // From here on nothing is retried: the program has started, and may be what kills the worker.
        let mut run = self.attempt(|live, limits| live.finish(fork, limits, cancel))?;
        run.sanitize(table.rows());
        run.steps.truncate(program.steps().len());
        for (record, step) in run.steps.iter_mut().zip(program.steps()) {
            (record.tag, record.comment) = (step.tag.clone(), step.comment.clone());
            record.variable = step.variable.clone();
        }
        Ok(run)
    }

    /// A worker may have died while it was idle, which is no reason to fail.
    fn retrying<T>(
        &mut self,
        work: impl Fn(&mut Live, &Limits) -> Result<T, RunnerError>,
    ) -> Result<T, RunnerError> {
        match self.attempt(&work) {
            Err(RunnerError::Stopped(_)) => self.attempt(&work),
            outcome => outcome,
        }
    }

    /// Starts a worker if there is none, and discards one whose state an error has left unknown.
    fn attempt<T>(
        &mut self,
        work: impl FnOnce(&mut Live, &Limits) -> Result<T, RunnerError>,
    ) -> Result<T, RunnerError> {
        let mut live = self.live.take().map_or_else(|| Live::start(&self.python), Ok)?;
        let outcome = work(&mut live, &self.limits);
        if matches!(outcome, Ok(_) | Err(RunnerError::Cancelled | RunnerError::NoSandbox(_))) {
            self.live = Some(live);
        }
        outcome
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if let Some(live) = self.live.take().filter(|live| live.idle) {
            live.process.dismiss();
        }
    }
}

impl Live {
    fn start(python: &Path) -> Result<Live, RunnerError> {
        Ok(Live { process: Process::start(python)?, table: None, next: None, idle: false })
    }

    fn load(&mut self, table: &Table, cancel: &AtomicBool) -> Result<(), RunnerError> {
        if self.table == Some(table.id()) {
            return Ok(());
        }
        let file = memory_file()?;
        let mut out = BufWriter::new(&file);
        table.write_arrow(&mut out).map_err(|error| match error {
            askdf_table::TableError::Write(cause) => RunnerError::Load(cause),
            other => RunnerError::Load(other.to_string()),
        })?;
        out.flush().map_err(|error| RunnerError::Load(error.to_string()))?;
        // The worker is confined, where it can be, before it sees a table.
        let _ = self.process.confine(cancel)?;
        self.process.send(json!({ "do": "load" }), &[file.as_fd()])?;
        (self.table, self.next, self.idle) = (Some(table.id()), None, false);
        Ok(())
    }

    fn fork_ahead(&mut self, limits: &Limits) -> Result<(), RunnerError> {
        if self.next.is_none() {
            self.next = Some(Fork::order(&mut self.process, limits, true)?);
        }
        Ok(())
    }

    fn begin(&mut self, request: &Value, limits: &Limits, cancel: &AtomicBool) -> Result<Fork, RunnerError> {
        let mut fork = self.next.take().map_or_else(|| Fork::order(&mut self.process, limits, false), Ok)?;
        match fork.begin(request, cancel) {
            Ok(true) => {
                self.idle = true;
                Ok(fork)
            }
            Ok(false) => Err(self.process.stopped()),
            Err(error) => {
                // Keeping it spares the worker a queue of orders when run after run is cancelled.
                self.next = Some(fork);
                Err(error)
            }
        }
    }

    fn finish(&mut self, fork: Fork, limits: &Limits, cancel: &AtomicBool) -> Result<Run, RunnerError> {
        let outcome = match fork.finish(limits, cancel) {
            Ok(Some(run)) => Ok(run),
            Ok(None) => {
                self.process.send(json!({ "do": "reap" }), &[])?;
                // A reply left unread would be taken for the next one, so this wait can't be cancelled.
                Ok(death(self.process.receive(&AtomicBool::new(false))?))
            }
            Err(error) => Err(error),
        };
        // This is also what ends a program that is still running.
        self.fork_ahead(limits)?;
        outcome
    }
}

fn request(table: &Table, program: &Program) -> Value {
    let steps: Vec<Value> = (program.steps().iter())
        .map(|step| json!({ "tag": step.tag, "lines": [step.lines.start, step.lines.end] }))
        .collect();
    let columns = (table.rows() >= NARROW_FROM).then(|| program.columns_needed(table.names())).flatten();
    json!({ "program": program.text(), "steps": steps, "columns": columns })
}
