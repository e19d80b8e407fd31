//! Where each answer in an open notebook came from, which tells whether it is stale.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use askdf_answer::Answer;
use askdf_program::notebook::{Cell, Notebook};
use parking_lot::Mutex;

use crate::documents::Document;

/// Records that no cell matches are kept for undo, up to this many.
const SPARE: usize = 30;

#[derive(Default)]
pub struct Records(Mutex<HashMap<PathBuf, History>>);

#[derive(Default)]
struct History {
    records: Vec<Record>,
    attempts: HashMap<String, u64>,
}

#[derive(Clone)]
struct Record {
    program: Option<String>,
    lines: Vec<String>,
    table: Basis,
    /// `None` for an answer that was found in the file.
    answer: Option<Arc<Answer>>,
}

/// The table that an answer was computed from.
#[derive(Clone, Copy, PartialEq)]
pub enum Basis {
    Table(u64),
    /// The table as it was when the notebook was opened, which is yet to be read.
    AtOpening,
    /// Some earlier form of the table.
    Outdated,
}

pub enum Standing {
    /// The cell has not run since the notebook was opened, or its answer was removed.
    NotRun,
    Fresh(Arc<Answer>),
    Stale(Change),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    Code,
    Table,
}

impl Change {
    pub fn cause(self) -> &'static str {
        match self {
            Change::Code => "the code has changed",
            Change::Table => "the table has changed",
        }
    }
}

impl Record {
    fn has_program(&self, notebook: &Notebook, cell: &Cell) -> bool {
        self.program.as_deref() == notebook.program(cell)
    }

    fn has_answer(&self, notebook: &Notebook, cell: &Cell) -> bool {
        notebook.has_answer(cell, &self.lines)
    }

    fn found(notebook: &Notebook, cell: &Cell, table: Basis) -> Record {
        let lines = notebook.answer(cell).into_iter().map(str::to_owned).collect();
        Record { program: notebook.program(cell).map(str::to_owned), lines, table, answer: None }
    }
}

impl Records {
    /// Takes a notebook's answers as belonging to the code that stands with them.
    pub fn open(&self, document: &Document, table: Basis) {
        let notebook = document.notebook();
        let found = answered(notebook).map(|cell| Record::found(notebook, cell, table));
        self.0.lock().entry(document.path.clone()).or_default().records.splice(..0, found);
    }

    pub fn close(&self, notebook: &Path) {
        self.0.lock().remove(notebook);
    }

    pub fn add(&self, notebook: &Path, program: Option<&str>, table: Basis, answer: Arc<Answer>) {
        let new = Record {
            program: program.map(str::to_owned),
            lines: answer.lines(),
            table,
            answer: Some(answer),
        };
        let mut histories = self.0.lock();
        let records = &mut histories.entry(notebook.to_owned()).or_default().records;
        records.retain(|old| (&old.program, &old.lines) != (&new.program, &new.lines));
        records.push(new);
    }

    /// Takes in answers that came from elsewhere, such as `askdf refresh`, and forgets those long gone.
    pub fn settle(&self, document: &Document, table: u64) {
        let notebook = document.notebook();
        let mut histories = self.0.lock();
        let Some(History { records, .. }) = histories.get_mut(&document.path) else { return };
        for record in records.iter_mut().filter(|record| record.table == Basis::AtOpening) {
            record.table = Basis::Table(table);
        }
        let unknown = |cell: &&Cell| !records.iter().any(|record| record.has_answer(notebook, cell));
        let found: Vec<Record> = answered(notebook)
            .filter(unknown)
            .map(|cell| Record::found(notebook, cell, Basis::Table(table)))
            .collect();
        records.extend(found);

        let unused = |record: &Record| !answered(notebook).any(|cell| record.has_answer(notebook, cell));
        let excess = records.len().saturating_sub(notebook.cells.len() + SPARE);
        records.extract_if(.., |record| unused(record)).take(excess).for_each(drop);
    }

    /// `table` is what the notebook's table is now, if that is known.
    pub fn standing(&self, document: &Document, cell: &Cell, table: Option<Basis>) -> Standing {
        let notebook = document.notebook();
        let histories = self.0.lock();
        let records = histories.get(&document.path).map_or(&[][..], |history| &history.records);
        let mut same_answer =
            records.iter().rev().filter(|record| record.has_answer(notebook, cell)).peekable();
        if same_answer.peek().is_none() {
            return Standing::NotRun;
        }
        let Some(record) = same_answer.find(|record| record.has_program(notebook, cell)) else {
            return Standing::Stale(Change::Code);
        };
        match (record.table, table) {
            (Basis::Outdated, _) => Standing::Stale(Change::Table),
            (then @ Basis::Table(_), Some(now)) if then != now => Standing::Stale(Change::Table),
            _ => record.answer.clone().map_or(Standing::NotRun, Standing::Fresh),
        }
    }

    /// Counts a "Try again", and returns its number.
    pub fn next_attempt(&self, notebook: &Path, question: &str) -> u64 {
        let mut histories = self.0.lock();
        let attempts = &mut histories.entry(notebook.to_owned()).or_default().attempts;
        *attempts.entry(question.to_owned()).and_modify(|count| *count += 1).or_insert(1)
    }
}

fn answered(notebook: &Notebook) -> impl Iterator<Item = &Cell> {
    notebook.cells.iter().filter(|cell| cell.answer.is_some())
}
