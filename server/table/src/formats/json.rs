//! JSON Lines, or one JSON array of objects.

use std::sync::LazyLock;

use foldhash::HashMap;
use rayon::prelude::*;
use regex::{Captures, Regex};
use serde_json::{Map, Value};

use crate::TableError;
use crate::cells::{Cells, tidy};
use crate::column::Column;
use crate::input::Chunks;
use crate::limits::Limits;
use crate::parse::number;
use crate::sheet::{Sheet, Wanted, picked, unique_names};
use crate::totals::Labelled;

type Object = Map<String, Value>;

/// For a source with no telling name, such as standard input.
pub fn looks_like(start: &[u8]) -> bool {
    let marks: Vec<u8> = start.iter().copied().filter(|byte| byte.is_ascii_graphic()).take(3).collect();
    marks.starts_with(b"{\"") || marks == b"[{\""
}

pub fn read(chunks: &mut Chunks, wanted: Wanted) -> Result<Sheet, TableError> {
    let name = chunks.name;
    let mut rows = Rows::default();
    let mut line = 0;
    while let Some(mut text) = chunks.next(4 * Chunks::SIZE)? {
        if rows.sheet.rows == 0 && text.trim_start().starts_with('[') {
            while let Some(more) = chunks.next(4 * Chunks::SIZE)? {
                text += &more;
                // Parsed objects take many times the room of their text.
                chunks.check_memory(text.len() * 4)?;
            }
            let objects: Vec<Object> = serde_json::from_str(&text)
                .map_err(|error| TableError::damaged(name, "JSON with an object for each row", error))?;
            objects.into_iter().try_for_each(|object| rows.push(object, &chunks.limits))?;
            break;
        }
        let lines: Vec<&str> =
            if text.contains('\n') { text.lines().collect() } else { text.split_terminator('\r').collect() };
        let parsed: Vec<_> =
            lines.par_iter().map(|line| (!line.trim().is_empty()).then(|| parse(line))).collect();
        for object in parsed {
            line += 1;
            let Some(object) = object else { continue };
            let cause = |error: serde_json::Error| {
                let what = if error.is_data() {
                    "is not an object".into()
                } else {
                    format!("breaks off or goes wrong at character {}", error.column())
                };
                TableError::damaged(name, "JSON Lines", format!("line {line} {what}"))
            };
            rows.push(object.map_err(cause)?, &chunks.limits)?;
            rows.sheet.places.lines.push(line as u32 - 1..line as u32);
        }
        chunks.limits.lines(line)?;
        rows.columns.iter().try_for_each(|cells| chunks.limits.column_text(cells.text_bytes()))?;
        chunks.check_memory(
            rows.columns
                .iter()
                .map(Cells::bytes)
                .sum::<usize>()
                .max(rows.columns.len() * rows.sheet.rows * 4),
        )?;
    }
    let Rows { mut sheet, keys, mut columns, .. } = rows;
    if keys.is_empty() {
        return Err(TableError::Empty(name.to_owned()));
    }
    columns.iter_mut().for_each(|cells| cells.resize(sheet.rows));
    let last: Vec<String> = columns.iter().map(|cells| cells.get(sheet.rows - 1).to_owned()).collect();
    sheet.labelled.extend(Labelled::find(sheet.rows - 1, &last, true, &mut sheet.summed));
    sheet.names = unique_names(&keys, None, &mut sheet.report.notes);
    let picks = picked(&sheet.names, wanted);
    sheet.columns =
        columns.into_iter().zip(picks).map(|(cells, pick)| pick.then_some(Column::Text(cells))).collect();

    Ok(sheet)
}

/// Python writes bare `NaN` for a missing number, which JSON doesn't allow.
fn parse(line: &str) -> serde_json::Result<Object> {
    static WORDS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*"|(NaN|-?Infinity)"#).expect("the pattern is fixed"));
    serde_json::from_str(line).or_else(|error| {
        let quoted =
            WORDS.replace_all(line, |found: &Captures| match found.get(1).map(|word| word.as_str()) {
                Some("NaN") => "null".to_owned(),
                Some(word) => format!("\"{word}\""),
                None => found[0].to_owned(),
            });
        serde_json::from_str(&quoted).map_err(|_| error)
    })
}

#[derive(Default)]
struct Rows {
    sheet: Sheet,
    keys: Vec<String>,
    places: HashMap<String, usize>,
    columns: Vec<Cells>,
}

impl Rows {
    fn push(&mut self, object: Object, limits: &Limits) -> Result<(), TableError> {
        object.into_iter().for_each(|(key, value)| self.put(key, value));
        self.sheet.rows += 1;
        limits.columns(self.keys.len())
    }

    /// A nested object gives a column for each of its keys, named `outer.inner`.
    fn put(&mut self, key: String, value: Value) {
        let typed_in = value.as_str().is_some_and(number::has_mark);
        let text = match value {
            Value::Object(inner) => {
                return inner.into_iter().for_each(|(name, value)| self.put(format!("{key}.{name}"), value));
            }
            Value::Null => String::new(),
            Value::String(text) => text,
            other => other.to_string(),
        };
        let place = *self.places.entry(key).or_insert_with_key(|key| {
            self.sheet.stored_numbers.insert(self.keys.len());
            self.keys.push(key.clone());
            self.columns.push(Cells::default());
            self.keys.len() - 1
        });
        if typed_in {
            self.sheet.stored_numbers.remove(&place);
        }
        self.columns[place].resize(self.sheet.rows);
        self.columns[place].push(&tidy(&text));
    }
}
