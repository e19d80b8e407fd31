//! Columns of dates, and their order of day and month.

use std::sync::LazyLock;

use polars_arrow::array::{MutablePrimitiveArray, PrimitiveArray};
use regex::Regex;

use super::{Gaps, Job};
use crate::cells::Cells;
use crate::column::Column;
use crate::note::excerpt;
use crate::parse::date::{self, Evidence, Order, PIVOT, Written};
use crate::parse::number;
use crate::{Decimal, Kind, NoteKind, ReadOptions, TableError};

/// `None` if the column is not one of dates. One whose order is open comes back as text, with a note.
pub fn read(job: &mut Job, cells: &Cells, format: Option<&str>) -> Result<Option<Column>, TableError> {
    let mut gaps = Gaps::new(job);
    let forced = gaps.forced;
    let parse = |cell: &str| match format {
        Some(format) => date::parse_as(cell, format),
        None => date::parse(cell).or_else(|| {
            let number = forced
                .then(|| number::parse(cell, Decimal::Point).or(number::parse(cell, Decimal::Comma)))??;
            date::from_number(number.value).map(Written::certain)
        }),
    };
    let mut evidence = Evidence::default();
    let mut values = MutablePrimitiveArray::with_capacity(cells.len());
    for (row, cell) in cells.iter().enumerate() {
        let written = parse(cell);
        values.push(written.and_then(|written| written.day_first));
        match (written, format) {
            (Some(written), _) => evidence.add(row, &written),
            (None, _) if gaps.add(row, cell).is_some() => {}
            // A date in the other order means that the format is wrong. Any other text just isn't a date.
            (None, Some(format))
                if date::parse(cell).is_some() || !cells.iter().any(|cell| parse(cell).is_some()) =>
            {
                return Err(misfit(job, cells, row, format));
            }
            (None, _) => return Ok(None),
        }
    }
    let mut values: PrimitiveArray<i64> = values.into();
    if !forced && format.is_none() && cells.iter().all(|cell| date::parse(cell).is_none()) {
        return Ok(None);
    }
    let Some(order) = evidence.order().filter(|_| !evidence.conflicts()) else {
        refuse(job, cells, &evidence);
        return Ok(Some(Column::Text(cells.clone())));
    };
    if order == Order::MonthFirst || evidence.mixed_zones {
        values = cells.iter().map(|cell| evidence.micros(&parse(cell)?, order)).collect();
    }
    if let Some(written) = evidence.numeric {
        let (format, first) = (written.format(order), if order == Order::DayFirst { "day" } else { "month" });
        job.say(None, format!("is read as dates with the {first} first ({format})."));
        // Dates such as 1/1 and 2/2 prove nothing about those that may be added later.
        if evidence.is_settled() {
            job.report.guesses.dates.insert(job.name.to_owned(), format);
        }
    }
    if evidence.short_year {
        job.say(None, format!("has two-digit years, read as 19{PIVOT} to 20{}.", PIVOT - 1));
    }
    if evidence.mixed_zones {
        job.say(None, "has several time zones, so its times are converted to UTC.".into());
    }
    job.describe_gaps(&gaps, cells, Kind::Date);
    Ok(Some(Column::Date(values)))
}

fn misfit(job: &Job, cells: &Cells, row: usize, format: &str) -> TableError {
    let (example, name, format) = (job.example(cells, row), excerpt(job.name), excerpt(format));
    TableError::Option(format!(
        "{example} doesn't fit the format {format}; correct or remove dates for {name}."
    ))
}

fn refuse(job: &mut Job, cells: &Cells, evidence: &Evidence) {
    let Some((row, written)) = evidence.doubtful.or(evidence.numeric.map(|written| (0, written))) else {
        return;
    };
    let formats = [Order::DayFirst, Order::MonthFirst].map(|order| written.format(order));
    let name = excerpt(job.name);
    let cause = if evidence.conflicts() {
        "some dates have the day first and some the month".to_owned()
    } else {
        format!("every date, such as {}, fits both day first and month first", job.example(cells, row))
    };
    let remedy = format!("set dates={{{name}: \"{}\"}} or dates={{{name}: \"{}\"}}", formats[0], formats[1]);
    let also =
        if evidence.conflicts() { format!(", with types={{{name}: \"date\"}}") } else { String::new() };
    let mut note =
        job.note(NoteKind::Ambiguous, Some(row), format!("is ambiguous: {cause}; {remedy}{also}."));
    for (format, first) in formats.iter().zip(["day", "month"]) {
        let mut fix = ReadOptions::with_dates(job.name, format);
        if evidence.conflicts() {
            fix.types.insert(job.name.to_owned(), Kind::Date);
        }
        note = note.fix(format!("Read the {first} first ({format})"), fix);
    }
    job.report.notes.push(note);
}

/// Turns numbers into dates where the column is named as one and every number is a likely one.
pub fn from_numbers(job: &mut Job, numbers: Column) -> Column {
    if job.forced().is_some() || !is_named_as_date(job.name) {
        return numbers;
    }
    let likely = |value: f64| (10_000.0..60_000.0).contains(&value) || (1.8e7..2.2e7).contains(&value);
    let convert = |row| {
        numbers
            .magnitude(row)
            .map_or(Some(None), |value| date::from_number(value).filter(|_| likely(value)).map(Some))
    };
    let Some(values) = (0..job.sheet.rows).map(convert).collect::<Option<Vec<_>>>() else { return numbers };
    let Some(row) = values.iter().position(Option::is_some) else { return numbers };
    let dates = Column::Date(values.into());
    let (number, date) = (numbers.cell(row).unwrap_or_default(), dates.cell(row).unwrap_or_default());
    job.offer(None, format!("holds dates written as numbers: {number} is read as {date}."), Kind::Number);
    job.report.guesses.types.insert(job.name.to_owned(), Kind::Date);
    dates
}

fn is_named_as_date(name: &str) -> bool {
    static WORD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("[A-Z]?[a-z]+|[A-Z]+").expect("the pattern is fixed"));
    let has = |words: &[&str]| {
        WORD.find_iter(name).any(|found| words.iter().any(|word| word.eq_ignore_ascii_case(found.as_str())))
    };
    // "Sales to date" is an amount, and "date id" a key.
    has(&["date", "datetime", "timestamp", "stamp", "datum", "fecha", "dob", "birthdate"])
        && !has(&["to", "id", "key", "since", "duty", "count"])
}
