//! The jobs that give answers.

use std::sync::Arc;

use anyhow::{Context, anyhow, bail, ensure};
use askdf_answer::{Answer, Error, Question, Session, Turn};
use askdf_table::Table;

use super::files::{prepare_notebook, read_table, show_notebook};
use super::writing::{CellMark, Entry, write_answers};
use crate::Result;
use crate::commands::Action;
use crate::extensions::Review;
use crate::features::NotebookView;
use crate::jobs::{Job, Report};
use crate::records::{Basis, Standing};

/// Answers a new question, or a cell's.
pub fn ask(job: &Job) -> Result<Report> {
    let (server, order) = (job.server, job.order);
    let session = server.session()?;
    agree_to_download(job, &session)?;
    session.start_worker();
    let (reading, table) = prepare_notebook(job)?;
    if order.table.is_some() {
        show_notebook(job, false)?;
    }

    let document = order.notebook.read_existing(&server.documents)?;
    let notebook = document.notebook();
    let place = order.cell.as_ref().and_then(|cell| cell.find_by_question(notebook));
    let above = notebook.cells[..place.unwrap_or(notebook.cells.len())].iter();
    let earlier = above.filter_map(|cell| {
        Some(Turn { question: cell.question.clone(), program: notebook.program(cell)?.replace("\r\n", "\n") })
    });
    let mut question = Question { earlier: earlier.collect(), ..Question::new(&order.question) };
    match order.action {
        Action::TryAgain => {
            question.attempt = server.records.next_attempt(order.notebook.path(), &order.question)
        }
        Action::Fix => question.fix = Some(program_of(order.cell.as_ref())?.replace("\r\n", "\n")),
        _ => {}
    }

    let answer = Arc::new(watched(job, &order.question, |watch| session.ask(&table, &question, watch))?);
    let mut report = report(&answer);
    let entry = Entry { cell: order.cell.as_ref(), answer, table: Basis::Table(table.id()), generated: true };
    let title = write_answers(job, &[entry])?;
    if order.table.is_some() && server.editor.can().extensions {
        server.editor.show(order.notebook.uri(), title, false);
    }
    if !server.tables.read(&reading, &server.documents).is_ok_and(|now| now.id() == table.id()) {
        let warning = "The table changed during the question, so this answer is stale; run its cell again.";
        server.editor.info(warning);
        report.lines.push(format!("note: {warning}"));
    }
    Ok(report)
}

/// Gets the model and the table's prompt ready while the user types.
pub fn warm(job: &Job) -> Result<Report> {
    let session = job.server.session()?;
    session.start_worker();
    let (_, table) = read_table(job)?;
    if session.pending_download()?.is_none() {
        watched(job, "", |watch| session.warm(&table, watch))?;
    }
    Ok(Report::default())
}

/// Runs one cell's program, or every cell's.
pub fn run(job: &Job) -> Result<Report> {
    let session = job.server.session()?;
    let cells = match &job.order.cell {
        Some(cell) => vec![cell.clone()],
        None => {
            let document = job.order.notebook.read_existing(&job.server.documents)?;
            let cells =
                (0..document.notebook().cells.len()).map(|index| CellMark::new(document.notebook(), index));
            cells.filter(|cell| cell.program.is_some()).collect()
        }
    };
    program_of(cells.first())?;
    session.start_worker();
    let (_, table) = prepare_notebook(job)?;

    let mut entries = Vec::new();
    for cell in &cells {
        let answer = Arc::new(run_cell(job, &session, &table, cell)?);
        entries.push(Entry { cell: Some(cell), answer, table: Basis::Table(table.id()), generated: false });
    }
    write_answers(job, &entries)?;
    Ok(match entries.as_slice() {
        [entry] => report(&entry.answer),
        _ => Report { summary: Some(format!("Ran {} cells", entries.len())), lines: Vec::new() },
    })
}

/// Swaps a cell's answer with the one that differed from it.
pub fn use_other(job: &Job) -> Result<Report> {
    let (_, table) = read_table(job)?;
    let document = job.order.notebook.read_existing(&job.server.documents)?;
    let view = NotebookView::new(job.server, &document);
    let index = job.order.cell.as_ref().and_then(|cell| cell.find(document.notebook()));
    let none = "This cell has no other answer; use Try again to get a different program.";
    let Some(Standing::Fresh(answer)) = index.map(|index| view.standing(index)) else { bail!(none) };

    let mut first = Answer::clone(&answer);
    let mut other = *first.other.take().context(none)?;
    other.other = Some(Box::new(first));
    let report = report(&other);
    let entry = Entry {
        cell: job.order.cell.as_ref(),
        answer: other.into(),
        table: Basis::Table(table.id()),
        generated: true,
    };
    write_answers(job, &[entry])?;
    Ok(report)
}

fn run_cell(job: &Job, session: &Session, table: &Table, cell: &CellMark) -> Result<Answer> {
    let program = program_of(Some(cell))?;
    // A notebook may come from a stranger, so review covers its programs too. Without a sandbox `run` asks.
    if session.settings().review && askdf_runner::sandbox().is_ok() {
        ensure!(approve(job, &cell.question, program), Error::Declined);
    }
    watched(job, &cell.question, |watch| session.run(table, program, watch))
}

fn program_of(cell: Option<&CellMark>) -> Result<&str> {
    cell.and_then(|cell| cell.program.as_deref())
        .context("There is no program here yet; use Answer to write one.")
}

fn report(answer: &Answer) -> Report {
    Report { summary: Some(answer.summary()), lines: answer.lines() }
}

/// Does `work` with its progress and its approvals going to the editor.
fn watched<T>(
    job: &Job,
    question: &str,
    work: impl FnOnce(&mut askdf_answer::Job) -> Result<T, Error>,
) -> Result<T> {
    let report = &mut |event| job.event(event);
    let approve = &mut |program: &str| approve(job, question, program);
    Ok(work(&mut askdf_answer::Job { cancel: job.cancel, report, approve })?)
}

fn approve(job: &Job, question: &str, program: &str) -> bool {
    job.stage("Waiting for your review", None);
    let message = match askdf_runner::sandbox() {
        Ok(_) => "Run this program?",
        Err(_) => "This system has no sandbox, so the program can do whatever you can. Run it?",
    };
    let editor = &job.server.editor;
    if editor.can().extensions {
        let review = Review {
            job: job.id,
            question: question.into(),
            program: program.into(),
            message: message.into(),
        };
        return editor.request::<Review>(review).wait(job.cancel) == Some(true.into());
    }
    let approved = editor.confirm(&format!("{message}\n\n{program}"), "Run", job.cancel);
    if approved.is_none() && job.check().is_ok() {
        editor.error(
            "This editor cannot ask for a review, so the program did not run; use askdf in a terminal.",
        );
    }
    approved == Some(true)
}

fn agree_to_download(job: &Job, session: &Session) -> Result<()> {
    let Some(download) = session.pending_download()? else { return Ok(()) };
    let size = download.bytes.map_or("size unknown".into(), |bytes| format!("{:.1} GB", bytes as f64 / 1e9));
    let need = format!("askdf needs the model {} ({size})", download.name);
    job.stage("Waiting for your consent to download", None);
    match job.server.editor.confirm(&format!("{need}. Download it now?"), "Download", job.cancel) {
        Some(true) => Ok(()),
        Some(false) => bail!(Error::Cancelled),
        None => Err(anyhow!("{need}; run `askdf models fetch` in a terminal, then ask again.")),
    }
}
