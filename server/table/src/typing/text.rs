//! Columns that stay text, and what is worth knowing about them.

use foldhash::{HashMap, HashSet};
use unicode_normalization::UnicodeNormalization;

use super::Job;
use crate::cells::Cells;
use crate::column::Column;
use crate::note::{counted, excerpt};
use crate::parse::{Shape, is_marker};
use crate::sheet::Origin;
use crate::{Kind, Note, NoteKind, ReadOptions};

/// What programs write for a missing value, and nobody uses as a name or a category.
const NULLS: [&str; 7] = ["NULL", "null", "\\N", "NaN", "nan", "#N/A", "<NA>"];
/// Spellings are compared only in a column of categories.
const CATEGORIES: usize = 500;

pub fn finish(job: &mut Job, mut cells: Cells) -> Column {
    if job.options.missing.is_none() && job.sheet.origin != Origin::Typed {
        let first = |words: &[&str]| cells.iter().position(|cell| cell.len() <= 4 && words.contains(&cell));
        let missing = |words: &[&str]| {
            ReadOptions::with(|options| {
                options.missing = Some(words.iter().map(|&word| word.into()).collect())
            })
        };
        if let Some(row) = first(&["NA", "N/A", "n/a"]) {
            let note = job.note(
                NoteKind::Guess,
                Some(row),
                format!("is text, so {} is a value.", job.example(&cells, row)),
            );
            let words = [&NULLS[..], &[cells.get(row)]].concat();
            job.report
                .notes
                .push(note.fix(format!("Read {} as missing", excerpt(cells.get(row))), missing(&words)));
        }
        if let Some(row) = first(&NULLS) {
            let note = job.note(
                NoteKind::Guess,
                Some(row),
                format!("has {} read as missing.", job.example(&cells, row)),
            );
            job.report.notes.push(note.fix("Keep it as text", missing(&[])));
            cells = cells.iter().map(|cell| if NULLS.contains(&cell) { "" } else { cell }).collect();
        }
    }
    compare_spellings(job, &cells);
    Column::Text(cells)
}

/// Says why a column that is mostly numbers or dates is text.
pub fn explain(job: &mut Job, cells: &Cells) {
    if job.sheet.origin == Origin::Typed {
        return;
    }
    let present = cells.iter().enumerate().filter(|(_, cell)| !is_marker(cell));
    let first: Vec<Shape> = present.clone().take(100).map(|(_, cell)| Shape::of(cell)).collect();
    for (shape, kind, helper) in
        [(Shape::Number, Kind::Number, "to_number"), (Shape::Date, Kind::Date, "to_date")]
    {
        if first.iter().filter(|&&found| found == shape).count() * 2 <= first.len() {
            continue;
        }
        let mut others = present.clone().filter(|(_, cell)| Shape::of(cell) != shape);
        match others.next() {
            None if kind == Kind::Date => {}
            Some((row, _)) => {
                let (count, example) = (counted(others.count() + 1, "cell"), job.example(cells, row));
                let message = format!(
                    "stays text because of {count} that can't be read as a {kind}, such as {example}; {helper} reads the rest."
                );
                job.offer(Some(row), message, kind);
            }
            None => {
                job.offer(None, "stays text because it mixes decimal points and decimal commas.".into(), kind)
            }
        }
    }
}

/// "West" and "WEST" stay two values, since only the user knows whether they are one.
fn compare_spellings(job: &mut Job, cells: &Cells) {
    let (mut seen, mut folded) = (HashSet::default(), HashMap::default());
    for (row, cell) in cells.iter().enumerate() {
        if !seen.insert(cell) || cell.len() < 3 {
            continue;
        }
        if seen.len() > CATEGORIES {
            return;
        }
        let key = cell.trim_end_matches('.').nfkc().collect::<String>().to_lowercase();
        if let Some(earlier) = folded.insert(key, cell) {
            let (earlier, example) = (excerpt(earlier), job.example(cells, row));
            let message = format!("has both {earlier} and {example}, which count as different values.");
            return job
                .report
                .notes
                .push(Note { row: Some(row), ..job.note(NoteKind::Guess, Some(row), message) });
        }
    }
}
