//! `askdf refresh`.

use anyhow::{Result, ensure};
use askdf_answer::Answer;
use askdf_program::Severity;
use askdf_program::notebook::{Cell, Notebook};
use askdf_runner::visible;
use console::style;

use super::Context;
use crate::args::Refresh;
use crate::files::{Destination, read_text};
use crate::notebook;
use crate::terminal::render::counted;

pub(super) fn refresh(context: &Context, args: &Refresh) -> Result<bool> {
    let session = context.session(&args.settings)?;
    session.start_worker();
    let (path, opened) = (&args.notebook.path, notebook::open(&args.notebook)?);
    let (notebook, answers) = (&opened.notebook, opened.run_cells(&session)?);

    let (mut edits, mut lines) = (Vec::new(), Vec::new());
    let (mut ran, mut changed, mut failed) = (0, 0, 0);
    for (cell, answer) in notebook.cells.iter().zip(&answers) {
        let question = visible(&cell.question);
        let Some(answer) = answer else {
            lines.push(format!("{} {question} (no program to run)", style("skipped:").yellow()));
            continue;
        };
        ran += 1;
        let fresh = answer.lines();
        if !notebook.has_answer(cell, &fresh) {
            edits.push(notebook.write_cell(cell, None, &fresh));
        }
        if !still_holds(notebook, cell, &fresh) {
            changed += 1;
            lines.push(format!("{} {question}", style("changed:").bold()));
            lines.extend(
                notebook
                    .answer(cell)
                    .iter()
                    .map(|old| style(format!("  - {}", visible(old))).red().to_string()),
            );
            lines.extend(fresh.iter().map(|new| style(format!("  + {new}")).green().to_string()));
        }
        if has_failed(answer) {
            failed += 1;
            lines.push(format!("{} {question} ({})", style("failed:").red(), answer.summary()));
        }
    }

    if !args.check && !edits.is_empty() {
        let file = Destination::new(path, &[&opened.table_path], true)?;
        let text = edits.iter().rev().fold(notebook.text().to_owned(), |text, edit| edit.apply(&text));
        let is_as_read = read_text(path)? == notebook.text();
        ensure!(
            is_as_read,
            "{} was edited during the refresh, so it was left alone; refresh it again.",
            path.display()
        );
        file.write(&text)?;
    }
    let outcome = if args.check { "out of date" } else { "changed" };
    lines.push(format!("{} run, {changed} {outcome}, {failed} failed.", counted(ran, "cell")));
    context.out.line(lines.join("\n"))?;
    Ok(failed == 0 && !(args.check && changed > 0))
}

/// A stored answer may end in further notes, about how the model wrote the program, that no run repeats.
fn still_holds(notebook: &Notebook, cell: &Cell, fresh: &[String]) -> bool {
    let is_run_again = |line: &&str| !line.starts_with("note: ") || fresh.iter().any(|new| new == line);
    notebook.has_answer(cell, fresh)
        || notebook.answer(cell).into_iter().filter(is_run_again).eq(fresh.iter().map(|line| line.trim_end()))
}

/// An empty result is no answer either, but new data may rightly give one.
fn has_failed(answer: &Answer) -> bool {
    let is_invalid = answer.findings.iter().any(|finding| finding.severity == Severity::Error);
    is_invalid || answer.failure.is_some() || !answer.blocked_by.is_empty()
}
