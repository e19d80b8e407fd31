//! What the command shows. Results go to standard output, and everything else to standard error.

mod highlight;
pub mod interrupt;
pub mod progress;
pub mod prompt;
pub mod render;

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;

use anyhow::{Result, anyhow};
use askdf_answer::Job;
use askdf_runner::visible;
use console::Term;

use progress::Spinner;

/// The real standard output, which nothing else in the process can write to.
pub struct Out(File);

impl Out {
    /// Points descriptor 1 at standard error, so that no library's printing can reach the results.
    pub fn take() -> Result<Out> {
        // This is worked out once, from descriptor 1.
        console::colors_enabled();
        let out = io::stdout().as_fd().try_clone_to_owned()?;
        // SAFETY: both are standard descriptors, which no Rust value owns.
        unsafe { libc::dup2(libc::STDERR_FILENO, libc::STDOUT_FILENO) };
        Ok(Out(out.into()))
    }

    pub fn into_file(self) -> File {
        self.0
    }

    pub fn line(&self, text: impl Display) -> Result<()> {
        (&self.0).write_all(format!("{text}\n").as_bytes()).map_err(|error| match error.kind() {
            io::ErrorKind::BrokenPipe => ReaderLeft.into(),
            kind => anyhow!("Cannot write the output ({kind}); free some disk space, or send it elsewhere."),
        })
    }
}

/// The other end of the pipe has read enough, as `head` does.
#[derive(Debug, thiserror::Error)]
#[error("The output was closed.")]
pub struct ReaderLeft;

/// One line on standard error. It may quote a file or a table, so control characters are spelt out.
pub fn say(message: impl Display) {
    // There is nowhere left to report a failure to.
    let _ = writeln!(io::stderr(), "{}", visible(&message.to_string()));
}

/// Runs a job with a spinner, with Ctrl-C as its cancel, and with the terminal to approve programs.
pub fn watch<T>(work: impl FnOnce(&mut Job) -> T) -> T {
    let spinner = Spinner::new();
    let report = &mut |event| spinner.show(event);
    let approve = &mut |program: &str| spinner.paused(|| approves(program));
    interrupt::cancelling(|cancel| work(&mut Job { cancel, report, approve }))
}

fn approves(program: &str) -> bool {
    let terminal = Term::stderr();
    if !terminal.is_term() {
        say("This program needs your approval, and there is no terminal to ask on.");
        return false;
    }
    let question = format!("{}\n\nRun this program? [y/N] ", render::program(program));
    let reply = terminal.write_str(&question).and_then(|()| terminal.read_line());
    reply.is_ok_and(|reply| matches!(reply.trim().to_lowercase().as_str(), "y" | "yes"))
}
