//! The one place where the protocol's positions (line, UTF-16 unit) meet byte offsets.

use std::ops::Range;

use tower_lsp_server::ls_types::{self as lsp, Position};

/// A document's text with an index of its lines, which end in `\n`, `\r\n` or `\r`.
#[derive(Clone, Debug, PartialEq)]
pub struct Text {
    text: String,
    starts: Vec<usize>,
}

impl Text {
    pub fn new(text: String) -> Text {
        let starts = [0].into_iter().chain(line_starts(&text, 0..text.len())).collect();
        Text { text, starts }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The bytes of a line without its line end. Past the last line, the end of the text.
    pub fn line(&self, line: usize) -> Range<usize> {
        let start_of = |line: usize| self.starts.get(line).copied().unwrap_or(self.text.len());
        let start = start_of(line);
        start..start + self.text[start..start_of(line + 1)].trim_end_matches(['\r', '\n']).len()
    }

    pub fn line_of(&self, offset: usize) -> usize {
        self.starts.partition_point(|&start| start <= offset) - 1
    }

    /// A position past its line's end means that end, and one inside a surrogate pair means its start.
    pub fn offset(&self, position: Position) -> usize {
        let line = self.line(position.line as usize);
        let mut units = 0;
        let found = self.text[line.clone()].char_indices().find(|(_, c)| {
            units += c.len_utf16();
            units > position.character as usize
        });
        found.map_or(line.end, |(at, _)| line.start + at)
    }

    pub fn position(&self, offset: usize) -> Position {
        let line = self.line_of(offset);
        let bytes = self.line(line);
        let before = &self.text[bytes.start..self.text.floor_char_boundary(offset.min(bytes.end))];
        Position::new(line as u32, before.encode_utf16().count() as u32)
    }

    pub fn range(&self, bytes: Range<usize>) -> lsp::Range {
        lsp::Range::new(self.position(bytes.start), self.position(bytes.end))
    }

    /// Applies one change from the editor. Only the changed part is searched for lines.
    pub fn replace(&mut self, range: lsp::Range, new: &str) {
        let start = self.offset(range.start);
        let end = self.offset(range.end).max(start);
        self.text.replace_range(start..end, new);

        // The byte before the change is searched too, as it may be a `\r` that gains or loses its `\n`.
        let first = self.starts.partition_point(|&at| at < start).max(1);
        let after = self.starts.partition_point(|&at| at <= end);
        for at in &mut self.starts[after..] {
            *at = *at + new.len() - (end - start);
        }
        self.starts.splice(first..after, line_starts(&self.text, start.saturating_sub(1)..start + new.len()));
    }

    /// The one edit that turns this text into `new`, and spares the lines that they share at either end.
    pub fn edit_to(&self, new: &str) -> lsp::TextEdit {
        let old = self.text.as_str();
        let shared = old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count();
        let line = self.line(self.line_of(shared));
        // Starting before a line end keeps the edit off the line after the last, which Neovim doesn't have.
        let start = old[..line.start].trim_end_matches(['\r', '\n']).len();

        let (old_rest, new_rest) = (old[start..].bytes().rev(), new[start..].bytes().rev());
        let shared_end = old.len() - old_rest.zip(new_rest).take_while(|(a, b)| a == b).count();
        let line = self.line_of(shared_end);
        let end =
            if shared_end <= self.line(line).end { self.line(line).end } else { self.line(line + 1).end };
        let new_text = new[start..new.len() - (old.len() - end)].to_owned();
        lsp::TextEdit { range: self.range(start..end), new_text }
    }
}

/// The start of the line after each line end among these bytes.
fn line_starts(text: &str, within: Range<usize>) -> impl Iterator<Item = usize> {
    let (bytes, from) = (text.as_bytes(), within.start);
    let breaks = memchr::memchr2_iter(b'\n', b'\r', &bytes[within]).map(move |at| from + at);
    breaks.filter(|&at| bytes[at] == b'\n' || bytes.get(at + 1) != Some(&b'\n')).map(|at| at + 1)
}
