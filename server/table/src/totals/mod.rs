//! Sets a row aside as a total when both its label and its arithmetic say so.

mod arithmetic;
mod label;

use foldhash::HashMap;
pub use label::{Labelled, hints, is_label};

use self::label::Strength;
use crate::note::{Report, counted, excerpt};
use crate::sheet::Sheet;
use crate::{Note, NoteKind, ReadOptions};

pub fn set_aside(sheet: &mut Sheet, options: &ReadOptions) {
    let labelled = std::mem::take(&mut sheet.labelled);
    if labelled.is_empty() {
        return;
    }
    // Rows with one label share one fate: dropping only some would leave a category half there.
    let mut adds_up: HashMap<&str, bool> = HashMap::default();
    for (found, agrees) in labelled.iter().zip(arithmetic::verdicts(sheet, &labelled)) {
        *adds_up.entry(&found.label).or_insert(true) &= agrees;
    }
    let mut kept = vec![true; sheet.rows];
    let (mut removed, mut doubted) = (0, 0);
    for found in &labelled {
        let (place, line, label) = (sheet.place(found.row), sheet.line(found.row), excerpt(&found.label));
        let agrees = adds_up[found.label.as_str()];
        if options.sets_aside(&found.label).unwrap_or(agrees) {
            kept[found.row] = false;
            removed += 1;
            if removed <= Report::LISTED {
                let why = if agrees { "it sums up other rows" } else { "skip names it" };
                sheet.report.set_aside(
                    line,
                    &found.label,
                    format!("The row {label} ({place}) is set aside: {why}."),
                );
            }
        } else if agrees
            || found.strength >= Strength::Closes
            || (found.strength == Strength::Opens && found.row + 3 >= sheet.rows)
        {
            doubted += 1;
            if doubted <= Report::LISTED {
                let why =
                    if agrees { "the read options say so" } else { "the other rows don't add up to it" };
                let message = format!("The row {label} ({place}) is labelled as a total but is kept: {why}.");
                let skip = ReadOptions::with(|options| options.skip = Some(vec![found.label.clone()]));
                let note = Note { row: Some(found.row - removed), ..Note::new(NoteKind::KeptTotal, message) };
                sheet.report.notes.push(note.at(line).fix("Set this row aside", skip));
            }
        }
    }
    for (count, kind, fate) in
        [(removed, NoteKind::SetAside, "set aside"), (doubted, NoteKind::Guess, "kept")]
    {
        if count > Report::LISTED {
            let more = counted(count - Report::LISTED, "more row");
            sheet.report.notes.push(Note::new(kind, format!("Also labelled as a total and {fate}: {more}.")));
        }
    }
    if removed > 0 {
        sheet.columns.iter_mut().flatten().for_each(|column| *column = column.filtered(&kept));
        let mut rows = kept.iter();
        sheet.places.lines.retain(|_| rows.next() == Some(&true));
        sheet.rows -= removed;
    }
}
