//! The eval crate.
