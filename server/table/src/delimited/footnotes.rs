//! Lines below the table that are not rows.

use std::sync::LazyLock;

use regex::Regex;

use super::header::Head;
use super::record::Record;
use super::scan::Part;
use crate::ReadOptions;
use crate::note::{Report, excerpt};
use crate::parse::Shape;

static OPENING: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = concat!(
        r"^(?i-u:(sources?|notes?|footnotes?|quelle|fuente|fonte|legend|key|nb|n\.b\.|references?) ?[0-9]? ?:",
        r"|(data |report )?(generated|exported|downloaded|printed|created|prepared|retrieved)\b",
        r"|(last updated|updated|as of|copyright|end of (report|file|data))\b|\(?[0-9]+ (rows?|records?)\b)",
        r"|^(```|[*†‡©¹²³]|# |\[[0-9a-z]\]|\([0-9a-z]\) )",
    );
    Regex::new(pattern).expect("the pattern is fixed")
});

pub fn set_aside(part: &mut Part, head: &Head, options: &ReadOptions, report: &mut Report) {
    let tail = part.tail.make_contiguous();
    let columns = head.shapes.iter().take(head.names.len()).filter(|&&shape| shape != Shape::Missing).count();
    let columns = columns.max(head.names.iter().filter(|name| !name.is_empty()).count());
    let opens = |record: &Record| OPENING.is_match(record.label());
    // A note that spans the columns is often exported once in each.
    let lone = |record: &Record| record.texts().all(|cell| cell == record.label());
    let possible = |record: &Record| {
        let (alike, unlike) = record.fit(&head.shapes);
        let colon = opens(record) && record.label().contains(':');
        let unlike_rows =
            alike == 0 && (record.filled() * 2 <= columns || unlike > 0 || record.width() < columns);
        options.sets_aside(record.label()) != Some(false)
            && !record
                .shapes
                .iter()
                .find(|&&shape| shape != Shape::Missing)
                .is_none_or(|shape| shape.is_typed())
            && if columns < 2 {
                colon || record.label().starts_with("```")
            } else {
                lone(record) || unlike_rows || (colon && record.filled() <= 2)
            }
    };
    let certain = |at: usize| {
        let record = &tail[at];
        let words = record.label().split_whitespace().count();
        let sentence = words >= if record.label().ends_with('.') { 4 } else { 7 };
        let gap = at > 0 && record.lines.start > tail[at - 1].lines.end;
        let single = record.filled() == 1 && !record.cell(0).is_empty();
        let misplaced = single && head.shapes.first().is_some_and(|shape| shape.is_typed());
        // Where rows are often that bare, a long text alone in the first cell is one of them.
        let rare = tail[..at].iter().all(|other| other.filled() > 1);
        (opens(record) && (lone(record) || gap || record.label().contains(':') || record.width() < columns))
            || (lone(record) && options.sets_aside(record.label()) == Some(true))
            || (gap && words >= if lone(record) { 2 } else { 4 } && record.filled() < columns.clamp(2, 3))
            || (misplaced && (words > 1 || gap))
            || (lone(record) && rare && (gap || sentence) && (record.width() == 1 || columns > 2))
    };
    let run = tail.iter().rposition(|record| !possible(record)).map_or(1, |last_row| last_row + 1);
    let Some(first) = (run..tail.len()).find(|&at| certain(at)) else { return };
    for record in &tail[first..] {
        let (line, label) = (record.lines.start, record.label());
        let message = format!("Line {} ({}) is a footnote and is set aside.", line + 1, excerpt(label));
        report.set_aside(Some(line), label, message);
    }
    let rows = part.lines.len() - (tail.len() - first);
    part.truncate(rows);
}
