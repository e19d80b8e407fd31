//! A result as CSV that is safe to open in a spreadsheet.

use std::iter::once;

use serde_json::Value;

use crate::Grid;

impl Grid {
    /// Text is quoted. Text that a spreadsheet would run, or turn into a number or a date, also gets an
    /// apostrophe before it, since quotes alone do not stop that.
    pub fn csv(&self) -> String {
        let header = self.columns.iter().map(|name| text(name)).collect::<Vec<_>>();
        let rows = self.rows.iter().map(|row| row.iter().map(field).collect());
        // A blank line would not be read back as a row.
        let line = |fields: Vec<String>| if fields == [""] { "\"\"".into() } else { fields.join(",") };
        once(header).chain(rows).map(|fields| line(fields) + "\n").collect()
    }
}

fn field(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(cell) => text(cell),
        plain => plain.to_string(),
    }
}

fn text(cell: &str) -> String {
    let guard = if is_formula(cell) || is_numeral(cell.trim()) { "'" } else { "" };
    format!("\"{guard}{}\"", cell.replace('"', "\"\""))
}

fn is_formula(cell: &str) -> bool {
    let start = cell.trim_start_matches(|c: char| c.is_whitespace() || c.is_control());
    cell.starts_with(['\t', '\r', '\n']) || start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
}

/// Such as `007`, `12E3` and `3-1`. A result spells real dates and months in ISO 8601, so those pass.
fn is_numeral(cell: &str) -> bool {
    let shape = cell.replace(|c: char| c.is_ascii_digit(), "0");
    let is_date = shape == "0000-00" || shape.starts_with("0000-00-00");
    shape.contains('0') && !is_date && shape.chars().all(|c| "0.,/-+%$()eE ".contains(c))
}
