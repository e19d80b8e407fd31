//! Finding the program in what a model writes.

use crate::lines::{Line, Nesting, function_length, lines, starts_solution};

/// `pd` and `np` are always in scope.
const NEEDLESS_IMPORTS: [&str; 2] = ["import pandas as pd", "import numpy as np"];

/// The length of the reply up to the line end after the function's final `return`, once that has arrived.
pub fn end_of_program(streamed: &str) -> Option<usize> {
    let mut nesting = Nesting::default();
    let mut body_indent = None;
    let mut returning = false;
    let mut function = lines(streamed).skip_while(|line| !opens_function(line));
    nesting.read(function.next()?.text);
    for line in function.take_while(|line| !line.ending.is_empty()) {
        if !nesting.is_open() && line.is_code() {
            let rest = line.text.trim_start().strip_prefix("return");
            returning = *body_indent.get_or_insert(line.indent()) == line.indent()
                && rest.is_some_and(|rest| !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_'));
        }
        nesting.read(line.text);
        if returning && !nesting.is_open() {
            return Some(line.end() + line.ending.len());
        }
    }
    None
}

/// The first `solution` function of a reply, without fences, prose and needless imports, and with no final
/// line end. Other imports above it move inside. A reply without one comes back trimmed, for the check to explain.
pub fn extract(reply: &str) -> String {
    let all: Vec<Line> = lines(reply).collect();
    let Some(first) = all.iter().position(opens_function) else { return reply.trim().to_owned() };
    let fence = all[first..].iter().position(|line| line.text.trim_start().starts_with("```"));
    let function = &all[first..fence.map_or(all.len(), |length| first + length)];
    let function = &function[..function_length(function)];
    let margin = &all[first].text[..all[first].indent()];
    let is_needed = |line: &&Line| !NEEDLESS_IMPORTS.contains(&line.text.trim());

    let unindented = |line: &Line| line.text.strip_prefix(margin).unwrap_or(line.text).to_owned();
    let mut program: Vec<String> = function.iter().filter(is_needed).map(unindented).collect();
    let first_code = function.iter().filter(is_needed).enumerate().skip(1).find(|(_, line)| line.is_code());
    if let Some((at, code)) = first_code {
        let indent = code.text.get(margin.len()..code.indent()).unwrap_or_default();
        let imports = all[..first].iter().filter(is_needed).filter(|line| is_import(line.text.trim()));
        program.splice(at..at, imports.map(|line| format!("{indent}{}", line.text.trim())));
    }
    program.join("\n")
}

fn opens_function(line: &Line) -> bool {
    starts_solution(line.text.trim_start())
}

/// Tells an import from a sentence that begins with the same word.
fn is_import(line: &str) -> bool {
    let words: Vec<&str> = line.split_whitespace().collect();
    matches!(words.as_slice(), ["import", _] | ["import", _, "as", _] | ["from", _, "import", _, ..])
}
