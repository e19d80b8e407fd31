//! The files that are open in the editor. Readers get snapshots, which later changes leave alone.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant, SystemTime};

use askdf_program::Program;
use askdf_program::notebook::{Notebook, is_notebook};
use parking_lot::{Condvar, Mutex};
use tower_lsp_server::ls_types::{TextDocumentContentChangeEvent, Uri};

use crate::text::Text;

#[derive(Clone)]
pub struct Document {
    pub uri: Uri,
    pub path: PathBuf,
    /// The path with links followed.
    pub real: PathBuf,
    /// `None` for a file that was read from disk because the editor doesn't have it open.
    pub version: Option<i32>,
    /// Unlike `version`, never used twice.
    pub revision: u64,
    /// Whether it has changed since it was opened or saved.
    pub edited: bool,
    /// The file's modification time at that moment.
    pub synced: Option<SystemTime>,
    pub text: Text,
    parsed: OnceLock<(Notebook, Vec<OnceLock<Program>>)>,
}

impl Document {
    pub fn new(uri: Uri, path: PathBuf, version: Option<i32>, text: String) -> Document {
        let (real, text, revision) = (real_path(&path), Text::new(text), next_revision());
        let synced = modified(&path);
        Document { uri, path, real, version, revision, edited: false, synced, text, parsed: OnceLock::new() }
    }

    pub fn is_notebook(&self) -> bool {
        is_notebook(&self.path)
    }

    pub fn notebook(&self) -> &Notebook {
        &self.parsed().0
    }

    /// A cell's program, and the offset that its ranges count from.
    pub fn program(&self, cell: usize) -> Option<(&Program, usize)> {
        let (notebook, programs) = self.parsed();
        let range = notebook.cells[cell].program.clone()?;
        Some((programs[cell].get_or_init(|| Program::parse(&notebook.text()[range.clone()])), range.start))
    }

    fn parsed(&self) -> &(Notebook, Vec<OnceLock<Program>>) {
        self.parsed.get_or_init(|| {
            let notebook = Notebook::parse(self.text.as_str());
            let programs = vec![OnceLock::new(); notebook.cells.len()];
            (notebook, programs)
        })
    }
}

#[derive(Default)]
pub struct Documents {
    open: Mutex<HashMap<PathBuf, Arc<Document>>>,
    changed: Condvar,
    /// The text that an edit in flight will give. It is taken when the editor reports that text.
    awaited: Mutex<Option<(PathBuf, String)>>,
}

impl Documents {
    pub fn get(&self, path: &Path) -> Option<Arc<Document>> {
        self.open.lock().get(path).cloned()
    }

    pub fn by_uri(&self, uri: &Uri) -> Option<Arc<Document>> {
        self.get(&path_of(uri)?)
    }

    /// The open table that this path leads to, under whatever name.
    pub fn table(&self, path: &Path) -> Option<Arc<Document>> {
        let real = real_path(path);
        let tables = self.all().into_iter().filter(|document| !document.is_notebook());
        tables.filter(|document| document.real == real).max_by_key(|document| document.path == path)
    }

    pub fn all(&self) -> Vec<Arc<Document>> {
        self.open.lock().values().cloned().collect()
    }

    pub fn open(&self, document: Document) -> Arc<Document> {
        let document = Arc::new(document);
        self.open.lock().insert(document.path.clone(), document.clone());
        self.changed.notify_all();
        document
    }

    pub fn close(&self, path: &Path) {
        self.open.lock().remove(path);
        self.changed.notify_all();
    }

    pub fn change(&self, path: &Path, version: i32, changes: Vec<TextDocumentContentChangeEvent>) {
        let mut open = self.open.lock();
        let Some(document) = open.get_mut(path).map(Arc::make_mut) else { return };
        for change in changes {
            match change.range {
                Some(range) => document.text.replace(range, &change.text),
                None => document.text = Text::new(change.text),
            }
            let text = document.text.as_str().trim_end();
            self.awaited
                .lock()
                .take_if(|(awaited, new)| awaited == path && new.trim_end().lines().eq(text.lines()));
        }
        (document.version, document.revision) = (Some(version), next_revision());
        (document.edited, document.parsed) = (true, OnceLock::new());
        self.changed.notify_all();
    }

    pub fn saved(&self, path: &Path) {
        if let Some(document) = self.open.lock().get_mut(path).map(Arc::make_mut) {
            (document.edited, document.synced, document.revision) = (false, modified(path), next_revision());
        }
    }

    /// Waits for the editor to report any newer state of this document, and says whether it did.
    pub fn wait_for_change(&self, old: &Document, patience: Duration) -> bool {
        let (deadline, seen) = (Instant::now() + patience, old.version.map(|_| old.revision));
        let mut open = self.open.lock();
        while open.get(&old.path).map(|document| document.revision) == seen {
            if self.changed.wait_until(&mut open, deadline).timed_out() {
                return false;
            }
        }
        true
    }

    pub fn expect(&self, path: &Path, text: &str) {
        *self.awaited.lock() = Some((path.to_owned(), text.to_owned()));
    }

    /// Whether the document has held the expected text, if only between two changes.
    pub fn got_expected(&self) -> bool {
        self.awaited.lock().is_none()
    }
}

/// Other schemes, such as a diff's old side, have paths too but are not those files.
pub fn path_of(uri: &Uri) -> Option<PathBuf> {
    uri.as_str().starts_with("file:").then(|| uri.to_file_path())?.map(|path| path.into_owned())
}

pub fn real_path(path: &Path) -> PathBuf {
    let by_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(by_folder).unwrap_or_else(|| path.to_owned())
}

pub fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|file| file.modified()).ok()
}

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn next_revision() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Ordering::Relaxed)
}
