use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Kind;

/// Overrides for the reader's guesses. The field names are the keywords of `askdf.read`.
#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReadOptions {
    /// The sheet of a workbook.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sheet: Option<SheetChoice>,
    /// An encoding's standard label, such as `windows-1252`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub encoding: Option<String>,
    /// One character; a space for runs of spaces; empty for a file of one column.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub separator: Option<String>,
    /// One character, or empty where quotes are ordinary text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quote: Option<String>,
    /// Whether a backslash escapes a quote inside a quoted cell.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backslash: Option<bool>,
    /// What a quote that is never closed is: `true` reads it as text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stray_quotes: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub header: Option<Header>,
    /// Where a row that is longer than the header has its unnamed cells.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub extra: Option<Extra>,
    /// The decimal mark of every column that can be read with it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decimal: Option<Decimal>,
    /// A `strftime` format for each named column.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub dates: BTreeMap<String, String>,
    /// A type for each named column. Cells that don't fit become missing, and are counted in a note.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub types: BTreeMap<String, Kind>,
    /// The spellings that mean "missing" in every column, text too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub missing: Option<Vec<String>>,
    /// Labels of total rows, footnotes and a row of units to set aside. An empty list keeps them all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skip: Option<Vec<String>>,
    /// Labels of such rows to keep. It wins over `skip`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub keep: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged, expecting = "header must be a line number, counted from 1, or False")]
pub enum Header {
    /// The line of the column names, counted from 1.
    Line(usize),
    /// Whether the first row after any titles holds the column names.
    Present(bool),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged, expecting = "sheet must be a name, or a position counted from 1")]
pub enum SheetChoice {
    Name(String),
    /// A sheet with this number as its name, or else the one at this position, counted from 1.
    Number(usize),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Extra {
    First,
    Last,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Decimal {
    #[serde(rename = ".")]
    Point,
    #[serde(rename = ",")]
    Comma,
}

impl ReadOptions {
    /// These options, with those that `over` sets in their place. Maps and lists of labels are joined.
    pub fn merged(&self, over: &ReadOptions) -> ReadOptions {
        let (base, over) = (self.clone(), over.clone());
        let skip = match (base.skip, over.skip.clone()) {
            (Some(base), Some(more)) if !more.is_empty() => Some(joined(base, more)),
            (base, more) => more.or(base),
        };
        let skip = skip.map(|labels| labels.into_iter().filter(|label| !over.keep.contains(label)).collect());
        let skipped_now = over.skip.unwrap_or_default();
        let kept = base.keep.into_iter().filter(|label| !skipped_now.contains(label)).collect();
        ReadOptions {
            sheet: over.sheet.or(base.sheet),
            encoding: over.encoding.or(base.encoding),
            separator: over.separator.or(base.separator),
            quote: over.quote.or(base.quote),
            backslash: over.backslash.or(base.backslash),
            stray_quotes: over.stray_quotes.or(base.stray_quotes),
            header: over.header.or(base.header),
            extra: over.extra.or(base.extra),
            decimal: over.decimal.or(base.decimal),
            dates: base.dates.into_iter().chain(over.dates).collect(),
            types: base.types.into_iter().chain(over.types).collect(),
            missing: over.missing.or(base.missing),
            skip,
            keep: joined(kept, over.keep),
        }
    }

    /// Whether the user has decided to set aside (`true`) or keep (`false`) the row with this label.
    pub(crate) fn sets_aside(&self, label: &str) -> Option<bool> {
        let listed = |labels: &[String]| labels.iter().any(|listed| listed == label);
        match &self.skip {
            _ if listed(&self.keep) => Some(false),
            Some(skip) if skip.is_empty() => Some(false),
            Some(skip) if listed(skip) => Some(true),
            _ => None,
        }
    }

    /// A new set of options in which `set` has changed something.
    pub(crate) fn with(set: impl FnOnce(&mut ReadOptions)) -> ReadOptions {
        let mut options = ReadOptions::default();
        set(&mut options);
        options
    }

    pub(crate) fn with_type(column: &str, kind: Kind) -> ReadOptions {
        ReadOptions::with(|options| options.types = [(column.to_owned(), kind)].into())
    }

    pub(crate) fn with_dates(column: &str, format: &str) -> ReadOptions {
        ReadOptions::with(|options| options.dates = [(column.to_owned(), format.to_owned())].into())
    }
}

fn joined(mut labels: Vec<String>, more: Vec<String>) -> Vec<String> {
    for label in more {
        if !labels.contains(&label) {
            labels.push(label);
        }
    }
    labels
}
