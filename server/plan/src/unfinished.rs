//! Whether a plan that is still being written can come to a good end.

use askdf_table::Table;

use crate::names::Names;
use crate::{LACKING, compile, grammar};

/// Steps that the built-in model knows and the language lacks. It writes their code itself.
const UNCOMPILED: [&str; 12] = [
    "no answer",
    "find where",
    "take the difference",
    "take the row after",
    "take the row before",
    "compare",
    "add them",
    "keep rows where position",
    "keep rows where second number",
    "get the non-empty",
    "get the position",
    "take the row at",
];
/// So it does where a text column must be parsed in a way that only its cells show.
const MISFITS: [&str; 3] = ["numbers", "dates", "a value of that type"];

/// False once `plan` has left the language or names a column that `table` lacks. A line break finishes it.
pub fn can_go_on(plan: &str, table: &Table) -> bool {
    let (line, is_finished) = plan.split_once('\n').map_or((plan, false), |(line, _)| (line, true));
    let line = line.trim_start();
    let lower = line.to_lowercase();
    let is_uncompiled = |(place, step): (usize, &str)| {
        let step = step.strip_prefix("then ").unwrap_or(step);
        // A later filter compares with the result of an earlier step.
        UNCOMPILED.iter().any(|known| agree(step, known)) || place > 0 && agree(step, "keep rows where")
    };
    if line.contains(LACKING) || lower.split(", ").enumerate().any(is_uncompiled) {
        return true;
    }
    let sentence = line.strip_suffix('.').unwrap_or(line);
    let (is_open, is_misfit) = breaks_off(sentence, table);
    if is_misfit || (is_open && !is_finished && sentence == line) || compile(line, table).is_some() {
        return true;
    }
    // The full stop may be part of a name or a number, and the last word may be the first of a phrase.
    let goes_on = |more: &&str| breaks_off(&format!("{line}{more}"), table).0;
    !is_finished && ["", " ", " then "].iter().any(goes_on)
}

/// Whether the text is fine as far as it goes, and whether it asks a column for another type.
fn breaks_off(text: &str, table: &Table) -> (bool, bool) {
    let names = Names::new(table, text);
    let Err(error) = grammar::english::plan(text, &names) else { return (true, false) };
    let rest = &text[error.location.offset..];
    let mut phrases = error.expected.tokens().filter_map(|token| token.strip_prefix('"')?.strip_suffix('"'));
    let is_open =
        rest.is_empty() || names.ends_in_name.get() || phrases.any(|phrase| phrase.starts_with(rest));
    (is_open, error.expected.tokens().any(|token| MISFITS.contains(&token)))
}

/// Whether one text starts with the other.
pub fn agree(a: &str, b: &str) -> bool {
    a.starts_with(b) || b.starts_with(a)
}
