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

pub use text::Text;
pub use transport::serve_on;

/// An error is one sentence for the user, with its cause and remedy.
type Result<T, E = anyhow::Error> = std::result::Result<T, E>;
