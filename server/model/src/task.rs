//! Runs blocking work on a thread of its own, so that a cancel never has to wait for it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use crate::{ModelError, Progress, Steer};

const POLL: Duration = Duration::from_millis(20);

/// Waits for `work`, passing its events to `on_event` on this thread.
///
/// After a cancel the work goes on alone until it next uses its [`Link`].
pub(crate) fn attend<E: Send + 'static, T: Send + 'static>(
    on_event: &mut dyn FnMut(E) -> Steer,
    cancel: &AtomicBool,
    work: impl FnOnce(&Link<E>) -> Result<T, ModelError> + Send + 'static,
) -> Result<T, ModelError> {
    if cancel.load(Relaxed) {
        return Err(ModelError::Cancelled);
    }
    let (events, inbox) = mpsc::channel();
    let abandoned = Arc::new(AtomicBool::new(false));
    let link = Link { events, abandoned: abandoned.clone() };
    let worker = thread::Builder::new().spawn(move || work(&link)).map_err(ModelError::engine)?;
    while !cancel.load(Relaxed) {
        match inbox.recv_timeout(POLL) {
            Ok((event, verdict)) => _ = verdict.send(on_event(event)),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                return worker.join().unwrap_or_else(|_| Err(ModelError::engine("the library stopped")));
            }
        }
    }
    abandoned.store(true, Relaxed);
    Err(ModelError::Cancelled)
}

/// As [`attend`], for work that only reports its progress.
pub(crate) fn report<T: Send + 'static>(
    progress: &mut dyn FnMut(Progress),
    cancel: &AtomicBool,
    work: impl FnOnce(&Link<Progress>) -> Result<T, ModelError> + Send + 'static,
) -> Result<T, ModelError> {
    let mut on_event = |event| {
        progress(event);
        Steer::GoOn
    };
    attend(&mut on_event, cancel, work)
}

/// The work's line to whoever waits for it. Every method fails with `Cancelled` once they have left.
pub(crate) struct Link<E> {
    events: Sender<(E, Sender<Steer>)>,
    abandoned: Arc<AtomicBool>,
}

impl<E> Link<E> {
    pub fn check(&self) -> Result<(), ModelError> {
        if self.abandoned.load(Relaxed) { Err(ModelError::Cancelled) } else { Ok(()) }
    }

    /// Passes on an event and returns the verdict on it.
    pub fn tell(&self, event: E) -> Result<Steer, ModelError> {
        let (verdict, inbox) = mpsc::channel();
        self.events.send((event, verdict)).map_err(|_| ModelError::Cancelled)?;
        inbox.recv().map_err(|_| ModelError::Cancelled)
    }

    pub fn sleep(&self, time: Duration) -> Result<(), ModelError> {
        let start = Instant::now();
        while start.elapsed() < time {
            self.check()?;
            thread::sleep(POLL);
        }
        self.check()
    }
}
