//! Changes to a notebook. Each is one replacement, so one undo removes it, and uses the file's own line ends.

use std::ops::Range;

use serde_json::{Map, Value};

use super::{ANSWER, Cell, Notebook, SHOW, header, inert};
use crate::lines::{line_of, lines};
use crate::literal::python;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub range: Range<usize>,
    pub text: String,
}

impl Edit {
    pub fn apply(&self, text: &str) -> String {
        [&text[..self.range.start], &self.text, &text[self.range.end..]].concat()
    }
}

impl Notebook {
    /// Writes a cell's function, its `askdf.show` line and its answer. With no `program` the code stays as it
    /// is. Whatever else the cell holds is kept.
    pub fn write_cell(&self, cell: &Cell, program: Option<&str>, answer: &[String]) -> Edit {
        let mut parts = Vec::new();
        let code_end = cell.program.as_ref().map_or(cell.written, |program| program.end);
        if let Some(program) = program.map(inert::program) {
            parts.push(match &cell.function {
                Some(function) => Edit { range: function.clone(), text: program },
                None => self.lines_after(code_end, &program),
            });
        }
        let has_code = program.is_some() || cell.program.is_some();
        if has_code && cell.show.is_none() {
            parts.push(Edit { range: code_end..code_end, text: format!("\n\n{SHOW}solution, df)") });
        }

        let marked = |line: &String| format!("{ANSWER} {}", inert::answer(line)).trim_end().to_owned();
        let marked = answer.iter().map(marked).collect::<Vec<_>>().join("\n");
        let last = cell.show.as_ref().map_or(code_end, |show| show.end);
        parts.push(match &cell.answer {
            Some(old) if has_code || line_of(&self.text, old.start) >= 2 => {
                Edit { range: old.clone(), text: marked }
            }
            Some(old) => Edit { range: old.clone(), text: format!("\n{marked}") },
            None if marked.is_empty() => Edit { range: last..last, text: marked },
            None if has_code => Edit { range: last..last, text: format!("\n{marked}") },
            None => self.lines_after(last, &marked),
        });

        let end = parts.last().map_or(last, |part| part.range.end);
        if end == self.text.len() {
            parts.push(Edit { range: end..end, text: "\n".into() });
        }
        self.joined(parts)
    }

    /// Appends a cell, which is the last of `cells` once the edit is applied.
    pub fn add_question(&self, question: &str) -> Edit {
        let end = self.text.len();
        let title = format!("# %% {}", inert::question(question));
        self.joined(vec![Edit { range: end..end, text: format!("{}{title}\n", self.gap(end, 2)) }])
    }

    /// Appends a question together with what `write_cell` would write under it.
    pub fn add_cell(&self, question: &str, program: Option<&str>, answer: &[String]) -> Edit {
        let mut edit = self.add_question(question);
        let asked = Notebook::parse(&edit.apply(&self.text));
        if let Some(cell) = asked.cells.last() {
            edit.text =
                asked.write_cell(cell, program, answer).apply(&asked.text).split_off(edit.range.start);
        }
        edit
    }

    /// Gives a notebook without an `askdf.read` call, an empty one too, the header that `header` writes.
    pub fn add_header(&self, table: &str, options: &Map<String, Value>) -> Edit {
        let mark = self.text.len() - self.text.trim_start_matches('\u{feff}').len();
        let at = self.header.end.max(mark);
        let before = if at == mark { String::new() } else { self.gap(at, 0) };
        let after = if at < self.text.len() { "\n" } else { "" };
        self.joined(vec![Edit { range: at..at, text: format!("{before}{}{after}", header(table, options)) }])
    }

    /// Sets these keywords of the `askdf.read` call and keeps the others, with their layout and comments.
    /// None if there is no readable call, or nothing to change.
    pub fn set_options(&self, options: &Map<String, Value>) -> Option<Edit> {
        let call = self.read.as_ref().ok()?;
        let end = call.option_ranges.iter().map(|(_, range)| range.end).fold(call.path_range.end, usize::max);
        let changed = options.iter().filter(|&(key, value)| call.options.get(key) != Some(value));
        let mut parts: Vec<Edit> = changed
            .map(|(key, value)| match call.option_ranges.iter().find(|(name, _)| name == key) {
                Some((_, range)) => Edit { range: range.clone(), text: python(value) },
                None => Edit { range: end..end, text: format!(", {key}={}", python(value)) },
            })
            .collect();
        parts.sort_by_key(|part| part.range.start);
        (!parts.is_empty()).then(|| self.joined(parts))
    }

    /// Python takes a comment on a file's first two lines for an encoding declaration, so text stays off them.
    fn lines_after(&self, line_end: usize, text: &str) -> Edit {
        let breaks = if line_of(&self.text, line_end) == 0 { "\n\n" } else { "\n" };
        Edit { range: line_end..line_end, text: format!("{breaks}{text}") }
    }

    /// The line ends that leave a blank line after `..at`, and reach at least this 0-based line.
    fn gap(&self, at: usize, first_line: usize) -> String {
        let wanted = lines(&self.text[..at])
            .last()
            .map_or(0, |last| usize::from(last.ending.is_empty()) + usize::from(!last.is_blank()));
        // A line feed after a lone carriage return would join it as one line end.
        let joins = self.text[..at].ends_with('\r') && self.line_end() == "\n";
        "\n".repeat(wanted.max(first_line.saturating_sub(line_of(&self.text, at))) + usize::from(joins))
    }

    fn line_end(&self) -> &str {
        lines(&self.text).next().map(|line| line.ending).filter(|ending| !ending.is_empty()).unwrap_or("\n")
    }

    /// One edit out of ordered parts, carrying the text between them over unchanged.
    fn joined(&self, parts: Vec<Edit>) -> Edit {
        let start = parts.first().map_or(0, |part| part.range.start);
        let mut whole = Edit { range: start..start, text: String::new() };
        for part in parts {
            whole.text.push_str(&self.text[whole.range.end..part.range.start]);
            whole.text.push_str(&part.text.replace('\n', self.line_end()));
            whole.range.end = part.range.end;
        }
        whole
    }
}
