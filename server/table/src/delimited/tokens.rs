//! Splits delimited text into records. Unlike a CSV library's reader, it keeps each cell's place, starts anywhere,
//! and says when a quote is never closed instead of swallowing the rows that follow.

use std::borrow::Cow;
use std::ops::Range;

use memchr::{memchr, memchr2, memchr2_iter};

use crate::cells::tidy;
use crate::limits::ROW_BYTES;

#[derive(Clone, Copy, PartialEq)]
pub struct Dialect {
    /// `None` for a single column. A space stands for any run of spaces.
    pub separator: Option<u8>,
    pub quote: Option<u8>,
    pub backslash: bool,
    /// Whether a break inside a cell counts as a line, which it doesn't in a workbook.
    pub inner_lines: bool,
}

/// A cell's bytes. Those of a quoted cell include its quotes.
#[derive(Clone, Copy)]
pub struct Span {
    pub start: usize,
    pub end: usize,
    pub quoted: bool,
}

pub struct Tokens<'a> {
    text: &'a str,
    dialect: Dialect,
    /// Whether the text reaches the end of the file.
    last: bool,
    /// The byte and the line at which the next record starts.
    pub at: usize,
    pub line: usize,
    /// The cells of the record just read.
    pub spans: Vec<Span>,
    /// Whether that record has a quote that is never closed, or one in an odd place.
    pub unclosed: bool,
    pub sloppy: bool,
    /// One bit for each separator or line end in the 64 bytes from `block`.
    breaks: u64,
    block: usize,
}

