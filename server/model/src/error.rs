use std::io;
use std::path::{Path, PathBuf};

/// Displays as one sentence that gives the cause and the remedy.
#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    #[error("Cancelled.")]
    Cancelled,
    #[error(
        "There is no model {0:?}; name a preset (see `askdf models`), a hub id such as owner/name, a folder or a GGUF file."
    )]
    Unknown(String),
    #[error("Cannot use the model {model}: {cause}; {remedy}.")]
    Unusable { model: String, cause: String, remedy: &'static str },
    #[error("Cannot download {model}: {cause}; {remedy}.")]
    Download { model: String, cause: String, remedy: &'static str },
    #[error("Cannot write {}: {cause}; {remedy}.", path.display())]
    Write { path: PathBuf, cause: String, remedy: &'static str },
    #[error("The endpoint {url} {cause}; {remedy}.")]
    Endpoint { url: String, cause: String, remedy: &'static str },
    #[error("{name} is set to {value:?}; set it to a whole number above 0, or unset it.")]
    Variable { name: &'static str, value: String },
    #[error(
        "The prompt takes {tokens} tokens and the model has room for {context}; shorten the question or choose a model with a longer context."
    )]
    TooLong { tokens: usize, context: usize },
    #[error(
        "The GPU ran out of memory; close other programs that use it, or choose a smaller model with `--model small`."
    )]
    GpuMemory,
    #[error("The model failed ({0}); try again, or choose another with `--model`.")]
    Engine(String),
}

impl ModelError {
    pub(crate) fn unusable(model: &Path, cause: impl Into<anyhow::Error>) -> ModelError {
        ModelError::Unusable {
            model: model.display().to_string(),
            cause: one_line(&format!("{:#}", cause.into())),
            remedy: "get a fresh copy of it, or choose another with `--model`",
        }
    }

    pub(crate) fn write(path: &Path, error: io::Error) -> ModelError {
        use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
        let remedy = match error.kind() {
            StorageFull | QuotaExceeded | FileTooLarge => {
                "free some disk space, or move the caches with ASKDF_CACHE and HF_HOME"
            }
            _ => "make the folder writable, or move the caches with ASKDF_CACHE and HF_HOME",
        };
        ModelError::Write { path: path.into(), cause: error.to_string(), remedy }
    }

    pub(crate) fn engine(error: impl std::fmt::Display) -> ModelError {
        let message = format!("{error:#}");
        // The GPU libraries' errors arrive as text only.
        let letters = message.to_lowercase().replace(['_', ' '], "");
        let signs = ["outofmemory", "allocfailed", "failedtoallocate", "insufficientmemory"];
        if signs.iter().any(|sign| letters.contains(sign)) && cfg!(any(feature = "cuda", feature = "metal")) {
            return ModelError::GpuMemory;
        }
        ModelError::Engine(one_line(&message))
    }
}

impl From<candle_core::Error> for ModelError {
    fn from(error: candle_core::Error) -> ModelError {
        ModelError::engine(error)
    }
}

/// Text from a server or a library, made fit to quote inside a sentence in a terminal.
pub(crate) fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    let line: String = words.collect::<Vec<_>>().join(" ").chars().take(300).collect();
    line.trim_end_matches('.').into()
}

/// The innermost cause, which for a network error is the one that a person can act on.
pub(crate) fn root_cause(error: impl Into<anyhow::Error>) -> String {
    one_line(&error.into().root_cause().to_string())
}
