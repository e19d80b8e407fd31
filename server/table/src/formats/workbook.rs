//! A sheet of a workbook. It is written out as CSV in memory, since it has the same titles, totals and footnotes.

use std::io::Cursor;

use calamine::{
    Data, Dimensions, Range, Reader, SheetType, SheetVisible, Sheets, open_workbook_auto_from_rs,
};
use chrono::NaiveTime;

use super::frames::duration;
use crate::cells::tidy;
use crate::delimited::{self, Dialect, Syntax};
use crate::input::{Chunks, Input};
use crate::limits::Limits;
use crate::note::{counted, excerpt};
use crate::parse::number;
use crate::sheet::{Sheet, Wanted};
use crate::{Decimal, Note, ReadOptions, SheetChoice, TableError};

/// Roughly how much more room a sheet takes in memory than zipped.
const EXPANSION: u64 = 6;
/// Sheets with these names are about the data, and are tried last.
const FRONT_MATTER: [&str; 11] = [
    "about",
    "contents",
    "cover",
    "cover sheet",
    "info",
    "instructions",
    "metadata",
    "notes",
    "read me",
    "readme",
    "table of contents",
];

pub fn read(input: &Input, options: &ReadOptions, wanted: Wanted) -> Result<Sheet, TableError> {
    let damaged = |error| TableError::damaged(&input.name, "xlsx, xls or ods", error);
    let bytes = input.bytes()?;
    Limits::new(&input.name).memory(bytes.len() as u64 * EXPANSION)?;
    let mut book = open_workbook_auto_from_rs(Cursor::new(&*bytes)).map_err(damaged)?;
    let sheets = book.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let all: Vec<String> = sheets.clone().map(|sheet| sheet.name.clone()).collect();
    let visible =
        sheets.filter(|sheet| sheet.visible == SheetVisible::Visible).map(|sheet| sheet.name.clone());
    let mut candidates: Vec<String> = match &options.sheet {
        Some(choice) => vec![chosen(choice, &all, &input.name)?],
        None => visible.collect(),
    };
    candidates.sort_by_key(|name| FRONT_MATTER.contains(&name.trim().to_lowercase().as_str()));
    // A cover page with a few lines of text is passed over for a sheet that holds a grid.
    let mut found = None;
    for name in &candidates {
        let cells = book.worksheet_range(name).map_err(damaged)?;
        let is_grid = cells.height() > 1 && cells.width() > 1;
        if is_grid || (found.is_none() && !cells.is_empty()) {
            found = Some((name, cells));
        }
        if is_grid {
            break;
        }
    }
    let Some((name, mut cells)) = found else { return Err(TableError::Empty(input.name.clone())) };
    let merged = match &mut book {
        Sheets::Xlsx(book) => book.merge_cells_by_sheet_name(name).map_err(|error| damaged(error.into()))?,
        _ => Vec::new(),
    };
    let filled: Vec<usize> = merged.iter().filter_map(|area| fill_down(&mut cells, area)).collect();

    // Numbers typed in as text may have either decimal mark. True numbers beside them are written to match.
    let mut typed_in: Vec<Option<Decimal>> = vec![None; cells.width()];
    for (_, field, cell) in cells.used_cells() {
        if let Data::String(text) = cell
            && let text = tidy(text)
            && number::has_mark(&text)
            && typed_in[field] != Some(Decimal::Comma)
        {
            typed_in[field] = Some(if number::parse(&text, Decimal::Point).is_some() {
                Decimal::Point
            } else {
                Decimal::Comma
            });
        }
    }
    let text = as_csv(cells, &typed_in);
    let dialect = Dialect { separator: Some(b','), quote: Some(b'"'), backslash: false, inner_lines: false };
    let mut chunks = Chunks::new(&input.name, Box::new(text.as_bytes()), text.len() as u64);
    let mut sheet = delimited::read(&mut chunks, Syntax::Known(dialect), options, wanted)?;
    let fields = sheet.places.layout.iter().flat_map(|layout| layout.fields.iter().enumerate());
    sheet.stored_numbers =
        fields.filter(|(_, field)| typed_in.get(**field) == Some(&None)).map(|(at, _)| at).collect();
    if let Some(&line) = filled.iter().min() {
        let message =
            format!("A label merged over several rows is read in each ({}).", counted(filled.len(), "label"));
        sheet.report.notes.push(Note::guess(message).at(line));
    }
    if candidates.len() > 1 {
        let others: Vec<&String> = candidates.iter().filter(|other| *other != name).collect();
        let listed = others.iter().map(|other| excerpt(other)).collect::<Vec<_>>().join(", ");
        let mut note =
            Note::guess(format!("The sheet {} is read; set sheet to read another: {listed}.", excerpt(name)));
        for other in others {
            let choice = ReadOptions::with(|options| options.sheet = Some(SheetChoice::Name(other.clone())));
            note = note.fix(format!("Read the sheet {}", excerpt(other)), choice);
        }
        sheet.report.notes.insert(0, note);
        sheet.report.guesses.sheet = Some(SheetChoice::Name(name.clone()));
    }
    Ok(sheet)
}

