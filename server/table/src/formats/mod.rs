//! Picks the reader for a source, by its first bytes and its name.

mod arrow;
mod frames;
mod json;
mod workbook;

pub use arrow::write_arrow;

use crate::delimited::{self, Syntax};
use crate::input::Input;
use crate::sheet::{Sheet, Wanted};
use crate::{ReadOptions, TableError};

pub fn load(input: &Input, options: &ReadOptions, wanted: Wanted) -> Result<Sheet, TableError> {
    let (start, ending) = (input.start.as_slice(), input.ending());
    if start.is_empty() {
        Err(TableError::Empty(input.name.clone()))
    } else if start.starts_with(b"PK\x03\x04") || start.starts_with(&[0xd0, 0xcf, 0x11, 0xe0]) {
        workbook::read(input, options, wanted)
    } else if start.starts_with(b"PAR1\x15") || ending == "parquet" {
        frames::read(input, frames::Format::Parquet, wanted)
    } else if start.starts_with(b"ARROW1\0") {
        frames::read(input, frames::Format::Arrow, wanted)
    } else if matches!(ending.as_str(), "jsonl" | "ndjson" | "json") || json::looks_like(start) {
        input.read_text(options, |chunks| json::read(chunks, wanted))
    } else {
        input.read_text(options, |chunks| delimited::read(chunks, Syntax::Guessed(&ending), options, wanted))
    }
}
