//! Makes text safe to put in a notebook: nothing in a question, an answer or a table's cell may start a line
//! of code or a new cell, in Python or in any tool that splits lines more eagerly than Python does.

use tree_sitter::Node;

use super::{PROSE, SHOW, after_marker};
use crate::lines::lines;
use crate::literal::{decode, escape, quote};
use crate::parse::{descendants, tree};

/// The text as it appears in a title: each run of line breaks, control characters and spaces is one space.
pub fn one_line(text: &str) -> String {
    text.split(|c: char| c == ' ' || is_unsafe(c))
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
        .trim()
        .into()
}

pub fn question(text: &str) -> String {
    PROSE
        .iter()
        .fold(one_line(text), |text, mark| text.replace(mark, &mark.replace('[', "(").replace(']', ")")))
}

/// Keeps the spaces that align a table.
pub fn answer(line: &str) -> String {
    line.replace(is_unsafe, " ").trim_end().to_owned()
}

/// The same program with line feeds only, and with no line that could be taken for part of the notebook.
pub fn program(text: &str) -> String {
    let mut text = lines(text.trim()).map(|line| line.text).collect::<Vec<_>>().join("\n");
    let tree = tree(&text);
    let mut strings: Vec<Node> = Vec::new();
    for node in descendants(tree.root_node()).filter(|node| node.kind() == "string" && !node.has_error()) {
        if strings.last().is_none_or(|outer| outer.end_byte() <= node.start_byte()) {
            strings.push(node);
        }
    }
    for node in strings.into_iter().rev() {
        if let Some(literal) = respelt(&text[node.byte_range()]) {
            text.replace_range(node.byte_range(), &literal);
        }
    }
    let defused = text.split('\n').map(|line| {
        let line = line.replace(|c| c != '\t' && is_unsafe(c), " ");
        if is_title(&line) { line.replacen('#', "# #", 1) } else { line }
    });
    defused.collect::<Vec<_>>().join("\n")
}

/// An equal literal, if this one holds anything unsafe.
fn respelt(literal: &str) -> Option<String> {
    let is_structure = |line: &str| is_title(line) || line.starts_with(SHOW);
    let escaped = literal.split('\n').map(|line| {
        let start = is_structure(line).then(|| line.len() - line.trim_start().len());
        let spell = |(at, c): (usize, char)| {
            if is_unsafe(c) || start == Some(at) { escape(c) } else { c.to_string() }
        };
        line.char_indices().map(spell).collect::<String>()
    });
    let escaped = escaped.collect::<Vec<_>>().join("\n");
    (escaped != literal).then(|| decode(literal).map_or(escaped, |value| quote(&value)))
}

/// Jupytext and VS Code also accept an indented title.
fn is_title(line: &str) -> bool {
    after_marker(line.trim_start()).is_some()
}

/// Controls, Unicode's line breaks, and the overrides that make text display out of order.
fn is_unsafe(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}
