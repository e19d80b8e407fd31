//! A column's profile, and a step's value.

use askdf_runner::{Grid, StepRecord};
use askdf_table::{Kind, Table};
use tower_lsp_server::ls_types::{Hover, HoverContents, MarkupContent, MarkupKind};

use super::{NotebookView, cell_under, counted, grouped, hints, record_of, visible};
use crate::documents::Document;
use crate::records::Standing;
use crate::server::Server;

const PREVIEW_ROWS: usize = 12;
const PREVIEW_COLUMNS: usize = 12;
const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

pub fn hover(server: &Server, document: &Document, offset: usize) -> Option<Hover> {
    let text = if document.is_notebook() {
        in_notebook(&NotebookView::new(server, document), offset)?
    } else {
        match server.tables.latest(&server.table_reading(&document.path), &server.documents) {
            Some(Ok(table)) => profile(&table, cell_under(&table, &document.text, offset)?.1),
            Some(Err(problem)) => visible(&problem),
            None => "Reading the table…".into(),
        }
    };
    let content = match server.editor.can().markdown {
        true => MarkupContent { kind: MarkupKind::Markdown, value: fenced(&text) },
        false => MarkupContent { kind: MarkupKind::PlainText, value: text },
    };
    Some(Hover { contents: HoverContents::Markup(content), range: None })
}

fn in_notebook(view: &NotebookView, offset: usize) -> Option<String> {
    let index = view.document.notebook().cell_at(offset)?;
    let (program, start) = view.document.program(index)?;
    let byte = offset.saturating_sub(start);
    if let Some(table) = &view.table
        && let Some((name, _)) = program.column_at(table.names(), byte)
    {
        return Some(profile(table, table.names().iter().position(|column| column == name)?));
    }

    let steps = program.steps();
    let here = view.step_at(index, offset)?;
    let variable = program.variable_at(byte).map(|(name, _)| name);
    // A name that the step only reads has the value that an earlier step gave it.
    let is_target = program.text().get(byte..).is_some_and(is_assigned);
    let before = &steps[..here + usize::from(is_target)];
    let assigning =
        variable.and_then(|name| before.iter().rposition(|step| step.variable.as_deref() == Some(name)));
    if let (Some("df"), None, Some(table)) = (variable, assigning, &view.table) {
        return Some(whole_table(table));
    }
    let step = assigning.unwrap_or(here);
    Some(match view.standing(index) {
        Standing::Fresh(answer) => {
            record_of(&answer, steps, step).map_or("This step did not run.".into(), preview)
        }
        Standing::Stale(change) => format!("Run the cell to see this step: {}.", change.cause()),
        Standing::NotRun => "Run the cell to see this step.".into(),
    })
}

/// Whether the rest of a statement, from inside a name on, assigns to that name.
fn is_assigned(rest: &str) -> bool {
    let after = rest.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_').trim_start();
    after.starts_with('=') && !after.starts_with("==")
}

fn preview(record: &StepRecord) -> String {
    let name = record.variable.as_deref().unwrap_or(&record.tag);
    let title = [visible(name)].into_iter().chain(hints::effects(record)).collect::<Vec<_>>().join(" · ");
    format!("{title}\n\n{}", record.preview.aligned(PREVIEW_ROWS))
}

fn whole_table(table: &Table) -> String {
    let (names, hidden) = table.names().split_at(table.names().len().min(PREVIEW_COLUMNS));
    let row = |row| (0..names.len()).map(|column| table.cell(row, column).into()).collect();
    let rows = (0..table.rows().min(5)).map(row).collect();
    let grid = Grid { columns: names.to_vec(), rows, total_rows: table.rows(), labels: 0 };
    let more = if hidden.is_empty() {
        String::new()
    } else {
        format!("\n… {}", counted(hidden.len(), "more column"))
    };
    format!("df · {}\n\n{}{more}", counted(table.rows(), "row"), grid.aligned(PREVIEW_ROWS))
}

fn profile(table: &Table, column: usize) -> String {
    let (name, kind, profile) = (&table.names()[column], table.kind(column), table.profile(column));
    let (rows, missing, distinct) =
        (counted(table.rows(), "row"), grouped(profile.missing), grouped(profile.distinct));
    let heading = format!("{} · {kind}\n{rows} · {missing} missing · {distinct} distinct", visible(name));
    match (kind, &profile.range) {
        (Kind::Number | Kind::Date, Some((least, most))) if !profile.histogram.is_empty() => {
            format!("{heading}\n\n{least} {} {most}", histogram(&profile.histogram))
        }
        _ if profile.top.is_empty() => heading,
        _ => {
            let top = profile.top.iter();
            let rows = top.map(|(value, count)| vec![value.as_str().into(), (*count).into()]).collect();
            let grid = Grid {
                columns: vec![name.clone(), "rows".into()],
                rows,
                total_rows: profile.top.len(),
                labels: 1,
            };
            let more = profile.distinct - profile.top.len();
            let rest =
                if more > 0 { format!("\n… {}", counted(more, "more value")) } else { String::new() };
            format!("{heading}\n\n{}{rest}", grid.aligned(PREVIEW_ROWS))
        }
    }
}

fn histogram(counts: &[usize]) -> String {
    let tallest = counts.iter().copied().max().unwrap_or(0).max(1);
    let bar =
        |&count: &usize| if count == 0 { ' ' } else { BARS[(count * BARS.len()).div_ceil(tallest) - 1] };
    counts.iter().map(bar).collect()
}

/// Inside a fence that it cannot close, no text is Markdown, HTML or a link, and columns stay aligned.
fn fenced(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}text\n{text}\n{fence}")
}
