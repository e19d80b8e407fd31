//! Signs that a program which ran may still be the wrong program.

use askdf_model::{Reply, Style};
use askdf_program::{Program, quote};
use askdf_table::Table;
use serde::Serialize;

use crate::faithful::code_words;
use crate::words::{Likeness, has_phrase, has_word, header_words, is_content, words};
use crate::{Answer, prompt};

/// Below these probabilities a token counts as a guess.
const SURE_IN_CODE: f32 = 0.5;
const SURE_IN_PLAN: f32 = 0.3;
/// A model tuned for askdf has one way to say each thing, so its whole reply must be this likely.
const SURE_WHEN_TUNED: f32 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Doubt {
    UnlikelyToken,
    NoProbabilities,
    UnusedWord,
    Repaired,
    Substitution,
    Disagreement,
    Spelling,
    EmptyFilter,
    Tie,
    UnreadCells,
    TotalRow,
}

impl Doubt {
    /// Whether more opinions could remove it. The others are facts about the table or the program.
    pub(crate) fn is_lifted_by_agreement(self) -> bool {
        matches!(self, Doubt::UnlikelyToken | Doubt::NoProbabilities)
    }
}

pub(crate) fn weigh_tokens(answer: &mut Answer, reply: &Reply, style: Style) {
    let generated = reply.tokens.iter().map(|(piece, _)| piece.as_str()).collect::<String>();
    // The reply's known start holds the opening of the plan's line, and is not among the tokens.
    let mut line = if generated.contains("def solution") { String::new() } else { "# PLAN:".to_owned() };
    let (mut code, mut plan) = (None::<f32>, None::<f32>);
    for (piece, log_probability) in &reply.tokens {
        let least = match line.trim_start() {
            start if start.starts_with("# PLAN:") => Some(&mut plan),
            // A step's comment can be worded in many ways that all lead to the same code.
            start if start.starts_with('#') => None,
            _ => Some(&mut code),
        };
        if let Some(least) = least {
            *least = Some(least.unwrap_or(1.0).min(log_probability.exp()));
        }
        line.push_str(piece);
        if let Some(end) = line.rfind('\n') {
            line.drain(..=end);
        }
    }
    (answer.evidence.least_likely, answer.evidence.least_likely_in_plan) = (code, plan);
    if reply.tokens.is_empty() {
        return answer.doubt(Doubt::NoProbabilities, None);
    }
    let likelihood = reply.tokens.iter().map(|(_, log_probability)| log_probability).sum::<f32>().exp();
    answer.evidence.likelihood = Some(likelihood);
    let is_guess = match style {
        Style::Askdf => likelihood < SURE_WHEN_TUNED,
        _ => code.is_some_and(|p| p < SURE_IN_CODE) || plan.is_some_and(|p| p < SURE_IN_PLAN),
    };
    if is_guess {
        answer.doubt(Doubt::UnlikelyToken, None);
    }
}

/// Doubts an answer whose question names a cell, a column or a number that the program leaves out.
pub(crate) fn weigh_words(answer: &mut Answer, table: &Table, question: &str, program: &Program) {
    let (asked, used) = (words(question), code_words(program));
    let named = program.columns_named(table.names());
    let in_used_headers = named.iter().flat_map(|name| header_words(name)).collect::<Vec<_>>();
    let is_unused = |word: &String| {
        is_content(word)
            && !has_word(&used, word, Likeness::Derived)
            && !has_word(&in_used_headers, word, Likeness::Derived)
    };

    for found in prompt::matches(table, question) {
        // A value that every row has needs no filter.
        let narrows = table.profile(found.column).distinct > 1;
        let held = words(&found.value);
        if narrows && has_phrase(&asked, &held) && held.iter().any(is_unused) {
            let (column, value) = (quote(&table.names()[found.column]), quote(&found.value));
            let note =
                format!("The question mentions {value}, a value of {column}, which the program doesn't use.");
            answer.doubt(Doubt::UnusedWord, Some(note));
        }
    }
    let is_threshold = |word: &String| word.parse::<u64>().is_ok_and(|number| number > 12);
    let has_number = |word: &String| used.iter().any(|other| other.contains(word.as_str()));
    let leaves_number = asked.iter().any(|word| is_threshold(word) && is_unused(word) && !has_number(word));
    let leaves_column = (0..table.names().len()).any(|column| {
        let parts = header_words(&table.names()[column]);
        // A column with a value a row only names the rows: "how many orders".
        let names_rows = table.profile(column).distinct * 2 > table.rows();
        has_phrase(&asked, &parts) && parts.iter().any(is_unused) && !names_rows
    });
    if leaves_number || leaves_column {
        answer.doubt(Doubt::UnusedWord, None);
    }
}
