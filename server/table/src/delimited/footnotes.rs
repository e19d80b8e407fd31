//! Lines below the table that are not rows.

use std::sync::LazyLock;

use regex::Regex;

use super::header::Head;
use super::record::Record;
use super::scan::Part;
use crate::ReadOptions;
use crate::note::{Report, excerpt};
use crate::parse::Shape;
use crate::totals;

/// How footnotes begin.
static OPENING: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = concat!(
        r"^(?i-u:(sources?|notes?|footnotes?|quelle|fuente|fonte|legend|key|nb|n\.b\.|references?) ?[0-9]? ?:",
        r"|(data |report |last )?(generated|exported|downloaded|printed|created|prepared|retrieved|updated)",
        r"(:| [0-9]| (on|by|at|from|with|using)\b)|total( [a-z]+)?: ?[$0-9]",
        r"|(as of|copyright|end of (report|file|data))\b|\(?[0-9]+ (rows?|records?)\b)",
        r"|^(```|[*†‡©¹²³]|# |\[[0-9a-z]\]|\([0-9a-z]\) )",
    );
    Regex::new(pattern).expect("the pattern is fixed")
});

/// What a bank calls the balances that it lists under the bookings.
static BALANCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("(?i-u:balance|saldo|solde|kontostand)").expect("the pattern is fixed"));

/// Of the last lines that could be footnotes, sets aside those from the first that surely is one.
pub fn set_aside(part: &mut Part, head: &Head, options: &ReadOptions, report: &mut Report) {
    let valued = head.shapes.iter().take(head.names.len()).filter(|&&shape| shape != Shape::Missing).count();
    let columns = valued.max(head.names.iter().filter(|name| !name.is_empty()).count());
    let spaced = head.first_row.as_ref().is_some_and(Record::is_prose);
    let tail = Tail { records: part.tail.make_contiguous(), shapes: &head.shapes, columns, spaced, options };
    let run =
        tail.records.iter().rposition(|record| !tail.could_be(record)).map_or(1, |last_row| last_row + 1);
    let starts =
        |&at: &usize| tail.heads_notes(at) || (at >= run && tail.surely_is(at, &tail.records[..run]));
    let Some(first) = (1..tail.records.len()).find(starts) else { return };
    for record in &tail.records[first..] {
        let (line, label) = (record.lines.start, record.label());
        let message = format!("Line {} ({}) is a footnote and is set aside.", line + 1, excerpt(label));
        report.set_aside(Some(line), label, message);
    }
    let rows = part.lines.len() - (tail.records.len() - first);
    part.truncate(rows);
}

struct Tail<'a> {
    records: &'a [Record],
    shapes: &'a [Shape],
    /// How many columns are in use.
    columns: usize,
    /// Whether the rows have a space after each separator.
    spaced: bool,
    options: &'a ReadOptions,
}

impl Tail<'_> {
    /// One text and nothing else. A note that spans the columns is often exported once in each.
    fn is_lone(&self, record: &Record) -> bool {
        record.texts().all(|cell| cell == record.label())
            || (record.is_prose() && !self.spaced && record.fit(self.shapes).0 == 0)
    }

    fn gap_above(&self, at: usize) -> bool {
        self.records[at].lines.start > self.records[at - 1].lines.end
    }

    /// "Footnotes:" after an empty line, and from there on only notes, which may be numbered.
    fn heads_notes(&self, at: usize) -> bool {
        let heading = &self.records[at];
        let is_note = |record: &Record| {
            let numbered =
                record.filled() == 2 && record.cell(0).len() <= 2 && record.shape(1) == Shape::Text;
            self.could_be(record) || (numbered && self.options.sets_aside(record.label()) != Some(false))
        };
        self.gap_above(at)
            && heading.filled() == 1
            && heading.label().ends_with(':')
            && OPENING.is_match(heading.label())
            && self.records[at..].iter().all(is_note)
    }

    /// A line with a value that still is no row: a bank's balance in place of a date, or a trailer such as `TRL|3`.
    fn is_trailer(&self, record: &Record) -> bool {
        let label = record.cell(0);
        let first = self.shapes.first().copied().unwrap_or(Shape::Missing);
        let code = label.bytes().all(|byte| byte.is_ascii_uppercase()) && record.width() * 2 <= self.columns;
        record.shape(0) == Shape::Text
            && !totals::is_label(label)
            && ((first == Shape::Date && BALANCE.is_match(label)) || (first.is_typed() && code))
    }

    /// A name and its value, as in `Records:,3`.
    fn is_detail(&self, record: &Record) -> bool {
        self.columns > 2
            && record.filled() == 2
            && record.label().ends_with(':')
            && !totals::is_label(record.label())
    }

    fn could_be(&self, record: &Record) -> bool {
        let label = record.label();
        if self.options.sets_aside(label) == Some(false) {
            return false;
        }
        if is_closing_rule(record) || self.is_trailer(record) || self.is_detail(record) {
            return true;
        }
        if Shape::of(label) != Shape::Text {
            return false;
        }
        let announced = OPENING.is_match(label) && (label.contains(':') || record.is_fence());
        let (alike, unlike) = record.fit(self.shapes);
        let bare = record.filled() * 2 <= self.columns || record.width() < self.columns;
        (announced && record.filled() <= 2)
            || (self.columns > 1 && (self.is_lone(record) || (alike == 0 && (bare || unlike > 0))))
    }

    fn surely_is(&self, at: usize, rows: &[Record]) -> bool {
        let record = &self.records[at];
        let (label, lone, short) = (record.label(), self.is_lone(record), record.width() < self.columns);
        let gap = self.gap_above(at);
        let stray_detail =
            gap && self.is_detail(record) && !rows.iter().any(|row| row.label().ends_with(':'));
        if is_closing_rule(record) || self.is_trailer(record) || stray_detail {
            return true;
        }
        if OPENING.is_match(label) {
            return lone || gap || short || label.contains(':');
        }
        if !lone || record.cell(0).is_empty() && !gap {
            return false;
        }
        let words: Vec<&str> = if record.is_prose() {
            record.texts().flat_map(str::split_whitespace).collect()
        } else {
            label.split_whitespace().collect()
        };
        let misplaced = self.shapes.first().is_some_and(|shape| shape.is_typed()) && record.filled() == 1;
        // A row may have only its name. A sentence is longer than the names above it, and not all capitalised.
        let longest = rows.iter().map(|row| row.cell(0).split_whitespace().count()).max().unwrap_or(0);
        let sentence = words.len() >= 3.max(longest + if short { 1 } else { 2 })
            && words.iter().any(|word| word.len() > 3 && word.starts_with(char::is_lowercase));
        let stands_out = short || self.columns > 2;
        self.options.sets_aside(label) == Some(true)
            || ((gap || misplaced) && words.len() > 1)
            || (gap && (misplaced || stands_out) && rows.iter().all(|row| row.filled() > 1))
            || sentence
    }
}

/// A few dashes alone may be a missing value.
fn is_closing_rule(record: &Record) -> bool {
    record.is_rule() && record.texts().any(|cell| cell.len() >= 8)
}
