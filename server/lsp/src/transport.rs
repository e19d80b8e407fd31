//! Frames and the main loop. The library's own transport stops at the first malformed message, buffers any
//! announced length, and lets handlers overtake each other.

use std::io::{self, BufRead, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::mpsc::{Sender, channel};
use std::thread;

use askdf_answer::Settings;
use futures::executor::block_on;
use futures::{SinkExt, StreamExt};
use serde::Serialize;
use serde_json::Value;
use tower_lsp_server::LspService;
use tower_lsp_server::jsonrpc::{Error, Id, Request, Response};
use tower_service::Service;

use crate::backend::Backend;
use crate::server::Server;
use crate::watch;

const LONGEST_MESSAGE: u64 = 256 << 20;
const LONGEST_HEADER: usize = 4096;

/// Serves until `exit` or the end of `input`, and returns the exit status.
pub fn serve_on(
    mut input: impl BufRead,
    output: impl Write + Send + 'static,
    python: PathBuf,
    settings: Settings,
) -> i32 {
    let (mut service, socket) = LspService::build(|client| Backend(Server::new(client, python, settings)))
        .custom_method("window/workDoneProgress/cancel", Backend::cancel_progress)
        .finish();
    let server = service.inner().0.clone();
    watch::start(server.clone());

    let (writer, writing) = Writer::start(output);
    let (mut requests, mut responses) = socket.split();
    let forwarder = writer.clone();
    server.editor.spawn(async move {
        while let Some(request) = requests.next().await {
            forwarder.send(&request);
        }
    });

    let mut status = 1;
    while let Ok(frame) = read_frame(&mut input) {
        match frame.and_then(|body| parse(&body)) {
            Ok(Message::Request(request)) if request.method() == "exit" => break,
            Ok(Message::Request(request)) => {
                if request.method() == "shutdown" {
                    status = 0;
                }
                let id = request.id().cloned();
                let handled = catch_unwind(AssertUnwindSafe(|| block_on(service.call(request))));
                let failed = || id.map(|id| Response::from_error(id, Error::internal_error()));
                if let Some(response) = handled.ok().and_then(Result::ok).unwrap_or_else(failed) {
                    writer.send(&response);
                }
            }
            Ok(Message::Response(response)) => _ = block_on(responses.send(response)),
            Err(error) => {
                server.editor.error(&error.message);
                writer.send(&Response::from_error(Id::Null, error));
            }
        }
    }
    server.stop();
    _ = writer.0.send(None);
    _ = writing.recv_timeout(crate::jobs::GRACE);
    status
}

enum Message {
    Request(Request),
    Response(Response),
}

fn parse(body: &[u8]) -> Result<Message, Error> {
    let skipped = |error: Error, cause: serde_json::Error| Error {
        message: format!(
            "Skipped a malformed message from the editor ({cause}); reopen the file if it seems out of date."
        )
        .into(),
        ..error
    };
    // Neovim sends a buffer's bytes as they are, valid or not.
    let value: Value = serde_json::from_str(&String::from_utf8_lossy(body))
        .map_err(|cause| skipped(Error::parse_error(), cause))?;
    let message = match value.get("method") {
        Some(_) => serde_json::from_value(value).map(Message::Request),
        None => serde_json::from_value(value).map(Message::Response),
    };
    message.map_err(|cause| skipped(Error::invalid_request(), cause))
}

/// The next message's body. Anything before its `Content-Length` is skipped, an oversized body included:
/// JSON holds no raw line break inside a string, so a body is never taken for a header.
fn read_frame(input: &mut impl BufRead) -> io::Result<Result<Vec<u8>, Error>> {
    let mut length: Option<u64> = None;
    loop {
        let line = end_of_line(input)?;
        if let Some((_, number)) = line.rsplit_once("content-length:") {
            length = number.trim().parse().ok().filter(|&length| length <= LONGEST_MESSAGE);
            if length.is_none() {
                let message = "Skipped a message from the editor that is over 256 MB or has no valid length; \
                    close a file that large and ask about it by its path.";
                return Ok(Err(Error { message: message.into(), ..Error::invalid_request() }));
            }
        } else if let Some(length) = length.filter(|_| line.trim().is_empty()) {
            let mut body = Vec::new();
            input.take(length).read_to_end(&mut body)?;
            return Ok(Ok(body));
        }
    }
}

/// The last part of the next line, in lower case, in bounded memory.
fn end_of_line(input: &mut impl BufRead) -> io::Result<String> {
    let mut line = Vec::new();
    while line.last() != Some(&b'\n') {
        line.drain(..line.len().saturating_sub(LONGEST_HEADER));
        if input.take(1 << 16).read_until(b'\n', &mut line)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    Ok(String::from_utf8_lossy(&line).to_ascii_lowercase())
}

/// Queues messages, so that an editor that is slow to read never holds up a handler. `None` closes it.
#[derive(Clone)]
struct Writer(Sender<Option<String>>);

impl Writer {
    /// The receiver hangs up once everything is written.
    fn start(mut output: impl Write + Send + 'static) -> (Writer, std::sync::mpsc::Receiver<()>) {
        let (sender, queue) = channel::<Option<String>>();
        let (written, writing) = channel();
        thread::spawn(move || {
            _ = queue.iter().map_while(|body| body).try_for_each(|body| {
                output.write_all(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes())?;
                output.flush()
            });
            drop(written);
        });
        (Writer(sender), writing)
    }

    fn send(&self, message: &impl Serialize) {
        _ = self.0.send(Some(serde_json::to_string(message).expect("a JSON-RPC message serialises")));
    }
}
