//! Columns of numbers, and their decimal mark.

use polars_arrow::array::{MutablePrimitiveArray, PrimitiveArray};

use super::{Gaps, Job, text};
use crate::cells::Cells;
use crate::column::{Column, EXACT_FLOATS};
use crate::note::excerpt;
use crate::parse::number::{self, Mark, is_year};
use crate::sheet::Origin;
use crate::{Decimal, Kind, NoteKind, ReadOptions};

pub enum Outcome {
    Numbers(Column),
    Undecided,
    /// Digits that must stay as written.
    Text,
    Other,
}

/// A column under one decimal mark. Each row number is that of the first such cell.
struct Reading<'a> {
    decimal: Decimal,
    values: PrimitiveArray<f64>,
    gaps: Gaps,
    fractions: bool,
    largest: f64,
    mark: Mark,
    marked: Option<usize>,
    /// How many cells have each `Mark`.
    marks: [usize; 3],
    grouped: Option<usize>,
    code: Option<usize>,
    accounting: Option<usize>,
    unit: Option<(&'a str, usize)>,
    other_unit: Option<usize>,
}

pub fn read(job: &mut Job, cells: &Cells) -> Outcome {
    let first = job.options.decimal.filter(|_| !job.stored_numbers).unwrap_or(Decimal::Point);
    let mut reading = Reading::new(job, cells, first);
    if reading.as_ref().is_none_or(|reading| reading.gaps.unreadable.0 > 0) {
        let readings = reading.into_iter().chain(Reading::new(job, cells, first.other()));
        reading = readings.min_by_key(|reading| reading.gaps.unreadable.0);
    }
    let Some(reading) = reading else { return Outcome::Other };
    if job.forced().is_none() && stays_text(job, cells, &reading) {
        return Outcome::Text;
    }
    match reading.mark {
        _ if job.stored_numbers => {}
        Mark::Either if job.options.decimal.is_none() => return Outcome::Undecided,
        Mark::Only => job.proves = Some(reading.decimal),
        _ => {}
    }
    if let Some(row) = reading.marked.filter(|_| reading.decimal != first) {
        job.say(
            None,
            format!(
                "has {}, as in {}.",
                describe(reading.decimal, !reading.fractions),
                excerpt(cells.get(row))
            ),
        );
        job.report.guesses.decimal = Some(reading.decimal);
    } else if let Some(row) = reading.grouped.filter(|_| reading.mark != Mark::Either) {
        job.say(None, format!("has thousands separators, as in {}.", excerpt(cells.get(row))));
    }
    Outcome::Numbers(reading.finish(job, cells))
}

/// Decides a column such as `12.450` by the first columns that prove each decimal mark, or else by the kind of file.
pub fn settle(job: &mut Job, cells: Cells, witnesses: [(Decimal, Option<&str>); 2]) -> Column {
    let Some((row, plain)) =
        Reading::new(job, &cells, Decimal::Point).and_then(|plain| Some((plain.marked?, plain)))
    else {
        return text::finish(job, cells);
    };
    let euros = plain.unit.is_some_and(|(unit, _)| matches!(unit, "€" | "EUR")) && plain.grouped.is_none();
    // Beside 126.329, a bare 850 is more likely a smaller count than a decimal that lost its places.
    let counts = job.sheet.origin == Origin::Tabs
        && plain.grouped.is_none()
        && cells.iter().any(|cell| cell.len() == 3 && cell.bytes().all(|byte| byte.is_ascii_digit()));
    let decided = match witnesses {
        [(decimal, Some(name)), (_, None)] | [(_, None), (decimal, Some(name))] => {
            Some((decimal, format!(", as {} suggests", excerpt(name))))
        }
        _ if job.sheet.origin == Origin::Semicolons || euros || counts => None,
        [_, (_, Some(_))] => None,
        _ => Some((Decimal::Point, String::new())),
    };
    let value = |decimal| number::parse(cells.get(row), decimal).map_or(f64::NAN, |number| number.value);
    let fix = |decimal| ReadOptions::with(|options| options.decimal = Some(decimal));
    let title = |decimal| format!("Read {} as {}", excerpt(cells.get(row)), value(decimal));
    let example = job.example(&cells, row);
    let Some((decimal, reason)) = decided else {
        let (point, comma) = (value(Decimal::Point), value(Decimal::Comma));
        let message = format!(
            "is ambiguous: {example} may be {point} or {comma}, and no other value settles it; set decimal=\".\" or \
             decimal=\",\"."
        );
        let note =
            job.note(NoteKind::Ambiguous, Some(row), message).fix(title(Decimal::Point), fix(Decimal::Point));
        job.report.notes.push(note.fix(title(Decimal::Comma), fix(Decimal::Comma)));
        return Column::Text(cells);
    };

    let marks = describe(decimal, plain.grouped.is_some() == (decimal == Decimal::Point));
    let message = format!("is read with {marks}{reason}: {example} is {}.", value(decimal));
    let note = job.note(NoteKind::Guess, None, message).fix(title(decimal.other()), fix(decimal.other()));
    job.report.notes.push(note);
    job.report.guesses.decimal = Some(decimal);
    let reading = if decimal == Decimal::Point { Some(plain) } else { Reading::new(job, &cells, decimal) };
    reading.map(|reading| reading.finish(job, &cells)).unwrap_or_else(|| Column::Text(cells.clone()))
}

