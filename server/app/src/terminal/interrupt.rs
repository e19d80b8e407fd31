//! Ctrl-C ends the command at once, except during a job, which it cancels so that the job can tidy up.

use std::sync::atomic::{AtomicBool, Ordering};

static PRESSED: AtomicBool = AtomicBool::new(false);

/// Python's own handler would wait until the native call returns.
pub fn end_process() {
    handle(libc::SIG_DFL);
}

pub fn cancelling<T>(work: impl FnOnce(&AtomicBool) -> T) -> T {
    extern "C" fn on_signal(_: libc::c_int) {
        PRESSED.store(true, Ordering::Relaxed);
        end_process();
    }
    PRESSED.store(false, Ordering::Relaxed);
    handle(on_signal as extern "C" fn(libc::c_int) as libc::sighandler_t);
    let result = work(&PRESSED);
    end_process();
    result
}

/// Whether the latest job was interrupted.
pub fn was_pressed() -> bool {
    PRESSED.load(Ordering::Relaxed)
}

fn handle(handler: libc::sighandler_t) {
    // SAFETY: the only handler stores to an atomic and calls `signal`, both of which are async-signal-safe.
    unsafe { libc::signal(libc::SIGINT, handler) };
}
