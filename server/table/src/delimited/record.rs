//! The few records at each end of a file that are looked at closely.

use std::ops::Range;

use super::tokens::{Dialect, Tokens};
use crate::parse::Shape;

#[derive(Clone)]
pub struct Record {
    pub cells: Vec<String>,
    pub shapes: Vec<Shape>,
    pub quoted: Vec<bool>,
    pub lines: Range<usize>,
    pub bytes: Range<usize>,
    /// Whether a space follows every separator.
    pub spaced: bool,
    /// Whether its quoting is broken.
    pub unclosed: bool,
    pub sloppy: bool,
}

impl Record {
    pub fn read(tokens: &mut Tokens) -> Option<Record> {
        let start = tokens.at;
        let lines = tokens.record()?;
        let cells = tokens.cells();
        Some(Record {
            shapes: cells.iter().map(|cell| Shape::of(cell)).collect(),
            quoted: tokens.spans.iter().map(|span| span.quoted).collect(),
            spaced: tokens.spans.windows(2).all(|pair| pair[1].start > pair[0].end + 1),
            cells,
            lines,
            bytes: start..tokens.at,
            unclosed: tokens.unclosed,
            sloppy: tokens.sloppy,
        })
    }

    pub fn width(&self) -> usize {
        self.cells.len()
    }

    pub fn cell(&self, field: usize) -> &str {
        self.cells.get(field).map_or("", String::as_str)
    }

    pub fn shape(&self, field: usize) -> Shape {
        self.shapes.get(field).copied().unwrap_or(Shape::Missing)
    }

    /// The cells that aren't empty.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(String::as_str).filter(|cell| !cell.is_empty())
    }

    pub fn filled(&self) -> usize {
        self.texts().count()
    }

    /// Whether it may be one unquoted sentence that its commas have split.
    pub fn is_prose(&self) -> bool {
        self.width() > 1 && self.spaced && !self.quoted.contains(&true)
    }

    /// A Markdown code fence, copied along with the table.
    pub fn is_fence(&self) -> bool {
        self.width() == 1 && self.label().starts_with("```")
    }

    /// A line drawn across the page, or under each name.
    pub fn is_rule(&self) -> bool {
        let drawn = |cell: &str| cell.trim_matches([':', '-', '=', '+', '_']).is_empty();
        self.texts().all(drawn) && self.texts().any(|cell| cell.len() >= 3)
    }

    pub fn label(&self) -> &str {
        self.texts().next().unwrap_or_default()
    }

    /// Against the typed columns: how many of its cells are of their column's shape, and how many are not.
    pub fn fit(&self, columns: &[Shape]) -> (usize, usize) {
        let judged = self
            .shapes
            .iter()
            .zip(columns)
            .filter(|(cell, column)| **cell != Shape::Missing && column.is_typed());
        let alike = judged.clone().filter(|(cell, column)| cell == column).count();
        (alike, judged.count() - alike)
    }
}

/// The first records that aren't empty: `count` of them past line `from_line`, fewer where they are very wide.
pub fn sample(text: &str, dialect: Dialect, from_line: usize, count: usize) -> Vec<Record> {
    const CELLS: usize = 20_000;
    let mut tokens = Tokens::new(text, dialect, true);
    let (mut records, mut counted, mut cells) = (Vec::new(), 0, 0);
    while counted < count
        && (cells < CELLS || counted < 12)
        && let Some(record) = Record::read(&mut tokens)
    {
        if record.filled() > 0 {
            if record.lines.start >= from_line {
                (counted, cells) = (counted + 1, cells + record.width());
            }
            records.push(record);
        }
    }
    records
}

/// The shape of most cells in each column of the first of these records.
pub fn column_shapes(records: &[Record]) -> Vec<Shape> {
    let records = &records[..records.len().min(40)];
    let width = records.iter().map(Record::width).max().unwrap_or(0);
    let commonest = |field| {
        let present =
            records.iter().map(|record| record.shape(field)).filter(|&shape| shape != Shape::Missing);
        let total = present.clone().count();
        let most = |shape: &Shape| present.clone().filter(|found| found == shape).count() * 5 >= total * 3;
        let typed = [Shape::Number, Shape::Date, Shape::YesNo, Shape::Address];
        if total == 0 { Shape::Missing } else { typed.into_iter().find(most).unwrap_or(Shape::Text) }
    };
    (0..width).map(commonest).collect()
}

/// The commonest of the widths; of equals, the earliest.
pub fn usual_width(widths: impl DoubleEndedIterator<Item = usize> + Clone) -> Option<usize> {
    widths.clone().rev().max_by_key(|&width| widths.clone().filter(|&other| other == width).count())
}