fn describe(decimal: Decimal, grouped: bool) -> &'static str {
    match (decimal, grouped) {
        (Decimal::Point, false) => "a decimal point",
        (Decimal::Comma, false) => "a decimal comma",
        (Decimal::Point, true) => "commas between thousands",
        (Decimal::Comma, true) => "points between thousands",
    }
}

/// Whether reading these cells as numbers would lose or invent something.
fn stays_text(job: &mut Job, cells: &Cells, reading: &Reading) -> bool {
    let values = || reading.values.iter().enumerate().filter_map(|(row, value)| Some((row, *value?)));
    let bare_fraction =
        || values().find(|&(row, value)| value != 0.0 && value.abs() < 1.0 && !cells.get(row).contains('%'));
    let (row, why) = if let Some(row) = reading.code.or_else(|| reading.code_by_name(job, cells)) {
        job.report.guesses.types.insert(job.name.to_owned(), Kind::Text);
        (row, "it holds codes")
    } else if let Some(row) = reading.marked.filter(|_| reading.is_slip(job)) {
        (row, "a stray comma or point would change every number")
    } else if let Some(row) = reading.other_unit {
        (row, "its cells have different units")
    } else if let Some((row, _)) = reading.unit.filter(|(unit, _)| *unit == "%").and_then(|_| bare_fraction())
    {
        (row, "it mixes percentages and fractions")
    } else if let Some(row) = reading.accounting
        && (reading.unit.is_none()
            && reading.mark == Mark::None
            && values().all(|(_, value)| is_year(value.abs())))
    {
        (row, "a year in brackets or before a dash is not negative")
    } else if !reading.fractions && reading.largest >= EXACT_FLOATS as f64 && reading.exact(cells).is_none() {
        (
            values().find(|(_, value)| value.abs() == reading.largest).map_or(0, |(row, _)| row),
            "its integers are too long",
        )
    } else {
        return false;
    };
    job.offer(
        None,
        format!("is kept as text because {why}, such as {}.", job.example(cells, row)),
        Kind::Number,
    );
    true
}

