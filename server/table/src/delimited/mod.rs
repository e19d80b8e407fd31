//! CSV and its relatives.

mod footnotes;
mod header;
mod layout;
mod ragged;
mod record;
mod scan;
mod sniff;
mod stacked;
mod tokens;

pub use layout::{Layout, line_start};
pub use tokens::Dialect;

use crate::column::Column;
use crate::input::Chunks;
use crate::limits::{COLUMNS, ROW_BYTES};
use crate::note::{Report, excerpt};
use crate::sheet::{Origin, Sheet, Wanted, picked, unique_names};
use crate::table::Places;
use crate::totals::Labelled;
use crate::{Header, Note, ReadOptions, TableError};

const SAMPLE: usize = 150;

/// Where the dialect comes from.
#[derive(Clone, Copy)]
pub enum Syntax<'a> {
    /// Guessed, with the help of the file name's ending.
    Guessed(&'a str),
    Known(Dialect),
}

pub fn read(
    chunks: &mut Chunks,
    syntax: Syntax,
    options: &ReadOptions,
    wanted: Wanted,
) -> Result<Sheet, TableError> {
    let mut report = Report::default();
    let from_line = header_line(options)?.unwrap_or(0);
    let mut text = String::new();
    while tokens::line_ends(text.as_bytes()).nth(from_line.saturating_add(SAMPLE)).is_none()
        && text.len() <= ROW_BYTES
        && let Some(chunk) = chunks.next(Chunks::SIZE)?
    {
        text += &chunk;
    }
    let (dialect, skipped) = match syntax {
        Syntax::Guessed(ending) => sniff::sniff(&text, ending, options, &mut report)?,
        Syntax::Known(dialect) => (dialect, 0),
    };
    let mut records = record::sample(&text, dialect, from_line, SAMPLE);
    records.retain(|record| record.lines.start >= skipped);
    chunks.limits.columns(records.iter().map(|record| record.width().min(COLUMNS + 1)).max().unwrap_or(0))?;
    if records.is_empty() {
        return Err(TableError::Empty(chunks.name.to_owned()));
    }
    let head = header::find(&records, options, &mut report)?;
    let header = head.header.as_ref();
    let line = header.map(|header| header.lines.start);

    let picks = picked(&unique_names(&head.names, line, &mut Vec::new()), wanted);
    let plan = scan::Plan { dialect, head: &head, picks: &picks };
    let mut part = scan::scan(&plan, text.split_off(head.start.0), chunks)?;
    if header.is_some_and(|header| header.unclosed) {
        part.unclosed.splice(..0, line);
    }
    footnotes::set_aside(&mut part, &head, options, &mut report);
    stacked::separate(&mut part, &head, options, &mut report);
    ragged::describe(&part, &head, options, &mut report);

    // The scan looks only for the commonest labels. At the table's two ends, any label counts.
    let rows = part.lines.len();
    let first = head
        .first_row
        .iter()
        .filter(|first| part.lines.first().is_some_and(|row| row.start as usize == first.lines.start));
    let last = part.tail.iter().rev().take(4).enumerate().map(|(back, record)| (rows - 1 - back, record));
    for (row, record) in first.map(|record| (0, record)).chain(last) {
        part.labelled.extend(Labelled::find(row, &record.cells, true, &mut part.summed));
    }
    part.labelled.sort_by_key(|found| found.row);
    part.labelled.dedup_by_key(|found| found.row);

    // A column with neither a name nor a value comes from a separator at the edge of the lines.
    let mut written = head.names.clone();
    written.resize(part.columns.len(), String::new());
    let in_use = |field: &usize| !written[*field].is_empty() || part.first_filled[*field].is_some();
    let fields: Vec<usize> = (0..written.len()).filter(in_use).collect();
    let names = unique_names(&written, line, &mut report.notes);
    let mut blank = fields
        .iter()
        .filter(|&&field| header.is_some() && head.names.get(field).is_some_and(String::is_empty));
    if let Some(&first) = blank.next() {
        let message =
            format!("A column with no name is called by its position, as {}.", excerpt(&names[first]));
        report.notes.push(Note::guess(message).at(line));
    }
    let layout = Layout {
        dialect,
        header: header.map(|header| header.lines.clone()),
        unnamed: header.map_or(0, |header| head.names.len() - header.width()),
        fields: fields.clone(),
    };
    Ok(Sheet {
        names: fields.iter().map(|&field| names[field].clone()).collect(),
        columns: fields.iter().map(|&field| part.columns[field].take().map(Column::Text)).collect(),
        summed: (0..fields.len()).filter(|&at| part.summed.contains(&fields[at])).collect(),
        rows,
        places: Places { lines: part.lines, layout: Some(layout) },
        labelled: part.labelled,
        stored_numbers: Default::default(),
        origin: match dialect.separator {
            Some(b';') => Origin::Semicolons,
            Some(b'\t') => Origin::Tabs,
            _ => Origin::Plain,
        },
        report,
    })
}

/// The header's line, counted from 0, where the options give one.
fn header_line(options: &ReadOptions) -> Result<Option<usize>, TableError> {
    match options.header {
        Some(Header::Line(0)) => {
            Err(TableError::Option("Lines count from 1; set header=1 for the first.".into()))
        }
        Some(Header::Line(line)) => Ok(Some(line - 1)),
        _ => Ok(None),
    }
}
