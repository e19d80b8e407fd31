//! The prompt for a model that reads every row.

use askdf_model::{Message, Style, estimate_tokens};
use askdf_table::Table;

use super::{one_line, thread};
use crate::Question;

const READING: &str = include_str!("../../../../models/prompts/reading.txt");
const TABLE_R1: &str = include_str!("../../../../models/prompts/table-r1.txt");
/// The longest table that the built-in model was tuned to read.
const TUNED_TOKENS: usize = 2200;

/// `None` if the whole table doesn't fit in about `room` tokens: a sample of rows would give wrong answers.
pub fn reading(table: &Table, question: &Question, style: Style, room: usize) -> Option<Vec<Message>> {
    let tuned = style == Style::Askdf;
    let room = if tuned { room.min(TUNED_TOKENS) } else { room };
    let line = |cells: Vec<String>| {
        let cells =
            cells.iter().map(|cell| one_line(cell).replace('|', "\\|")).collect::<Vec<_>>().join(" | ");
        if tuned { format!("{cells}\n") } else { format!("| {cells} |\n") }
    };
    let width = table.names().len();
    let mut text = line(table.names().to_vec());
    if !tuned {
        text.push_str(&line(vec!["---".to_owned(); width]));
    }
    // Other models misplace cells that follow an unmarked empty one.
    let empty = if tuned { "" } else { "(empty)" };
    let mut used = estimate_tokens(&text);
    for row in 0..table.rows() {
        let cells = line((0..width).map(|column| table.cell(row, column).unwrap_or(empty.into())).collect());
        used += estimate_tokens(&cells);
        if used > room {
            return None;
        }
        text.push_str(&cells);
    }
    let asked = thread(question).iter().map(|turn| &turn.question).chain([&question.text]);
    let asked = asked.map(|text| one_line(text)).collect::<Vec<_>>().join(" ");
    let title = one_line(table.name());
    Some(vec![Message::user(match style {
        Style::Askdf => format!("{text}Answer directly: {asked}"),
        Style::Instruct => format!("{READING}\n{text}\nQuestion: {asked}"),
        Style::TableR1 => {
            format!("{TABLE_R1}\nTable Title: {title}\nTable Content:\n{text}\nQuestion: {asked}")
        }
    })])
}
