use askdf_table::{ReadOptions, Source, Table};

const TEXT: &str =
    "Report\r\n\"Näme\",\"long\r\nnote\",n\r\nAnn,\"a,\r\nb\",4\r\n\r\nBo,c,6\r\nTotal,,10\r\n";

fn unsaved(wanted: Option<&str>) -> Table {
    let source = Source::Buffer { path: "/nowhere/t.csv".into(), text: TEXT.into() };
    Table::read_some(source, &ReadOptions::default(), &|_| wanted.map(|name| vec![name.to_owned()])).unwrap()
}

#[test]
fn rows_know_their_lines() {
    let table = unsaved(None);
    assert_eq!([0, 1, 2].map(|row| table.lines(row)), [Some(3..5), Some(6..7), None]);
}

#[test]
fn a_cursor_finds_its_cell() {
    let table = unsaved(None);
    for (line, byte, expected) in [
        (0, 1, None),
        (1, 2, Some((None, 0))),
        (2, 6, Some((None, 2))),
        (3, 6, Some((Some(0), 1))),
        (4, 0, Some((Some(0), 1))),
        (4, 3, Some((Some(0), 2))),
        (5, 0, None),
        (6, 99, Some((Some(1), 2))),
        (7, 0, None),
    ] {
        assert_eq!(table.cell_at(TEXT, line, byte), expected, "line {line}, byte {byte}");
    }
    assert_eq!(table.cell_at("changed since", 6, 0), None);
    assert_eq!(unsaved(Some("n")).cell_at(TEXT, 6, 5), Some((Some(1), 0)));
}

#[test]
fn a_column_finds_its_name() {
    let table = unsaved(None);
    assert_eq!(
        [0, 1, 2].map(|at| table.header_span(TEXT, at)),
        [Some((1, 0..7)), Some((1, 8..13)), Some((2, 6..7))]
    );
}
