//! The program crate.
