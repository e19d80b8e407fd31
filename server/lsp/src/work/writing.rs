//! Edits a notebook that the user may be typing in.

use std::sync::Arc;
use std::time::Duration;

use anyhow::bail;
use askdf_answer::Answer;
use askdf_program::notebook::Notebook;
use askdf_program::{Author, FindingKind, Program};
use tower_lsp_server::ls_types::ApplyWorkspaceEditParams;
use tower_lsp_server::ls_types::request::ApplyWorkspaceEdit;

use crate::Result;
use crate::documents::file_name;
use crate::jobs::Job;
use crate::records::Basis;

/// How long an editor may take to report a change that it has made.
pub const SYNC: Duration = Duration::from_secs(2);

/// Finds a cell again by what it holds, wherever edits have moved it.
#[derive(Clone)]
pub struct CellMark {
    pub question: String,
    pub program: Option<String>,
    /// How many cells above it have the same question.
    nth: usize,
}

impl CellMark {
    pub fn new(notebook: &Notebook, index: usize) -> CellMark {
        let cell = &notebook.cells[index];
        let nth = notebook.cells[..index].iter().filter(|other| other.question == cell.question).count();
        CellMark { question: cell.question.clone(), program: notebook.program(cell).map(str::to_owned), nth }
    }

    pub fn is_same_cell(&self, other: &CellMark) -> bool {
        (&self.question, self.nth) == (&other.question, other.nth)
    }

    /// The cell, if neither its question nor its code has changed.
    pub fn find(&self, notebook: &Notebook) -> Option<usize> {
        let unchanged = |&index: &usize| notebook.program(&notebook.cells[index]) == self.program.as_deref();
        self.find_by_question(notebook)
            .filter(unchanged)
            .or_else(|| self.same_question(notebook).find(unchanged))
    }

    pub fn find_by_question(&self, notebook: &Notebook) -> Option<usize> {
        self.same_question(notebook).nth(self.nth)
    }

    fn same_question(&self, notebook: &Notebook) -> impl Iterator<Item = usize> {
        (0..notebook.cells.len()).filter(|&index| notebook.cells[index].question == self.question)
    }
}

/// An answer, and where it goes.
pub struct Entry<'a> {
    pub cell: Option<&'a CellMark>,
    pub answer: Arc<Answer>,
    pub table: Basis,
    /// A generated program replaces the cell's. If the user has changed the cell meanwhile, it gets a cell of
    /// its own; the answer of a mere run is then dropped.
    pub generated: bool,
}

/// Writes the answers as one edit. Returns the title line of the last cell written.
pub fn write_answers(job: &Job, entries: &[Entry]) -> Result<Option<usize>> {
    let mut title = None;
    edit(job, |notebook, retrying| {
        let mut notebook = notebook.clone();
        for entry in entries {
            let Some(index) = write_answer(&mut notebook, entry, &job.order.question, retrying) else {
                continue;
            };
            let cell = &notebook.cells[index];
            job.server.records.add(
                job.order.notebook.path(),
                notebook.program(cell),
                entry.table,
                entry.answer.clone(),
            );
            title = Some(crate::Text::new(notebook.text().into()).line_of(cell.title.start));
        }
        Ok(notebook.text().to_owned())
    })?;
    Ok(title)
}

fn write_answer(notebook: &mut Notebook, entry: &Entry, question: &str, retrying: bool) -> Option<usize> {
    let program = entry.answer.program.as_deref().filter(|text| entry.generated && is_one_function(text));
    let lines = entry.answer.lines();
    let written = |notebook: &Notebook, index: usize| {
        Notebook::parse(&notebook.write_cell(&notebook.cells[index], program, &lines).apply(notebook.text()))
    };
    if let Some(index) = entry.cell.and_then(|cell| cell.find(notebook)) {
        *notebook = written(notebook, index);
        return Some(index);
    }
    if !entry.generated {
        return None;
    }
    let added = Notebook::parse(&notebook.add_cell(question, program, &lines).apply(notebook.text()));
    let last = added.cells.len().checked_sub(1)?;
    // An editor may have made the edit after all, mixed with the user's typing.
    let landed = |&index: &usize| {
        added.cells[index].question == added.cells[last].question
            && notebook.has_answer(&notebook.cells[index], &lines)
    };
    if let Some(index) = (0..last)
        .rfind(landed)
        .filter(|&index| retrying && written(notebook, index).text() == notebook.text())
    {
        return Some(index);
    }
    *notebook = added;
    Some(last)
}

/// Gives the notebook the text that `plan` makes of it. If the user types first, `plan` is asked again, and is
/// told whether the editor claimed to have made the earlier edit.
pub fn edit(job: &Job, mut plan: impl FnMut(&Notebook, bool) -> Result<String>) -> Result<()> {
    let (server, file) = (job.server, &job.order.notebook);
    let _one_at_a_time = server.editing.lock();
    let mut claimed = false;
    loop {
        job.check()?;
        let document = file.read_existing(&server.documents)?;
        let new = plan(document.notebook(), claimed)?;
        if new == document.text.as_str() {
            return Ok(());
        }
        let label = Some(job.order.action.title().into());
        let params = ApplyWorkspaceEditParams { label, edit: file.edit(&document, &new)? };
        server.documents.expect(file.path(), &new);
        let reply = server.editor.request::<ApplyWorkspaceEdit>(params).wait(job.cancel);
        job.check()?;

        // Neovim says "applied" of an outdated edit that it skipped, so only the reported text counts.
        claimed = reply.as_ref().is_some_and(|reply| reply.applied);
        let changed = server.documents.wait_for_change(&document, SYNC);
        if server.documents.got_expected() || claimed && (!changed || document.version.is_none()) {
            return Ok(());
        }
        if !changed {
            let cause = reply.and_then(|reply| reply.failure_reason).unwrap_or("no reason given".into());
            bail!(
                "The editor refused to change {} ({cause}); make it editable and try again.",
                file_name(file.path())
            );
        }
    }
}

/// Anything else would stop the whole notebook from running under plain Python, or run when it is imported.
fn is_one_function(program: &str) -> bool {
    let findings = Program::parse(program).check(&[], Author::Model);
    !findings
        .iter()
        .any(|it| matches!(it.kind, FindingKind::Syntax | FindingKind::Function | FindingKind::NoReturn))
}
