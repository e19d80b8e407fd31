//! Long work: a thread, a place in a queue, progress, and a way to cancel.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::thread;
use std::time::Duration;

use anyhow::{anyhow, ensure};
use askdf_answer::{Error, Event};
use askdf_model::Progress;
use parking_lot::{Condvar, Mutex};
use tower_lsp_server::ls_types::request::WorkDoneProgressCreate;
use tower_lsp_server::ls_types::{
    ProgressParams, ProgressParamsValue, ProgressToken, Uri, WorkDoneProgress, WorkDoneProgressBegin,
    WorkDoneProgressCreateParams, WorkDoneProgressEnd, WorkDoneProgressReport, notification,
};

use crate::Result;
use crate::commands::Action;
use crate::editor::plain;
use crate::extensions::{JobState, State};
use crate::notebook_file::NotebookFile;
use crate::server::Server;
use crate::work::CellMark;

/// How long a stopping server waits for its work to end.
pub const GRACE: Duration = Duration::from_secs(2);
const BETWEEN_REPORTS: Duration = Duration::from_millis(200);
const MOST_JOBS: usize = 50;
const TOKEN: &str = "askdf/";

/// What the user asked for.
pub struct Order {
    pub action: Action,
    pub lane: Lane,
    /// The file that the command came from.
    pub uri: Uri,
    pub notebook: NotebookFile,
    /// Set if the command came from a table.
    pub table: Option<PathBuf>,
    pub cell: Option<CellMark>,
    pub question: String,
}

/// Jobs in one lane run in order, so a follow-up sees the answer before it, and Run never waits for a model.
#[derive(Clone, Copy, PartialEq)]
pub enum Lane {
    Model,
    Programs,
}

/// What a finished job shows.
#[derive(Default)]
pub struct Report {
    pub summary: Option<String>,
    pub lines: Vec<String>,
}

#[derive(Default)]
pub struct Jobs {
    queue: Mutex<Vec<Arc<Ticket>>>,
    changed: Condvar,
    last_id: AtomicU64,
}

struct Ticket {
    id: u64,
    order: Order,
    cancel: AtomicBool,
    stage: Mutex<String>,
}

impl Ticket {
    /// A second order for a cell replaces the first, and a warm-up is only worth finishing for its own table.
    fn replaces(&self, old: &Ticket) -> bool {
        let (new, old) = (&self.order, &old.order);
        let same_notebook = new.notebook == old.notebook;
        let same_cell =
            new.cell.as_ref().zip(old.cell.as_ref()).is_some_and(|(new, old)| new.is_same_cell(old));
        new.lane == old.lane && if same_notebook { same_cell } else { old.action == Action::Warm }
    }
}

impl Jobs {
    /// Cancels one job or all. A warm-up goes too, so that the processor is free.
    pub fn cancel(&self, id: Option<u64>) {
        for ticket in self.queue.lock().iter() {
            if id.is_none_or(|id| id == ticket.id) || ticket.order.action == Action::Warm {
                ticket.cancel.store(true, Ordering::Relaxed);
            }
        }
        self.changed.notify_all();
    }

    pub fn is_empty(&self) -> bool {
        self.queue.lock().is_empty()
    }

    /// The jobs that are at work on this notebook, each with its cell.
    pub fn in_notebook(&self, notebook: &Path) -> Vec<(u64, Option<CellMark>)> {
        let queue = self.queue.lock();
        let here = queue
            .iter()
            .filter(|job| job.order.notebook.path() == notebook && job.order.action != Action::Warm);
        here.map(|job| (job.id, job.order.cell.clone())).collect()
    }

    pub fn wait_for_all(&self) {
        self.changed.wait_while_for(&mut self.queue.lock(), |queue| !queue.is_empty(), GRACE);
    }

