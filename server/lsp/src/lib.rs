//! The lsp crate.