impl<'a> Reading<'a> {
    /// `None` if a cell is not a number, or none is.
    fn new(job: &Job, cells: &'a Cells, decimal: Decimal) -> Option<Reading<'a>> {
        let mut values = MutablePrimitiveArray::with_capacity(cells.len());
        let mut reading = Reading {
            decimal,
            values: PrimitiveArray::default(),
            gaps: Gaps::new(job),
            fractions: false,
            largest: -1.0,
            mark: Mark::None,
            marked: None,
            marks: [0; 3],
            grouped: None,
            code: None,
            accounting: None,
            unit: None,
            other_unit: None,
        };
        for (row, cell) in cells.iter().enumerate() {
            let number = if cell.is_empty() { None } else { number::parse(cell, decimal) };
            values.push(number.map(|number| number.value));
            let Some(number) = number else {
                reading.gaps.add(row, cell)?;
                continue;
            };
            reading.fractions |= number.whole.is_none();
            if number.value.abs() > reading.largest && number.value.is_finite() {
                reading.largest = number.value.abs();
            }
            reading.marks[number.mark as usize] += 1;
            if number.mark > reading.mark {
                (reading.mark, reading.marked) = (number.mark, Some(row));
            }
            if number.grouped | number.code | number.accounting | !number.unit.is_empty() {
                reading.grouped = reading.grouped.or(number.grouped.then_some(row));
                reading.code = reading.code.or(number.code.then_some(row));
                reading.accounting = reading.accounting.or(number.accounting.then_some(row));
                if !number.unit.is_empty() && reading.unit.get_or_insert((number.unit, row)).0 != number.unit
                {
                    reading.other_unit.get_or_insert(row);
                }
            }
        }
        reading.values = values.into();
        (reading.largest >= 0.0 || reading.gaps.forced).then_some(reading)
    }

    /// The row of a cell that, under this column's name, is no amount: version `1.10` beside `1.9`, or a phone number.
    fn code_by_name(&self, job: &Job, cells: &Cells) -> Option<usize> {
        if self.unit.is_some() {
            return None;
        }
        if job.is_named(&["phone", "telephone", "telefon", "tel", "fax"]) {
            let length = cells.get(self.grouped?).len();
            let alike = |cell: &str| cell.is_empty() || (cell.len() == length && cell.contains(' '));
            return self.grouped.filter(|_| length > 9 && cells.iter().all(alike));
        }
        let places = |cell: &str| cell.split_once('.').map_or(0, |(_, fraction)| fraction.len());
        if !job.is_named_as_code() || !cells.iter().any(|cell| places(cell) == 1) {
            return None;
        }
        cells.iter().position(|cell| places(cell) > 1 && cell.ends_with('0'))
    }

    /// Whether the proof of a decimal comma is so slight that it may be a typing slip.
    fn is_slip(&self, job: &Job) -> bool {
        let unexpected = job.options.decimal.is_none() && job.sheet.origin != Origin::Semicolons;
        let [_, either, only] = self.marks;
        unexpected
            && self.decimal == Decimal::Comma
            && self.grouped.is_none()
            && number::outweighed(only, either)
    }

    /// Integers too long for a float, where 64 bits hold them all.
    fn exact(&self, cells: &Cells) -> Option<Column> {
        fn all<T: TryFrom<i128>>(wholes: impl Iterator<Item = Option<i128>>) -> Option<Vec<Option<T>>> {
            wholes.map(|whole| whole.map(T::try_from).transpose().ok()).collect()
        }
        let wholes = || cells.iter().map(|cell| number::parse(cell, self.decimal)?.whole);
        all(wholes())
            .map(|values| Column::Integer(values.into()))
            .or_else(|| Some(Column::Unsigned(all(wholes())?.into())))
    }

    fn finish(self, job: &mut Job, cells: &Cells) -> Column {
        job.describe_gaps(&self.gaps, cells, Kind::Number);
        let reads = |row: usize| format!("{} is {}", excerpt(cells.get(row)), self.values.value(row));
        if let Some((unit, row)) = self.unit {
            job.offer(None, format!("is read without its {}: {}.", excerpt(unit), reads(row)), Kind::Text);
        }
        if let Some(row) = self.accounting {
            job.offer(Some(row), format!("has accounting negatives: {}.", reads(row)), Kind::Text);
        }
        if self.fractions {
            Column::Float(self.values)
        } else if self.largest >= EXACT_FLOATS as f64 {
            self.exact(cells).unwrap_or(Column::Float(self.values))
        } else if self.values.validity().is_some_and(|present| present.unset_bits() > 0) {
            Column::Float(self.values)
        } else {
            Column::Integer(PrimitiveArray::from_vec(
                self.values.values().iter().map(|&value| value as i64).collect(),
            ))
        }
    }
}
