//! Code actions and lenses. Every lens is also a code action, as some editors have no lenses.

use askdf_program::Severity;
use askdf_program::notebook::Edit;
use askdf_table::{Note, NoteKind};
use serde_json::json;
use tower_lsp_server::ls_types::{
    CodeAction, CodeActionKind, CodeActionOrCommand, CodeActionResponse, CodeLens, Command, Position, Range,
};

use super::{NotebookView, cell_under, note_span, suggestions, visible};
use crate::commands::Action;
use crate::documents::Document;
use crate::notebook_file::NotebookFile;
use crate::server::Server;

pub fn code_actions(
    server: &Server,
    document: &Document,
    offset: usize,
    only: Option<&[CodeActionKind]>,
) -> CodeActionResponse {
    let actions = match document.is_notebook() {
        true => in_notebook(&NotebookView::new(server, document), offset),
        false => in_table(server, document, offset),
    };
    // An editor that fixes a file on saving names the kinds that it wants, and must not start a job.
    let wanted = |action: &CodeAction| {
        only.is_none_or(|only| only.contains(action.kind.as_ref().unwrap_or(&CodeActionKind::EMPTY)))
    };
    actions.into_iter().filter(wanted).map(CodeActionOrCommand::CodeAction).collect()
}

pub fn lenses(server: &Server, document: &Document) -> Vec<CodeLens> {
    let (view, notebook) = (NotebookView::new(server, document), document.notebook());
    let whole = notebook.read.iter().map(|call| (call.range.clone(), notebook_commands(&view)));
    let cells = view.cells().map(|index| (view.cell(index).title.clone(), cell_commands(&view, index)));
    let lenses = whole.chain(cells).flat_map(|(bytes, commands)| {
        let line = document.text.line_of(bytes.start) as u32;
        // Neovim orders a line's lenses by their column, and shuffles equal ones.
        commands.into_iter().zip(0..).map(move |(command, column)| {
            let at = Position::new(line, column);
            CodeLens { range: Range::new(at, at), command: Some(command), data: None }
        })
    });
    lenses.collect()
}

fn in_table(server: &Server, document: &Document, offset: usize) -> Vec<CodeAction> {
    let mut actions = Vec::new();
    if let Some(table) = server.table(document) {
        let (text, place) = (&document.text, cell_under(&table, &document.text, offset));
        let column = place.map(|(_, column)| &table.names()[column]);
        let is_here = |note: &&Note| {
            !note.fixes.is_empty()
                && (note.column.is_some() && note.column.as_ref() == column
                    || text.line_of(note_span(note, &table, text).start) == text.line_of(offset))
        };
        actions.extend(table.notes().iter().filter(is_here).flat_map(|note| reading_fixes(document, note)));
        for question in place.iter().flat_map(|&(row, column)| suggestions::questions(&table, row, column)) {
            let ask = Action::Ask.with(json!({"uri": document.uri, "question": question}));
            actions.push(plain(Command { title: format!("Ask: {question}"), ..ask }));
        }
    }
    actions.push(plain(Action::OpenNotebook.with(json!({"uri": document.uri}))));
    actions
}

fn in_notebook(view: &NotebookView, offset: usize) -> Vec<CodeAction> {
    let document = view.document;
    let mut actions = Vec::new();
    if let Some(index) = document.notebook().cell_at(offset) {
        actions.extend(check_fixes(view, index, document.text.line_of(offset)));
        let blocking = view.fresh(index).map(|answer| answer.blocked_by.clone()).unwrap_or_default();
        actions.extend(blocking.iter().flat_map(|note| reading_fixes(document, note)));

        let mut commands = cell_commands(view, index);
        // The question may have been reworded since the program was written.
        if view.cell(index).program.is_some() && !view.cell(index).question.is_empty() {
            commands.push(on_cell(view, index, Action::Answer));
        }
        actions.extend(commands.into_iter().map(plain));
    } else {
        let notes = view.table.iter().flat_map(|table| table.notes());
        actions.extend(
            notes
                .filter(|note| note.kind == NoteKind::Ambiguous)
                .flat_map(|note| reading_fixes(document, note)),
        );
    }
    actions.extend(notebook_commands(view).into_iter().map(plain));
    actions
}

