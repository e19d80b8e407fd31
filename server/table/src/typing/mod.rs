//! Gives each column its type, judged on all of its cells.

mod dates;
mod numbers;
mod text;

use std::sync::LazyLock;

use polars_arrow::array::BooleanArray;
use rayon::prelude::*;
use regex::Regex;

use crate::cells::Cells;
use crate::column::Column;
use crate::note::{Report, counted, excerpt};
use crate::parse::{is_marker, yes_no};
use crate::sheet::{Origin, Sheet};
use crate::{Decimal, Kind, Note, NoteKind, ReadOptions, TableError};

/// Types the picked columns. Gives false, and leaves the sheet unusable, where that takes a look at columns that
/// were not loaded.
pub fn type_columns(sheet: &mut Sheet, picks: &[bool], options: &ReadOptions) -> Result<bool, TableError> {
    let columns = std::mem::take(&mut sheet.columns);
    let whole = columns.iter().all(Option::is_some);
    let shared = &*sheet;
    let job = |at: usize| Job {
        name: &shared.names[at],
        sheet: shared,
        options,
        report: Report::default(),
        proves: None,
        stored_numbers: shared.stored_numbers.contains(&at),
    };
    let first_pass = columns.into_par_iter().enumerate().map(|(at, column)| {
        let mut job = job(at);
        let typed = column.map(|column| job.run(column)).transpose()?;
        Ok((job, typed))
    });
    let results: Vec<(Job, Option<Typed>)> = first_pass.collect::<Result<_, TableError>>()?;

    let undecided = |(result, pick): (&(Job, Option<Typed>), &bool)| {
        *pick && matches!(result.1, Some(Typed::Undecided(_)))
    };
    if !whole && results.iter().zip(picks).any(undecided) {
        return Ok(false);
    }
    let witness =
        |decimal| results.iter().find(|(job, _)| job.proves == Some(decimal)).map(|(job, _)| job.name);
    let witnesses = [Decimal::Point, Decimal::Comma].map(|decimal| (decimal, witness(decimal)));
    let (mut columns, mut report) = (Vec::new(), Report::default());
    for ((mut job, typed), &pick) in results.into_iter().zip(picks) {
        columns.push(typed.filter(|_| pick).map(|typed| match typed {
            Typed::Done(column) => column,
            Typed::Undecided(cells) => numbers::settle(&mut job, cells, witnesses),
        }));
        if pick {
            report.extend(job.report);
        }
    }
    sheet.columns = columns;
    sheet.report.extend(report);
    Ok(true)
}

enum Typed {
    Done(Column),
    /// Numbers that both decimal marks read, each differently.
    Undecided(Cells),
}

/// The typing of one column.
struct Job<'a> {
    name: &'a str,
    sheet: &'a Sheet,
    options: &'a ReadOptions,
    report: Report,
    /// The decimal mark that this column proves, which can settle its neighbours.
    proves: Option<Decimal>,
    stored_numbers: bool,
}

