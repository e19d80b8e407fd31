//! Finds cells again in the file's text, for the editor.

use std::ops::Range;

use super::tokens::{Dialect, Tokens, line_ends};

pub struct Layout {
    pub(super) dialect: Dialect,
    /// The header's lines.
    pub header: Option<Range<usize>>,
    /// How many leading columns have no cell in the header.
    pub(super) unnamed: usize,
    /// For each column, its place among a row's cells.
    pub fields: Vec<usize>,
}

impl Layout {
    /// The column at a byte of `line`, in a record that starts on `first_line`.
    pub fn column_at(&self, record: &str, first_line: usize, line: usize, byte: usize) -> Option<usize> {
        let cursor = line_start(record, line - first_line)? + byte;
        let (tokens, mark) = self.record(record)?;
        let field =
            tokens.spans.iter().position(|span| cursor <= mark + span.end).unwrap_or(tokens.spans.len() - 1);
        let in_header = self.header.as_ref().is_some_and(|lines| lines.start == first_line);
        self.fields.iter().position(|&known| known == field + if in_header { self.unnamed } else { 0 })
    }

    pub fn header_span(&self, text: &str, column: usize) -> Option<(usize, Range<usize>)> {
        let first_line = self.header.as_ref()?.start;
        let record = &text[line_start(text, first_line)?..];
        let (tokens, mark) = self.record(record)?;
        let span = tokens.spans.get(self.fields.get(column)?.checked_sub(self.unnamed)?)?;
        let (start, end) = (mark + span.start, mark + span.end);
        let above: Vec<usize> = line_ends(&record.as_bytes()[..start]).collect();
        let (base, length) = (above.last().copied().unwrap_or(0), record[start..end].find(['\r', '\n']));
        Some((first_line + above.len(), start - base..length.map_or(end, |length| start + length) - base))
    }

    /// The record at the start of `text`, and the length of a byte-order mark before it.
    fn record<'a>(&self, text: &'a str) -> Option<(Tokens<'a>, usize)> {
        let body = text.trim_start_matches('\u{feff}');
        let mut tokens = Tokens::new(body, self.dialect, true);
        tokens.record()?;
        Some((tokens, text.len() - body.len()))
    }
}

pub fn line_start(text: &str, line: usize) -> Option<usize> {
    if line == 0 { Some(0) } else { line_ends(text.as_bytes()).nth(line - 1) }
}
