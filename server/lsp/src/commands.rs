//! The commands: each checks what it can at once, and leaves the rest to a job.

use std::sync::Arc;

use anyhow::{Context, anyhow, bail, ensure};
use askdf_program::notebook::{is_notebook, notebook_path, one_line};
use askdf_table::{ReadOptions, is_table};
use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp_server::ls_types::{Command, ExecuteCommandParams, Uri};

use crate::documents::{file_name, path_of, real_path};
use crate::jobs::{self, Lane, Order};
use crate::notebook_file::NotebookFile;
use crate::server::Server;
use crate::work::{self, CellMark};
use crate::{Result, features};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Ask,
    Warm,
    Answer,
    TryAgain,
    Fix,
    Run,
    RunAll,
    UseOther,
    Evidence,
    Grid,
    Export,
    OpenNotebook,
    SetOptions,
    Cancel,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Argument {
    uri: Option<Uri>,
    line: usize,
    question: String,
    options: ReadOptions,
    job: Option<u64>,
}

impl Action {
    pub const ALL: [Action; 14] = {
        use Action::*;
        [
            Ask,
            Warm,
            Answer,
            TryAgain,
            Fix,
            Run,
            RunAll,
            UseOther,
            Evidence,
            Grid,
            Export,
            OpenNotebook,
            SetOptions,
            Cancel,
        ]
    };

    pub fn command(self) -> String {
        let name = format!("{self:?}");
        format!("askdf.server.{}{}", name[..1].to_lowercase(), &name[1..])
    }

    pub fn title(self) -> &'static str {
        match self {
            Action::Ask => "Ask",
            Action::Warm => "Warm up",
            Action::Answer => "Answer",
            Action::TryAgain => "Try again",
            Action::Fix => "Fix this error",
            Action::Run => "Run",
            Action::RunAll => "Run all",
            Action::UseOther => "Use the other answer",
            Action::Evidence => "Show the rows",
            Action::Grid => "Open result",
            Action::Export => "Export as plain pandas",
            Action::OpenNotebook => "Open the notebook",
            Action::SetOptions => "Set how the table is read",
            Action::Cancel => "Cancel",
        }
    }

    pub fn with(self, argument: Value) -> Command {
        Command::new(self.title().into(), self.command(), Some(vec![argument]))
    }
}

pub fn parse(params: ExecuteCommandParams) -> Result<(Action, Argument)> {
    let action = Action::ALL.into_iter().find(|action| action.command() == params.command);
    let action = action.with_context(|| format!("There is no command {:?}.", params.command))?;
    let argument = serde_json::from_value(params.arguments.into_iter().next().unwrap_or(json!({})));
    Ok((action, argument.map_err(|error| anyhow!("The command's argument is wrong ({error})."))?))
}

/// Returns the id of the job, if it starts one.
pub fn execute(server: &Arc<Server>, action: Action, argument: Argument) -> Result<Option<u64>> {
    if action == Action::Cancel {
        server.jobs.cancel(argument.job);
        return Ok(None);
    }
    match order(server, action, &argument) {
        // The user has asked for nothing yet, and asking will show the same error.
        Err(_) if action == Action::Warm => Ok(None),
        order => start(server, order?, argument),
    }
}

fn order(server: &Server, action: Action, argument: &Argument) -> Result<Order> {
    ensure!(
        server.editor.can().trusted || matches!(action, Action::OpenNotebook | Action::SetOptions),
        "This workspace is not trusted, so askdf runs nothing in it; trust it and try again."
    );
    let unsaved = "askdf works on files; save this one as a table first.";
    let uri = argument.uri.clone().context(unsaved)?;
    let path = path_of(&uri).context(unsaved)?;

    let takes_table =
        matches!(action, Action::Ask | Action::Warm | Action::OpenNotebook | Action::SetOptions);
    let (notebook, table) = if is_notebook(&path) || !takes_table {
        (NotebookFile::new(path)?, None)
    } else {
        let name = file_name(&path);
        ensure!(
            is_table(&path),
            "{name} is not a table; ask from a CSV, TSV, Parquet, JSON Lines or xlsx file."
        );
        server.named.lock().insert(real_path(&path));
        (NotebookFile::new(notebook_path(&path))?, Some(path))
    };

    let mut cell = None;
    if !takes_table && !matches!(action, Action::RunAll | Action::Export) {
        let document = notebook.read_existing(&server.documents)?;
        let index = document.notebook().cell_at(document.text.line(argument.line).start);
        let index = index
            .context("The cursor is not in a cell; start one with a line like `# %% How many rows?`.")?;
        cell = Some(CellMark::new(document.notebook(), index));
    }
    let question = cell.as_ref().map_or_else(|| one_line(&argument.question), |cell| cell.question.clone());
    let lane = match action {
        Action::Ask | Action::Warm | Action::Answer | Action::TryAgain | Action::Fix => Lane::Model,
        _ => Lane::Programs,
    };
    if lane == Lane::Model && action != Action::Warm && question.is_empty() {
        bail!(askdf_answer::Error::EmptyQuestion);
    }
    Ok(Order { action, lane, uri, notebook, table, cell, question })
}

fn start(server: &Arc<Server>, order: Order, argument: Argument) -> Result<Option<u64>> {
    let job = match order.action {
        Action::Ask | Action::Answer | Action::TryAgain | Action::Fix => {
            jobs::start(server, order, work::ask)
        }
        Action::Warm => jobs::start(server, order, work::warm),
        Action::Run | Action::RunAll => jobs::start(server, order, work::run),
        Action::UseOther => jobs::start(server, order, work::use_other),
        Action::Export => jobs::start(server, order, work::export),
        Action::OpenNotebook => jobs::start(server, order, work::open_notebook),
        Action::SetOptions => {
            jobs::start(server, order, move |job| work::set_options(job, &argument.options))
        }
        Action::Evidence | Action::Grid | Action::Cancel => {
            let document = order.notebook.read_existing(&server.documents)?;
            let show =
                if order.action == Action::Grid { features::show_grid } else { features::show_evidence };
            return show(server, &document, document.text.line(argument.line).end).map(|()| None);
        }
    };
    job.map(Some)
}
