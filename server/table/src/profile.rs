//! What a column holds, in a size that doesn't depend on the number of rows.

use std::cmp::Reverse;

use foldhash::HashMap;
use serde::Serialize;

use crate::Kind;
use crate::column::Column;

const FIRST: usize = 12;
const TOP: usize = 5;
const BINS: usize = 10;

/// Values are spelt as by [`Table::cell`](crate::Table::cell).
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Profile {
    pub distinct: usize,
    pub missing: usize,
    /// The first 12 distinct values.
    pub first: Vec<String>,
    /// The 5 commonest values with their counts; of equals, the earliest.
    pub top: Vec<(String, usize)>,
    /// The least and the greatest of numbers or dates.
    pub range: Option<(String, String)>,
    /// Counts in 10 equal bins over the finite part of `range`. Empty where that is one value or none.
    pub histogram: Vec<usize>,
}

/// One distinct value: the row where it first stands, and how often it does.
#[derive(Clone, Copy)]
pub(crate) struct Distinct {
    pub row: u32,
    pub count: u32,
}

pub(crate) fn distinct(column: &Column, rows: usize) -> Vec<Distinct> {
    let mut places = HashMap::default();
    let mut values = Vec::new();
    for row in 0..rows {
        let Some(key) = column.key(row) else { continue };
        let place = *places.entry(key).or_insert_with(|| {
            values.push(Distinct { row: row as u32, count: 0 });
            values.len() - 1
        });
        values[place].count += 1;
    }
    values
}

impl Profile {
    pub(crate) fn new(column: &Column, rows: usize, values: &[Distinct]) -> Profile {
        let text = |value: &Distinct| column.cell(value.row as usize).unwrap_or_default();
        let rank = |value: &Distinct| (Reverse(value.count), value.row);
        let mut top = values.to_vec();
        if top.len() > TOP {
            top.select_nth_unstable_by_key(TOP, rank);
            top.truncate(TOP);
        }
        top.sort_by_key(rank);
        let ordered = if matches!(column.kind(), Kind::Number | Kind::Date) { values } else { &[] };
        let order = |a: &&Distinct, b: &&Distinct| column.compare(a.row as usize, b.row as usize);
        Profile {
            distinct: values.len(),
            missing: rows - values.iter().map(|value| value.count as usize).sum::<usize>(),
            first: values.iter().take(FIRST).map(text).collect(),
            top: top.iter().map(|value| (text(value), value.count as usize)).collect(),
            range: ordered.iter().min_by(order).map(text).zip(ordered.iter().max_by(order).map(text)),
            histogram: histogram(column, ordered),
        }
    }
}

fn histogram(column: &Column, values: &[Distinct]) -> Vec<usize> {
    let finite = values.iter().filter_map(|value| {
        Some((column.magnitude(value.row as usize).filter(|size| size.is_finite())?, value.count as usize))
    });
    let (low, high) =
        finite.clone().fold((f64::MAX, f64::MIN), |(low, high), (x, _)| (low.min(x), high.max(x)));
    if low >= high {
        return Vec::new();
    }
    let mut bins = vec![0; BINS];
    for (size, count) in finite {
        bins[(((size - low) / (high - low) * BINS as f64) as usize).min(BINS - 1)] += count;
    }
    bins
}
