//! Text cells, tidied and packed.

use std::borrow::Cow;

use unicode_normalization::{UnicodeNormalization, is_nfc};

/// A column of text in one allocation. An empty cell is a missing one.
#[derive(Default, Clone, Hash)]
pub struct Cells {
    text: String,
    ends: Vec<u32>,
}

impl Cells {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn text_bytes(&self) -> usize {
        self.text.len()
    }

    pub fn bytes(&self) -> usize {
        self.text.len() + size_of_val(self.ends.as_slice())
    }

    #[inline]
    pub fn get(&self, row: usize) -> &str {
        &self.text[self.start(row)..self.ends[row] as usize]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        (0..self.len()).map(|row| self.get(row))
    }

    #[inline]
    pub fn push(&mut self, cell: &str) {
        self.text.push_str(cell);
        self.ends.push(self.text.len() as u32);
    }

    pub fn append(&mut self, more: &Cells) {
        let base = self.text.len() as u32;
        self.text.push_str(&more.text);
        // An overflow is caught by the limit on a column's text before any cell is read.
        self.ends.extend(more.ends.iter().map(|end| end.wrapping_add(base)));
    }

    /// Cuts the column, or pads it with missing cells.
    pub fn resize(&mut self, rows: usize) {
        if rows < self.len() {
            self.text.truncate(self.start(rows));
        }
        self.ends.resize(rows, self.text.len() as u32);
    }

    #[inline]
    fn start(&self, row: usize) -> usize {
        if row == 0 { 0 } else { self.ends[row - 1] as usize }
    }
}

impl<S: AsRef<str>> FromIterator<S> for Cells {
    fn from_iter<I: IntoIterator<Item = S>>(cells: I) -> Cells {
        let mut all = Cells::default();
        cells.into_iter().for_each(|cell| all.push(cell.as_ref()));
        all
    }
}

/// Removes the differences that nobody sees: outer spaces, no-break spaces, CR and decomposed accents.
#[inline]
pub fn tidy(cell: &str) -> Cow<'_, str> {
    let bytes = cell.as_bytes();
    match (bytes.first(), bytes.last()) {
        (Some(&first), Some(&last)) if first <= b' ' || last <= b' ' || first == b'=' => tidy_slowly(cell),
        _ if bytes.iter().fold(false, |odd, &byte| odd | (byte >= 0x80) | (byte == b'\r')) => {
            tidy_slowly(cell)
        }
        _ => Cow::Borrowed(cell),
    }
}

fn tidy_slowly(cell: &str) -> Cow<'_, str> {
    let cell = cell
        .trim_matches(|c: char| c.is_whitespace() || matches!(c, '\0' | '\x1a' | '\u{200b}' | '\u{feff}'));
    // Exports write ="007" to stop a spreadsheet from dropping the zeros.
    let guarded = cell.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"'));
    let mut cell = Cow::Borrowed(guarded.filter(|inner| !inner.contains('"')).unwrap_or(cell));
    if cell.contains('\r') {
        cell = cell.replace("\r\n", "\n").replace('\r', "\n").into();
    }
    const FIXED_SPACES: [char; 4] = ['\u{a0}', '\u{2007}', '\u{2009}', '\u{202f}'];
    if cell.contains(FIXED_SPACES) {
        cell = cell.replace(FIXED_SPACES, " ").into();
    }
    if is_nfc(&cell) { cell } else { cell.nfc().collect::<String>().into() }
}