fn cell_commands(view: &NotebookView, index: usize) -> Vec<Command> {
    let (cell, notebook) = (view.cell(index), view.document.notebook());
    let jobs = view.server.jobs.in_notebook(&view.document.path).into_iter();
    let mut here = jobs
        .filter(|(_, mark)| mark.as_ref().and_then(|mark| mark.find_by_question(notebook)) == Some(index));
    if let Some((job, _)) = here.next_back() {
        return vec![Action::Cancel.with(json!({"job": job}))];
    }

    let answer = view.fresh(index);
    let answer = answer.as_deref();
    let (asks, has_code) = (!cell.question.is_empty(), cell.program.is_some());
    let items = answer.and_then(|answer| answer.answer.as_ref()).map_or(0, Vec::len);
    let fails = || {
        answer.is_some_and(|answer| answer.failure.is_some() && answer.blocked_by.is_empty())
            || view.findings(index).iter().any(|finding| finding.severity == Severity::Error)
    };
    let offers = [
        (Action::Answer, asks && !has_code),
        (Action::Run, has_code),
        (Action::Fix, asks && has_code && fails()),
        (Action::TryAgain, asks && (has_code || cell.answer.is_some())),
        (Action::UseOther, answer.is_some_and(|answer| answer.other.is_some())),
        (Action::Evidence, answer.is_some_and(|answer| answer.source_rows.is_some())),
        (Action::Grid, view.server.editor.can().extensions && items > 1),
    ];
    offers
        .into_iter()
        .filter(|&(_, offered)| offered)
        .map(|(action, _)| on_cell(view, index, action))
        .collect()
}

fn notebook_commands(view: &NotebookView) -> Vec<Command> {
    let has_code = view.document.notebook().cells.iter().any(|cell| cell.program.is_some());
    let offered = [Action::RunAll, Action::Export].into_iter().filter(|_| has_code);
    let mut commands: Vec<Command> =
        offered.map(|action| action.with(json!({"uri": view.document.uri}))).collect();
    let jobs = view.server.jobs.in_notebook(&view.document.path);
    commands.extend(
        jobs.iter().find(|(_, cell)| cell.is_none()).map(|(job, _)| Action::Cancel.with(json!({"job": job}))),
    );
    commands
}

fn on_cell(view: &NotebookView, index: usize, action: Action) -> Command {
    action.with(
        json!({"uri": view.document.uri, "line": view.document.text.line_of(view.cell(index).title.start)}),
    )
}

fn check_fixes(view: &NotebookView, index: usize, line: usize) -> Vec<CodeAction> {
    let (document, text) = (view.document, &view.document.text);
    let Ok(file) = NotebookFile::new(document.path.clone()) else { return Vec::new() };
    let line_end = if text.as_str()[text.line(line).end..].starts_with("\r\n") { "\r\n" } else { "\n" };
    let findings = view.findings(index).into_iter();
    let here = findings
        .filter(|found| (text.line_of(found.range.start)..=text.line_of(found.range.end)).contains(&line));
    let fixes = here.filter_map(|finding| {
        let fix = finding.fix?;
        let new = Edit { range: fix.range, text: fix.text.replace("\r\n", "\n").replace('\n', line_end) };
        let edit = file.edit(document, &new.apply(text.as_str())).ok()?;
        Some(CodeAction { edit: Some(edit), is_preferred: Some(true), ..quick_fix(&fix.title) })
    });
    fixes.collect()
}

/// Each way to settle a note about the table. They change the notebook's `askdf.read` call, never the table.
fn reading_fixes(document: &Document, note: &Note) -> Vec<CodeAction> {
    let fixes = note.fixes.iter().map(|(title, options)| {
        let command = Action::SetOptions.with(json!({"uri": document.uri, "options": options}));
        CodeAction { command: Some(command), ..quick_fix(title) }
    });
    fixes.collect()
}

fn quick_fix(title: &str) -> CodeAction {
    CodeAction { title: visible(title), kind: Some(CodeActionKind::QUICKFIX), ..CodeAction::default() }
}

fn plain(command: Command) -> CodeAction {
    CodeAction { title: command.title.clone(), command: Some(command), ..CodeAction::default() }
}
