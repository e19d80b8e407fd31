//! The jobs that make and show files, and the reading of a job's table.

use std::io::{Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::{fs, thread};

use anyhow::{Context, anyhow, bail, ensure};
use askdf_program::notebook::{ReadCallError, header};
use askdf_table::{ReadOptions, Table};
use serde_json::{Map, Value};
use tower_lsp_server::ls_types::Uri;

use super::writing::{SYNC, edit};
use crate::Result;
use crate::documents::{Document, file_name, real_path};
use crate::editor::POLL;
use crate::jobs::{Job, Report};
use crate::tables::Reading;

pub fn open_notebook(job: &Job) -> Result<Report> {
    prepare_notebook(job)?;
    show_notebook(job, true)?;
    Ok(Report::default())
}

/// Settles how the table is read, in its notebook. The table need not be readable without these options.
pub fn set_options(job: &Job, options: &ReadOptions) -> Result<Report> {
    let reading = reading(job)?;
    let guesses = job.server.tables.read(&reading, &job.server.documents).map(|table| table.guesses());
    add_header(job, &reading.path, &guesses.unwrap_or_default())?;
    if job.order.table.is_some() {
        show_notebook(job, false)?;
    }
    edit(job, |notebook, _| {
        let call = notebook.read.as_ref().map_err(|error| anyhow!("{error}"))?;
        let stated: ReadOptions = serde_json::from_value(call.options.clone().into())?;
        let change = notebook.set_options(&keywords(&stated.merged(options)));
        Ok(change.map_or(notebook.text().into(), |change| change.apply(notebook.text())))
    })?;
    Ok(Report::default())
}

/// Has `askdf export` write a script to a new file beside the notebook.
pub fn export(job: &Job) -> Result<Report> {
    let (path, document) =
        (job.order.notebook.path(), job.order.notebook.read_existing(&job.server.documents)?);
    let table = real_path(&job.server.reading(&document)?.path);
    job.stage("Exporting", None);
    let folder = path.parent().unwrap_or(path);
    let cannot =
        |error| anyhow!("Cannot export into {} ({error}); check that you can write there.", folder.display());

    // The copy stands beside the notebook, so that the table's path leads to the same file.
    let mut unsaved = None;
    if fs::read_to_string(path).ok().as_deref() != Some(document.text.as_str()) {
        let copy = tempfile::Builder::new().prefix(".askdf-").suffix(".ask.py").tempfile_in(folder);
        unsaved.insert(copy.map_err(cannot)?).write_all(document.text.as_str().as_bytes()).map_err(cannot)?;
    }
    let stem = file_name(path).trim_end_matches(".ask.py").replace('.', "_");
    let named = |count: usize| {
        folder.join(if count == 1 {
            format!("{stem}_pandas.py")
        } else {
            format!("{stem}_pandas_{count}.py")
        })
    };
    let script =
        (1..).map(named).find(|script| fs::symlink_metadata(script).is_err()).expect("names never run out");

    let mut command = Command::new(&job.server.python);
    command.args(["-I", "-m", "askdf", "export"]).arg(unsaved.as_ref().map_or(path, |copy| copy.path()));
    // The server has allowed this table, and knows the workspace better than the command does.
    command.arg("--workspace").arg(table.parent().unwrap_or(&table));
    command.arg("--out").arg(&script).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
    let mut child = command.spawn().map_err(cannot)?;
    let mut errors = child.stderr.take().expect("standard error is piped");
    let complaint = thread::spawn(move || {
        let mut text = String::new();
        errors.read_to_string(&mut text).map(|_| text).unwrap_or_default()
    });
    while !complaint.is_finished() && job.check().is_ok() {
        thread::sleep(POLL);
    }
    if job.check().is_err() {
        _ = child.kill();
    }
    ensure!(child.wait()?.success(), "{}", complaint.join().unwrap_or_default().trim());

    if let Some(uri) = Uri::from_file_path(&script) {
        job.server.editor.show(&uri, None, true);
    }
    let summary = format!("Exported to {}.", file_name(&script));
    job.server.editor.info(&summary);
    Ok(Report { summary: Some(summary), lines: Vec::new() })
}

/// Reads the job's table as it is now.
pub(super) fn read_table(job: &Job) -> Result<(Reading, Arc<Table>)> {
    let reading = reading(job)?;
    let (tables, documents) = (&job.server.tables, &job.server.documents);
    let outcome = tables.current(&reading, documents).unwrap_or_else(|| {
        job.stage("Reading the table", None);
        tables.read(&reading, documents)
    });
    job.check()?;
    Ok((reading, outcome.map_err(|message| anyhow!(message))?))
}

/// Reads the table, and makes sure that it has a notebook.
pub(super) fn prepare_notebook(job: &Job) -> Result<(Reading, Arc<Table>)> {
    let (reading, table) = read_table(job)?;
    add_header(job, &reading.path, &table.guesses())?;
    Ok((reading, table))
}

/// Shows the notebook at its end, and waits for the editor to open it, so that edits can name a version.
pub(super) fn show_notebook(job: &Job, focus: bool) -> Result<()> {
    let server = job.server;
    let document = job.order.notebook.read_existing(&server.documents)?;
    let is_open = document.version.is_some();
    if !server.editor.can().show_document {
        if focus {
            server.editor.info(format!("The notebook is {}.", document.path.display()));
        }
        return Ok(());
    }
    // An editor without askdf's client would split its window for every question.
    if focus || !is_open || server.editor.can().extensions {
        let last_line = document.text.line_of(document.text.as_str().trim_end().len());
        server.editor.show(&document.uri, Some(last_line), focus);
    }
    if !is_open {
        server.documents.wait_for_change(&document, SYNC);
        job.redraw();
    }
    Ok(())
}

/// The table that the notebook names, or else the one whose name it has.
fn reading(job: &Job) -> Result<Reading> {
    let (server, order) = (job.server, job.order);
    let Some(notebook) = order.notebook.read(&server.documents)?.filter(|notebook| has_header(notebook))
    else {
        let table = order
            .table
            .clone()
            .unwrap_or_else(|| order.notebook.path().with_extension("").with_extension(""));
        let implied = header(&file_name(&table), &Map::new());
        return server.reading(&Document::new(
            order.uri.clone(),
            order.notebook.path().into(),
            None,
            implied,
        ));
    };
    let reading = server.reading(&notebook)?;
    if let Some(table) = order.table.as_ref().filter(|table| real_path(table) != real_path(&reading.path)) {
        let (notebook, table, other) =
            (file_name(&notebook.path), file_name(table), file_name(&reading.path));
        bail!("{notebook} is about {other}, not {table}; correct its askdf.read line or rename it.");
    }
    Ok(reading)
}

fn has_header(notebook: &Document) -> bool {
    notebook.notebook().read != Err(ReadCallError::Missing)
}

fn add_header(job: &Job, table: &Path, guesses: &ReadOptions) -> Result<()> {
    let name = table
        .file_name()
        .and_then(|name| name.to_str())
        .context("The table's name is not Unicode; rename it.")?;
    match job.order.notebook.read(&job.server.documents)? {
        None => job.order.notebook.create(&header(name, &keywords(guesses))),
        Some(notebook) if has_header(&notebook) => Ok(()),
        Some(_) => edit(job, |notebook, _| {
            Ok(match notebook.read {
                Err(ReadCallError::Missing) => {
                    notebook.add_header(name, &keywords(guesses)).apply(notebook.text())
                }
                _ => notebook.text().into(),
            })
        }),
    }
}

fn keywords(options: &ReadOptions) -> Map<String, Value> {
    serde_json::to_value(options).and_then(serde_json::from_value).expect("options serialise as an object")
}
