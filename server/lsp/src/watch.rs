//! The thread that reads the tables of open files, publishes diagnostics and releases an idle model.
//! It looks at the files itself, as a table may be too large for the editor to know about.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use tower_lsp_server::ls_types::notification::PublishDiagnostics;
use tower_lsp_server::ls_types::{Diagnostic, PublishDiagnosticsParams, Uri};

use crate::features::diagnostics;
use crate::server::Server;

const BETWEEN_LOOKS: Duration = Duration::from_secs(1);
/// A burst of keystrokes is checked once.
const PAUSE: Duration = Duration::from_millis(40);

#[derive(Default)]
pub struct Alarm {
    state: Mutex<AlarmState>,
    bell: Condvar,
}

#[derive(Default)]
struct AlarmState {
    rung: bool,
    started: bool,
    stopped: bool,
}

impl Alarm {
    /// Says that a document, a table or an answer has changed.
    pub fn ring(&self) {
        let mut state = self.state.lock();
        (state.rung, state.started) = (true, true);
        self.bell.notify_all();
    }

    pub fn stop(&self) {
        self.state.lock().stopped = true;
        self.bell.notify_all();
    }

    /// Returns when it is time to look again, or false when it is time to stop.
    fn wait(&self, pause: Duration) -> bool {
        let mut state = self.state.lock();
        self.bell.wait_while(&mut state, |state| !state.started && !state.stopped);
        self.bell.wait_while_for(&mut state, |state| !state.rung && !state.stopped, BETWEEN_LOOKS);
        self.bell.wait_while_for(&mut state, |state| !state.stopped, pause);
        state.rung = false;
        !state.stopped
    }
}

pub fn start(server: Arc<Server>) {
    thread::spawn(move || {
        let mut published = Published::new();
        let mut pause = PAUSE;
        while server.alarm.wait(pause) {
            let began = Instant::now();
            _ = catch_unwind(AssertUnwindSafe(|| look(&server, &mut published)));
            // Typing in a large table must not keep a core busy reading it.
            pause = began.elapsed().clamp(PAUSE, BETWEEN_LOOKS);
        }
    });
}

/// The revision and the diagnostics last sent for each open file.
type Published = HashMap<Uri, (u64, Vec<Diagnostic>)>;

fn look(server: &Server, published: &mut Published) {
    for document in server.documents.all() {
        if let Ok(reading) = server.reading(&document) {
            server.tables.keep_current(&reading, &server.documents);
        }
    }
    publish(server, published);
    server.tables.drop_unused();
    if let Ok(session) = server.session()
        && server.jobs.is_empty()
    {
        session.release_if_idle();
    }
    server.report_status();
}

fn publish(server: &Server, published: &mut Published) {
    let send = |uri: &Uri, diagnostics: &[Diagnostic], version| {
        let params = PublishDiagnosticsParams::new(uri.clone(), diagnostics.to_vec(), version);
        server.editor.notify::<PublishDiagnostics>(params);
    };
    let open = server.documents.all();
    for (uri, _) in published.extract_if(|uri, _| !open.iter().any(|document| document.uri == *uri)) {
        send(&uri, &[], None);
    }
    for document in open {
        let Some(found) = diagnostics(server, &document) else { continue };
        let before = published.insert(document.uri.clone(), (document.revision, found.clone()));
        let changed = before.as_ref().is_none_or(|(_, before)| *before != found);
        // Editors move diagnostics with an edit, so even the same ones are sent again after one.
        if changed || before.is_some_and(|(revision, _)| revision != document.revision) {
            send(&document.uri, &found, document.version);
        }
        if changed && document.is_notebook() {
            server.editor.refresh();
        }
    }
}
