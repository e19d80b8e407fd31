//! Whether a program still asks what the question asks.

use askdf_program::{CellTest, FindingKind, Program, Test, quote};
use askdf_table::{Kind, Table};

use crate::words::{Likeness, has_phrase, has_word, header_words, is_content, likeness, words};
use crate::{Answer, mend, prompt};

/// A column that the program wanted because the question names it, and that the table has nothing like.
pub fn lacking_column(table: &Table, asked: &[String], answer: &Answer) -> Option<String> {
    let mut headers = table.names().iter().flat_map(|name| header_words(name)).collect::<Vec<_>>();
    if (0..table.names().len()).any(|column| table.kind(column) == Kind::Date) {
        headers.extend(words("date year quarter month week weekday day hour"));
    }
    unknown_columns(answer).into_iter().find(|name| {
        let mut parts = header_words(name);
        parts.retain(|word| is_content(word));
        let is_lacking = |word: &String| {
            has_word(asked, word, Likeness::Plural) && !has_word(&headers, word, Likeness::Derived)
        };
        parts.iter().any(is_lacking) && prompt::matches(table, name).is_empty()
    })
}

/// Whether the question names the absent value, and no cell anywhere holds it.
pub fn is_truly_absent(table: &Table, asked: &[String], test: &CellTest) -> bool {
    let wanted = words(&test.value);
    let is_near = |found: &prompt::Match| {
        let held = words(&found.value);
        wanted.iter().all(|word| has_word(&held, word, Likeness::Derived))
            || held.iter().all(|word| wanted.contains(word))
    };
    let column = table.names().iter().position(|name| *name == test.column);
    let has_codes = column.is_some_and(|column| table.values(column).any(|cell| abbreviates(cell, &wanted)));
    has_phrase(asked, &wanted) && !has_codes && !prompt::matches(table, &test.value).iter().any(is_near)
}

/// What the model is told about an absent value: where the table has something like it.
pub fn evidence(table: &Table, test: &CellTest) -> String {
    let near = prompt::matches(table, &test.value).into_iter().take(3).map(|found| {
        format!(" {} has {}.", quote(&table.names()[found.column]), quote(&prompt::cut(&found.value, 60)))
    });
    mend::absence(test) + &near.collect::<String>()
}

/// Notes on the values that `program` takes for differently spelt words of the question,
/// or, as an error, why one of them is another thing altogether.
pub fn lookalikes(table: &Table, asked: &[String], program: &Program) -> Result<Vec<String>, String> {
    let known = words(&format!("{} {}", table.names().join(" "), literals(program).join(" ")));
    let spare = asked.iter().filter(|word| is_content(word) && !has_word(&known, word, Likeness::Plural));
    let spare =
        spare.filter(|word| word.len() >= 4 && word.chars().all(char::is_alphabetic)).collect::<Vec<_>>();
    let mut notes = Vec::new();
    for test in program.cell_tests().iter().filter(|test| test.raw_column) {
        let parts = words(&test.value);
        for part in parts.iter().filter(|part| !has_word(asked, part, Likeness::Plural)) {
            let value = quote(&test.value);
            if let Some(word) = spare.iter().find(|word| likeness(word, part).is_some()) {
                notes.push(format!("“{word}” was taken to mean {value}."));
            } else if let Some(word) = spare.iter().find(|word| resembles(word, part)) {
                let column = quote(&test.column);
                return Err(format!(
                    "No cell of {column} is “{word}”; if you meant {value}, ask with that spelling."
                ));
            }
        }
    }
    Ok(notes)
}

/// Notes on what a repair put in place of what, or `None` if it changed the question.
pub fn substitutions(
    table: &Table,
    asked: &[String],
    failed: &Answer,
    repaired: &Program,
) -> Option<Vec<String>> {
    let before = Program::parse(failed.program.as_deref().unwrap_or_default());
    let (old, new) = (before.cell_tests(), repaired.cell_tests());
    let absent = mend::absent_values(table, &before);
    let added =
        new.iter().filter(|test| !old.iter().any(|other| other.value == test.value)).collect::<Vec<_>>();
    let mut notes = Vec::new();
    for test in &old {
        if let Some(kept) = new.iter().find(|other| other.value == test.value) {
            if kept.negated != test.negated {
                return None;
            }
            if matches!(test.test, Test::Equals) && matches!(kept.test, Test::Contains { .. }) {
                notes.push(format!(
                    "No cell is exactly {}, so cells that contain it count.",
                    quote(&test.value)
                ));
            }
            continue;
        }
        let wanted = words(&test.value);
        let was_absent = absent.iter().any(|other| other.range == test.range);
        let stand_in = added.iter().find(|other| {
            let held = words(&other.value);
            let is_same_thing = has_phrase(&held, &wanted) || abbreviates(&other.value, &wanted);
            is_same_thing || (was_absent && !has_phrase(asked, &wanted))
        });
        match stand_in {
            Some(other) => {
                notes.push(format!("{} was used for {}.", quote(&other.value), quote(&test.value)))
            }
            None if test.raw_column || has_phrase(asked, &wanted) => return None,
            None => {}
        }
    }
    let (had, has) = (code_words(&before), code_words(repaired));
    if asked
        .iter()
        .any(|word| word.parse::<f64>().is_ok_and(|n| n > 1.0) && had.contains(word) && !has.contains(word))
    {
        return None;
    }
    let named = before.columns_named(table.names());
    let mut columns = repaired.columns_named(table.names());
    columns.retain(|name| !named.contains(name));
    let mut dropped = unknown_columns(failed);
    dropped.extend(named.into_iter().filter(|name| !repaired.columns_named(table.names()).contains(name)));
    if !dropped.is_empty() {
        let list = |names: &[String]| names.iter().map(|name| quote(name)).collect::<Vec<_>>().join(", ");
        notes.push(match columns.is_empty() {
            true => format!("The first program failed, and this one does without {}.", list(&dropped)),
            false => format!("{} was used in place of {}.", list(&columns), list(&dropped)),
        });
    }
    Some(notes)
}

/// The words of a program outside its comments.
pub fn code_words(program: &Program) -> Vec<String> {
    let code = program.text().lines().filter(|line| !line.trim_start().starts_with('#'));
    // A comma separates arguments here, never thousands.
    words(&code.collect::<Vec<_>>().join("\n").replace(',', " "))
}

fn literals(program: &Program) -> Vec<String> {
    program.cell_tests().into_iter().map(|test| test.value).collect()
}

fn unknown_columns(answer: &Answer) -> Vec<String> {
    let names = answer.findings.iter().filter_map(|finding| match &finding.kind {
        FindingKind::UnknownColumn { name, .. } => Some(name.clone()),
        _ => None,
    });
    let mut names = names.collect::<Vec<_>>();
    names.dedup();
    names
}

/// `TX` for Texas, `NY` for New York.
fn abbreviates(code: &str, phrase: &[String]) -> bool {
    let is_code = code.len() <= 3 && code.bytes().all(|byte| byte.is_ascii_uppercase());
    let (code, phrase) = (code.to_ascii_lowercase(), phrase.concat());
    let mut letters = phrase.chars();
    is_code && code.chars().next() == phrase.chars().next() && code.chars().all(|c| letters.any(|l| l == c))
}

/// Alike to the eye, but too far apart for a slip of the finger, as Austria and Australia are.
fn resembles(a: &str, b: &str) -> bool {
    a.bytes().next() == b.bytes().next() && strsim::normalized_damerau_levenshtein(a, b) >= 0.72
}
