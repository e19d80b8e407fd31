use askdf_table::{Kind, NoteKind, Table};
use serde_json::json;

use crate::{assert_grids, column, fixed, grid, notes, read, try_read};

/// A column from cells joined by bars.
fn table_of(cells: &str) -> Table {
    read(cells.split('|').fold("id,x\n".to_owned(), |text, cell| format!("{text}r,\"{cell}\"\n")))
}

#[track_caller]
fn assert_columns(kind: Kind, cases: &[(&str, &str)]) {
    let found = cases.iter().map(|&(cells, expected)| (cells, table_of(cells), expected));
    let found =
        found.map(|(cells, table, expected)| (cells, table.kind(1), column(&table, 1).join("|"), expected));
    let wrong: Vec<_> =
        found.filter(|(_, found, values, expected)| (*found, values.as_str()) != (kind, *expected)).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn numbers_as_people_write_them() {
    assert_columns(
        Kind::Number,
        &[
            ("1,234.5|12|-0.25|.5", "1234.5|12|-0.25|0.5"),
            ("1.234,5|12|7,25", "1234.5|12|7.25"),
            ("1\u{202f}234,5|2 000", "1234.5|2000"),
            ("1'234.50|12,34,567", "1234.5|1234567"),
            ("40,036|512", "40036|512"),
            ("1.234.567|5", "1234567|5"),
            ("$5|-$7.50|$-1|($1,200.00)|$ -", "5|-7.5|-1|-1200|"),
            ("5 €|1.200,50 €", "5|1200.5"),
            ("USD 5|7 USD", "5|7"),
            ("12%|0.5 %|0", "12|0.5|0"),
            ("−3|4-|+5|１２", "-3|-4|5|12"),
            ("1.5E+03|2e-2|1e5", "1500|0.02|100000"),
            ("1|NA|None|-|#DIV/0!|:|", "1||||||"),
            ("9223372036854775807||-1234567890123456789", "9223372036854775807||-1234567890123456789"),
            ("18446744073709551615|1", "18446744073709551615|1"),
            ("0.30000000000000004|1", "0.30000000000000004|1"),
        ],
    );
}

#[test]
fn what_only_looks_like_a_number_stays_as_written() {
    let cases = [
        "007|120",
        "+4930123456|+4930123457",
        "12E3|5",
        "123456789012345678901234|1",
        "$5|€4",
        "12%|0.3",
        "2006|(2011)",
        "1.|2.",
        "192.168.100.200|172.217.160.142",
        "1.5|2,5",
        "1|2|about 3",
        "NA|ZA|None|-",
        "NA|NA",
        "N|N",
        "2023-05|2023-06",
        "10:30|11:45",
        "1.2.10|1.3.11",
        "9-3-12|8-4-11",
        "yes|no|None",
    ];
    assert_columns(Kind::Text, &cases.map(|cells| (cells, cells)));
    assert_columns(Kind::Text, &[("NULL|Null|x", "|Null|x")]);
}

#[test]
fn one_slip_does_not_turn_thousands_into_decimals() {
    let table = table_of(&format!("{}1,1024", "19,929|".repeat(30)));
    assert_eq!(table.kind(1), Kind::Text);
}

#[test]
fn dates_in_the_usual_spellings() {
    assert_columns(
        Kind::Date,
        &[
            ("2024-01-31|2024/2/1|2024年3月5日|N/A", "2024-01-31|2024-02-01|2024-03-05|"),
            ("04/03/2025|27/03/2025", "2025-03-04|2025-03-27"),
            ("4/3/25|3/27/99", "2025-04-03|1999-03-27"),
            ("01.02.2024|03.04.2024", "2024-02-01|2024-04-03"),
            (
                "31 Jan 2024|Sept. 3rd, 2024|17-Apr-75|Mon, 1 July 2024",
                "2024-01-31|2024-09-03|1975-04-17|2024-07-01",
            ),
            ("1/31/2024 12:05 AM|2/1/2024 1:00:09 pm", "2024-01-31T00:05:00|2024-02-01T13:00:09"),
            (
                "2024-01-31T23:30:00.250+02:00|2024-02-01 01:00+02:00",
                "2024-01-31T23:30:00.250|2024-02-01T01:00:00",
            ),
            ("2024-01-31T23:30:00Z|2024-02-01T01:00:00+02:00", "2024-01-31T23:30:00|2024-01-31T23:00:00"),
        ],
    );
    assert_grids(&[
        ("OrderDate,n\n44941,1\n", "OrderDate|n / 2023-01-15|1"),
        ("date,n\n1-13-24,1\n", "date|n / 2024-01-13|1"),
        ("at,n\n2024-01-05 10:00 EST,1\n", "at|n / 2024-01-05T10:00:00|1"),
        ("date,n\n20240131,1\n", "date|n / 2024-01-31|1"),
        ("Sales to date,n\n44941,1\n", "Sales to date|n / 44941|1"),
    ]);
}

#[test]
fn yes_and_no() {
    assert_columns(Kind::YesNo, &[("Yes|no||n/a", "yes|no||"), ("TRUE|False", "yes|no"), ("Y|N", "yes|no")]);
    assert_eq!(table_of("0|1").kind(1), Kind::Number);
}

#[test]
fn dates_that_fit_both_orders_are_not_guessed() {
    let text = "day,n\n01/02/2024,1\n03/04/2024,2\n";
    let table = read(text);
    let note = notes(&table, NoteKind::Ambiguous)[0];
    assert_eq!((note.column.as_deref(), table.kind(0)), (Some("day"), Kind::Text));
    assert!(note.message.contains("dates={\"day\": \"%d/%m/%Y\"}"), "{}", note.message);
    assert_eq!(column(&fixed(text, &table, note, 0), 0), ["2024-02-01", "2024-04-03"]);
    assert_eq!(column(&fixed(text, &table, note, 1), 0), ["2024-01-02", "2024-03-04"]);

    let text = "day,n\n24/01/03,1\n24/02/27,2\n";
    let table = read(text);
    assert_eq!(
        column(&fixed(text, &table, notes(&table, NoteKind::Ambiguous)[0], 1), 0),
        ["2024-01-03", "2024-02-27"]
    );

    let text = "day,n\n13/02/2024,1\n02/13/2024,2\n";
    let table = read(text);
    assert_eq!(column(&fixed(text, &table, notes(&table, NoteKind::Ambiguous)[0], 0), 0), ["2024-02-13", ""]);
}

#[test]
fn a_neighbour_settles_the_decimal_mark() {
    assert_grids(&[
        ("a;b\n12.450;1,5\n", "a|b / 12450|1.5"),
        ("a;b\n12.450;1.5\n", "a|b / 12.45|1.5"),
        ("a;b\n12,450;1,5\n", "a|b / 12.45|1.5"),
        ("a;b\n52.5201;1,5\n", "a|b / 52.5201|1.5"),
        ("a,b\n12.450,1\n", "a|b / 12.45|1"),
    ]);
    let text = "a;b\n12.450;1\n900;2\n";
    let table = read(text);
    let note = notes(&table, NoteKind::Ambiguous)[0];
    assert_eq!(column(&fixed(text, &table, note, 0), 0), ["12.45", "900"]);
    assert_eq!(column(&fixed(text, &table, note, 1), 0), ["12450", "900"]);
}

#[test]
fn a_column_of_mostly_numbers_names_the_cell_that_keeps_it_text() {
    let text = "a,n\nx,1\ny,about 2\nz,3\n";
    let table = read(text);
    let note = notes(&table, NoteKind::Guess)[0];
    assert_eq!(note.line, Some(2));
    let forced = fixed(text, &table, note, 0);
    assert_eq!(column(&forced, 1), ["1", "", "3"]);
    assert!(notes(&forced, NoteKind::SetAside)[0].message.contains("about 2"));
}

#[test]
fn options_override_types() {
    let with = |text, keywords| grid(&try_read(text, keywords).unwrap());
    assert_eq!(with("a,b\n1.50,007\n", json!({"types": {"a": "text", "b": "number"}})), "a|b / 1.50|7");
    assert_eq!(with("a,b\nNA,-99\nx,5\n", json!({"missing": ["NA", "-99"]})), "a|b / | / x|5");
    assert_eq!(
        with("a,b\n24-01-15,2023|05\n", json!({"dates": {"a": "%y-%m-%d", "b": "%Y|%m"}})),
        "a|b / 2024-01-15|2023-05-01"
    );
}

#[test]
fn guesses_hold_when_rows_are_added() {
    let guesses = read("Report\nday;n\n27/03/2025;1,5\n04/03/2025;2\nTotal;3,5\n").guesses();
    let expected = json!({"separator": ";", "header": 2, "decimal": ",", "dates": {"day": "%d/%m/%Y"}, "skip": ["Total"]});
    assert_eq!(serde_json::to_value(guesses).unwrap(), expected);
    let later =
        try_read("Report\nday;n\n04/03/2025;2\n05/03/2025;1.000\n06/03/2025;4\nTotal;1.006\n", expected)
            .unwrap();
    assert_eq!(grid(&later), "day|n / 2025-03-04|2 / 2025-03-05|1000 / 2025-03-06|4");
    assert_eq!(serde_json::to_value(read("a,b\nx,1\n").guesses()).unwrap(), json!({}));
}

#[test]
fn profiles_and_ids() {
    let table = read("a,n\nx,10\ny,\nx,0\nz,10\n");
    let (text, numbers) = (table.profile(0), table.profile(1));
    assert_eq!((text.distinct, &text.top[0], &text.range), (3, &("x".to_owned(), 2), &None));
    assert_eq!(table.values(0).collect::<Vec<_>>(), ["x", "y", "z"]);
    assert_eq!((numbers.missing, numbers.range.clone()), (1, Some(("0".into(), "10".into()))));
    assert_eq!(numbers.histogram, [1, 0, 0, 0, 0, 0, 0, 0, 0, 2]);
    assert_eq!(table.id(), read("a,n\nx,10\ny,\nx,0\nz,10\n").id());
    assert_ne!(table.id(), read("a,n\nx,10\ny,\nx,0\nz,11\n").id());
}

#[test]
fn a_name_tells_codes_from_amounts_and_dates() {
    assert_grids(&[
        ("version,price\n1.10,1.10\n1.1,1.1\n", "version|price / 1.10|1.1 / 1.1|1.1"),
        ("version,n\n1.0,1\n2.5,2\n", "version|n / 1|1 / 2.5|2"),
        ("phone,n\n612 345 678,612 345 678\n", "phone|n / 612 345 678|612345678"),
        ("sort code,n\n20-11-15,1\n30-10-12,2\n", "sort code|n / 20-11-15|1 / 30-10-12|2"),
    ]);
}

#[test]
fn firsts_of_the_month_fit_both_orders() {
    for cells in ["1/1/2023|2/1/2023|3/1/2023", "11/1/2022|12/1/2022|1/1/2023"] {
        assert_eq!(notes(&table_of(cells), NoteKind::Ambiguous).len(), 1, "{cells}");
    }
}

#[test]
fn points_that_may_part_thousands_are_not_guessed_between_tabs() {
    assert_eq!(notes(&read("a\tn\nx\t126.329\ny\t850\n"), NoteKind::Ambiguous).len(), 1);
    assert_grids(&[("a\tn\nx\t1.125\ny\t2\n", "a|n / x|1.125 / y|2")]);
    assert!(table_of("1.058.450|12").notes()[0].message.contains("points between thousands"));
}