impl Job<'_> {
    fn run(&mut self, column: Column) -> Result<Typed, TableError> {
        let forced = self.forced();
        let format =
            self.options.dates.get(self.name).filter(|_| forced.is_none_or(|kind| kind == Kind::Date));
        let mut cells = match column {
            Column::Text(cells) => cells,
            typed if format.is_none() && forced.is_none_or(|kind| kind == typed.kind()) => {
                return Ok(Typed::Done(typed));
            }
            typed => (0..self.sheet.rows).map(|row| typed.cell(row).unwrap_or_default()).collect(),
        };
        if let Some(missing) = self.options.missing.as_ref().filter(|missing| !missing.is_empty()) {
            cells = cells
                .iter()
                .map(|cell| if missing.iter().any(|word| word == cell) { "" } else { cell })
                .collect();
        }
        let kind = forced.or(format.map(|_| Kind::Date));
        let tries = |candidate| kind.is_none_or(|kind| kind == candidate);
        if tries(Kind::Number) && (kind.is_some() || self.sheet.origin != Origin::Typed) {
            match numbers::read(self, &cells) {
                numbers::Outcome::Numbers(column) => {
                    return Ok(Typed::Done(dates::from_numbers(self, column)));
                }
                numbers::Outcome::Undecided => return Ok(Typed::Undecided(cells)),
                numbers::Outcome::Text => return Ok(Typed::Done(text::finish(self, cells))),
                numbers::Outcome::Other => {}
            }
        }
        let dated =
            if tries(Kind::Date) { dates::read(self, &cells, format.map(String::as_str))? } else { None };
        let typed = dated.or_else(|| tries(Kind::YesNo).then(|| self.yes_no(&cells)).flatten());
        Ok(Typed::Done(typed.unwrap_or_else(|| {
            if kind.is_none() {
                text::explain(self, &cells);
            }
            text::finish(self, cells)
        })))
    }

    fn yes_no(&mut self, cells: &Cells) -> Option<Column> {
        let mut gaps = Gaps::new(self);
        let mut values = Vec::with_capacity(cells.len());
        for (row, cell) in cells.iter().enumerate() {
            // Beside yes and no, "None" is a third answer.
            if cell.eq_ignore_ascii_case("none") && !gaps.forced {
                return None;
            }
            values.push(yes_no(cell));
            if values[row].is_none() {
                gaps.add(row, cell)?;
            }
        }
        // "N" alone may be north, and "NO" Norway.
        let both = values.contains(&Some(true)) && values.contains(&Some(false));
        let spelt_out = || cells.iter().any(|cell| yes_no(cell).is_some() && cell.len() > 1 && cell != "NO");
        (both || gaps.forced || spelt_out()).then(|| {
            self.describe_gaps(&gaps, cells, Kind::YesNo);
            Column::YesNo(BooleanArray::from_iter(values))
        })
    }

    /// Whether one of these is a word of the column's name.
    fn is_named(&self, words: &[&str]) -> bool {
        static WORD: LazyLock<Regex> =
            LazyLock::new(|| Regex::new("[A-Z]?[a-z]+|[A-Z]+").expect("the pattern is fixed"));
        WORD.find_iter(self.name)
            .any(|found| words.iter().any(|word| word.eq_ignore_ascii_case(found.as_str())))
    }

    fn is_named_as_code(&self) -> bool {
        self.is_named(&["code", "version", "section", "clause", "icd", "wbs", "sku"])
    }

    fn forced(&self) -> Option<Kind> {
        self.options.types.get(self.name).copied()
    }

    /// A note on this column, at a row's line or else at the header.
    fn note(&self, kind: NoteKind, row: Option<usize>, message: String) -> Note {
        let line = row.map_or(self.sheet.header_line(), |row| self.sheet.line(row));
        let message = format!("{} {message}", excerpt(self.name));
        Note { column: Some(self.name.to_owned()), ..Note::new(kind, message).at(line) }
    }

    fn say(&mut self, row: Option<usize>, message: String) {
        self.report.notes.push(self.note(NoteKind::Guess, row, message));
    }

    /// A note with a fix that gives the column another type.
    fn offer(&mut self, row: Option<usize>, message: String, kind: Kind) {
        let note = self.note(NoteKind::Guess, row, message);
        self.report
            .notes
            .push(note.fix(format!("Read this column as {kind}"), ReadOptions::with_type(self.name, kind)));
    }

    /// `"12 kg" on line 7`.
    fn example(&self, cells: &Cells, row: usize) -> String {
        format!("{} on {}", excerpt(cells.get(row)), self.sheet.place(row))
    }

    fn describe_gaps(&mut self, gaps: &Gaps, cells: &Cells, kind: Kind) {
        if let (count, Some(row)) = gaps.markers {
            let message = format!(
                "has {} read as missing, such as {}.",
                counted(count, "cell"),
                self.example(cells, row)
            );
            self.offer(Some(row), message, Kind::Text);
        }
        if let (count, Some(row)) = gaps.unreadable {
            let (count, example) = (counted(count, "cell"), self.example(cells, row));
            let message = format!("is read as {kind}, which leaves {count} missing, such as {example}.");
            self.report.notes.push(self.note(NoteKind::SetAside, Some(row), message));
        }
    }
}

/// The cells of a typed column that are neither values nor empty: how many, and the first one's row.
struct Gaps {
    forced: bool,
    markers: (usize, Option<usize>),
    unreadable: (usize, Option<usize>),
}

impl Gaps {
    fn new(job: &Job) -> Gaps {
        Gaps { forced: job.forced().is_some(), markers: (0, None), unreadable: (0, None) }
    }

    /// Takes a cell that is not a value. `None` if it rules the type out.
    fn add(&mut self, row: usize, cell: &str) -> Option<()> {
        let tally = match cell {
            "" => return Some(()),
            _ if is_marker(cell) => &mut self.markers,
            _ if self.forced => &mut self.unreadable,
            _ => return None,
        };
        *tally = (tally.0 + 1, tally.1.or(Some(row)));
        Some(())
    }
}
