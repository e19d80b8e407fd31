//! A typed column.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Range;

use chrono::{DateTime, NaiveTime};
use polars_arrow::array::{Array, BooleanArray, MutableUtf8Array, PrimitiveArray, StaticArray, Utf8Array};
use polars_arrow::datatypes::{ArrowDataType, TimeUnit};
use serde::{Deserialize, Serialize};

use crate::cells::Cells;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Number,
    Text,
    Date,
    #[serde(rename = "yes/no")]
    YesNo,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Kind::Number => "number",
            Kind::Text => "text",
            Kind::Date => "date",
            Kind::YesNo => "yes/no",
        })
    }
}

/// From here up, a float no longer holds every integer.
pub const EXACT_FLOATS: u64 = 1 << 53;

pub enum Column {
    Text(Cells),
    Integer(PrimitiveArray<i64>),
    Unsigned(PrimitiveArray<u64>),
    Float(PrimitiveArray<f64>),
    /// Microseconds since 1970, with no time zone.
    Date(PrimitiveArray<i64>),
    YesNo(BooleanArray),
}

/// A cell's identity: equal keys within one column mean equal values.
#[derive(PartialEq, Eq, Hash)]
pub enum Key<'a> {
    Text(&'a str),
    Bits(u64),
}

impl Column {
    /// Integers with gaps become floats, as pandas has them, unless that would lose digits.
    pub fn integers(values: PrimitiveArray<i64>) -> Column {
        if values.null_count() > 0 && values.iter().flatten().all(|value| value.unsigned_abs() < EXACT_FLOATS)
        {
            return Column::Float(values.iter().map(|value| value.map(|&value| value as f64)).collect());
        }
        Column::Integer(values)
    }

    pub fn kind(&self) -> Kind {
        match self {
            Column::Text(_) => Kind::Text,
            Column::Integer(_) | Column::Unsigned(_) | Column::Float(_) => Kind::Number,
            Column::Date(_) => Kind::Date,
            Column::YesNo(_) => Kind::YesNo,
        }
    }

    pub fn cell(&self, row: usize) -> Option<String> {
        match self {
            Column::Text(cells) => Some(cells.get(row)).filter(|cell| !cell.is_empty()).map(str::to_owned),
            Column::Integer(values) => values.get(row).map(|value| value.to_string()),
            Column::Unsigned(values) => values.get(row).map(|value| value.to_string()),
            Column::Float(values) => values.get(row).map(float_text),
            Column::Date(values) => values.get(row).and_then(date_text),
            Column::YesNo(values) => values.get(row).map(|yes| if yes { "yes" } else { "no" }.to_owned()),
        }
    }

    #[inline]
    pub fn key(&self, row: usize) -> Option<Key<'_>> {
        match self {
            Column::Text(cells) => Some(cells.get(row)).filter(|cell| !cell.is_empty()).map(Key::Text),
            Column::Integer(values) | Column::Date(values) => {
                values.get(row).map(|value| Key::Bits(value as u64))
            }
            Column::Unsigned(values) => values.get(row).map(Key::Bits),
            // Adding zero makes -0 and 0 one value.
            Column::Float(values) => values.get(row).map(|value| Key::Bits((value + 0.0).to_bits())),
            Column::YesNo(values) => values.get(row).map(|yes| Key::Bits(yes.into())),
        }
    }

    /// A number's or a date's place on its scale.
    pub fn magnitude(&self, row: usize) -> Option<f64> {
        match self {
            Column::Integer(values) | Column::Date(values) => values.get(row).map(|value| value as f64),
            Column::Unsigned(values) => values.get(row).map(|value| value as f64),
            Column::Float(values) => values.get(row),
            Column::Text(_) | Column::YesNo(_) => None,
        }
    }

    /// Orders two rows of a number or date column exactly, which `magnitude` can't do for 19 digits.
    pub fn compare(&self, a: usize, b: usize) -> std::cmp::Ordering {
        match self {
            Column::Integer(values) | Column::Date(values) => values.value(a).cmp(&values.value(b)),
            Column::Unsigned(values) => values.value(a).cmp(&values.value(b)),
            Column::Float(values) => values.value(a).total_cmp(&values.value(b)),
            Column::Text(_) | Column::YesNo(_) => std::cmp::Ordering::Equal,
        }
    }

    pub fn bytes(&self, rows: usize) -> usize {
        match self {
            Column::Text(cells) => cells.bytes(),
            _ => rows * 8,
        }
    }

    /// The rows for which `kept` is true.
    pub fn filtered(&self, kept: &[bool]) -> Column {
        fn of<T, C: FromIterator<T>>(values: impl Iterator<Item = T>, kept: &[bool]) -> C {
            values.zip(kept).filter_map(|(value, &kept)| kept.then_some(value)).collect()
        }
        match self {
            Column::Text(cells) => Column::Text(of(cells.iter(), kept)),
            Column::Integer(values) => Column::Integer(of(values.iter().map(|value| value.copied()), kept)),
            Column::Unsigned(values) => Column::Unsigned(of(values.iter().map(|value| value.copied()), kept)),
            Column::Float(values) => Column::Float(of(values.iter().map(|value| value.copied()), kept)),
            Column::Date(values) => Column::Date(of(values.iter().map(|value| value.copied()), kept)),
            Column::YesNo(values) => Column::YesNo(of(values.iter(), kept)),
        }
    }

    pub fn arrow(&self, rows: Range<usize>) -> Box<dyn Array> {
        let (start, count) = (rows.start, rows.len());
        match self {
            Column::Text(cells) => {
                let mut array = MutableUtf8Array::<i64>::with_capacity(count);
                rows.for_each(|row| array.push(Some(cells.get(row)).filter(|cell| !cell.is_empty())));
                Into::<Utf8Array<i64>>::into(array).boxed()
            }
            Column::Integer(values) => values.clone().sliced(start, count).boxed(),
            Column::Unsigned(values) => values.clone().sliced(start, count).boxed(),
            Column::Float(values) => values.clone().sliced(start, count).boxed(),
            Column::Date(values) => {
                let timestamp = ArrowDataType::Timestamp(TimeUnit::Microsecond, None);
                values.clone().sliced(start, count).to(timestamp).boxed()
            }
            Column::YesNo(values) => values.clone().sliced(start, count).boxed(),
        }
    }

    pub fn hash(&self, rows: usize, state: &mut impl Hasher) {
        std::mem::discriminant(self).hash(state);
        match self {
            Column::Text(cells) => cells.hash(state),
            _ => (0..rows).for_each(|row| self.key(row).hash(state)),
        }
    }
}

fn float_text(value: f64) -> String {
    let plain = value == 0.0 || !value.is_finite() || (1e-9..1e21).contains(&value.abs());
    if plain { (value + 0.0).to_string() } else { format!("{value:e}") }
}

fn date_text(micros: i64) -> Option<String> {
    let moment = DateTime::from_timestamp_micros(micros)?.naive_utc();
    let format = if moment.time() == NaiveTime::MIN { "%Y-%m-%d" } else { "%Y-%m-%dT%H:%M:%S%.f" };
    Some(moment.format(format).to_string())
}
