//! `to_number`, `to_date` and `to_seconds`: the reader's rules, applied to text that holds more than the value.
//!
//! Each gives one value for each cell, and the number of cells that it could not read. A cell that is missing, or
//! spelt like a missing one (`NA`, `-`), gives `None` and is not counted.

mod dates;
mod numbers;
mod seconds;

use std::borrow::Cow;

pub use dates::to_date;
pub use numbers::to_number;
pub use seconds::to_seconds;

use crate::cells::tidy;
use crate::parse::is_marker;

fn present<'a>(cells: &[Option<&'a str>]) -> Vec<Option<Cow<'a, str>>> {
    cells.iter().map(|cell| cell.map(tidy).filter(|cell| !is_marker(cell))).collect()
}

fn tallied<T>(texts: &[Option<Cow<str>>], values: Vec<Option<T>>) -> (Vec<Option<T>>, usize) {
    let unreadable =
        texts.iter().zip(&values).filter(|(text, value)| text.is_some() && value.is_none()).count();
    (values, unreadable)
}
