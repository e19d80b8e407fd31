//! The reader's notes on a table; the checks, failures and stale answers in a notebook.

use std::ops::Range;

use askdf_program::Severity;
use askdf_table::NoteKind;
use tower_lsp_server::ls_types::{Diagnostic, DiagnosticSeverity as Level};

use super::{NotebookView, note_span};
use crate::documents::Document;
use crate::notebook_file::NotebookFile;
use crate::records::{Basis, Standing};
use crate::server::Server;

type Found = (Range<usize>, Level, String);

/// `None` while a table is being read.
pub fn diagnostics(server: &Server, document: &Document) -> Option<Vec<Diagnostic>> {
    let found =
        if document.is_notebook() { in_notebook(server, document) } else { in_table(server, document)? };
    let diagnostics = found.into_iter().map(|(range, level, message)| Diagnostic {
        range: document.text.range(range),
        severity: Some(level),
        source: Some("askdf".into()),
        message,
        ..Diagnostic::default()
    });
    Some(diagnostics.collect())
}

fn in_table(server: &Server, document: &Document) -> Option<Vec<Found>> {
    let table = match server.tables.current(&server.table_reading(&document.path), &server.documents)? {
        Ok(table) => table,
        // A file that has only just been created is not a mistake.
        Err(_) if document.text.as_str().trim().is_empty() => return Some(Vec::new()),
        Err(problem) => return Some(vec![(document.text.line(0), Level::ERROR, problem)]),
    };
    let notes = table.notes().iter().map(|note| {
        let level = match note.kind {
            NoteKind::Guess => Level::HINT,
            NoteKind::SetAside | NoteKind::KeptTotal => Level::INFORMATION,
            NoteKind::Ambiguous => Level::WARNING,
        };
        (note_span(note, &table, &document.text), level, note.message.clone())
    });
    Some(notes.collect())
}

fn in_notebook(server: &Server, document: &Document) -> Vec<Found> {
    if let Err(error) = NotebookFile::new(document.path.clone()) {
        return vec![(document.text.line(0), Level::ERROR, error.to_string())];
    }
    let (view, notebook) = (NotebookView::new(server, document), document.notebook());
    if let Some(Basis::Table(table)) = view.basis {
        server.records.settle(document, table);
    }
    let call = notebook.read.as_ref().map_or_else(|error| error.range(), |call| call.range.clone());
    let mut found: Vec<Found> =
        view.problem.iter().map(|problem| (call.clone(), Level::ERROR, problem.clone())).collect();
    let notes =
        view.table.iter().flat_map(|table| table.notes()).filter(|note| note.kind == NoteKind::Ambiguous);
    found.extend(notes.map(|note| (call.clone(), Level::WARNING, note.message.clone())));
    let foreign = "askdf does not run this code, but `python` would, outside any sandbox; remove it unless you trust it.";
    found.extend(notebook.foreign.iter().map(|range| (range.clone(), Level::WARNING, foreign.to_owned())));

    for index in view.cells() {
        found.extend(view.findings(index).into_iter().map(|finding| {
            let level = if finding.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
            (finding.range, level, finding.message)
        }));
        found.extend(about_answer(&view, index));
    }
    found
}

fn about_answer(view: &NotebookView, index: usize) -> Option<Found> {
    let (cell, text) = (view.cell(index), &view.document.text);
    match view.standing(index) {
        Standing::NotRun => None,
        Standing::Stale(change) => {
            let message = format!("This answer is stale: {}. Run the cell again.", change.cause());
            Some((cell.answer.clone()?, Level::WARNING, message))
        }
        Standing::Fresh(answer) => {
            let failure = answer.failure.as_ref()?;
            let line = text.line(text.line_of(cell.program.as_ref()?.start) + failure.line.unwrap_or(0));
            let code = text.as_str()[line.clone()].trim_start();
            Some((line.end - code.len()..line.end, Level::ERROR, failure.message.clone()))
        }
    }
}