/// Repeats a label in the rows that it is merged over, and gives its own row. An amount must count only once.
fn fill_down(cells: &mut Range<Data>, area: &Dimensions) -> Option<usize> {
    let (top, field) = area.start;
    let (first, last) = (cells.start()?, cells.end()?);
    let label = cells
        .get_value(area.start)
        .filter(|cell| matches!(cell, Data::String(_) | Data::DateTime(_)))?
        .clone();
    // Titles and the names of a two-line header are merged too, but have no figure beside them.
    let has_figure = |row| {
        (first.1..=last.1).any(|at| matches!(cells.get_value((row, at)), Some(Data::Float(_) | Data::Int(_))))
    };
    if area.end.0 == top || !has_figure(top) {
        return None;
    }
    (top + 1..=area.end.0.min(last.0)).for_each(|row| cells.set_value((row, field), label.clone()));
    Some(top as usize)
}

fn chosen(choice: &SheetChoice, names: &[String], book: &str) -> Result<String, TableError> {
    let (wanted, position) = match choice {
        SheetChoice::Name(name) => (name.clone(), None),
        SheetChoice::Number(number) => (number.to_string(), number.checked_sub(1)),
    };
    let found = names
        .iter()
        .find(|name| name.to_lowercase() == wanted.to_lowercase())
        .or_else(|| names.get(position?));
    found.cloned().ok_or_else(|| {
        let known = names.iter().map(|name| excerpt(name)).collect::<Vec<_>>().join(", ");
        TableError::Option(format!("{book} has no sheet {}; set sheet to one of {known}.", excerpt(&wanted)))
    })
}

/// Line n of the text is row n of the sheet.
fn as_csv(cells: Range<Data>, marks: &[Option<Decimal>]) -> String {
    let mut text = "\n".repeat(cells.start().map_or(0, |(row, _)| row as usize));
    for row in cells.rows() {
        for (at, cell) in row.iter().enumerate() {
            if at > 0 {
                text.push(',');
            }
            text += &match cell {
                Data::Float(_) if marks[at] == Some(Decimal::Comma) => {
                    format!("\"{}\"", written(cell).replace('.', ","))
                }
                _ => written(cell),
            };
        }
        text.push('\n');
    }
    text
}

fn written(cell: &Data) -> String {
    match cell {
        Data::String(text) => format!("\"{}\"", text.replace('"', "\"\"")),
        // A spreadsheet shows 15 digits; those beyond are left over from its arithmetic.
        Data::Float(value) if value.fract() != 0.0 => {
            format!("{value:.14e}").parse().unwrap_or(*value).to_string()
        }
        Data::DateTime(moment) if moment.is_duration() || moment.as_f64() < 1.0 => {
            duration((moment.as_f64() * 86_400_000.0).round() as i64 * 1000)
        }
        Data::DateTime(moment) => match moment.as_datetime() {
            Some(moment) if moment.time() == NaiveTime::MIN => moment.date().to_string(),
            Some(moment) => moment.to_string(),
            None => moment.as_f64().to_string(),
        },
        other => other.to_string(),
    }
}
