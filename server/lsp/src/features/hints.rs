//! Inlay hints: what each step did to the rows, and how far to trust the answer.

use askdf_answer::{Answer, Confidence};
use askdf_runner::StepRecord;
use tower_lsp_server::ls_types::{InlayHint, InlayHintLabel, Range};

use super::{NotebookView, counted, grouped, record_of};
use crate::documents::Document;
use crate::records::Standing;
use crate::server::Server;

pub fn hints(server: &Server, document: &Document, range: Range) -> Vec<InlayHint> {
    let view = NotebookView::new(server, document);
    let labels = view.cells().flat_map(|index| labels(&view, index));
    let hints = labels.map(|(offset, label)| InlayHint {
        position: document.text.position(document.text.line(document.text.line_of(offset)).end),
        label: InlayHintLabel::String(label),
        kind: None,
        text_edits: None,
        tooltip: None,
        padding_left: Some(true),
        padding_right: None,
        data: None,
    });
    hints.filter(|hint| (range.start.line..=range.end.line).contains(&hint.position.line)).collect()
}

/// `1,204 → 87 rows`, `3 cells unreadable`.
pub(super) fn effects(record: &StepRecord) -> Vec<String> {
    let rows = record.rows.map(|rows| match record.rows_before.filter(|&before| before != rows) {
        Some(before) => format!("{} → {}", grouped(before), counted(rows, "row")),
        None => counted(rows, "row"),
    });
    let unreadable =
        (record.unreadable > 0).then(|| format!("{} unreadable", counted(record.unreadable, "cell")));
    rows.into_iter().chain(unreadable).collect()
}

/// Each label with an offset in its line.
fn labels(view: &NotebookView, index: usize) -> Vec<(usize, String)> {
    let Some(answer_start) = view.cell(index).answer.as_ref().map(|answer| answer.start) else {
        return Vec::new();
    };
    match view.standing(index) {
        Standing::NotRun => Vec::new(),
        Standing::Stale(change) => vec![(answer_start, format!("stale: {}", change.cause()))],
        Standing::Fresh(answer) => {
            let doubtful = answer.answer.is_some() && answer.confidence == Confidence::Low;
            let doubt = doubtful.then(|| (answer_start, "low confidence".to_owned()));
            step_labels(view, index, &answer).into_iter().chain(doubt).collect()
        }
    }
}

fn step_labels(view: &NotebookView, index: usize, answer: &Answer) -> Vec<(usize, String)> {
    let Some((program, start)) = view.document.program(index) else { return Vec::new() };
    let labelled = program.steps().iter().enumerate().filter_map(|(number, step)| {
        let effects = effects(record_of(answer, program.steps(), number)?);
        (!effects.is_empty()).then(|| (start + step.range.start, effects.join(", ")))
    });
    labelled.collect()
}
