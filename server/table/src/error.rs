use std::io;

use crate::limits;

/// Why a table could not be read. Each message is one sentence with the cause and the remedy.
#[derive(Debug, thiserror::Error)]
pub enum TableError {
    #[error("{0} does not exist; check the path.")]
    Missing(String),
    #[error("{0} is a folder; name a table file inside it.")]
    Folder(String),
    #[error("{0} is empty; give a file with a header and rows.")]
    Empty(String),
    #[error(
        "{0} is a binary file, not a table; save it as CSV, Parquet, JSON Lines or xlsx, or set \
         encoding=\"utf-16le\" if it is UTF-16 with no byte-order mark."
    )]
    Binary(String),
    #[error("{name} could not be read ({source}); check that it is complete and that you may read it.")]
    Io { name: String, source: io::Error },
    #[error("{name} is not valid {format} ({cause}); save or export it again.")]
    Damaged { name: String, format: &'static str, cause: String },
    #[error("{0} is not valid UTF-8; set encoding to the one it was saved in, such as \"windows-1252\".")]
    Encoding(String),
    #[error("{name} has {what}, which is askdf's limit; export a smaller part of it.")]
    Limit { name: String, what: &'static str },
    #[error(
        "{name} needs about {} MB of memory and {} MB is free; close other programs, or export fewer rows or \
         columns.", .needed / limits::MB, .free / limits::MB
    )]
    Memory { name: String, needed: u64, free: u64 },
    /// A read option that is malformed or does not fit the file.
    #[error("{0}")]
    Option(String),
    /// A helper was given cells that can be read in two ways.
    #[error("{0}")]
    Ambiguous(String),
    #[error("The table could not be handed to pandas ({0}); check that memory is free and try again.")]
    Write(String),
}

impl TableError {
    pub(crate) fn damaged(name: &str, format: &'static str, cause: impl ToString) -> TableError {
        let cause = cause.to_string();
        let cause = cause.lines().next().unwrap_or_default().replace(char::is_control, " ");
        TableError::Damaged { name: name.to_owned(), format, cause }
    }
}
