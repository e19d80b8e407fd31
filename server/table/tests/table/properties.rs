//! Writes a random typed table in a random dialect, with an independent CSV writer, and reads it back.

use askdf_table::{Kind, NoteKind, ReadOptions, Table, helpers};
use chrono::{Days, NaiveDate};
use csv::{QuoteStyle, Terminator, WriterBuilder};
use proptest::collection::vec;
use proptest::option::weighted;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use crate::{column, notes, read, source};

#[derive(Debug, Clone)]
enum Value {
    Text(String),
    Code(u16),
    Integer(i64),
    Cents(i32),
    Day(NaiveDate),
    YesNo(bool),
}

#[derive(Debug, Clone)]
struct Style {
    separator: u8,
    line_end: Terminator,
    quoting: QuoteStyle,
    /// The decimal mark and the thousands separator.
    marks: (&'static str, &'static str),
    negative: &'static str,
    dates: &'static str,
    gap: &'static str,
    title: bool,
    footnote: bool,
    trailing_separator: bool,
    utf16: bool,
}

impl Value {
    fn read_as(&self) -> (Kind, String) {
        match self {
            Value::Text(text) => (Kind::Text, text.clone()),
            Value::Code(code) => (Kind::Text, format!("{code:06}")),
            Value::Integer(value) => (Kind::Number, value.to_string()),
            Value::Cents(cents) => (Kind::Number, (f64::from(*cents) / 100.0).to_string()),
            Value::Day(day) => (Kind::Date, day.to_string()),
            Value::YesNo(yes) => (Kind::YesNo, if *yes { "yes" } else { "no" }.to_owned()),
        }
    }

    fn written(&self, style: &Style) -> String {
        match self {
            Value::Cents(cents) => {
                let whole = (cents.unsigned_abs() / 100).to_string();
                let groups: Vec<_> = whole.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
                let size = format!(
                    "{}{}{:02}",
                    groups.join(style.marks.1),
                    style.marks.0,
                    cents.unsigned_abs() % 100
                );
                if *cents < 0 { style.negative.replace('#', &size) } else { size }
            }
            Value::Day(day) => day.format(style.dates).to_string(),
            other => other.read_as().1,
        }
    }
}

fn columns() -> impl Strategy<Value = Vec<Vec<Option<Value>>>> {
    let first = NaiveDate::from_ymd_opt(1950, 1, 1).unwrap();
    (1..25usize).prop_flat_map(move |rows| {
        let of = |values: BoxedStrategy<Value>| vec(weighted(0.85, values), rows);
        let any_column = prop_oneof![
            of("[B-M][a-zé ,;|\t\"'\n]{0,12}[xzß]".prop_map(Value::Text).boxed()),
            of(any::<u16>().prop_map(Value::Code).boxed()),
            of(prop_oneof![any::<i64>(), -50..5000i64].prop_map(Value::Integer).boxed()),
            of(prop_oneof![any::<i32>(), -500..500i32].prop_map(Value::Cents).boxed()),
            of((0..30_000u64).prop_map(move |days| Value::Day(first + Days::new(days))).boxed()),
            of(any::<bool>().prop_map(Value::YesNo).boxed()),
        ];
        // A row with nothing in it is no row, so each has a key.
        let keys: Vec<_> = (0..rows).map(|row| Some(Value::Text(format!("K{row}")))).collect();
        vec(any_column, 1..6).prop_map(move |columns| [vec![keys.clone()], columns].concat())
    })
}

