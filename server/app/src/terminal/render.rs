//! Answers and aligned columns as text. Colours appear only where `console` has them on.

use askdf_answer::{Answer, Confidence, Origin};
use askdf_runner::{StepRecord, display, visible};
use askdf_table::Note;
use console::{Alignment, measure_text_width, pad_str, style};
use indicatif::HumanCount;

use super::highlight::highlight;
use crate::tables::as_flags;

/// A terminal can scroll, so it gets more of a table than a notebook does.
const SHOWN_ROWS: usize = 100;
/// A longer list gets a line for each value.
const SHOWN_IN_LINE: usize = 10;

/// The program, the steps and the result.
pub fn answer(answer: &Answer, with_program: bool) -> String {
    let code = answer.program.as_deref().filter(|_| with_program).map(program);
    let steps = (!answer.steps.is_empty()).then(|| aligned(answer.steps.iter().map(step).collect()));
    code.into_iter().chain(steps).chain([result(answer)]).collect::<Vec<_>>().join("\n\n")
}

pub fn program(text: &str) -> String {
    let lines = text.trim_end().lines().map(|line| visible(&line.replace('\t', "    ")));
    let plain = lines.collect::<Vec<_>>().join("\n");
    if console::colors_enabled() { highlight(&plain) } else { plain }
}

/// Pads each column to its widest cell. Cells may be coloured.
pub fn aligned<const N: usize>(rows: Vec<[String; N]>) -> String {
    let width = |at: usize| rows.iter().map(|row| measure_text_width(&row[at])).max().unwrap_or(0);
    let widths: [usize; N] = std::array::from_fn(width);
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths).map(|(cell, width)| pad_str(cell, width, Alignment::Left, None));
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

pub fn heading<const N: usize>(names: [&str; N]) -> [String; N] {
    names.map(|name| style(name).bold().to_string())
}

/// The flags that would settle a note, one choice a line.
pub fn fixes(note: &Note) -> impl Iterator<Item = String> {
    note.fixes.iter().map(|(title, options)| visible(&format!("  {title}: {}", as_flags(options))))
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count as u64), if count == 1 { "" } else { "s" })
}

/// What a step did to the rows, such as `1,204 → 87 rows`.
pub fn effect(step: &StepRecord) -> String {
    let after = step.rows.map_or("one value".into(), |rows| counted(rows, "row"));
    let before = step.rows_before.filter(|before| Some(*before) != step.rows);
    let before = before.map_or(String::new(), |rows| format!("{} → ", HumanCount(rows as u64)));
    match step.unreadable {
        0 => format!("{before}{after}"),
        cells => format!("{before}{after}, {} unreadable", counted(cells, "cell")),
    }
}

fn step(step: &StepRecord) -> [String; 3] {
    [style(&step.tag).cyan().to_string(), visible(&step.comment), style(effect(step)).dim().to_string()]
}

fn result(answer: &Answer) -> String {
    let mut lines = vec![match (&answer.answer, &answer.table) {
        (None, _) => style(answer.summary()).red().to_string(),
        (Some(_), Some(grid)) => grid.aligned(SHOWN_ROWS),
        (Some(values), None) if values.len() > SHOWN_IN_LINE && answer.source == Origin::Code => {
            let more =
                (values.len() > SHOWN_ROWS).then(|| format!("… and {} more", values.len() - SHOWN_ROWS));
            values.iter().take(SHOWN_ROWS).map(display).chain(more).collect::<Vec<_>>().join("\n")
        }
        (Some(_), None) => style(answer.summary()).green().bold().to_string(),
    }];
    lines.extend(answer.blocked_by.iter().flat_map(fixes));
    let remark = |label: &str, text: &str| format!("{} {}", style(label).yellow(), visible(text));
    lines.extend(answer.notes.iter().map(|note| remark("note:", note)));
    if let Some(other) = &answer.other {
        let route = if other.source == Origin::Code { " (from another program)" } else { "" };
        lines.push(remark("other answer:", &(other.summary() + route)));
    }
    if answer.answer.is_some() && answer.confidence == Confidence::Low {
        lines.push(remark("confidence:", "low"));
    }
    lines.join("\n")
}
