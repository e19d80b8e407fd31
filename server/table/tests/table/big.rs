//! Files of many chunks, where what decides the reading comes last.

use std::fmt::Write;

use askdf_table::{Kind, NoteKind};
use serde_json::json;

use crate::{notes, read, try_read};

const ROWS: usize = 60_000;

fn rows(header: &str, row: impl Fn(usize) -> String) -> String {
    (0..ROWS).fold(header.to_owned(), |text, at| text + &row(at))
}

#[test]
fn the_last_row_decides_types() {
    let mut text =
        rows("day;code;n;remark\n", |at| format!("01/02/2024;{at};1.000;a remark to fill the line\n"));
    text += "13/02/2024;007;1,5;x;extra\n";
    let table = read(&text);
    assert_eq!([0, 1, 2].map(|at| table.cell(5, at).unwrap()), ["2024-02-01", "5", "1000"]);
    assert_eq!((table.kind(1), table.cell(ROWS, 4).as_deref()), (Kind::Text, Some("extra")));
}

#[test]
fn quoted_line_breaks_may_straddle_chunks() {
    let mut text = rows("n,note\r\n", |at| {
        format!("{at},\"first,\r\n9,\"\"second\"\"\r\n\r\nlast line of the note\"\r\n")
    });
    write!(text, "{},Total\r\nSource: us\r\n", ROWS * (ROWS - 1) / 2).unwrap();
    let table = read(&text);
    assert_eq!((table.rows(), table.profile(1).distinct), (ROWS, 1));
    assert!((0..ROWS).all(|row| table.lines(row) == Some(1 + 4 * row..5 + 4 * row)));
}

#[test]
fn a_late_accent_decides_the_encoding() {
    let mut bytes = rows("name,n\n", |at| format!("a name that is long enough to fill,{at}\n")).into_bytes();
    bytes.extend(b"Caf\xe9,1\n");
    assert_eq!(read(&bytes).cell(ROWS, 0).unwrap(), "Café");
}

#[test]
fn an_early_unclosed_quote_swallows_no_rows() {
    let table = read(rows("name,n\n\"open,1\n", |at| format!("a name that is long enough to fill,{at}\n")));
    assert_eq!((table.rows(), notes(&table, NoteKind::Ambiguous)[0].line), (ROWS + 1, Some(1)));
}

#[test]
fn wide_tables_and_long_cells_are_read_up_to_the_limits() {
    let wide = |columns: usize| {
        format!(
            "{}\n{}\n",
            (0..columns).map(|at| format!("c{at},")).collect::<String>(),
            "1,".repeat(columns)
        )
    };
    assert_eq!(try_read(wide(20_000), json!({})).unwrap().names().len(), 20_000);
    assert!(try_read(wide(50_001), json!({})).unwrap_err().to_string().contains("50,000 columns"));
    let long = |bytes: usize| format!("a,n\n{},1\n", "x".repeat(bytes));
    assert_eq!(try_read(long(3_000_000), json!({})).unwrap().cell(0, 0).unwrap().len(), 3_000_000);
    assert!(try_read(long(34_000_000), json!({})).unwrap_err().to_string().contains("32 MB"));
}
