//! What every format's reader produces: named columns, before total rows are judged and text is typed.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use crate::Note;
use crate::cells::tidy;
use crate::column::Column;
use crate::note::{Report, excerpt};
use crate::table::Places;
use crate::totals::Labelled;

/// Picks the columns to load from all the names; `None` for all.
pub type Wanted<'a> = &'a dyn Fn(&[String]) -> Option<Vec<String>>;

#[derive(Default)]
pub struct Sheet {
    pub names: Vec<String>,
    /// `None` for a column that was not loaded.
    pub columns: Vec<Option<Column>>,
    pub rows: usize,
    pub places: Places,
    /// The rows that are labelled as totals, in order, whichever columns were loaded.
    pub labelled: Vec<Labelled>,
    /// The columns in which such a row has a number.
    pub summed: BTreeSet<usize>,
    /// The columns whose fractions the file stores as numbers, so that their decimal mark is beyond doubt.
    pub stored_numbers: BTreeSet<usize>,
    pub origin: Origin,
    pub report: Report,
}

/// What the kind of file says about the numbers in its text.
#[derive(Default, Clone, Copy, PartialEq)]
pub enum Origin {
    /// A decimal point is the custom.
    #[default]
    Plain,
    /// Both decimal marks are common.
    Semicolons,
    /// A decimal point is usual, but spreadsheets of every country save text this way.
    Tabs,
    /// Columns have declared types, so digits in a text column are meant as text.
    Typed,
}

impl Sheet {
    pub fn line(&self, row: usize) -> Option<usize> {
        self.places.lines.get(row).map(|lines| lines.start as usize)
    }

    /// "line 7", or "row 6" in a format without lines.
    pub fn place(&self, row: usize) -> String {
        self.line(row).map_or_else(|| format!("row {}", row + 1), |line| format!("line {}", line + 1))
    }

    pub fn header_line(&self) -> Option<usize> {
        let header = self.places.layout.as_ref().and_then(|layout| layout.header.as_ref());
        header.map(|lines| lines.start).or(self.line(0))
    }
}

/// For each name, whether `wanted` picks it.
pub fn picked(names: &[String], wanted: Wanted) -> Vec<bool> {
    let Some(picks) = wanted(names) else { return vec![true; names.len()] };
    let picks: HashSet<String> = picks.into_iter().collect();
    names.iter().map(|name| picks.contains(name)).collect()
}

/// Names that are unique, on one line and never blank. A name that was already all that is left alone.
pub fn unique_names(written: &[String], line: Option<usize>, notes: &mut Vec<Note>) -> Vec<String> {
    let one_line = |name: &String| {
        let name = tidy(name);
        let words = name.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
        words.collect::<Vec<_>>().join(" ")
    };
    let written: Vec<String> = written.iter().map(one_line).collect();
    let mut taken: HashSet<String> = written.iter().cloned().collect();
    let mut uses: HashMap<String, usize> = HashMap::default();
    let mut repeats = Vec::new();
    let mut names = Vec::new();
    for (index, name) in written.iter().enumerate() {
        let stem = if name.is_empty() { format!("column_{}", index + 1) } else { name.clone() };
        if name.is_empty() && taken.insert(stem.clone()) {
            names.push(stem);
            continue;
        }
        let count = uses.entry(stem.clone()).or_insert(0);
        let mut unique = stem.clone();
        if *count > 0 || name.is_empty() {
            while !taken.insert(unique.clone()) {
                *count += 1;
                unique = format!("{stem}_{}", (*count).max(2));
            }
            repeats.push(excerpt(&unique));
        }
        *count = (*count).max(1);
        names.push(unique);
    }
    if !repeats.is_empty() {
        let more = if repeats.len() > 8 { ", …" } else { "" };
        repeats.truncate(8);
        notes.push(
            Note::guess(format!("Repeated column names are numbered: {}{more}.", repeats.join(", ")))
                .at(line),
        );
    }
    names
}
