//! The stages of a reading, in order.

use crate::input::Input;
use crate::note::excerpt;
use crate::sheet::{Sheet, Wanted, picked};
use crate::{ReadOptions, Source, Table, TableError, formats, totals, typing};

pub fn read(source: Source, options: &ReadOptions, wanted: Wanted) -> Result<Table, TableError> {
    let input = Input::open(source)?;
    let mut sheet = formats::load(&input, options, wanted)?;
    check_names(&sheet, options, &input.name)?;
    let picks = picked(&sheet.names, wanted);

    // Whether a row is a total must not depend on which columns a program happens to use.
    let needed: Vec<usize> = (0..picks.len()).filter(|at| picks[*at] || sheet.summed.contains(at)).collect();
    if needed.iter().any(|&at| sheet.columns[at].is_none()) {
        let names: Vec<String> = needed.iter().map(|&at| sheet.names[at].clone()).collect();
        sheet = reload(&input, options, sheet, &|_| Some(names.clone()))?;
    }
    totals::set_aside(&mut sheet, options);
    if !typing::type_columns(&mut sheet, &picks, options)? {
        sheet = reload(&input, options, sheet, &|_| None)?;
        totals::set_aside(&mut sheet, options);
        typing::type_columns(&mut sheet, &picks, options)?;
    }

    let Sheet { names, columns, rows, mut places, mut report, .. } = sheet;
    report.guesses = report.guesses.merged(options);
    report.notes.sort_by_key(|note| note.line);
    if let Some(layout) = &mut places.layout {
        layout.fields =
            layout.fields.iter().zip(&picks).filter(|(_, pick)| **pick).map(|(at, _)| *at).collect();
    }
    let columns = names.into_iter().zip(columns).zip(picks).filter(|(_, pick)| *pick);
    let columns = columns.filter_map(|((name, column), _)| Some((name, column?))).collect();
    Ok(Table::new(input.name, rows, columns, report, places))
}

fn reload(input: &Input, options: &ReadOptions, mut old: Sheet, wanted: Wanted) -> Result<Sheet, TableError> {
    let names = std::mem::take(&mut old.names);
    drop(old);
    let sheet = formats::load(input, options, wanted)?;
    if sheet.names != names {
        let source = std::io::Error::other("it changed while it was being read");
        return Err(TableError::Io { name: input.name.clone(), source });
    }
    Ok(sheet)
}

fn check_names(sheet: &Sheet, options: &ReadOptions, table: &str) -> Result<(), TableError> {
    let named = options.dates.keys().map(|name| ("dates", name));
    let mut named = named.chain(options.types.keys().map(|name| ("types", name)));
    let Some((option, name)) = named.find(|(_, name)| !sheet.names.contains(name)) else { return Ok(()) };
    let nearest = sheet.names.iter().min_by_key(|known| strsim::levenshtein(known, name));
    Err(TableError::Option(format!(
        "The option {option} names {}, which is not a column of {table}; remove it, or use a name such as {}.",
        excerpt(name),
        excerpt(nearest.map_or("", String::as_str)),
    )))
}
