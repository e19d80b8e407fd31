//! Every prompt. Answering and training both build theirs here.

mod follow_up;
mod matches;
mod profile;
mod whole_table;

use askdf_model::{Message, Style};
use askdf_program::quote;
use askdf_table::Table;

pub(crate) use follow_up::thread;
pub(crate) use matches::{Match, matches};
pub use whole_table::reading;

use crate::Question;

/// How every program begins. It goes into the prompt, so no time is spent generating it.
pub const PROGRAM_START: &str = "def solution(df):\n    # PLAN:";
/// How a plan begins when the table can't answer.
pub const REFUSAL: &str = "No answer";

const CODING: &str = include_str!("../../../../models/prompts/coding.txt");
const SELECTING: &str = include_str!("../../../../models/prompts/selecting.txt");

/// The part of a coding prompt that every question on `table` shares. Its last turn is unfinished.
pub fn prefix(table: &Table, style: Style) -> Vec<Message> {
    let mut messages = Vec::new();
    if style != Style::Askdf {
        for exchange in CODING.split("--- user\n").skip(1) {
            let (asked, reply) = exchange.split_once("--- assistant\n").expect("each example has a reply");
            messages.extend([Message::user(asked.trim_end()), Message::assistant(reply.trim_end())]);
        }
    }
    messages.push(Message::user(profile::overview(table).text));
    messages
}

/// The prompt that asks for a program.
pub fn coding(table: &Table, question: &Question, style: Style) -> Vec<Message> {
    let mut messages = prefix(table, style);
    let mut turn = messages.pop().expect("a prefix ends with the table").content;
    for earlier in thread(question) {
        turn.push_str(&asking(table, &earlier.question));
        messages.push(Message::user(std::mem::take(&mut turn)));
        messages.push(Message::assistant(earlier.program.trim_end()));
    }
    messages.push(Message::user(turn + &asking(table, &question.text)));
    messages
}

/// `messages`, then a program that they led to and what is wrong with it.
pub fn repairing(messages: &[Message], program: &str, problem: &str) -> Vec<Message> {
    let request = format!("Problem: {}\nWrite the function again, for the same question.", cut(problem, 500));
    [messages, &[Message::assistant(program.trim_end()), Message::user(request)]].concat()
}

/// The prompt that asks for `code` or `reading`, from the table and the question alone.
pub fn selecting(table: &Table, question: &Question, style: Style) -> Vec<Message> {
    let instruction = if style == Style::Askdf { "" } else { SELECTING };
    let overview = profile::overview(table).text;
    vec![Message::user(format!("{instruction}{overview}{}\nCode or reading?", asking(table, &question.text)))]
}

fn asking(table: &Table, question: &str) -> String {
    let found = matches(table, question);
    let cells = found.iter().map(|found| {
        let value = if found.is_text { quote(&cut(&found.value, 60)) } else { found.value.clone() };
        format!("{}: {value}", profile::name(table, found.column))
    });
    let cells = if found.is_empty() { "none".to_owned() } else { cells.collect::<Vec<_>>().join("; ") };
    let columns = profile::details_for(table, question, &found);
    format!("{columns}Question: {}\nMatches: {cells}", one_line(question))
}

pub(crate) fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub(crate) fn cut(text: &str, most: usize) -> String {
    match text.chars().nth(most) {
        Some(_) => text.chars().take(most - 2).chain(['…']).collect(),
        None => text.to_owned(),
    }
}
