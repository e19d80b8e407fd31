//! How one cell is read. The reader and the helpers share these rules.

pub mod date;
pub mod number;

/// Spellings of "no value". They count only in a column of numbers, dates or yes/no.
pub fn is_marker(cell: &str) -> bool {
    const WORDS: [&str; 26] = [
        "na",
        "n/a",
        "n.a.",
        "n.a",
        "n/d",
        "n.d.",
        "nan",
        "nat",
        "<na>",
        "null",
        "(null)",
        "none",
        "nil",
        "\\n",
        "?",
        ":",
        "#n/a",
        "#div/0!",
        "#value!",
        "#ref!",
        "#name?",
        "#num!",
        "#null!",
        "(blank)",
        "0000-00-00",
        "0000-00-00 00:00:00",
    ];
    // Accounting formats put the currency beside the dash.
    let bare = cell.trim_matches(|c| c == ' ' || number::is_currency(c));
    cell.is_empty()
        || (!bare.is_empty() && bare.chars().all(|c| matches!(c, '-' | '–' | '—' | '−' | '.' | '…')))
        || WORDS.iter().any(|word| word.eq_ignore_ascii_case(cell))
}

pub fn yes_no(cell: &str) -> Option<bool> {
    let among = |words: [&str; 3]| words.iter().any(|word| word.eq_ignore_ascii_case(cell));
    if among(["yes", "true", "y"]) { Some(true) } else { among(["no", "false", "n"]).then_some(false) }
}

/// What one cell looks like, for telling a header, a footnote or a shifted row from data.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Missing,
    Number,
    Date,
    YesNo,
    /// An e-mail or web address.
    Address,
    Text,
}

impl Shape {
    pub fn of(cell: &str) -> Shape {
        let address =
            || cell.contains("://") || cell.split_once('@').is_some_and(|(_, host)| host.contains('.'));
        if is_marker(cell) {
            Shape::Missing
        } else if number::parse_either(cell).is_some() {
            Shape::Number
        } else if date::parse(cell).is_some_and(|written| !written.terse) {
            Shape::Date
        } else if yes_no(cell).is_some() {
            Shape::YesNo
        } else if !cell.contains(' ') && address() {
            Shape::Address
        } else {
            Shape::Text
        }
    }

    pub fn is_typed(self) -> bool {
        !matches!(self, Shape::Missing | Shape::Text)
    }
}