fn styles() -> impl Strategy<Value = Style> {
    let syntax = (
        select(b",;\t|".to_vec()),
        select(vec![Terminator::CRLF, Terminator::Any(b'\n'), Terminator::Any(b'\r')]),
        select(vec![QuoteStyle::Necessary, QuoteStyle::Always, QuoteStyle::NonNumeric]),
    );
    let spelling = (
        select(vec![(".", ""), (".", ","), (".", "'"), (",", ""), (",", "."), (",", "\u{a0}")]),
        select(vec!["-#", "−#", "(#)", "#-"]),
        select(vec!["%Y-%m-%d", "%d/%m/%Y", "%-m/%-d/%Y", "%d.%m.%Y", "%-d %b %Y", "%B %-d, %Y"]),
        select(vec!["", "NA", "-"]),
    );
    (syntax, spelling, any::<[bool; 4]>()).prop_map(
        |((separator, line_end, quoting), (marks, negative, dates, gap), flags)| {
            let [title, footnote, trailing_separator, utf16] = flags;
            Style {
                separator,
                line_end,
                quoting,
                marks,
                negative,
                dates,
                gap,
                title,
                footnote,
                trailing_separator,
                utf16,
            }
        },
    )
}

fn kind_of(values: &[Option<Value>]) -> Kind {
    values.iter().flatten().next().map_or(Kind::Text, |value| value.read_as().0)
}

fn write(columns: &[Vec<Option<Value>>], style: &Style) -> Vec<u8> {
    let mut builder = WriterBuilder::new();
    builder.delimiter(style.separator).terminator(style.line_end).quote_style(style.quoting).flexible(true);
    let mut writer = builder.from_writer(Vec::new());
    let mut line = |mut cells: Vec<String>| {
        cells.extend(style.trailing_separator.then(String::new));
        writer.write_record(cells).unwrap();
    };
    if style.title {
        line(vec!["Monthly report".into()]);
    }
    line((0..columns.len()).map(|at| format!("name {at}")).collect());
    for row in 0..columns[0].len() {
        let gap = |values| if kind_of(values) == Kind::Text { "" } else { style.gap }.to_owned();
        line(
            columns
                .iter()
                .map(|values| values[row].as_ref().map_or_else(|| gap(values), |value| value.written(style)))
                .collect(),
        );
    }
    if style.footnote {
        line(vec!["Source: the ledger".into()]);
    }
    let text = String::from_utf8(writer.into_inner().unwrap()).unwrap();
    if style.utf16 {
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
    } else {
        text.into_bytes()
    }
}

proptest! {
    #![proptest_config(Config { cases: 600, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_written_table_reads_back(columns in columns(), style in styles()) {
        let bytes = write(&columns, &style);
        let table = read(&bytes);
        prop_assert_eq!(table.names().len(), columns.len(), "{:?}", String::from_utf8_lossy(&bytes));
        for (at, values) in columns.iter().enumerate() {
            if notes(&table, NoteKind::Ambiguous).iter().any(|note| note.column.as_ref() == Some(&table.names()[at])) {
                let fits_both = |value: &Value| matches!(value, Value::Day(day) if chrono::Datelike::day(day) <= 12);
                prop_assert!(style.dates.contains('/') && values.iter().flatten().all(fits_both));
                continue;
            }
            let expected = values.iter().map(|value| value.as_ref().map(|value| value.read_as().1).unwrap_or_default());
            let found = (table.kind(at), column(&table, at));
            prop_assert_eq!(found, (kind_of(values), expected.collect()), "{:?}", String::from_utf8_lossy(&bytes));
        }
    }

    #[test]
    fn no_text_makes_the_reader_panic(text in r#"([,;\t"'\\\r\n .:/#=(é€%-]|[0-9]{1,4}|Total|May|sep=|\n){0,40}"#) {
        if let Ok(table) = Table::read(source("t.txt", &text), &ReadOptions::default()) {
            table.write_arrow(&mut Vec::new()).unwrap();
            for at in 0..table.names().len() {
                prop_assert!(table.profile(at).missing <= table.rows());
                table.header_span(&text, at);
                table.cell_at(&text, at, 2);
            }
        }
        let cells = [Some(text.as_str())];
        prop_assert_eq!(helpers::to_seconds(&cells).0.len(), 1);
        let _ = (helpers::to_number(&cells, -1), helpers::to_date(&cells, None), helpers::to_date(&cells, Some(&text)));
    }
}
