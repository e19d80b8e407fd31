//! The answer crate.
