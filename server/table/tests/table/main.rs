mod big;
mod formats;
mod helpers;
mod layouts;
mod places;
mod properties;
mod totals;
mod types;

use askdf_table::{Note, NoteKind, ReadOptions, Source, Table, TableError};
use serde_json::{Value, json};

fn source(name: &str, bytes: impl AsRef<[u8]>) -> Source {
    Source::Bytes { name: name.to_owned(), bytes: bytes.as_ref().to_vec() }
}

fn options(keywords: Value) -> ReadOptions {
    serde_json::from_value(keywords).unwrap()
}

fn try_read(bytes: impl AsRef<[u8]>, keywords: Value) -> Result<Table, TableError> {
    Table::read(source("t.csv", bytes), &options(keywords))
}

/// Reads with no options, and checks two promises on the way: spelling out the guesses changes nothing, and each
/// column loaded alone is the same as in the whole table.
#[track_caller]
fn read(bytes: impl AsRef<[u8]>) -> Table {
    let table = try_read(&bytes, json!({})).unwrap();
    let spelt_out = Table::read(source("t.csv", &bytes), &table.guesses()).unwrap();
    assert_eq!(grid(&spelt_out), grid(&table), "with {:?}", table.guesses());
    assert_eq!(spelt_out.id(), table.id(), "{:?} became {:?}", table.notes(), spelt_out.notes());
    for (at, name) in table.names().iter().enumerate() {
        let alone =
            Table::read_some(source("t.csv", &bytes), &ReadOptions::default(), &|_| Some(vec![name.clone()]));
        let alone = alone.unwrap();
        assert_eq!((alone.names(), alone.kind(0)), (std::slice::from_ref(name), table.kind(at)));
        assert_eq!(column(&alone, 0), column(&table, at), "{name} alone");
    }
    table
}

/// A missing value is empty.
fn column(table: &Table, column: usize) -> Vec<String> {
    (0..table.rows()).map(|row| table.cell(row, column).unwrap_or_default()).collect()
}

/// The names and rows, as `a|b / 1|2`.
fn grid(table: &Table) -> String {
    let row =
        |row| (0..table.names().len()).map(|at| table.cell(row, at).unwrap_or_default()).collect::<Vec<_>>();
    let rows = [table.names().to_vec()].into_iter().chain((0..table.rows()).map(row));
    rows.map(|cells| cells.join("|")).collect::<Vec<_>>().join(" / ")
}

fn notes(table: &Table, kind: NoteKind) -> Vec<&Note> {
    table.notes().iter().filter(|note| note.kind == kind).collect()
}

/// Reads again as an editor does after a quick fix.
fn fixed(text: &str, table: &Table, note: &Note, fix: usize) -> Table {
    Table::read(source("t.csv", text), &table.guesses().merged(&note.fixes[fix].1)).unwrap()
}

/// Reads each text, and reports all that differ from their grid at once.
#[track_caller]
fn assert_grids(cases: &[(&str, &str)]) {
    let results = cases.iter().map(|&(text, expected)| (text, read(text), expected));
    let wrong = results.filter(|(_, table, expected)| {
        grid(table) != *expected || !notes(table, NoteKind::Ambiguous).is_empty()
    });
    let wrong: Vec<String> =
        wrong.map(|(text, table, _)| format!("{text:?} gave {:?}", grid(&table))).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
