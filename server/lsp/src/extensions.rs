//! The messages that askdf adds to the protocol, as `docs/protocol.md` describes them.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tower_lsp_server::ls_types::Uri;
use tower_lsp_server::ls_types::notification::Notification;
use tower_lsp_server::ls_types::request::Request;

#[derive(Deserialize)]
#[serde(default)]
pub struct InitializationOptions {
    pub settings: Value,
    pub trusted: bool,
    pub extensions: bool,
}

impl Default for InitializationOptions {
    fn default() -> Self {
        InitializationOptions { settings: Value::Null, trusted: true, extensions: false }
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Status {
    pub model: String,
    pub device: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct JobState {
    pub job: u64,
    pub state: State,
    pub uri: Uri,
    pub notebook: Uri,
    pub line: Option<usize>,
    pub question: String,
    pub stage: String,
    pub text: String,
    pub summary: Option<String>,
    pub lines: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Running,
    Done,
    Failed,
    Cancelled,
}

#[derive(Serialize, Deserialize)]
pub struct Evidence {
    pub uri: Uri,
    pub lines: Vec<(usize, usize)>,
    pub message: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ResultGrid {
    pub title: String,
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Value>>,
    pub total_rows: usize,
    pub labels: usize,
    pub csv: String,
}

#[derive(Serialize, Deserialize)]
pub struct Review {
    pub job: u64,
    pub question: String,
    pub program: String,
    pub message: String,
}

macro_rules! notifications {
    ($($name:ident = $method:literal,)*) => {$(
        impl Notification for $name {
            type Params = $name;
            const METHOD: &'static str = $method;
        }
    )*};
}

notifications! {
    Status = "askdf/status",
    JobState = "askdf/job",
    Evidence = "askdf/evidence",
    ResultGrid = "askdf/grid",
}

impl Request for Review {
    type Params = Review;
    type Result = Value;
    const METHOD: &'static str = "askdf/review";
}
