//! WikiTableQuestions' official matching rules.

use std::sync::LazyLock;

use askdf_table::helpers::to_date;
use regex::Regex;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

struct Item {
    text: String,
    meaning: Meaning,
}

#[derive(PartialEq)]
enum Meaning {
    Text,
    Number(f64),
    /// Year, month and day, each of which may be unknown.
    Date([Option<u32>; 3]),
}

/// Both sides are sets, of one size, and each gold item must match a given one.
pub fn matches(gold: &[String], canon: &[String], given: &[String]) -> bool {
    let (gold, given) = (set(gold, canon), set(given, given));
    let is_match = |a: &Item, b: &Item| match (&a.meaning, &b.meaning) {
        _ if a.text == b.text => true,
        (Meaning::Number(x), Meaning::Number(y)) => (x - y).abs() < 1e-6,
        (Meaning::Date(x), Meaning::Date(y)) => x == y,
        _ => false,
    };
    gold.len() == given.len() && gold.iter().all(|a| given.iter().any(|b| is_match(a, b)))
}

/// A gold item as a plain number or ISO date, for question files that come without their tagged file.
pub fn canon(item: &str) -> String {
    static QUANTITY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^[$£€]?(-?(?:\d{1,3}(?:,\d{3})+|\d*)(?:\.\d+)?)(?:%|st|nd|rd|th| [a-z]+)?$")
            .expect("valid")
    });
    if let Some(number) = QUANTITY.captures(item).map(|found| found[1].replace(',', "")) {
        return number;
    }
    let has_day_and_year = item.split(|c: char| !c.is_ascii_digit()).filter(|part| !part.is_empty()).count()
        >= 2
        && item.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty()).count() == 3;
    let moment =
        to_date(&[Some(item)], None).ok().and_then(|(dates, _)| dates[0]).filter(|_| has_day_and_year);
    let date = moment.and_then(chrono::DateTime::from_timestamp_micros);
    date.map_or_else(|| item.to_owned(), |date| date.date_naive().to_string())
}

fn set(texts: &[String], canon: &[String]) -> Vec<Item> {
    let mut items: Vec<Item> = Vec::new();
    for (text, canon) in texts.iter().zip(canon) {
        let item =
            Item { text: normalise(text), meaning: meaning(if canon.is_empty() { text } else { canon }) };
        let is_twin = |other: &Item| {
            other.meaning == item.meaning && (item.meaning != Meaning::Text || other.text == item.text)
        };
        if !items.iter().any(is_twin) {
            items.push(item);
        }
    }
    items
}

fn meaning(text: &str) -> Meaning {
    if let Some(number) = text.trim().parse::<f64>().ok().filter(|number| number.is_finite()) {
        return Meaning::Number(number);
    }
    let part = |part: &str| match part.to_lowercase().as_str() {
        "xx" | "xxxx" => Some(None),
        digits => digits.trim().parse::<u32>().ok().map(Some),
    };
    let within = |value: Option<u32>, most: u32| value.is_none_or(|value| (1..=most).contains(&value));
    match text.split('-').map(part).collect::<Option<Vec<_>>>().as_deref() {
        Some([None, None, None]) => Meaning::Text,
        Some([Some(year), None, None]) => Meaning::Number(f64::from(*year)),
        Some(&[year, month, day]) if within(month, 12) && within(day, 31) => {
            Meaning::Date([year, month, day])
        }
        _ => Meaning::Text,
    }
}

pub fn normalise(text: &str) -> String {
    let unified = text.nfkd().filter(|&c| !is_combining_mark(c)).map(|c| match c {
        '‘' | '’' | '´' | '`' => '\'',
        '“' | '”' => '"',
        '‐' | '‑' | '‒' | '–' | '—' | '−' => '-',
        other => other,
    });
    let unified = unified.collect::<String>();
    let mut text = unified.trim();
    while let Some(shorter) = without_trimming(text) {
        text = shorter.trim();
    }
    text.strip_suffix('.').unwrap_or(text).split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}

/// `text` less one trailing citation mark, one trailing parenthesis, or its enclosing quotes.
fn without_trimming(text: &str) -> Option<&str> {
    let before = |open: &str, close: char| {
        let inner = text.strip_suffix(close)?;
        let from = inner.rfind(close).map_or(0, |at| at + 1);
        let start = inner[from..].match_indices(open).map(|(at, _)| from + at).find(|&at| at > 0)?;
        Some(&text[..start])
    };
    let enclosed = |open: char, close: char| text.strip_prefix(open)?.strip_suffix(close);
    let is_number = |inner: &&str| !inner.is_empty() && inner.bytes().all(|byte| byte.is_ascii_digit());
    (text.strip_suffix(['•', '♦', '†', '‡', '*', '#', '+']))
        .or_else(|| before("[", ']'))
        .or_else(|| enclosed('[', ']').filter(is_number).map(|_| ""))
        .or_else(|| before(" (", ')'))
        .or_else(|| enclosed('"', '"').filter(|inner| !inner.contains('"')))
}
