//! What the editor asks about a file. These read what is already known, and never generate or run anything.

mod actions;
mod completion;
mod diagnostics;
mod evidence;
mod hints;
mod hover;
mod navigation;
mod suggestions;

use std::ops::Range;
use std::sync::Arc;

use askdf_answer::Answer;
use askdf_program::notebook::Cell;
use askdf_program::{Author, Finding, FindingKind, Step};
use askdf_runner::{StepRecord, visible};
use askdf_table::{Note, Table};

pub use actions::{code_actions, lenses};
pub use completion::completion;
pub use diagnostics::diagnostics;
pub use evidence::{references, show_evidence, show_grid};
pub use hints::hints;
pub use hover::hover;
pub use navigation::{definition, outline};

use crate::documents::Document;
use crate::records::{Basis, Standing};
use crate::server::Server;
use crate::text::Text;

/// A notebook with what is known of its table.
pub struct NotebookView<'a> {
    server: &'a Server,
    document: &'a Document,
    /// Perhaps from before the table's last few edits.
    table: Option<Arc<Table>>,
    /// `None` while the table is being read.
    basis: Option<Basis>,
    problem: Option<String>,
}

impl<'a> NotebookView<'a> {
    pub fn new(server: &'a Server, document: &'a Document) -> NotebookView<'a> {
        let current = match server.reading(document) {
            Ok(reading) => server.tables.current(&reading, &server.documents),
            Err(error) => Some(Err(error.to_string())),
        };
        let (table, basis, problem) = match current {
            Some(Ok(table)) => (Some(table.clone()), Some(Basis::Table(table.id())), None),
            Some(Err(problem)) => (None, Some(Basis::Outdated), Some(problem)),
            None => (server.table(document), None, None),
        };
        NotebookView { server, document, table, basis, problem }
    }

    pub fn standing(&self, index: usize) -> Standing {
        self.server.records.standing(self.document, self.cell(index), self.basis)
    }

    fn cell(&self, index: usize) -> &'a Cell {
        &self.document.notebook().cells[index]
    }

    fn cells(&self) -> Range<usize> {
        0..self.document.notebook().cells.len()
    }

    fn fresh(&self, index: usize) -> Option<Arc<Answer>> {
        let Standing::Fresh(answer) = self.standing(index) else { return None };
        Some(answer)
    }

    /// The checks' findings, with ranges in the notebook. Columns are checked only once they are known.
    fn findings(&self, index: usize) -> Vec<Finding> {
        let Some((program, start)) = self.document.program(index) else { return Vec::new() };
        let mut findings =
            program.check(self.table.as_ref().map_or(&[], |table| table.names()), Author::User);
        findings
            .retain(|found| self.table.is_some() || !matches!(found.kind, FindingKind::UnknownColumn { .. }));
        for finding in &mut findings {
            finding.range = shifted(&finding.range, start);
            if let Some(fix) = &mut finding.fix {
                fix.range = shifted(&fix.range, start);
            }
        }
        findings
    }

    /// The step of this cell whose lines hold the offset.
    fn step_at(&self, index: usize, offset: usize) -> Option<usize> {
        let (program, start) = self.document.program(index)?;
        let line = self.document.text.line_of(offset).checked_sub(self.document.text.line_of(start))?;
        program.steps().iter().position(|step| step.lines.contains(&line))
    }
}

/// What a step did. An answer that the model read has no record of the program that stands above it.
fn record_of<'a>(answer: &'a Answer, steps: &[Step], step: usize) -> Option<&'a StepRecord> {
    answer.steps.get(step).filter(|record| record.tag == steps[step].tag)
}

fn shifted(range: &Range<usize>, by: usize) -> Range<usize> {
    range.start + by..range.end + by
}

/// The bytes of the table's text that a note is about: its line, its column's header, or else the first line.
fn note_span(note: &Note, table: &Table, text: &Text) -> Range<usize> {
    let header = || {
        let column = table.names().iter().position(|name| Some(name) == note.column.as_ref())?;
        header_span(table, text, column)
    };
    note.line.map(|line| text.line(line)).or_else(header).unwrap_or_else(|| text.line(0))
}

fn header_span(table: &Table, text: &Text, column: usize) -> Option<Range<usize>> {
    let (line, bytes) = table.header_span(text.as_str(), column)?;
    Some(shifted(&bytes, text.line(line).start))
}

/// The table's row (`None` for its header) and column under the cursor.
fn cell_under(table: &Table, text: &Text, offset: usize) -> Option<(Option<usize>, usize)> {
    let line = text.line_of(offset);
    table.cell_from(|first| &text.as_str()[text.line(first).start..], line, offset - text.line(line).start)
}

/// `1,204 rows`, `1 row`.
fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

fn grouped(count: usize) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", grouped(count / 1000), count % 1000) }
}
