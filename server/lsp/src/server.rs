//! The server's state, and which table each file is about.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, anyhow, ensure};
use askdf_answer::{Session, Settings};
use askdf_program::notebook::{is_notebook, notebook_path};
use askdf_table::{ReadOptions, Table, is_table};
use parking_lot::Mutex;
use serde_json::Value;
use tower_lsp_server::Client;
use tower_lsp_server::ls_types::Uri;

use crate::Result;
use crate::documents::{Document, Documents, real_path};
use crate::editor::Editor;
use crate::extensions::Status;
use crate::jobs::Jobs;
use crate::notebook_file::NotebookFile;
use crate::records::Records;
use crate::tables::{Reading, Tables};
use crate::watch::Alarm;

pub struct Server {
    pub python: PathBuf,
    pub editor: Editor,
    pub documents: Documents,
    pub tables: Tables,
    pub records: Records,
    pub jobs: Jobs,
    pub alarm: Alarm,
    /// The workspace's folders, with links followed.
    pub folders: Mutex<HashSet<PathBuf>>,
    /// Tables that the user has named in a command, with links followed.
    pub named: Mutex<HashSet<PathBuf>>,
    /// Held while an edit is in flight, since the next one must build on it.
    pub editing: Mutex<()>,
    user_settings: Settings,
    /// Invalid settings stop all work: going on without them could skip a review that the user asked for.
    session: Mutex<Result<Arc<Session>, String>>,
    status: Mutex<Option<Status>>,
}

impl Server {
    pub fn new(client: Client, python: PathBuf, settings: Settings) -> Arc<Server> {
        Arc::new(Server {
            session: Mutex::new(Ok(Arc::new(Session::new(python.clone(), settings.clone())))),
            python,
            editor: Editor::new(client),
            documents: Documents::default(),
            tables: Tables::default(),
            records: Records::default(),
            jobs: Jobs::default(),
            alarm: Alarm::default(),
            folders: Mutex::default(),
            named: Mutex::default(),
            editing: Mutex::default(),
            user_settings: settings,
            status: Mutex::default(),
        })
    }

    pub fn session(&self) -> Result<Arc<Session>> {
        self.session.lock().clone().map_err(|message| anyhow!(message))
    }

    /// Applies the editor's settings. Jobs in progress finish with the old ones.
    pub fn configure(&self, settings: &Value) {
        let settings = self.user_settings.with(settings).map_err(|error| error.to_string());
        let mut session = self.session.lock();
        if session.as_ref().map(|session| session.settings()) != settings.as_ref() {
            let new = settings.map(|settings| Arc::new(Session::new(self.python.clone(), settings)));
            let old = std::mem::replace(&mut *session, new);
            // Freeing a model takes longer than a handler may.
            std::thread::spawn(move || drop(old));
        }
    }

    /// Tells the editor the model and device, if they have changed.
    pub fn report_status(&self) {
        let Ok(session) = self.session() else { return };
        let mut reported = self.status.lock();
        let askdf_answer::Status { model, device } = session.status();
        let status = Status { model, device };
        if reported.replace(status.clone()).as_ref() != Some(&status) {
            self.editor.extension(status);
        }
    }

    /// Cancels the jobs and gives them a moment to clean up.
    pub fn stop(&self) {
        self.alarm.stop();
        self.jobs.cancel(None);
        self.jobs.wait_for_all();
        *self.session.lock() = Err("The server is stopping; start it again.".into());
    }

    /// The table that an open file is about, and how to read it.
    pub fn reading(&self, document: &Document) -> Result<Reading> {
        if document.is_notebook() {
            self.notebook_reading(document)
        } else {
            Ok(self.table_reading(&document.path))
        }
    }

    /// The latest table that can be had at once.
    pub fn table(&self, document: &Document) -> Option<Arc<Table>> {
        self.tables.latest(&self.reading(document).ok()?, &self.documents)?.ok()
    }

    /// A table is read as the notebook beside it says.
    pub fn table_reading(&self, path: &Path) -> Reading {
        let notebook =
            NotebookFile::new(notebook_path(path)).and_then(|file| file.read_existing(&self.documents));
        let stated = notebook.and_then(|notebook| self.notebook_reading(&notebook)).ok();
        let options = stated.filter(|reading| real_path(&reading.path) == real_path(path));
        Reading { path: path.to_owned(), options: options.map(|reading| reading.options).unwrap_or_default() }
    }

    /// A notebook may come from a stranger, so it gets to name only a table near it or one that the user has.
    fn notebook_reading(&self, document: &Document) -> Result<Reading> {
        let call = document.notebook().read.as_ref().map_err(|error| anyhow!("{error}"))?;
        let folder = document.path.parent().context("The notebook has no folder; save it first.")?;
        let path = folder.join(&call.path);
        let (real, folder) = (real_path(&path), real_path(folder));
        let open = self.documents.table(&path);

        let in_workspace = |root: &PathBuf| folder.starts_with(root) && real.starts_with(root);
        ensure!(
            open.is_some()
                || real.starts_with(&folder)
                || self.folders.lock().iter().any(in_workspace)
                || self.named.lock().contains(&real),
            "This notebook names a file outside the workspace ({}); if you trust it, open that table in the editor.",
            real.display()
        );
        ensure!(
            is_table(&path) && !is_notebook(&real),
            "{:?} is not the name of a table; name a CSV, TSV, Parquet, JSON Lines or xlsx file.",
            call.path
        );
        let options = parse_options(call.options.clone().into())?;
        Ok(Reading { path: open.map_or(path, |open| open.path.clone()), options })
    }

    /// The editor's own spelling of a table's URI, if it has the table open.
    pub fn table_uri(&self, path: &Path) -> Option<Uri> {
        self.documents
            .table(path)
            .map(|open| open.uri.clone())
            .or_else(|| Uri::from_file_path(real_path(path)))
    }
}

fn parse_options(options: Value) -> Result<ReadOptions> {
    serde_json::from_value(options)
        .map_err(|error| anyhow!("askdf.read has a wrong option ({error}); correct or remove it."))
}
