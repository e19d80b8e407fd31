//! The table as the coder sees it: a line a column, within a budget whatever the table's size.

use askdf_model::estimate_tokens;
use askdf_program::quote;
use askdf_table::{Kind, NoteKind, Table};

use super::{Match, cut};
use crate::words::{Likeness, has_word, header_words, is_glue, words};

const BUDGET: usize = 1600;
/// What the columns that a question points at may add, where the overview left their values out.
const QUESTION_BUDGET: usize = 500;
const LONGEST_NAME: usize = 160;

pub struct Overview {
    pub text: String,
    has_values: bool,
}

pub fn overview(table: &Table) -> Overview {
    let width = table.names().len();
    let described = within(BUDGET, (0..width).map(|column| description(table, column)));
    let has_values = described.len() == width;
    let mut lines = described;
    if !has_values {
        let named = (0..width).map(|column| format!("{} {}\n", name(table, column), table.kind(column)));
        lines = within(BUDGET - QUESTION_BUDGET, named);
    }
    if lines.len() < width {
        lines.push(format!("… and {} more columns\n", width - lines.len()));
    }
    Overview {
        text: format!("Table: {} rows\n{}{}", table.rows(), lines.concat(), totals(table)),
        has_values,
    }
}

/// For a table too wide to describe whole, the columns that the question points at.
pub fn details_for(table: &Table, question: &str, matches: &[Match]) -> String {
    if overview(table).has_values {
        return String::new();
    }
    let mut asked = words(question);
    asked.retain(|word| !is_glue(word));
    let headers = table.names().iter().map(|name| header_words(name)).collect::<Vec<_>>();
    let mut scores = vec![0.0; headers.len()];
    for word in &asked {
        let holders =
            (0..headers.len()).filter(|&column| has_word(&headers[column], word, Likeness::Derived));
        let holders = holders.collect::<Vec<_>>();
        for &column in &holders {
            scores[column] += (1.0 + 1.0 / headers[column].len() as f64) / holders.len() as f64;
        }
    }
    for found in matches {
        scores[found.column] += if found.is_whole { 1.0 } else { 0.3 };
    }
    let mut ranked = (0..headers.len()).filter(|&column| scores[column] > 0.0).collect::<Vec<_>>();
    ranked.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    within(QUESTION_BUDGET, ranked.iter().take(6).map(|&column| description(table, column))).concat()
}

pub fn name(table: &Table, column: usize) -> String {
    quote(&cut(&table.names()[column], LONGEST_NAME))
}

fn within(budget: usize, lines: impl Iterator<Item = String>) -> Vec<String> {
    let mut used = 0;
    let fitting = lines.take_while(|line| {
        used += estimate_tokens(line);
        used <= budget
    });
    fitting.collect()
}

fn description(table: &Table, column: usize) -> String {
    let (kind, profile) = (table.kind(column), table.profile(column));
    let distinct = (kind != Kind::YesNo).then(|| format!("{} distinct", profile.distinct));
    let empty = (profile.missing > 0).then(|| format!("{} empty", profile.missing));
    let counts = distinct.into_iter().chain(empty).collect::<Vec<_>>().join(", ");
    let values = match (kind, &profile.range) {
        (Kind::YesNo, _) => String::new(),
        (Kind::Date, Some((first, last))) => format!("{first} to {last}"),
        _ => examples(kind, &profile.first, profile.distinct),
    };
    let mut line = format!("{} {kind}", name(table, column));
    if !counts.is_empty() {
        line.push_str(&format!(" ({counts})"));
    }
    if !values.is_empty() {
        line.push_str(&format!(": {values}"));
    }
    line + "\n"
}

/// All of a column's values where they are few, since a question may name one by a synonym; else a taste.
fn examples(kind: Kind, first: &[String], distinct: usize) -> String {
    let shown = first.iter().map(|value| literal(kind, value)).collect::<Vec<_>>();
    let length = |count: usize| shown.iter().take(count).map(|value| value.chars().count()).sum::<usize>();
    let count = match kind {
        Kind::Text if distinct <= 8 && length(8) <= 170 => 8,
        Kind::Text if distinct <= 12 && length(12) <= 110 => 12,
        Kind::Text if length(3) < 66 => 3,
        _ if kind != Kind::Text && distinct <= 5 => 5,
        _ if kind != Kind::Text && length(3) <= 12 => 3,
        _ => 2,
    };
    shown[..count.min(shown.len())].join(", ")
}

fn literal(kind: Kind, value: &str) -> String {
    match (kind, value.split_once('.')) {
        // Every digit is a token, and the model needs only a number's size.
        (Kind::Number, Some((whole, fraction))) if !fraction.contains(['e', 'E']) => {
            let zeros = fraction.len() - fraction.trim_start_matches('0').len();
            format!("{whole}.{}", &fraction[..fraction.len().min(zeros + 2)])
        }
        (Kind::Number, _) => value.to_owned(),
        _ => quote(&cut(value, 32)),
    }
}

fn totals(table: &Table) -> String {
    let kept =
        table.notes().iter().filter(|note| note.kind == NoteKind::KeptTotal).filter_map(|note| note.row);
    let mut rows = kept.collect::<Vec<_>>();
    rows.drain(..rows.len().saturating_sub(3));
    let lines = rows.into_iter().map(|row| {
        let cells = (0..table.names().len().min(8))
            .filter_map(|column| Some(literal(table.kind(column), &table.cell(row, column)?)));
        let place = if row + 1 == table.rows() { "Last row".to_owned() } else { format!("Row {row}") };
        format!("{place} is a total: {}\n", cells.collect::<Vec<_>>().join(", "))
    });
    lines.collect()
}
