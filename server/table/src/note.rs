use serde::Serialize;

use crate::ReadOptions;

/// Something that the reader guessed, set aside or could not decide.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Note {
    pub kind: NoteKind,
    /// Stands alone, on one line: it names its column and its line, counted from 1.
    pub message: String,
    /// The line of the file, or the row of the workbook's sheet, counted from 0.
    pub line: Option<usize>,
    pub column: Option<String>,
    /// The row of the table, counted from 0. A guess has one only if it bears on any answer that uses `column`.
    pub row: Option<usize>,
    /// Each fix is a title and the options to merge into those in use.
    pub fixes: Vec<(String, ReadOptions)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum NoteKind {
    Guess,
    SetAside,
    /// A row that is labelled as a total and is still in the table. `row` is set.
    KeptTotal,
    /// A program that uses `column` (any column, if there is none) must get no answer.
    Ambiguous,
}

impl Note {
    pub(crate) fn new(kind: NoteKind, message: impl Into<String>) -> Note {
        Note { kind, message: message.into(), line: None, column: None, row: None, fixes: Vec::new() }
    }

    pub(crate) fn guess(message: impl Into<String>) -> Note {
        Note::new(NoteKind::Guess, message)
    }

    pub(crate) fn at(self, line: impl Into<Option<usize>>) -> Note {
        Note { line: line.into(), ..self }
    }

    pub(crate) fn fix(mut self, title: impl Into<String>, options: ReadOptions) -> Note {
        self.fixes.push((title.into(), options));
        self
    }
}

/// What a reading has to tell: its notes, and its guesses as options.
#[derive(Default)]
pub(crate) struct Report {
    pub notes: Vec<Note>,
    pub guesses: ReadOptions,
}

impl Report {
    /// How many lines of one kind get a note each. The rest are counted in one more.
    pub const LISTED: usize = 200;

    /// Records a row that is left out for its label, which `keep` can bring back.
    pub fn set_aside(&mut self, line: Option<usize>, label: &str, message: String) {
        let keep = ReadOptions::with(|options| options.keep = vec![label.to_owned()]);
        self.notes.push(Note::new(NoteKind::SetAside, message).at(line).fix("Keep this row", keep));
        let skip = self.guesses.skip.get_or_insert_default();
        if !skip.iter().any(|known| known == label) {
            skip.push(label.to_owned());
        }
    }

    pub fn extend(&mut self, other: Report) {
        self.notes.extend(other.notes);
        self.guesses = self.guesses.merged(&other.guesses);
    }
}

/// A user's text for a message: quoted, short, on one line, with no control characters.
pub(crate) fn excerpt(text: &str) -> String {
    let mut short: String = text.chars().take(60).map(|c| if c.is_control() { ' ' } else { c }).collect();
    if text.chars().nth(60).is_some() {
        short.push('…');
    }
    format!("\"{short}\"")
}

/// "1 row", "2 rows".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// "line 4", "lines 4, 9", "lines 4, 9, 12, 13, 20, …".
pub(crate) fn line_list(lines: impl ExactSizeIterator<Item = usize>) -> String {
    let count = lines.len();
    let first: Vec<String> = lines.take(5).map(|line| (line + 1).to_string()).collect();
    format!(
        "line{} {}{}",
        if count == 1 { "" } else { "s" },
        first.join(", "),
        if count > 5 { ", …" } else { "" }
    )
}