enum Quoted {
    /// The byte after the closing quote.
    Closed(usize),
    /// The quotes are part of the text, which goes on from this byte.
    Literal(usize),
    Unfinished,
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str, dialect: Dialect, last: bool) -> Tokens<'a> {
        let (spans, unclosed, sloppy) = (Vec::new(), false, false);
        let mut tokens =
            Tokens { text, dialect, last, at: 0, line: 0, spans, unclosed, sloppy, breaks: 0, block: 0 };
        tokens.load(0);
        tokens
    }

    /// Reads one record and gives its lines. `None` at the end, or where the record goes on past this text.
    pub fn record(&mut self) -> Option<Range<usize>> {
        let bytes = self.text.as_bytes();
        let (mut start, mut lines) = (self.at, 1);
        if start >= bytes.len() {
            return None;
        }
        self.spans.clear();
        (self.unclosed, self.sloppy) = (false, false);
        let spaced = self.dialect.separator == Some(b' ');
        loop {
            let open = self.after_spaces(start);
            let mut span = Span { start: open, end: open, quoted: false };
            let mut from = open;
            if self.dialect.quote.is_some() && bytes.get(open).copied() == self.dialect.quote {
                match self.quoted(open) {
                    Quoted::Closed(end) => {
                        lines +=
                            if self.dialect.inner_lines { line_ends(&bytes[open..end]).count() } else { 0 };
                        (from, span.end, span.quoted) = (end, end, true);
                    }
                    Quoted::Literal(end) => from = end,
                    Quoted::Unfinished => return None,
                }
            }
            let end = self.next_break(from);
            if !span.quoted {
                span.end = end;
            }
            if !(spaced && open == end && !self.spans.is_empty()) {
                self.spans.push(span);
            }
            self.at = match bytes.get(end) {
                None if self.last => end,
                None => return None,
                Some(b'\r') if bytes.get(end + 1) == Some(&b'\n') => end + 2,
                Some(b'\r' | b'\n') => end + 1,
                Some(_) => {
                    start = end + 1;
                    continue;
                }
            };
            self.line += lines;
            return Some(self.line - lines..self.line);
        }
    }

    /// The tidied text of a cell of the record just read; empty past its end.
    #[inline]
    pub fn cell(&self, field: usize) -> Cow<'a, str> {
        match self.spans.get(field) {
            None => Cow::Borrowed(""),
            Some(span) if span.quoted => self.unquoted(&self.text[span.start + 1..span.end - 1]),
            Some(span) => tidy(&self.text[span.start..span.end]),
        }
    }

    pub fn cells(&self) -> Vec<String> {
        (0..self.spans.len()).map(|field| self.cell(field).into_owned()).collect()
    }

    fn unquoted(&self, inner: &'a str) -> Cow<'a, str> {
        let quote = char::from(self.dialect.quote.unwrap_or(b'"'));
        let escape = if self.dialect.backslash { '\\' } else { quote };
        if !inner.contains(escape) {
            return tidy(inner);
        }
        let (mut text, mut chars) = (String::with_capacity(inner.len()), inner.chars().peekable());
        while let Some(c) = chars.next() {
            text.push(chars.next_if(|&next| c == escape && (next == quote || next == escape)).unwrap_or(c));
        }
        Cow::Owned(tidy(&text).into_owned())
    }

    #[inline(never)]
    fn quoted(&mut self, open: usize) -> Quoted {
        let bytes = self.text.as_bytes();
        let quote = bytes[open];
        let escape = if self.dialect.backslash { b'\\' } else { quote };
        let mut from = open + 1;
        while let Some(found) = bytes.get(from..).and_then(|rest| memchr2(quote, escape, rest)) {
            let close = from + found;
            if bytes[close] != quote || (bytes.get(close + 1) == Some(&quote) && !self.dialect.backslash) {
                from = close + 2;
            } else if self.ends_cell(close + 1) {
                return Quoted::Closed(close + 1);
            } else if self.is_break(bytes[close - 1]) || line_ends(&bytes[open..close]).next().is_some() {
                // This quote opens a later cell, so the first one was never closed.
                self.unclosed = true;
                return Quoted::Literal(open);
            } else {
                self.sloppy = true;
                return self.nested(close).map_or(Quoted::Literal(close), Quoted::Closed);
            }
        }
        if !self.last && bytes.len() - open <= ROW_BYTES {
            return Quoted::Unfinished;
        }
        self.unclosed = true;
        Quoted::Literal(open)
    }

    /// The end of a cell such as `"He said "hi", twice"`, whose writer did not double the inner quotes.
    fn nested(&self, inner: usize) -> Option<usize> {
        let bytes = self.text.as_bytes();
        let quote = bytes[inner];
        let line_end = inner + memchr2(b'\n', b'\r', &bytes[inner..]).unwrap_or(bytes.len() - inner);
        let mut at = inner + 1;
        if !matches!(bytes[inner - 1], b' ' | b'(') {
            return None;
        }
        for count in 2.. {
            at += memchr(quote, &bytes[at..line_end])? + 1;
            if count % 2 == 1 && self.ends_cell(at) {
                break;
            }
        }
        Some(at)
    }

    #[inline]
    fn after_spaces(&self, mut at: usize) -> usize {
        while self.text.as_bytes().get(at) == Some(&b' ') {
            at += 1;
        }
        at
    }

    fn ends_cell(&self, at: usize) -> bool {
        let bytes = self.text.as_bytes();
        [at, self.after_spaces(at)].iter().any(|&at| bytes.get(at).is_none_or(|&byte| self.is_break(byte)))
    }

    fn is_break(&self, byte: u8) -> bool {
        byte == b'\n' || byte == b'\r' || Some(byte) == self.dialect.separator
    }

    /// The first separator or line end from this byte on, or the end of the text.
    #[inline(always)]
    fn next_break(&mut self, mut from: usize) -> usize {
        loop {
            let offset = from.wrapping_sub(self.block);
            if offset < 64 {
                let ahead = self.breaks >> offset;
                if ahead != 0 {
                    return from + ahead.trailing_zeros() as usize;
                }
                from = self.block + 64;
            }
            self.load(from);
        }
    }

    /// Written without branches so that it compiles to vector instructions.
    #[inline(never)]
    fn load(&mut self, block: usize) {
        let rest = &self.text.as_bytes()[block..];
        let mut padded = [b'\n'; 64];
        let bytes = rest.first_chunk::<64>().unwrap_or_else(|| {
            padded[..rest.len()].copy_from_slice(rest);
            &padded
        });
        let separator = self.dialect.separator.unwrap_or(b'\n');
        let hits = bytes.map(|byte| u8::from((byte == separator) | (byte == b'\n') | (byte == b'\r')));
        // The product gathers the low bits of eight bytes in its top byte.
        let gather = |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        self.breaks =
            hits.as_chunks().0.iter().enumerate().fold(0, |all, (at, eight)| all | gather(eight) << (8 * at));
        self.block = block;
    }
}

/// The byte after each LF, CRLF or CR.
pub fn line_ends(bytes: &[u8]) -> impl Iterator<Item = usize> {
    memchr2_iter(b'\n', b'\r', bytes)
        .map(|at| at + 1)
        .filter(|&next| bytes[next - 1] == b'\n' || bytes.get(next) != Some(&b'\n'))
}
