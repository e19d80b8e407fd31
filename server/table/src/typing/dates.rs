//! Columns of dates, and their order of day and month.

use chrono::{DateTime, Datelike, Utc};
use polars_arrow::array::{MutablePrimitiveArray, PrimitiveArray};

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
    let expected = forced || is_named_as_date(job);
    let parse = |cell: &str| match format {
        Some(format) => date::parse_as(cell, format),
        None => date::parse(cell).filter(|written| expected || !written.terse).or_else(|| {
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
    // A bank's sort code is written like 20-11-15.
    if !expected && job.is_named_as_code() && evidence.numeric.is_some_and(|written| written.short_year) {
        return Ok(None);
    }
    let Some(order) = evidence.order().filter(|_| !evidence.conflicts()) else {
        refuse_order(job, cells, &evidence);
        return Ok(Some(Column::Text(cells.clone())));
    };
    if let Some(written) = evidence
        .numeric
        .filter(|written| written.short_year && order == Order::DayFirst && may_be_year_first(&values))
    {
        let year_first = written.format(order).replace("%d", "%Y").replace("%y", "%d").replace("%Y", "%y");
        let row = values.iter().position(|value| value.is_some()).unwrap_or(0);
        let cause =
            format!("every date, such as {}, may have its year first or last", job.example(cells, row));
        refuse(job, row, &cause, [("day", written.format(order)), ("year", year_first)], false);
        return Ok(Some(Column::Text(cells.clone())));
    }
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

/// Whether dates read as day, month, year would lie much closer together as year, month, day.
fn may_be_year_first(values: &PrimitiveArray<i64>) -> bool {
    let dates = values.iter().flatten().filter_map(|&micros| DateTime::from_timestamp_micros(micros));
    let span = |part: fn(DateTime<Utc>) -> i32| {
        dates.clone().map(part).fold((i32::MAX, 0), |(low, high), part| (low.min(part), high.max(part)))
    };
    let (days, years) = (span(|date| date.day() as i32), span(|date| date.year() % 100));
    let ends_like_days = years.0 >= 1 && years.1 <= 31;
    ends_like_days
        && days.1 < 30
        && (years.1 - years.0 >= 10.max(2 * (days.1 - days.0)) || (years.0 >= 29 && days.0 > 12))
}

fn refuse_order(job: &mut Job, cells: &Cells, evidence: &Evidence) {
    let Some((row, written)) = evidence.doubtful.or(evidence.numeric.map(|written| (0, written))) else {
        return;
    };
    let cause = if evidence.conflicts() {
        "some dates have the day first and some the month".to_owned()
    } else {
        format!("every date, such as {}, fits both day first and month first", job.example(cells, row))
    };
    let choices = [("day", written.format(Order::DayFirst)), ("month", written.format(Order::MonthFirst))];
    refuse(job, row, &cause, choices, evidence.conflicts());
}

/// Each choice is the part that comes first, and the format. If it is `lossy`, either leaves some cells unread.
fn refuse(job: &mut Job, row: usize, cause: &str, choices: [(&str, String); 2], lossy: bool) {
    let name = excerpt(job.name);
    let remedy =
        format!("set dates={{{name}: \"{}\"}} or dates={{{name}: \"{}\"}}", choices[0].1, choices[1].1);
    let also = if lossy { format!(", with types={{{name}: \"date\"}}") } else { String::new() };
    let mut note =
        job.note(NoteKind::Ambiguous, Some(row), format!("is ambiguous: {cause}; {remedy}{also}."));
    for (first, format) in choices {
        let mut fix = ReadOptions::with_dates(job.name, &format);
        if lossy {
            fix.types.insert(job.name.to_owned(), Kind::Date);
        }
        note = note.fix(format!("Read the {first} first ({format})"), fix);
    }
    job.report.notes.push(note);
}

/// Turns numbers into dates where the column is named as one and every number is a likely one.
pub fn from_numbers(job: &mut Job, numbers: Column) -> Column {
    if job.forced().is_some() || !is_named_as_date(job) {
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

fn is_named_as_date(job: &Job) -> bool {
    // "Sales to date" is an amount, and "date id" a key.
    job.name.eq_ignore_ascii_case("day")
        || job.is_named(&["date", "datetime", "timestamp", "stamp", "datum", "fecha", "dob", "birthdate"])
            && !job.is_named(&["to", "id", "key", "since", "duty", "count"])
}