    fn join(&self, order: Order) -> Result<Arc<Ticket>> {
        let mut queue = self.queue.lock();
        ensure!(
            queue.len() < MOST_JOBS,
            "{MOST_JOBS} jobs are waiting already; wait for them or cancel them."
        );
        let id = self.last_id.fetch_add(1, Ordering::Relaxed) + 1;
        let ticket = Arc::new(Ticket { id, order, cancel: AtomicBool::new(false), stage: Mutex::default() });
        for old in queue.iter().filter(|old| ticket.replaces(old)) {
            old.cancel.store(true, Ordering::Relaxed);
        }
        queue.push(ticket.clone());
        self.changed.notify_all();
        Ok(ticket)
    }

    /// Waits a moment for this job's turn, and returns the job that it is still behind.
    fn ahead_of(&self, ticket: &Ticket) -> Option<Arc<Ticket>> {
        let first = |queue: &[Arc<Ticket>]| {
            let first = queue.iter().find(|other| other.order.lane == ticket.order.lane)?;
            (first.id != ticket.id && !ticket.cancel.load(Ordering::Relaxed)).then(|| first.clone())
        };
        let mut queue = self.queue.lock();
        self.changed.wait_while_for(&mut queue, |queue| first(queue).is_some(), BETWEEN_REPORTS);
        first(&queue)
    }

    fn leave(&self, ticket: &Ticket) {
        self.queue.lock().retain(|other| other.id != ticket.id);
        self.changed.notify_all();
    }
}

/// Starts a job and returns its id.
pub fn start(
    server: &Arc<Server>,
    order: Order,
    work: impl FnOnce(&Job) -> Result<Report> + Send + 'static,
) -> Result<u64> {
    let (server, ticket) = (server.clone(), server.jobs.join(order)?);
    let id = ticket.id;
    thread::spawn(move || {
        let job = Job::begin(&server, &ticket);
        job.wait_for_turn();
        let outcome = catch_unwind(AssertUnwindSafe(|| job.check().and_then(|()| work(&job))));
        let crashed = |_| Err(anyhow!("askdf met an internal error; the server's log has the details."));
        job.end(outcome.unwrap_or_else(crashed));
    });
    Ok(id)
}

pub fn id_of(token: &ProgressToken) -> Option<u64> {
    let ProgressToken::String(token) = token else { return None };
    token.strip_prefix(TOKEN)?.parse().ok()
}

/// A job as its work sees it.
pub struct Job<'a> {
    pub server: &'a Server,
    pub id: u64,
    pub order: &'a Order,
    pub cancel: &'a AtomicBool,
    ticket: &'a Ticket,
    state: Mutex<JobState>,
    progress: Option<ProgressToken>,
}

