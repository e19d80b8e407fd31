//! One fork of the worker, which runs one program, and the limits on its time and output.

use std::io::{self, PipeReader, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::process::{PATIENCE, Process, wait};
use crate::{FailureKind, Limits, Run, RunnerError};

const REPLY_BYTES: usize = 64 << 20;
const PRINTED_IN_NOTE: usize = 200;
const DAY: u64 = 24 * 60 * 60;

pub(crate) struct Fork {
    channel: UnixStream,
    printed: PipeReader,
}

impl Fork {
    /// Orders a new fork, without waiting for it. The worker first ends the previous one.
    /// One made `ahead` has no program waiting, so the worker may spend time on making it fast.
    pub fn order(process: &mut Process, limits: &Limits, ahead: bool) -> Result<Fork, RunnerError> {
        let (channel, theirs) = UnixStream::pair()?;
        let (printed, output) = io::pipe()?;
        let order =
            json!({ "do": "fork", "ahead": ahead, "seconds": seconds(limits), "memory": limits.memory });
        process.send(order, &[theirs.as_fd(), output.as_fd()])?;
        Ok(Fork { channel, printed })
    }

    /// Waits until the fork is confined, and hands it the program. False if it is gone.
    pub fn begin(&mut self, request: &Value, cancel: &AtomicBool) -> Result<bool, RunnerError> {
        Ok(wait([Some(self.channel.as_fd())], Instant::now() + PATIENCE, cancel)?.is_some()
            && self.channel.read_exact(&mut [0]).is_ok()
            && self.channel.write_all(format!("{request}\n").as_bytes()).is_ok())
    }

    /// The fork's reply, or the limit that it ran into. None if it died without a reply.
    pub fn finish(mut self, limits: &Limits, cancel: &AtomicBool) -> Result<Option<Run>, RunnerError> {
        let exceeded = |message: String| Ok(Some(Run::failed(FailureKind::Limit, message)));
        let deadline = Instant::now() + Duration::from_secs(seconds(limits));
        let (mut reply, mut printed) = (Vec::new(), Vec::new());
        let mut printing = true;
        let mut buffer = vec![0; 1 << 16];
        while reply.last() != Some(&b'\n') {
            let descriptors = [printing.then(|| self.printed.as_fd()), Some(self.channel.as_fd())];
            let Some([has_printed, _]) = wait(descriptors, deadline, cancel)? else {
                return exceeded(format!(
                    "The program was stopped at its time limit of {} s; simplify it, or raise the timeout \
                     setting.",
                    limits.seconds
                ));
            };
            // What was printed comes first, so that none of it is left when the reply ends.
            if has_printed {
                let length = self.printed.read(&mut buffer)?;
                printed.extend_from_slice(&buffer[..length]);
                printing = length > 0;
            } else {
                match self.channel.read(&mut buffer) {
                    Ok(length @ 1..) => reply.extend_from_slice(&buffer[..length]),
                    _ => return Ok(None),
                }
            }
            if printed.len() > limits.output {
                return exceeded(format!(
                    "The program was stopped at its output limit of {} kB; return the answer instead of \
                     printing it.",
                    limits.output >> 10
                ));
            }
            if reply.len() > REPLY_BYTES {
                return exceeded(format!(
                    "The program's result passed the output limit of {} MB; return less.",
                    REPLY_BYTES >> 20
                ));
            }
        }
        let mut run = serde_json::from_slice(&reply).unwrap_or_else(|_| {
            let message = "The program wrote over its own reply; have it only return the answer.";
            Run::failed(FailureKind::Blocked, message.into())
        });
        if let Ok(output) = &mut run.result {
            output.notes.extend(printed_note(&printed));
        }
        Ok(Some(run))
    }
}

/// Says why a fork died, from its exit code, which is negative for a signal.
pub(crate) fn death(code: i32) -> Run {
    let (kind, message) = match -code {
        libc::SIGXCPU => {
            (FailureKind::Limit, "The program was stopped at its time limit; simplify it.".into())
        }
        libc::SIGKILL => {
            (FailureKind::Limit, "The program was killed, perhaps for lack of memory; run it again.".into())
        }
        signal @ 1.. => (
            FailureKind::Exception,
            format!(
                "The program crashed Python (signal {signal}), perhaps at its memory limit; simplify it."
            ),
        ),
        _ => (FailureKind::Exception, "The program exited without an answer; have it return one.".into()),
    };
    Run::failed(kind, message)
}

/// The time limit, kept within what clocks and resource limits can hold.
fn seconds(limits: &Limits) -> u64 {
    limits.seconds.min(365 * DAY)
}

fn printed_note(printed: &[u8]) -> Option<String> {
    let text = String::from_utf8_lossy(printed);
    let mut characters = text.trim().chars();
    let start: String = characters.by_ref().take(PRINTED_IN_NOTE).collect();
    let more = if characters.next().is_some() { "…" } else { "" };
    (!start.is_empty()).then(|| format!("The program printed: {start}{more}"))
}
