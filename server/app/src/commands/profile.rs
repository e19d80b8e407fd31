//! `askdf profile`.

use anyhow::Result;
use askdf_program::python;
use askdf_runner::visible;
use askdf_table::{NoteKind, Table};
use console::{style, truncate_str};
use indicatif::HumanCount;
use serde_json::{Value, json};

use super::Context;
use crate::args::Profile;
use crate::terminal::render::{aligned, counted, fixes, heading};

const VALUES_WIDTH: usize = 60;

pub(super) fn profile(context: &Context, args: &Profile) -> Result<bool> {
    let table = args.table.open()?.table;
    context.out.line(if args.json { as_json(&table).to_string() } else { as_text(&table) })?;
    Ok(true)
}

fn as_json(table: &Table) -> Value {
    let column = |(at, name): (usize, &String)| {
        let profile = table.profile(at);
        json!({
            "name": name, "type": table.kind(at), "missing": profile.missing, "distinct": profile.distinct,
            "range": profile.range, "first": profile.first, "top": profile.top,
        })
    };
    json!({
        "rows": table.rows(),
        "columns": table.names().iter().enumerate().map(column).collect::<Value>(),
        "notes": table.notes().iter().map(|note| note.message.as_str()).collect::<Value>(),
        "options": table.guesses(),
        "details": table.notes(),
    })
}

fn as_text(table: &Table) -> String {
    let (rows, columns) = (counted(table.rows(), "row"), counted(table.names().len(), "column"));
    let mut parts = vec![format!("{}: {rows}, {columns}", style(visible(table.name())).bold())];
    let columns = (0..table.names().len()).map(|at| column(table, at));
    parts.push(aligned(
        [heading(["column", "type", "missing", "distinct", "values"])].into_iter().chain(columns).collect(),
    ));

    let mut notes = Vec::new();
    for note in table.notes() {
        let label = match note.kind {
            NoteKind::Guess => style("guess:").dim(),
            NoteKind::SetAside => style("set aside:").yellow(),
            NoteKind::KeptTotal => style("kept:").yellow(),
            NoteKind::Ambiguous => style("ambiguous:").red(),
        };
        notes.push(format!("{label} {}", visible(&note.message)));
        notes.extend(fixes(note).filter(|_| note.kind != NoteKind::Guess));
    }
    parts.extend((!notes.is_empty()).then(|| notes.join("\n")));

    let guesses = json!(table.guesses());
    let keywords =
        guesses.as_object().into_iter().flatten().map(|(key, value)| format!(", {key}={}", python(value)));
    parts.push(format!("askdf.read({}{})", python(&table.name().into()), keywords.collect::<String>()));
    parts.join("\n\n")
}

fn column(table: &Table, at: usize) -> [String; 5] {
    let profile = table.profile(at);
    let values = match &profile.range {
        Some((least, greatest)) => format!("{least} to {greatest}"),
        None => {
            let top =
                profile.top.iter().map(|(value, count)| format!("{value} ({})", HumanCount(*count as u64)));
            top.collect::<Vec<_>>().join(", ")
        }
    };
    [
        visible(&table.names()[at]),
        style(table.kind(at)).cyan().to_string(),
        format!("{:>7}", HumanCount(profile.missing as u64).to_string()),
        format!("{:>8}", HumanCount(profile.distinct as u64).to_string()),
        truncate_str(&visible(&values), VALUES_WIDTH, "…").into_owned(),
    ]
}
