//! Questions that suit a column.

use askdf_program::notebook::one_line;
use askdf_table::{Kind, Table};

const MOST_GROUPS: usize = 30;
const LONGEST_VALUE: usize = 40;

pub fn questions(table: &Table, row: Option<usize>, column: usize) -> Vec<String> {
    let name = &table.names()[column];
    let others = || (0..table.names().len()).filter(move |&other| other != column);
    let is_group = |&other: &usize| {
        table.kind(other) == Kind::Text && (2..=MOST_GROUPS).contains(&table.profile(other).distinct)
    };
    let group = others().find(is_group).map(|other| &table.names()[other]);
    // Identifiers tend to come first, and amounts last.
    let amount =
        others().rfind(|&other| table.kind(other) == Kind::Number).map(|other| &table.names()[other]);
    let value = row.filter(|&row| row < table.rows()).and_then(|row| table.cell(row, column));
    let value = value.filter(|value| value.chars().count() <= LONGEST_VALUE);

    let questions = match table.kind(column) {
        Kind::Number if column == 0 && table.profile(column).distinct == table.rows() => [
            Some("How many rows are there?".into()),
            Some(format!("What is the highest {name}?")),
            amount.map(|amount| format!("Which {name} has the highest {amount}?")),
        ],
        Kind::Number => [
            Some(format!("What is the total {name}?")),
            Some(format!("What is the average {name}?")),
            group.map(|group| format!("Which {group} has the highest total {name}?")),
        ],
        Kind::Text => [
            value.map(|value| format!("How many rows have {name} {value}?")),
            Some(format!("Which {name} is the most common?")),
            amount.map(|amount| format!("What is the total {amount} for each {name}?")),
        ],
        Kind::Date => [
            Some(format!("What are the earliest and the latest {name}?")),
            Some(format!("How many rows are there in each year of {name}?")),
            amount.map(|amount| format!("Which month of {name} has the highest total {amount}?")),
        ],
        Kind::YesNo => [
            Some(format!("How many rows have {name} yes?")),
            Some(format!("What percentage of rows have {name} yes?")),
            group.map(|group| format!("Which {group} has the most rows with {name} yes?")),
        ],
    };
    questions.into_iter().flatten().map(|question| one_line(&question)).collect()
}
