//! One pass over the rows, a few chunks at a time and in parallel.

use std::collections::{BTreeSet, VecDeque};
use std::ops::Range;

use rayon::prelude::*;

use super::header::Head;
use super::ragged::is_shifted;
use super::record::Record;
use super::tokens::{Dialect, Tokens};
use crate::TableError;
use crate::cells::Cells;
use crate::input::Chunks;
use crate::limits::{COLUMNS, Limits};
use crate::totals::{self, Labelled};

/// How many of the last rows are kept whole, to look for footnotes.
const TAIL: usize = 30;
/// How many rows that follow an empty line are kept whole, to look for a second table.
const RESUMED: usize = 12;
/// How many long rows of a chunk are tested for a shift.
const SHIFT_TESTS: usize = 200;

pub struct Plan<'a> {
    pub dialect: Dialect,
    pub head: &'a Head,
    /// Which of the header's columns to load. Cells past the header are always loaded.
    pub picks: &'a [bool],
}

/// What a run of lines holds. Rows and lines count from its start.
#[derive(Default)]
pub struct Part {
    pub columns: Vec<Option<Cells>>,
    pub lines: Vec<Range<u32>>,
    pub line_count: usize,
    /// For each column, the first row that has a value.
    pub first_filled: Vec<Option<usize>>,
    /// Lines.
    pub empty: Vec<usize>,
    pub headers: Vec<usize>,
    pub comments: Vec<usize>,
    pub unclosed: Vec<usize>,
    /// Rows.
    pub short: Vec<usize>,
    pub long: Vec<usize>,
    pub shifted: Vec<usize>,
    pub labelled: Vec<Labelled>,
    pub summed: BTreeSet<usize>,
    pub tail: VecDeque<Record>,
    /// The first rows after the first empty lines, each with its number.
    pub resumed: Vec<(usize, Record)>,
    longest: usize,
    widest: usize,
}

/// `first` is the text from the first row to the end of the chunks already taken.
pub fn scan(plan: &Plan, first: String, chunks: &mut Chunks) -> Result<Part, TableError> {
    let mut whole = Part { line_count: plan.head.start.1, ..Part::new(plan) };
    let size = Chunks::SIZE.max(plan.picks.len() * 2048).min(16 * Chunks::SIZE);
    let (mut batch, mut carry) = (vec![first], String::new());
    loop {
        while batch.len() < 8
            && let Some(chunk) = chunks.next(size)?
        {
            batch.push(chunk);
        }
        if batch.is_empty() {
            break;
        }
        // Each chunk is read as if it began a record, and again if the one before ended inside a quoted cell.
        let parts: Vec<_> = batch.par_iter().map(|text| Part::read(plan, text, false)).collect();
        for (text, (mut part, used)) in batch.drain(..).zip(parts) {
            if carry.is_empty() {
                carry += &text[used..];
            } else {
                carry += &text;
                let (again, used) = Part::read(plan, &carry, false);
                part = again;
                carry.drain(..used);
            }
            chunks.recycle(text);
            whole.append(part, &chunks.limits)?;
        }
        let cells: usize = whole.columns.iter().flatten().map(Cells::bytes).sum();
        chunks.check_memory(cells + size_of_val(whole.lines.as_slice()))?;
    }
    whole.append(Part::read(plan, &carry, true).0, &chunks.limits)?;
    Ok(whole)
}

impl Part {
    fn new(plan: &Plan) -> Part {
        let columns = plan.picks.iter().map(|pick| pick.then(Cells::default)).collect();
        Part { columns, first_filled: vec![None; plan.picks.len()], ..Part::default() }
    }

