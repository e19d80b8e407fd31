//! Whether a given answer is the gold one.

mod wikitq;

use askdf_answer::item_text;
use serde_json::Value;

pub use wikitq::canon;

pub enum Gold {
    NoAnswer,
    Items {
        items: Vec<String>,
        ordered: bool,
    },
    /// Scored by the data set's official rules; `canon` reads each item as a number or date.
    WikiTq {
        items: Vec<String>,
        canon: Vec<String>,
    },
}

impl Gold {
    pub fn accepts(&self, given: Option<&[Value]>) -> bool {
        let Some(given) = given.map(texts) else { return matches!(self, Gold::NoAnswer) };
        match self {
            Gold::NoAnswer => false,
            Gold::Items { items, ordered: true } => {
                items.len() == given.len() && items.iter().zip(&given).all(|(gold, given)| same(gold, given))
            }
            Gold::Items { items, ordered: false } => pair_off(items, given, same),
            Gold::WikiTq { items, canon } => wikitq::matches(items, canon, &given),
        }
    }

    /// The fuzzy match: order is free, numbers may be 1% off, and a text may hold the other as whole words.
    pub fn nearly_accepts(&self, given: Option<&[Value]>) -> bool {
        let (Gold::Items { items, .. } | Gold::WikiTq { items, .. }) = self else {
            return self.accepts(given);
        };
        self.accepts(given) || given.is_some_and(|given| pair_off(items, texts(given), near))
    }

    /// Another answer as the gold, under the same rules.
    pub fn with_items(&self, items: &[Value]) -> Gold {
        let items = texts(items);
        match self {
            Gold::WikiTq { .. } => Gold::WikiTq { canon: items.clone(), items },
            _ => Gold::Items { items, ordered: false },
        }
    }
}

fn texts(items: &[Value]) -> Vec<String> {
    items.iter().map(item_text).collect()
}

fn pair_off(gold: &[String], mut given: Vec<String>, is_match: fn(&str, &str) -> bool) -> bool {
    let mut take =
        |item: &String| given.iter().position(|other| is_match(item, other)).map(|at| given.remove(at));
    gold.iter().all(|item| take(item).is_some()) && given.is_empty()
}

/// Equal as text, or as numbers to two decimals (half a percent below 1). A code must be exact.
fn same(gold: &str, given: &str) -> bool {
    let (gold, given) = (plain(gold), plain(given));
    let is_code = gold.bytes().all(|b| b.is_ascii_digit())
        && (gold.len() >= 15 || gold.len() > 1 && gold.starts_with('0'));
    match (gold.parse::<f64>(), given.parse::<f64>()) {
        _ if gold == given => true,
        (Ok(a), Ok(b)) if !is_code => (a - b).abs() <= if a.abs() >= 1.0 { 0.0051 } else { a.abs() * 0.005 },
        _ => false,
    }
}

fn plain(text: &str) -> String {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
    match text.trim_end_matches("t00:00:00").trim_end_matches(" 00:00:00") {
        "true" => "yes".to_owned(),
        "false" => "no".to_owned(),
        other => other.to_owned(),
    }
}

fn near(gold: &str, given: &str) -> bool {
    if let (Ok(a), Ok(b)) = (canon(gold).parse::<f64>(), canon(given).parse::<f64>()) {
        let is_whole = a.fract() == 0.0 && b.fract() == 0.0;
        return a == b || !is_whole && (a - b).abs() <= a.abs() * 0.01;
    }
    let spaced = |text: &str| {
        let text = wikitq::normalise(&plain(text));
        let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        format!(" {} ", words.collect::<Vec<_>>().join(" "))
    };
    let (gold, given) = (spaced(gold), spaced(given));
    !gold.trim().is_empty() && !given.trim().is_empty() && (gold.contains(&given) || given.contains(&gold))
}
