//! Values and small tables as a person reads them.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

const CELL_WIDTH: usize = 48;
const BAR_WIDTH: f64 = 20.0;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Grid {
    pub columns: Vec<String>,
    /// The first rows, each as long as `columns`.
    #[serde(deserialize_with = "crate::record::cell_rows")]
    pub rows: Vec<Vec<Value>>,
    pub total_rows: usize,
    /// How many leading columns are index labels.
    pub labels: usize,
}

impl Grid {
    /// Aligned text without a final line break, with bars for one number a label.
    pub fn aligned(&self, max_rows: usize) -> String {
        let rows = &self.rows[..self.rows.len().min(max_rows)];
        let mut columns: Vec<Vec<String>> = (0..self.columns.len()).map(|at| self.column(rows, at)).collect();
        columns.extend(self.bars(rows));
        let first = usize::from(self.columns.iter().all(String::is_empty));
        let mut lines: Vec<String> = (first..=rows.len())
            .map(|line| {
                let cells: Vec<&str> = columns.iter().map(|column| column[line].as_str()).collect();
                cells.join("  ").trim_end().to_owned()
            })
            .collect();
        match self.total_rows.saturating_sub(rows.len()) {
            0 if rows.is_empty() => lines.push("(no rows)".into()),
            0 => {}
            1 => lines.push("… 1 more row".into()),
            more => lines.push(format!("… {more} more rows")),
        }
        lines.join("\n")
    }

    /// The heading and cells of one column, padded to one width. Numbers line up at their point.
    fn column(&self, rows: &[Vec<Value>], at: usize) -> Vec<String> {
        let values = rows.iter().map(|row| &row[at]);
        let numeric = values.clone().any(Value::is_number)
            && values.clone().all(|value| value.is_number() || value.is_null());
        let mut cells: Vec<String> = values.map(|value| clip(display(value))).collect();
        if numeric {
            let fraction = |cell: &str| cell.find('.').map_or(0, |point| cell.len() - point);
            let longest = cells.iter().map(|cell| fraction(cell)).max().unwrap_or(0);
            cells.iter_mut().for_each(|cell| cell.push_str(&" ".repeat(longest - fraction(cell))));
        }
        cells.insert(0, clip(visible(&self.columns[at])));
        let width = cells.iter().map(|cell| cell.width()).max().unwrap_or(0);
        let pad = |cell: String| {
            let space = " ".repeat(width - cell.width());
            if numeric { space + &cell } else { cell + &space }
        };
        cells.into_iter().map(pad).collect()
    }

    /// One bar a row under an empty heading, if the grid is labels and one column of amounts.
    fn bars(&self, rows: &[Vec<Value>]) -> Option<Vec<String>> {
        if self.labels == 0 || self.columns.len() != self.labels + 1 || rows.len() < 2 {
            return None;
        }
        let amount = |value: &Value| if value.is_null() { Some(0.0) } else { value.as_f64() };
        let amounts: Vec<f64> =
            rows.iter().map(|row| amount(&row[self.labels]).filter(|n| *n >= 0.0)).collect::<Option<_>>()?;
        let largest = amounts.iter().copied().reduce(f64::max).filter(|largest| *largest > 0.0)?;
        let bar = |amount: f64| {
            let eighths = (amount / largest * BAR_WIDTH * 8.0).ceil() as usize;
            "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
        };
        Some([String::new()].into_iter().chain(amounts.into_iter().map(bar)).collect())
    }

    /// Restores the shape that readers index by, which a program's reply need not have.
    pub(crate) fn square(&mut self) {
        let width = self.columns.len();
        self.rows.retain(|row| row.len() == width);
        self.labels = self.labels.min(width);
        self.total_rows = self.total_rows.max(self.rows.len());
    }
}

/// One value on one line. A fraction keeps six decimals, or six digits if it is smaller than one.
pub fn display(value: &Value) -> String {
    match value {
        Value::Null => "(missing)".into(),
        Value::Bool(true) => "True".into(),
        Value::Bool(false) => "False".into(),
        Value::Number(number) if number.is_f64() => number.as_f64().map(rounded).unwrap_or_default(),
        Value::String(text) => visible(text),
        other => visible(&other.to_string()),
    }
}

fn rounded(number: f64) -> String {
    if number == 0.0 {
        return "0".into();
    }
    let magnitude = number.abs().log10().floor() as i32;
    // Past 15 digits a float holds only the noise of its sums.
    let decimals = match magnitude {
        -7..0 => 5 - magnitude,
        0..15 => (14 - magnitude).min(6),
        _ => return format!("{number:.5e}"),
    };
    let text = format!("{number:.*}", decimals as usize);
    if decimals == 0 { text } else { text.trim_end_matches('0').trim_end_matches('.').into() }
}

/// Spells out the characters that would break a line, drive a terminal or reorder the text around them.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

fn clip(text: String) -> String {
    if text.width() <= CELL_WIDTH {
        return text;
    }
    let mut width = 0;
    let fits = |c: &char| {
        width += c.width().unwrap_or(0);
        width < CELL_WIDTH
    };
    text.chars().take_while(fits).chain(['…']).collect()
}