    /// Gives also the number of bytes that held whole records.
    fn read(plan: &Plan, text: &str, last: bool) -> (Part, usize) {
        let mut part = Part::new(plan);
        let mut tokens = Tokens::new(text, plan.dialect, last);
        let width = plan.picks.len();
        let named = plan.head.names.iter().rposition(|name| !name.is_empty()).map_or(width, |last| last + 1);
        let header = plan.head.header.as_ref().map_or(&[][..], |header| &header.cells);
        let mut loaded: Vec<usize> = (0..width).filter(|&field| plan.picks[field]).collect();
        let mut unfilled: Vec<usize> = (0..width).collect();
        let mut hints = totals::hints(text).peekable();
        let mut starts = VecDeque::with_capacity(TAIL);
        let (mut resumed, mut resumed_until) = (Vec::new(), 0);
        loop {
            let start = tokens.at;
            let Some(lines) = tokens.record() else { break };
            let (row, count) = (part.lines.len(), tokens.spans.len());
            part.longest = part.longest.max(tokens.at - start);
            part.widest = part.widest.max(count);
            if count > COLUMNS {
                break;
            }
            if tokens.unclosed {
                part.unclosed.push(lines.start);
            }
            let first = tokens.cell(0);
            // In a file of one column, "" is how a missing value is written.
            if first.is_empty()
                && (1..count).all(|field| tokens.cell(field).is_empty())
                && !(width == 1 && tokens.spans[0].quoted)
            {
                part.empty.push(lines.start);
                // Room for a title, a header and a row.
                resumed_until = row + 3;
                continue;
            }
            if header.len() > 1
                && header[0] == first
                && (1..header.len()).all(|field| header[field] == tokens.cell(field))
            {
                part.headers.push(lines.start);
                continue;
            }
            if count == 1 && named > 1 && first.starts_with("# ") {
                part.comments.push(lines.start);
                continue;
            }
            if count < named {
                part.short.push(row);
            } else if let Some(last) = (width..count).rfind(|&field| !tokens.cell(field).is_empty()) {
                if part.long.len() < SHIFT_TESTS && is_shifted(&tokens.cells()[..=last], width, plan) {
                    part.shifted.push(row);
                }
                part.long.push(row);
                loaded.extend(part.columns.len()..=last);
                unfilled.extend(part.columns.len()..=last);
                part.widen(last + 1);
            }
            for &field in &loaded {
                if let Some(cells) = &mut part.columns[field] {
                    if field == 0 { cells.push(&first) } else { cells.push(&tokens.cell(field)) }
                }
            }
            if !unfilled.is_empty() {
                unfilled.retain(|&field| {
                    part.first_filled[field] = (!tokens.cell(field).is_empty()).then_some(row);
                    part.first_filled[field].is_none()
                });
            }
            let mut hinted = false;
            while let Some(hint) = hints.next_if(|&hint| hint < tokens.at) {
                let field = tokens.spans.partition_point(|span| span.end <= hint);
                hinted = hinted || (hint >= start && totals::is_label(&tokens.cell(field)));
            }
            if hinted {
                part.labelled.extend(Labelled::find(row, &tokens.cells(), false, &mut part.summed));
            }
            if row < resumed_until && resumed.len() < RESUMED {
                resumed.push((row, (start, lines.start)));
            }
            if starts.len() == TAIL {
                starts.pop_front();
            }
            starts.push_back((start, lines.start));
            part.lines.push(lines.start as u32..lines.end as u32);
        }
        let used = tokens.at;
        part.line_count = tokens.line;
        // Only the end of the file matters, so a very wide chunk keeps fewer.
        for start in starts.iter().skip(starts.len().saturating_sub((20_000 / width.max(1)).max(4))) {
            (tokens.at, tokens.line) = *start;
            part.tail.extend(Record::read(&mut tokens));
        }
        for (row, start) in resumed {
            (tokens.at, tokens.line) = start;
            part.resumed.extend(Record::read(&mut tokens).map(|record| (row, record)));
        }
        (part, used)
    }

    fn widen(&mut self, width: usize) {
        while self.columns.len() < width {
            let mut cells = Cells::default();
            cells.resize(self.lines.len());
            self.columns.push(Some(cells));
            self.first_filled.push(None);
        }
    }

    fn append(&mut self, mut more: Part, limits: &Limits) -> Result<(), TableError> {
        let (rows, lines) = (self.lines.len(), self.line_count);
        limits.row(more.longest)?;
        limits.columns(more.widest)?;
        limits.lines(lines + more.line_count)?;
        self.widen(more.columns.len());
        more.widen(self.columns.len());
        for (cells, more) in self.columns.iter_mut().flatten().zip(more.columns.iter().flatten()) {
            cells.append(more);
            limits.column_text(cells.text_bytes())?;
        }
        for (first, more) in self.first_filled.iter_mut().zip(more.first_filled) {
            *first = first.or(more.map(|row| rows + row));
        }
        self.lines.extend(more.lines.iter().map(|own| own.start + lines as u32..own.end + lines as u32));
        self.line_count += more.line_count;
        for (list, more, base) in [
            (&mut self.empty, more.empty, lines),
            (&mut self.headers, more.headers, lines),
            (&mut self.comments, more.comments, lines),
            (&mut self.unclosed, more.unclosed, lines),
            (&mut self.short, more.short, rows),
            (&mut self.long, more.long, rows),
            (&mut self.shifted, more.shifted, rows),
        ] {
            list.extend(more.iter().map(|at| base + at));
        }
        self.labelled
            .extend(more.labelled.into_iter().map(|found| Labelled { row: rows + found.row, ..found }));
        self.summed.extend(more.summed);
        if more.tail.len() < more.lines.len() {
            self.tail.clear();
        }
        let moved =
            |record: Record| Record { lines: lines + record.lines.start..lines + record.lines.end, ..record };
        self.tail.extend(more.tail.into_iter().map(moved));
        self.resumed.extend(more.resumed.into_iter().map(|(row, record)| (rows + row, moved(record))));
        self.resumed.truncate(RESUMED);
        self.tail.drain(..self.tail.len().saturating_sub(TAIL));
        Ok(())
    }

    /// Drops the last rows.
    pub fn truncate(&mut self, rows: usize) {
        self.tail.truncate(self.tail.len().saturating_sub(self.lines.len() - rows));
        self.lines.truncate(rows);
        self.columns.iter_mut().flatten().for_each(|cells| cells.resize(rows));
        self.first_filled.iter_mut().for_each(|first| *first = first.filter(|&row| row < rows));
        for list in [&mut self.short, &mut self.long, &mut self.shifted] {
            list.retain(|&row| row < rows);
        }
        self.labelled.retain(|found| found.row < rows);
        self.resumed.retain(|(row, _)| *row < rows);
    }
}
