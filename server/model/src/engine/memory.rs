//! Returns freed memory to the system, which glibc does not do by itself for the library's threads.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use super::load::SharedPipeline;

pub(super) fn give_back() {
    // SAFETY: it takes no pointer and only releases pages that are free.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::malloc_trim(0);
    }
}

pub(super) struct FreedOnDrop(pub SharedPipeline);

impl Drop for FreedOnDrop {
    fn drop(&mut self) {
        let pipeline = self.0.clone();
        // The library's thread ends in its own time and cannot be joined.
        _ = thread::Builder::new().spawn(move || {
            while Arc::strong_count(&pipeline) > 1 {
                thread::sleep(Duration::from_millis(20));
            }
            drop(pipeline);
            give_back();
        });
    }
}
