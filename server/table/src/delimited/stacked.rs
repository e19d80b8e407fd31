//! A second table below the first, whose rows must not be counted with it.

use super::header::Head;
use super::record::Record;
use super::scan::Part;
use crate::note::{Report, counted, excerpt};
use crate::parse::Shape;
use crate::{Header, Note, NoteKind, ReadOptions};

/// Only the user knows which table is meant, so the file is ambiguous until an option says.
pub fn separate(part: &mut Part, head: &Head, options: &ReadOptions, report: &mut Report) {
    let Some((row, header)) = second_header(part, head) else { return };
    let (line, label) = (header.lines.start, header.label().to_owned());
    let (number, name) = (line + 1, excerpt(&label));
    match options.sets_aside(&label) {
        Some(false) => {}
        Some(true) => {
            let rows = counted(part.lines.len() - row, "line");
            let message =
                format!("Line {number} ({name}) starts a second table, which is set aside ({rows}).");
            report.set_aside(Some(line), &label, message);
            part.truncate(row);
        }
        None => {
            let message = format!(
                "Line {number} seems to start a second table; set skip=[{name}] to read the first, header={number} \
                 to read the second, or keep=[{name}] to read them as one."
            );
            let note = Note::new(NoteKind::Ambiguous, message)
                .at(line)
                .fix("Read the first table", ReadOptions::with(|set| set.skip = Some(vec![label.clone()])))
                .fix(
                    "Read the second table",
                    ReadOptions::with(|set| set.header = Some(Header::Line(number))),
                )
                .fix("Read them as one table", ReadOptions::with(|set| set.keep = vec![label.clone()]));
            report.notes.push(note);
        }
    }
}

/// The row at which the first table ends, and the second one's header: names between the first empty line and values.
fn second_header<'a>(part: &'a Part, head: &Head) -> Option<(usize, &'a Record)> {
    let follows_gap =
        |&(row, _): &(usize, Record)| row > 0 && part.lines[row].start > part.lines[row - 1].end;
    let rest = &part.resumed[part.resumed.iter().position(follows_gap)?..];
    let (end, first) = &rest[0];
    let [(_, header), (_, below), ..] = &rest[usize::from(first.filled() == 1)..] else { return None };
    let names_values = |field: usize| header.shape(field) == Shape::Text && below.shape(field).is_typed();
    let is_names = header.filled() > 1
        && !header.shapes.iter().any(|shape| shape.is_typed())
        && header.texts().any(|cell| cell != header.label())
        && (0..header.width()).any(names_values);
    let differs = header.fit(&head.shapes).1 > 0;
    (*end > 1 && is_names && differs && below.lines.start == header.lines.end).then_some((*end, header))
}
