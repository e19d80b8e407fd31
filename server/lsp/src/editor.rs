//! What the editor can do, and everything that is sent to it.

use std::fmt::Display;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

use askdf_program::notebook::one_line;
use futures::future::BoxFuture;
use serde_json::Value;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tower_lsp_server::ls_types::notification::{Notification, ShowMessage};
use tower_lsp_server::ls_types::request::{
    CodeLensRefresh, InlayHintRefreshRequest, Request, ShowDocument, ShowMessageRequest,
};
use tower_lsp_server::ls_types::{
    ClientCapabilities, MessageActionItem, MessageType, Position, Range, ShowDocumentParams,
    ShowMessageParams, ShowMessageRequestParams, Uri,
};
use tower_lsp_server::{Client, jsonrpc};

/// How often a wait looks for a cancellation.
pub const POLL: Duration = Duration::from_millis(20);

pub struct Editor {
    client: Client,
    outbox: UnboundedSender<BoxFuture<'static, ()>>,
    abilities: OnceLock<Abilities>,
}

#[derive(Clone, Copy, Default)]
pub struct Abilities {
    pub trusted: bool,
    pub extensions: bool,
    pub markdown: bool,
    pub progress: bool,
    pub show_document: bool,
    pub refresh_hints: bool,
    pub refresh_lenses: bool,
}

impl Abilities {
    pub fn new(capabilities: &ClientCapabilities, trusted: bool, extensions: bool) -> Abilities {
        let declared = serde_json::to_value(capabilities).unwrap_or_default();
        let has = |pointer: &str| declared.pointer(pointer) == Some(&Value::Bool(true));
        let formats = declared.pointer("/textDocument/hover/contentFormat").and_then(Value::as_array);
        Abilities {
            trusted,
            extensions,
            markdown: formats.is_some_and(|formats| formats.contains(&"markdown".into())),
            progress: has("/window/workDoneProgress"),
            show_document: has("/window/showDocument/support"),
            refresh_hints: has("/workspace/inlayHint/refreshSupport"),
            refresh_lenses: has("/workspace/codeLens/refreshSupport"),
        }
    }
}

impl Editor {
    pub fn new(client: Client) -> Editor {
        let (outbox, mut queue) = unbounded_channel::<BoxFuture<'static, ()>>();
        thread::spawn(move || {
            let runtime =
                tokio::runtime::Builder::new_current_thread().build().expect("a bare runtime starts");
            runtime.block_on(async {
                while let Some(sending) = queue.recv().await {
                    sending.await;
                }
            });
        });
        Editor { client, outbox, abilities: OnceLock::new() }
    }

    pub fn introduce(&self, abilities: Abilities) {
        _ = self.abilities.set(abilities);
    }

    pub fn can(&self) -> Abilities {
        self.abilities.get().copied().unwrap_or_default()
    }

    /// Starts `task` once what is already queued has been sent.
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        _ = self.outbox.send(Box::pin(async { drop(tokio::spawn(task)) }));
    }

    /// Notifications arrive in the order of these calls.
    pub fn notify<N: Notification + 'static>(&self, params: N::Params) {
        let client = self.client.clone();
        _ = self.outbox.send(Box::pin(async move { client.send_notification::<N>(params).await }));
    }

    /// Sends one of askdf's own notifications, if the editor knows them.
    pub fn extension<N: Notification<Params = N> + 'static>(&self, message: N) {
        if self.can().extensions {
            self.notify::<N>(message);
        }
    }

    /// Only a job may wait for the reply.
    pub fn request<R: Request + 'static>(&self, params: R::Params) -> Reply<R::Result> {
        let (client, (sender, receiver)) = (self.client.clone(), channel());
        self.spawn(async move { _ = sender.send(client.send_request::<R>(params).await) });
        Reply(receiver)
    }

    pub fn info(&self, message: impl Display) {
        self.notify::<ShowMessage>(ShowMessageParams { typ: MessageType::INFO, message: plain(message) });
    }

    pub fn error(&self, message: impl Display) {
        self.notify::<ShowMessage>(ShowMessageParams { typ: MessageType::ERROR, message: plain(message) });
    }

    /// Whether the user chose `yes`; `None` if the editor can't ask.
    pub fn confirm(&self, message: &str, yes: &str, cancel: &AtomicBool) -> Option<bool> {
        let action = |title: &str| MessageActionItem { title: title.into(), properties: Default::default() };
        let params = ShowMessageRequestParams {
            typ: MessageType::INFO,
            message: message.lines().map(unlinked).collect::<Vec<_>>().join("\n"),
            actions: Some(vec![action(yes), action("Cancel")]),
        };
        let choice = self.request::<ShowMessageRequest>(params).wait(cancel)?;
        Some(choice.is_some_and(|choice| choice.title == yes))
    }

    /// Shows a file, beside the current one unless it takes the focus.
    pub fn show(&self, uri: &Uri, line: Option<usize>, focus: bool) {
        if self.can().show_document {
            let start = line.map(|line| Position::new(line as u32, 0));
            let selection = start.map(|start| Range::new(start, start));
            let params =
                ShowDocumentParams { uri: uri.clone(), external: None, take_focus: Some(focus), selection };
            self.request::<ShowDocument>(params);
        }
    }

    /// Has the editor fetch inlay hints and lenses again.
    pub fn refresh(&self) {
        if self.can().refresh_hints {
            self.request::<InlayHintRefreshRequest>(());
        }
        if self.can().refresh_lenses {
            self.request::<CodeLensRefresh>(());
        }
    }
}

pub struct Reply<T>(Receiver<jsonrpc::Result<T>>);

impl<T> Reply<T> {
    /// `None` if the editor replied with an error, or the wait was cancelled.
    pub fn wait(self, cancel: &AtomicBool) -> Option<T> {
        while !cancel.load(Ordering::Relaxed) {
            match self.0.recv_timeout(POLL) {
                Err(RecvTimeoutError::Timeout) => {}
                reply => return reply.ok()?.ok(),
            }
        }
        None
    }
}

/// One line that no editor takes for markup.
pub fn plain(message: impl Display) -> String {
    unlinked(&one_line(&message.to_string()))
}

/// VS Code turns `[text](command:...)` in a notification into a link that runs the command.
fn unlinked(text: &str) -> String {
    text.replace("](", "] (")
}
