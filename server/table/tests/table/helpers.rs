use askdf_table::helpers::{to_date, to_number, to_seconds};
use chrono::DateTime;

fn day(micros: Option<i64>) -> String {
    micros
        .and_then(DateTime::from_timestamp_micros)
        .map(|moment| moment.date_naive().to_string())
        .unwrap_or_default()
}

#[test]
fn the_nth_number_in_a_text() {
    let cases = [
        ("W 21–14", 0, 21.0),
        ("W 21–14", 1, 14.0),
        ("4 - 3", 1, 3.0),
        ("August 7, 1986 (age 27)", -1, 27.0),
        ("1st", 0, 1.0),
        ("B-52", 0, 52.0),
        ("269 (–19)", 1, -19.0),
        ("($1,200.50)", 0, -1200.5),
        ("(2011)", 0, 2011.0),
        ("4,600 kg[1]", 0, 4600.0),
        ("3,5 kg", 0, 3.5),
        ("120,541 (20,6%)", 0, 120_541.0),
        ("120,541 (20,6%)", 1, 20.6),
        ("09,380", 0, 9380.0),
        ("317 169 people", 0, 317_169.0),
        ("1972,1975", 1, 1975.0),
        ("£0.67m", 0, 670_000.0),
        ("100m", 0, 100.0),
        ("hit .250", 0, 0.25),
        ("No.5", 0, 5.0),
    ];
    let found = cases
        .map(|(text, nth, _)| (text, nth, to_number(&[Some(text)], nth).unwrap().0[0].unwrap_or(f64::NAN)));
    assert_eq!(found, cases);
}

#[test]
fn the_column_decides_the_decimal_mark_and_unread_cells_are_counted() {
    let cells = [Some("1.200 kg"), Some("7,5 kg"), Some("heavy"), Some("-"), None];
    assert_eq!(to_number(&cells, 0).unwrap(), (vec![Some(1200.0), Some(7.5), None, None, None], 1));
    assert!(to_number(&[Some("1.200"), Some("7,5"), Some("7.5")], 0).is_err());
}

#[test]
fn the_first_date_in_a_text() {
    let cases = [
        ("August 7, 1986 (age 27)", "1986-08-07"),
        ("May 5", "1904-05-05"),
        ("Sunday, 19 June 2:10pm", "1904-06-19"),
        ("July 6–8, 1984", "1984-07-06"),
        ("8–17 June 2001", "2001-06-08"),
        ("30 August – 20 September 1995", "1995-08-30"),
        ("January 1993 – December 12, 1995", "1993-01-01"),
        ("2005-02-26 (VHS)", "2005-02-26"),
        ("25/12/2012*", "2012-12-25"),
        ("1996-03", "1996-03-01"),
        ("07/2002", "2002-07-01"),
        ("ca. 1920", "1920-01-01"),
        ("2004–05", "2004-01-01"),
        ("31/02/2024", ""),
        ("2024-02-31", ""),
        ("Unknown", ""),
    ];
    let found = cases.map(|(text, _)| (text, day(to_date(&[Some(text)], None).unwrap().0[0])));
    assert_eq!(found, cases.map(|(text, day)| (text, day.to_owned())));
}

#[test]
fn the_order_of_day_and_month_is_never_guessed() {
    let cells = [Some("01/02/2024*"), Some("soon")];
    assert!(to_date(&cells, None).unwrap_err().to_string().contains("%d/%m/%Y"));
    let (dates, unreadable) = to_date(&cells, Some("%m/%d/%Y")).unwrap();
    assert_eq!((day(dates[0]).as_str(), unreadable), ("2024-01-02", 1));
    assert_eq!(day(to_date(&[cells[0], Some("13/02/2024")], None).unwrap().0[0]), "2024-02-01");
}

#[test]
fn durations() {
    let cases = [
        ("3:11", Some(191.0)),
        ("1:02:03.4", Some(3723.4)),
        ("+8:19.2", Some(499.2)),
        ("1:25:10 A", Some(5110.0)),
        ("10.6 (ht)", Some(10.6)),
        ("1h 5m", Some(3900.0)),
        ("4h 12' 30\"", Some(15_150.0)),
        ("2 days 01:00:00", Some(176_400.0)),
        ("7:05pm", Some(68_700.0)),
        ("+1 Lap", None),
        ("DNF", None),
    ];
    let (seconds, unreadable) = to_seconds(&cases.map(|(text, _)| Some(text)));
    assert_eq!((seconds, unreadable), (cases.map(|(_, seconds)| seconds).to_vec(), 2));
}
