//! Guesses the separator and the quoting.

use super::record::{Record, column_shapes, sample, usual_width};
use super::tokens::{Dialect, Tokens, line_ends};
use crate::input::Chunks;
use crate::note::{Report, excerpt};
use crate::parse::Shape;
use crate::{Note, NoteKind, ReadOptions, TableError};

/// The last wins a tie: a comma is the likeliest of them to be part of a text.
const COMMON: [u8; 4] = *b",|;\t";
const RARE: [u8; 4] = *b"~^: ";
const RECORDS: usize = 100;

/// The dialect, and the number of lines before the table proper: one, where the file opens with `sep=`.
pub fn sniff(
    head: &str,
    ending: &str,
    options: &ReadOptions,
    report: &mut Report,
) -> Result<(Dialect, usize), TableError> {
    let declared = declared_separator(head);
    let skipped = usize::from(declared.is_some());
    if declared.is_some() {
        report
            .notes
            .push(Note::new(NoteKind::SetAside, "Line 1 names the separator and is set aside.").at(0));
    }
    let body = &head[declared.and_then(|_| line_ends(head.as_bytes()).next()).unwrap_or(0)..];
    let from_line = super::header_line(options)?.unwrap_or(0).saturating_sub(skipped);
    let read = |dialect| {
        let mut records = sample(body, dialect, from_line, RECORDS);
        records.retain(|record| record.lines.end > from_line);
        records
    };
    let quote = options.quote.as_deref().map(|quote| character("quote", quote)).transpose()?;
    let backslash = options.backslash.unwrap_or(false);
    let base = Dialect { separator: None, quote: quote.unwrap_or(Some(b'"')), backslash, inner_lines: true };
    let separator = match &options.separator {
        Some(given) => character("separator", given)?,
        None => declared.or_else(|| separator(ending, &|separator| read(Dialect { separator, ..base }))),
    };
    let mut dialect = Dialect { separator, ..base };
    if separator.is_some() && separator == dialect.quote {
        return Err(TableError::Option(
            "The separator and the quote are the same character; change one.".into(),
        ));
    }
    if quote.is_none() && options.backslash.is_none() {
        dialect = quoting(dialect, body, &read);
    }
    describe(dialect, ending, options, report);
    Ok((dialect, skipped))
}

fn character(option: &str, given: &str) -> Result<Option<u8>, TableError> {
    match given.as_bytes() {
        [] => Ok(None),
        b"\\t" | b"tab" => Ok(Some(b'\t')),
        [byte] if !b"\r\n".contains(byte) => Ok(Some(*byte)),
        _ => Err(TableError::Option(format!(
            "{} can't be the {option}; give one ASCII character, or \"\" for none.",
            excerpt(given)
        ))),
    }
}

fn declared_separator(head: &str) -> Option<u8> {
    let line = head.split(['\r', '\n']).next()?.trim_start_matches('"');
    let (&separator, rest) =
        line.strip_prefix("sep=").or(line.strip_prefix("SEP="))?.as_bytes().split_first()?;
    (separator.is_ascii() && rest.iter().all(|byte| *byte == separator || b"\" ".contains(byte)))
        .then_some(separator)
}

fn separator(ending: &str, read: &dyn Fn(Option<u8>) -> Vec<Record>) -> Option<u8> {
    let mut splits = Vec::new();
    for mark in COMMON {
        let records = read(Some(mark));
        if records.is_empty() {
            // There is nothing but this mark.
            return Some(mark);
        }
        splits.extend(Split::new(mark, records));
    }
    let named = |split: &Split| if ending == "tsv" && split.mark == b'\t' { 0.5 } else { 0.0 };
    let scored = splits
        .iter()
        .filter(|split| split.is_table())
        .map(|split| (split, split.score(&splits) + named(split)));
    if let Some((best, _)) = scored.max_by(|a, b| a.1.total_cmp(&b.1)) {
        return Some(best.mark);
    }
    // These are common inside text, so only a perfect grid with a typed column under a name counts.
    RARE.into_iter().filter(|&mark| mark != b' ' || !matches!(ending, "csv" | "tsv")).find(|&mark| {
        let records = read(Some(mark));
        let [first, below @ ..] = records.as_slice() else { return false };
        let (alike, unlike) = first.fit(&column_shapes(below));
        first.width() > 1
            && below.iter().all(|record| record.width() == first.width())
            && alike == 0
            && unlike > 0
    })
}

/// The sample under one separator.
struct Split {
    mark: u8,
    records: Vec<Record>,
    width: usize,
    /// The first record that has `width` cells.
    first: usize,
}

impl Split {
    fn new(mark: u8, records: Vec<Record>) -> Option<Split> {
        let width = usual_width(records.iter().map(Record::width).filter(|&width| width > 1))?;
        let first = records.iter().position(|record| record.width() == width)?;
        Some(Split { mark, records, width, first })
    }

