//! The runner crate.
