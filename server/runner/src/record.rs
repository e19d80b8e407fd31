//! What a run leaves behind. The fork's JSON reply deserializes straight into these types.

use std::ops::Range;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::Grid;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    /// One for each of the program's steps, in order, up to the last one that finished.
    pub steps: Vec<StepRecord>,
    pub result: Result<Output, Failure>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StepRecord {
    pub tag: String,
    pub comment: String,
    pub variable: Option<String>,
    /// Rows of the first frame or series that the step read.
    pub rows_before: Option<usize>,
    /// None for a scalar.
    pub rows: Option<usize>,
    pub preview: Grid,
    /// The table's rows that the value came from; None if they can't be traced.
    #[serde(skip_serializing, deserialize_with = "row_ranges")]
    pub source_rows: Option<Vec<Range<usize>>>,
    /// Cells that `to_number`, `to_date` and `to_seconds` could not read in this step.
    pub unreadable: usize,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Output {
    /// Strings, numbers and booleans; a missing value is null.
    #[serde(deserialize_with = "cells")]
    pub answer: Vec<Value>,
    pub table: Option<Grid>,
    #[serde(default, skip_serializing, deserialize_with = "row_ranges")]
    pub source_rows: Option<Vec<Range<usize>>>,
    /// Unread cells, ties, shortened lists and what the program printed.
    pub notes: Vec<String>,
    /// The program picked among equals, so another answer is as good.
    pub tied: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub message: String,
    /// 0-based, in the program.
    pub line: Option<usize>,
    pub kind: FailureKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FailureKind {
    Exception,
    /// A helper refused to guess, as between day and month.
    Ambiguous,
    /// The sandbox refused something.
    Blocked,
    /// Time, memory or output ran out.
    Limit,
}

impl Run {
    pub(crate) fn failed(kind: FailureKind, message: String) -> Run {
        Run { steps: Vec::new(), result: Err(Failure { message, line: None, kind }) }
    }

    /// Keeps a program from passing off rows that the table lacks, or control characters, as ours.
    pub(crate) fn sanitize(&mut self, table_rows: usize) {
        let check = |rows: &mut Option<Vec<Range<usize>>>| {
            rows.take_if(|ranges| ranges.last().is_some_and(|last| last.end > table_rows));
        };
        for step in &mut self.steps {
            check(&mut step.source_rows);
            step.preview.square();
        }
        match &mut self.result {
            Ok(output) => {
                check(&mut output.source_rows);
                output.table.iter_mut().for_each(Grid::square);
                output.notes.iter_mut().for_each(|note| *note = crate::grid::visible(note));
            }
            Err(failure) => failure.message = crate::grid::visible(&failure.message),
        }
    }
}

/// Rows arrive as one bit each, in base64: a filter on a big table has too many ranges for JSON.
fn row_ranges<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Vec<Range<usize>>>, D::Error> {
    let Some(text) = Option::<String>::deserialize(from)? else { return Ok(None) };
    let bytes = BASE64_STANDARD.decode(text).map_err(D::Error::custom)?;
    let mut ranges: Vec<Range<usize>> = Vec::new();
    for (at, mut bits) in bytes.into_iter().map(u32::from).enumerate() {
        while bits != 0 {
            let first = bits.trailing_zeros();
            let end = first + (bits >> first).trailing_ones();
            bits &= u32::MAX << end;
            let run = at * 8 + first as usize..at * 8 + end as usize;
            match ranges.last_mut() {
                Some(last) if last.end == run.start => last.end = run.end,
                _ => ranges.push(run),
            }
        }
    }
    Ok(Some(ranges))
}

fn cells<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Value>, D::Error> {
    Ok(Vec::deserialize(from)?.into_iter().map(cell).collect())
}

pub(crate) fn cell_rows<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Vec<Value>>, D::Error> {
    let rows = Vec::<Vec<Value>>::deserialize(from)?;
    Ok(rows.into_iter().map(|row| row.into_iter().map(cell).collect()).collect())
}

/// A fraction arrives as `["0.1"]`, because serde_json may misread a number's last digit.
fn cell(sent: Value) -> Value {
    match sent {
        Value::Array(_) | Value::Object(_) => {
            sent[0].as_str().and_then(|digits| digits.parse::<f64>().ok()).map_or(Value::Null, Value::from)
        }
        plain => plain,
    }
}