impl<'a> Job<'a> {
    fn begin(server: &'a Server, ticket: &'a Ticket) -> Job<'a> {
        let Ticket { id, order, cancel, .. } = ticket;
        let token = ProgressToken::String(format!("{TOKEN}{id}"));
        let shown = server.editor.can().progress && order.action != Action::Warm;
        let progress = shown.then_some(token).filter(|token| {
            let params = WorkDoneProgressCreateParams { token: token.clone() };
            server.editor.request::<WorkDoneProgressCreate>(params).wait(cancel).is_some()
        });
        let notebook = if order.table.is_none() { &order.uri } else { order.notebook.uri() };
        let state = Mutex::new(JobState {
            job: *id,
            state: State::Running,
            uri: if order.action == Action::Ask { &order.uri } else { notebook }.clone(),
            notebook: notebook.clone(),
            line: None,
            question: order.question.clone(),
            stage: String::new(),
            text: String::new(),
            summary: None,
            lines: Vec::new(),
        });
        let job = Job { server, id: *id, order, cancel, ticket, state, progress };
        let begin =
            WorkDoneProgressBegin { title: "askdf".into(), cancellable: Some(true), ..Default::default() };
        job.send_progress(WorkDoneProgress::Begin(begin));
        job.stage("Starting", None);
        if order.lane == Lane::Model && order.cell.is_some() {
            server.editor.refresh();
        }
        job
    }

    /// A warm-up shows no progress of its own, so the question behind it shows it.
    fn wait_for_turn(&self) {
        while let Some(ahead) = self.server.jobs.ahead_of(self.ticket) {
            let warming = (ahead.order.action == Action::Warm).then(|| ahead.stage.lock().clone());
            self.stage(warming.as_deref().unwrap_or("Waiting for an earlier job"), None);
        }
    }

    /// Fails if the job has been cancelled.
    pub fn check(&self) -> Result<()> {
        ensure!(!self.cancel.load(Ordering::Relaxed), Error::Cancelled);
        Ok(())
    }

    pub fn stage(&self, stage: &str, percentage: Option<u32>) {
        let mut state = self.state.lock();
        if state.stage != stage {
            state.stage = stage.to_owned();
            stage.clone_into(&mut self.ticket.stage.lock());
            self.send_state(&mut state);
            let report =
                WorkDoneProgressReport { cancellable: Some(true), message: Some(plain(stage)), percentage };
            self.send_progress(WorkDoneProgress::Report(report));
        }
    }

    pub fn event(&self, event: Event) {
        let partway = |what: &str, done: u64, total: u64| {
            let percent = (done * 100 / total.max(1)).min(100);
            self.stage(&format!("{what}: {percent}%"), Some(percent as u32));
        };
        match event {
            Event::Model(Progress::Download { name, done, total }) => {
                partway(&format!("Downloading {name}"), done, total)
            }
            Event::Model(Progress::Convert { done, total }) => {
                partway("Preparing the model, once", done, total)
            }
            Event::Model(Progress::Load) => self.stage("Loading the model", None),
            Event::Stage(stage) => self.stage(&stage.to_string(), None),
            Event::Text(text) => {
                let mut state = self.state.lock();
                state.text = text;
                self.send_state(&mut state);
            }
        }
    }

    /// Sends the state again, for a notebook that has just been opened.
    pub fn redraw(&self) {
        self.send_state(&mut self.state.lock());
    }

    fn end(self, outcome: Result<Report>) {
        let Job { server, order, .. } = self;
        let mut state = self.state.lock();
        match outcome {
            Ok(report) => {
                let on_screen = server.editor.can().extensions
                    && order.table.as_ref().is_none_or(|table| server.documents.get(table).is_some());
                if let Some(summary) = report.summary.as_ref().filter(|_| order.table.is_some() && !on_screen)
                {
                    server.editor.info(format!("{} {summary}", order.question));
                }
                (state.state, state.summary, state.lines) = (State::Done, report.summary, report.lines);
            }
            Err(error)
                if self.check().is_err()
                    || matches!(error.downcast_ref(), Some(Error::Cancelled | Error::Declined)) =>
            {
                state.state = State::Cancelled;
            }
            Err(error) => {
                if order.action != Action::Warm {
                    server.editor.error(&error);
                }
                (state.state, state.summary) = (State::Failed, Some(error.to_string()));
            }
        }
        server.jobs.leave(self.ticket);
        self.send_state(&mut state);
        self.send_progress(WorkDoneProgress::End(WorkDoneProgressEnd {
            message: state.summary.as_ref().map(plain),
        }));
        server.editor.refresh();
        server.alarm.ring();
    }

    fn send_state(&self, state: &mut JobState) {
        if self.order.action == Action::Warm {
            return;
        }
        let notebook = self.server.documents.get(self.order.notebook.path());
        state.line = notebook.zip(self.order.cell.as_ref()).and_then(|(document, cell)| {
            let index = cell.find_by_question(document.notebook())?;
            Some(document.text.line_of(document.notebook().cells[index].title.start))
        });
        self.server.editor.extension(state.clone());
    }

    fn send_progress(&self, progress: WorkDoneProgress) {
        if let Some(token) = self.progress.clone() {
            let params = ProgressParams { token, value: ProgressParamsValue::WorkDone(progress) };
            self.server.editor.notify::<notification::Progress>(params);
        }
    }
}
