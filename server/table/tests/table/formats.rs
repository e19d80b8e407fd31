//! Workbooks and Parquet files written by other programs are tested in tests/test_reading.py.

use std::io::Write;

use askdf_table::{ReadOptions, Source, Table, is_table};
use encoding_rs::{SHIFT_JIS, WINDOWS_1250, WINDOWS_1251, WINDOWS_1252};
use flate2::{Compression, write::GzEncoder};
use serde_json::json;

use crate::{grid, read, source, try_read};

fn gzipped(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn encodings() {
    for (encoding, word) in [
        (WINDOWS_1252, "Café"),
        (WINDOWS_1252, "£100 each"),
        (WINDOWS_1252, "naïve µm"),
        (WINDOWS_1250, "Łódź"),
        (WINDOWS_1251, "Москва"),
        (SHIFT_JIS, "東京タワー"),
    ] {
        assert_eq!(read(encoding.encode(&format!("a,n\n{word},1\n")).0).cell(0, 0).unwrap(), word);
    }
    let units = || "\u{feff}a\tn\r\nZoë\t1\r\n".encode_utf16();
    assert_eq!(grid(&read(units().flat_map(u16::to_le_bytes).collect::<Vec<_>>())), "a|n / Zoë|1");
    assert_eq!(grid(&read(units().flat_map(u16::to_be_bytes).collect::<Vec<_>>())), "a|n / Zoë|1");
    let unmarked: Vec<u8> = units().skip(1).flat_map(u16::to_le_bytes).collect();
    assert_eq!(grid(&try_read(unmarked, json!({"encoding": "utf-16-le"})).unwrap()), "a|n / Zoë|1");
    assert_eq!(read("a,n\nZoe\u{308},1\n").cell(0, 0).unwrap(), "Zoë");
}

#[test]
fn gzip_is_recognised_by_content() {
    assert_eq!(grid(&read([gzipped("a;n\nx;1\n"), gzipped("y;2\n")].concat())), "a|n / x|1 / y|2");
}

#[test]
fn json_lines_and_arrays() {
    let lines = "{\"id\": \"007\", \"at\": {\"day\": \"2024-01-31\"}, \"n\": 1.234}\n\n{\"n\": NaN, \"big\": 9007199254740993}\n";
    let table = read(lines);
    assert_eq!(grid(&table), "id|at.day|n|big / 007|2024-01-31|1.234| / |||9007199254740993");
    assert_eq!(table.lines(1), Some(2..3));
    assert_eq!(grid(&read("[\n {\"a\": true},\n {\"a\": false}\n]")), "a / yes / no");
}

#[test]
fn arrow_output_reads_back_the_same() {
    let table = read(
        "t,i,f,d,b,big\n007,1,1.5,2024-01-31 10:00,yes,9007199254740993\n,2,,,,\nx,3,2,2024-02-01,no,1\n",
    );
    let mut bytes = Vec::new();
    table.write_arrow(&mut bytes).unwrap();
    let again = Table::read(Source::Arrow(bytes), &ReadOptions::default()).unwrap();
    assert_eq!(grid(&again), grid(&table));
    assert!((0..6).all(|at| again.kind(at) == table.kind(at)));
}

#[test]
fn bad_input_gets_a_sentence() {
    let folder = tempfile::tempdir().unwrap();
    for (source, expected) in [
        (Source::Path(folder.path().join("gone.csv")), "does not exist"),
        (Source::Path(folder.path().into()), "is a folder"),
        (source("t.csv", ""), "is empty"),
        (source("t.csv", "\u{feff} \n,,\n"), "is empty"),
        (source("t.csv", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"), "binary"),
        (source("t.csv.gz", &gzipped("a,n\nx,1\n")[..20]), "could not be read"),
        (source("t.xlsx", b"PK\x03\x04 cut short"), "not valid xlsx"),
        (source("t.parquet", "a,n\nx,1\n"), "not valid Parquet"),
        (source("t.jsonl", "{\"a\": 1}\n{\"a\":\n"), "line 2"),
    ] {
        let message = Table::read(source, &ReadOptions::default()).unwrap_err().to_string();
        assert!(message.contains(expected) && !message.contains('\n'), "{message}");
    }
}

#[test]
fn tables_are_known_by_name() {
    assert!(["a.CSV", "a.tsv.gz", "a.xlsx", "a.jsonl"].iter().all(|name| is_table(name.as_ref())));
    assert!(!["a.csv.ask.py", "csv", "a.tar.gz"].iter().any(|name| is_table(name.as_ref())));
}
