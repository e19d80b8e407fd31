//! The language server, and the only crate that knows the protocol.
//!
//! Messages are handled one at a time, in order, and every handler returns at once. Anything slow is a job
//! on its own thread (`jobs`, `work`), or is left to the thread that keeps tables and diagnostics current
//! (`watch`).

mod backend;
mod commands;
mod documents;
mod editor;
mod extensions;
mod features;
mod jobs;
mod notebook_file;
mod records;
mod server;
mod tables;
mod text;
mod transport;
mod watch;
mod work;

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::path::PathBuf;

use askdf_answer::Settings;

pub use text::Text;
pub use transport::serve_on;

/// Serves one editor on standard input and output, and returns the exit status.
pub fn serve(python: PathBuf, settings: Settings) -> i32 {
    match private_output() {
        Ok(output) => serve_on(io::stdin().lock(), output, python, settings),
        Err(error) => {
            eprintln!("Cannot use standard output ({error}); start `askdf lsp` from an editor.");
            2
        }
    }
}

/// Libraries print to descriptor 1, so the protocol moves to a copy of it and 1 becomes standard error.
fn private_output() -> io::Result<File> {
    let output = io::stdout().as_fd().try_clone_to_owned()?;
    // SAFETY: dup2 touches no memory, and descriptor 1 stays open.
    if unsafe { libc::dup2(libc::STDERR_FILENO, libc::STDOUT_FILENO) } < 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(output.into())
}

/// An error is one sentence for the user, with its cause and remedy.
type Result<T, E = anyhow::Error> = std::result::Result<T, E>;
