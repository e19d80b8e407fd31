//! From an answer or a step to the rows that it came from, and to its whole result.

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, bail, ensure};
use askdf_answer::{Answer, Origin};
use askdf_runner::Grid;
use askdf_table::Table;
use tower_lsp_server::ls_types::{self as lsp, Location, Position, Uri};

use super::{NotebookView, counted, grouped, record_of};
use crate::Result;
use crate::documents::Document;
use crate::extensions::{Evidence, ResultGrid};
use crate::records::Standing;
use crate::server::Server;

/// Editors' lists and highlights slow down beyond this.
const MOST_ROWS: usize = 5000;

/// One location for each row.
pub fn references(server: &Server, document: &Document, offset: usize) -> Option<Vec<Location>> {
    document.is_notebook().then(|| document.notebook().cell_at(offset))??;
    let Rows { uri, lines } =
        highlight(server, document, offset).inspect_err(|why| server.editor.info(why)).ok()?;
    let open = server.documents.by_uri(&uri);
    let locations = lines.into_iter().map(|lines| {
        let start = Position::new(lines.start as u32, 0);
        let end = open.as_ref().map_or(start, |open| open.text.position(open.text.line(lines.end - 1).end));
        Location::new(uri.clone(), lsp::Range::new(start, end))
    });
    Some(locations.collect())
}

/// Highlights the rows and brings the first into view.
pub fn show_evidence(server: &Server, document: &Document, offset: usize) -> Result<()> {
    match highlight(server, document, offset) {
        Ok(Rows { uri, lines }) => {
            server.editor.show(&uri, lines.first().map(|lines| lines.start), false);
            if !server.editor.can().extensions {
                server.editor.info("Find references on the answer or on a step to list all of its rows.");
            }
        }
        Err(why) => server.editor.info(why),
    }
    Ok(())
}

pub fn show_grid(server: &Server, document: &Document, offset: usize) -> Result<()> {
    let view = NotebookView::new(server, document);
    let (index, answer) = fresh_answer(&view, offset)?;
    let items =
        answer.answer.as_ref().context("This cell has no answer to open; correct it and run it again.")?;
    let grid = answer.table.clone().unwrap_or_else(|| {
        let rows = items.iter().map(|item| vec![item.clone()]).collect();
        Grid { columns: vec!["answer".into()], rows, total_rows: items.len(), labels: 0 }
    });
    let (title, csv) = (view.cell(index).question.clone(), grid.csv());
    let Grid { columns, rows, total_rows, labels } = grid;
    server.editor.extension(ResultGrid { title, columns, rows, total_rows, labels, csv });
    Ok(())
}

struct Rows {
    uri: Uri,
    /// The lines of each row.
    lines: Vec<Range<usize>>,
}

/// Has the editor highlight the rows in place of any earlier ones, or fails with why there are none.
fn highlight(server: &Server, document: &Document, offset: usize) -> Result<Rows> {
    let uri = server
        .table_uri(&server.reading(document)?.path)
        .context("The table has no full path; correct it.")?;
    let traced = trace(&NotebookView::new(server, document), offset);
    let (lines, message) = traced.unwrap_or_else(|why| (Vec::new(), why.to_string()));
    let runs = lines
        .chunk_by(|above, below| above.end == below.start)
        .map(|run| (run[0].start, run[run.len() - 1].end));
    server.editor.extension(Evidence { uri: uri.clone(), lines: runs.collect(), message: message.clone() });
    ensure!(!lines.is_empty(), message);
    if lines.len() == MOST_ROWS && !server.editor.can().extensions {
        server.editor.info(message);
    }
    Ok(Rows { uri, lines })
}

fn trace(view: &NotebookView, offset: usize) -> Result<(Vec<Range<usize>>, String)> {
    let (index, answer) = fresh_answer(view, offset)?;
    let table = view
        .table
        .as_ref()
        .filter(|_| view.basis.is_some())
        .context("The table is being read; try again in a moment.")?;
    let rows = match view.step_at(index, offset).zip(view.document.program(index)) {
        Some((step, (program, _))) => {
            let record = record_of(&answer, program.steps(), step)
                .context("This step did not run, so it has no rows.")?;
            record
                .source_rows
                .as_ref()
                .context("This step's value cannot be traced to rows; try an earlier step.")?
        }
        None if answer.source == Origin::Model => {
            bail!("The model read this answer, so it cannot be traced to rows.")
        }
        None => answer
            .source_rows
            .as_ref()
            .context("This answer cannot be traced to rows; try one of its steps.")?,
    };
    describe(table, rows)
}

fn describe(table: &Table, rows: &[Range<usize>]) -> Result<(Vec<Range<usize>>, String)> {
    let count: usize = rows.iter().map(Range::len).sum();
    ensure!(count > 0, "No row of the table gets this far.");
    let mut message = format!("{} of {}", grouped(count), counted(table.rows(), "row"));
    let listed = || rows.iter().cloned().flatten();
    let Some(lines) = listed().take(MOST_ROWS).map(|row| table.lines(row)).collect() else {
        let numbers: Vec<String> = listed().take(20).map(|row| (row + 1).to_string()).collect();
        let more = if count > numbers.len() { " and more" } else { "" };
        bail!("This comes from {message}, in a format without lines: {}{more}.", numbers.join(", "));
    };
    if count > MOST_ROWS {
        message.push_str(&format!("; showing the first {}", grouped(MOST_ROWS)));
    }
    Ok((lines, message))
}

fn fresh_answer(view: &NotebookView, offset: usize) -> Result<(usize, Arc<Answer>)> {
    let index = view
        .document
        .notebook()
        .cell_at(offset)
        .context("The cursor is not in a cell; move it to an answer.")?;
    match view.standing(index) {
        Standing::Fresh(answer) => Ok((index, answer)),
        Standing::Stale(change) => bail!("Run the cell first: {}.", change.cause()),
        Standing::NotRun => bail!("Run the cell first."),
    }
}
