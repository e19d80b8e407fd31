//! Reads a table as people save it, types each column on all its rows, and reports every guess.
//!
//! A format's reader turns the [`Source`] into a sheet of untyped columns. Total rows are then set aside, and each
//! column is typed. Nothing here writes to a table or knows of programs and models.

mod cells;
mod column;
mod delimited;
mod error;
mod formats;
pub mod helpers;
mod input;
mod limits;
mod note;
mod options;
mod parse;
mod profile;
mod read;
mod sheet;
mod table;
mod totals;
mod typing;

pub use column::Kind;
pub use error::TableError;
pub use input::{Source, is_table};
pub use note::{Note, NoteKind};
pub use options::{Decimal, Extra, Header, ReadOptions, SheetChoice};
pub use profile::Profile;
pub use table::Table;
