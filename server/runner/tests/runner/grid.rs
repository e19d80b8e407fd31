use askdf_runner::{Grid, display};
use serde_json::{Value, json};

fn grid(columns: &[&str], rows: Value, total_rows: usize, labels: usize) -> Grid {
    let columns = columns.iter().map(|name| name.to_string()).collect();
    Grid { columns, rows: serde_json::from_value(rows).unwrap(), total_rows, labels }
}

#[test]
fn a_grouped_result_has_bars_and_its_numbers_line_up() {
    let rows = json!([["東京", 100], ["Oslo", 12.5], ["Rome", 0], ["Bern", 1]]);
    let lines = [
        "City  Sales",
        "東京  100    ████████████████████",
        "Oslo   12.5  ██▌",
        "Rome    0",
        "… 6 more rows",
    ];
    assert_eq!(grid(&["City", "Sales"], rows, 9, 1).aligned(3), lines.join("\n"));
}

#[test]
fn negative_amounts_get_no_bars() {
    assert_eq!(grid(&["", ""], json!([["a", -1], ["b", 2]]), 2, 1).aligned(9), "a  -1\nb   2");
}

#[test]
fn cells_stay_on_their_line_and_within_a_width() {
    let text = grid(&["a\nb"], json!([["\u{1b}[2J\u{202e}"], ["x".repeat(99)]]), 2, 0).aligned(9);
    assert_eq!(text, format!("a\\nb\n\\u{{1b}}[2J\\u{{202e}}\n{}…", "x".repeat(47)));
    assert_eq!(grid(&["Name"], json!([]), 0, 0).aligned(9), "Name\n(no rows)");
}

#[test]
fn numbers_are_shown_without_their_noise() {
    for (value, shown) in [
        (json!(0.1 + 0.2), "0.3"),
        (json!(2756.0 / 3.0), "918.666667"),
        (json!(-0.000_123_456_78), "-0.000123457"),
        (json!(99.999_999_99), "100"),
        (json!(1_234_567_890_123.450_2), "1234567890123.45"),
        (json!(1.5e300), "1.50000e300"),
        (json!(9_007_199_254_740_993_123_u64), "9007199254740993123"),
    ] {
        assert_eq!(display(&value), shown);
    }
}