    /// False where the mark only occurs inside the cells of a single column.
    fn is_table(&self) -> bool {
        let start = self.records.iter().position(|record| record.width() > 1).unwrap_or(0);
        let rows = &self.records[start..];
        let is_value = |record: &Record| {
            !record.quoted.contains(&true)
                && (Shape::of(&record.cells.join(",")) == Shape::Number
                    || Shape::of(&record.cells.join(", ")) == Shape::Date)
        };
        if start == 0 {
            return true;
        }
        if self.mark == b',' && self.records[1..].iter().all(is_value) {
            return false;
        }
        let even = rows.iter().filter(|record| record.width() == self.width).count();
        let typed = column_shapes(rows.get(1..).unwrap_or_default()).iter().any(|shape| shape.is_typed());
        let after_gap = rows[0].lines.start > self.records[start - 1].lines.end;
        let split = rows.iter().filter(|record| record.width() > 1);
        // "Smith, John" under "Name" is one text: a separator is seldom followed by a space.
        even >= 2
            && split.clone().count() * 2 > rows.len()
            && (typed
                || after_gap
                || (even * 5 >= split.clone().count() * 4 && !split.clone().all(|row| row.spaced)))
    }

    fn score(&self, all: &[Split]) -> f64 {
        let share = |test: &dyn Fn(&Record) -> bool| {
            self.records.iter().filter(|record| test(record)).count() as f64 / self.records.len() as f64
        };
        let holds_other_mark = |record: &Record| {
            let mut cells = record.cells.iter().zip(&record.shapes).zip(&record.quoted);
            cells.any(|((cell, shape), quoted)| {
                !quoted && *shape == Shape::Text && cell.bytes().any(|byte| COMMON.contains(&byte))
            })
        };
        // The line above, which this mark leaves whole, is a header under another mark.
        let opens_grid = |other: &Split| {
            other.records[other.first].lines.end == self.records[self.first].lines.start
                && other.records.get(other.first + 1).is_some_and(|next| next.width() > 1)
        };
        let misses_header =
            self.first > 0 && self.records[self.first - 1].width() == 1 && all.iter().any(opens_grid);
        share(&|record| record.width() > 1) + share(&|record| record.width() == self.width)
            - share(&holds_other_mark)
            - share(&|record| record.unclosed || record.sloppy)
            - if misses_header { 0.6 } else { 0.0 }
    }
}

/// Departs from standard quoting only where that fails and another way reads the sample without a flaw.
fn quoting(standard: Dialect, body: &str, read: &dyn Fn(Dialect) -> Vec<Record>) -> Dialect {
    let even = |records: &[Record]| records.iter().all(|record| record.width() == records[0].width());
    let records = read(standard);
    let escaped = Dialect { backslash: true, ..standard };
    if body.contains("\\\"") && breaks_quoting(body, standard) && !breaks_quoting(body, escaped) {
        return escaped;
    }
    let unquoted = Dialect { quote: None, ..standard };
    // Tab-separated text is often written with no quoting at all.
    if standard.separator == Some(b'\t') && breaks_quoting(body, standard) && even(&read(unquoted)) {
        return unquoted;
    }
    let single = Dialect { quote: Some(b'\''), ..standard };
    if !records.iter().any(|record| record.quoted.contains(&true)) && body.contains('\'') {
        let others = read(single);
        let all_quoted = others.first().is_some_and(|first| !first.quoted.contains(&false));
        if even(&others) && (all_quoted || !even(&records)) && !breaks_quoting(body, single) {
            return single;
        }
    }
    standard
}

fn breaks_quoting(body: &str, dialect: Dialect) -> bool {
    // The start of a big file may end inside a cell, which is no flaw.
    let mut tokens = Tokens::new(body, dialect, body.len() < Chunks::SIZE / 2);
    std::iter::from_fn(|| tokens.record().map(|_| tokens.unclosed || tokens.sloppy)).any(|broken| broken)
}

fn describe(dialect: Dialect, ending: &str, options: &ReadOptions, report: &mut Report) {
    let text = |byte: Option<u8>| byte.map(char::from).into_iter().collect::<String>();
    let mut say = |message: &str| report.notes.push(Note::guess(message).at(0));
    if options.separator.is_none() && dialect.separator != Some(b',') {
        report.guesses.separator = Some(text(dialect.separator));
        match dialect.separator {
            None => say("No separator was found, so the file is read as one column."),
            Some(b'\t') if ending == "tsv" => {}
            Some(b'\t') => say("Cells are separated by tabs."),
            Some(b' ') => say("Cells are separated by spaces."),
            other => say(&format!("Cells are separated by {}.", excerpt(&text(other)))),
        }
    }
    if options.quote.is_none() && dialect.quote != Some(b'"') {
        report.guesses.quote = Some(text(dialect.quote));
        say(if dialect.quote.is_some() {
            "Cells are quoted with '."
        } else {
            "Quotes are read as ordinary text."
        });
    }
    if options.backslash.is_none() && dialect.backslash {
        report.guesses.backslash = Some(true);
        say("A backslash escapes a quote inside a cell.");
    }
}
