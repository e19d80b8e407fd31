//! Lines that don't fit the grid, and what is said about them.

use super::header::Head;
use super::scan::{Part, Plan};
use crate::note::{Report, counted, line_list};
use crate::parse::Shape;
use crate::{Extra, Note, NoteKind, ReadOptions};

/// Whether a row is long because a separator stands unquoted inside a value, which moves the cells after it.
pub fn is_shifted(cells: &[String], width: usize, plan: &Plan) -> bool {
    let extra = cells.len() - width;
    let columns = &plan.head.shapes[..plan.head.shapes.len().min(width)];
    let misfits = |offset: usize, from: usize| {
        let typed = columns.iter().enumerate().skip(from).filter(|(_, shape)| shape.is_typed());
        typed
            .filter(|(field, shape)| ![**shape, Shape::Missing].contains(&Shape::of(&cells[field + offset])))
            .count()
    };
    let all = misfits(0, 0);
    if all > 0 && (0..width).any(|from| all - misfits(0, from) + misfits(extra, from) == 0) {
        return true;
    }
    // 18,200.00 falls into two cells that both pass for numbers.
    let digits = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count();
    let split_number = |(pair, shape): (&[String], &Shape)| {
        let front = pair[0].trim_start_matches(|c: char| !c.is_alphanumeric());
        *shape == Shape::Number
            && (1..=3).contains(&front.len())
            && digits(front) == front.len()
            && digits(&pair[1]) == 3
            && Shape::of(&pair[1]) == Shape::Number
    };
    plan.dialect.separator == Some(b',')
        && misfits(extra, width - 1) == 0
        && cells.windows(2).zip(columns).any(split_number)
}

/// Whether the header may lack its first name and not its last, as when R writes row names.
fn may_have_row_names(part: &Part, head: &Head) -> bool {
    let (Some(header), Some(row)) = (&head.header, &head.first_row) else { return false };
    let quoted_as_by_r = !header.quoted.contains(&false) && row.quoted[0] && row.quoted.contains(&false);
    part.long.len() == part.lines.len()
        && part.columns.len() == header.width() + 1
        && head.shapes.first() == Some(&Shape::Text)
        && (quoted_as_by_r || head.shapes.get(header.width()) == Some(&Shape::Number))
}

pub fn describe(part: &Part, head: &Head, options: &ReadOptions, report: &mut Report) {
    let end = part.lines.last().map_or(0, |lines| lines.end as usize);
    let amid: Vec<usize> = part.empty.iter().copied().filter(|&line| line < end).collect();
    for (lines, what) in
        [(&amid, "empty line"), (&part.headers, "repeated header"), (&part.comments, "comment line")]
    {
        if let Some(&first) = lines.first() {
            let message =
                format!("Set aside: {} ({}).", counted(lines.len(), what), line_list(lines.iter().copied()));
            report.notes.push(Note::new(NoteKind::SetAside, message).at(first));
        }
    }

    let line = |row: &usize| part.lines[*row].start as usize;
    let rows =
        |rows: &[usize]| format!("{} ({})", counted(rows.len(), "row"), line_list(rows.iter().map(line)));
    let extra = |extra| ReadOptions::with(|options| options.extra = Some(extra));
    if let Some(first) = part.short.first() {
        let message =
            format!("The last cells are absent from {}, and are read as missing.", rows(&part.short));
        report.notes.push(Note::guess(message).at(line(first)));
    }
    if let Some(first) = part.long.first() {
        let mut note = match part.shifted.first().filter(|_| options.extra.is_none()) {
            Some(shifted) => {
                let message = format!(
                    "Line {} has too many cells, and a separator inside a value seems to have moved them; put that \
                     value in quotes, or set extra=\"last\" to read the cells where they stand.",
                    line(shifted) + 1
                );
                let note = Note::new(NoteKind::Ambiguous, message).at(line(shifted));
                note.fix("Read the cells where they stand", extra(Extra::Last))
            }
            None if options.extra.is_none() && may_have_row_names(part, head) => {
                let message = "Every row has one cell more than the header, so it is unclear which column has no \
                               name; set extra=\"first\" or extra=\"last\".";
                let note = Note::new(NoteKind::Ambiguous, message).at(line(first));
                note.fix("The last column is the one without a name", extra(Extra::Last))
            }
            None => {
                let message = format!(
                    "There are extra cells in {}; they go in columns of their own.",
                    rows(&part.long)
                );
                Note::guess(message).at(line(first))
            }
        };
        if head.header.is_some() && part.long.len() == part.lines.len() {
            note = note.fix("The first column is the one without a name", extra(Extra::First));
        }
        report.notes.push(note);
    }

    if let Some(&first) = part.unclosed.first() {
        let place = line_list(part.unclosed.iter().copied());
        let note = if options.stray_quotes == Some(true) {
            Note::guess(format!("A quote that is never closed is read as text ({place})."))
        } else {
            let message = format!(
                "There is an unclosed quote ({place}), so it is unclear where that cell ends; close the quote, or set \
                 stray_quotes=True to read it as text."
            );
            let as_text = ReadOptions::with(|options| options.stray_quotes = Some(true));
            Note::new(NoteKind::Ambiguous, message).fix("Read the unclosed quote as text", as_text)
        };
        report.notes.push(note.at(first));
    }
}
