//! Python literals, written and read.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

/// What `repr()` escapes besides the quote: a backslash, and Unicode's "Other" and "Separator" but for a space.
static UNPRINTABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[\\\p{C}\p{Z}--[ ]]").expect("a valid pattern"));

/// A Python literal for this text, as `repr()` writes it.
pub fn quote(text: &str) -> String {
    quote_with(text, if text.contains('\'') && !text.contains('"') { '"' } else { '\'' })
}

/// A Python literal for this value, on one line, with the double quotes that formatters prefer.
pub fn python(value: &Value) -> String {
    let joined = |items: Vec<String>| items.join(", ");
    match value {
        Value::Null => "None".into(),
        Value::Bool(true) => "True".into(),
        Value::Bool(false) => "False".into(),
        Value::Number(number) => number.to_string(),
        Value::String(text) => {
            quote_with(text, if text.contains('"') && !text.contains('\'') { '\'' } else { '"' })
        }
        Value::Array(items) => format!("[{}]", joined(items.iter().map(python).collect())),
        Value::Object(pairs) => {
            let pair = |(key, value): (&String, &Value)| {
                format!("{}: {}", python(&key.as_str().into()), python(value))
            };
            format!("{{{}}}", joined(pairs.iter().map(pair).collect()))
        }
    }
}

fn quote_with(text: &str, mark: char) -> String {
    let escaped =
        UNPRINTABLE.replace_all(text, |found: &Captures| found[0].chars().map(escape).collect::<String>());
    format!("{mark}{}{mark}", escaped.replace(mark, &format!("\\{mark}")))
}

pub fn escape(c: char) -> String {
    match (c, u32::from(c)) {
        ('\\' | '\n' | '\r' | '\t', _) => c.escape_default().to_string(),
        (_, code @ ..0x100) => format!("\\x{code:02x}"),
        (_, code @ ..0x1_0000) => format!("\\u{code:04x}"),
        (_, code) => format!("\\U{code:08x}"),
    }
}

/// The value of a string literal. None for bytes, f-strings, named characters and anything malformed.
pub fn decode(literal: &str) -> Option<String> {
    let (prefix, quoted) = literal.split_at(literal.find(['\'', '"'])?);
    let mark =
        if quoted.starts_with("'''") || quoted.starts_with("\"\"\"") { &quoted[..3] } else { &quoted[..1] };
    let body = quoted.strip_prefix(mark)?.strip_suffix(mark)?.replace("\r\n", "\n").replace('\r', "\n");
    match prefix {
        "r" | "R" => Some(body),
        "" | "u" | "U" => unescape(&body),
        _ => None,
    }
}

fn unescape(body: &str) -> Option<String> {
    let mut value = String::new();
    let mut rest = body;
    while let Some((plain, escaped)) = rest.split_once('\\') {
        value.push_str(plain);
        let letter = escaped.chars().next()?;
        let coded = |digits: std::ops::Range<usize>, radix| {
            let code = u32::from_str_radix(escaped.get(digits.clone())?, radix).ok()?;
            Some((Some(char::from_u32(code)?), digits.end))
        };
        let (character, length) = match letter {
            '\n' => (None, 1),
            '\\' | '\'' | '"' => (Some(letter), 1),
            'x' => coded(1..3, 16)?,
            'u' => coded(1..5, 16)?,
            'U' => coded(1..9, 16)?,
            '0'..='7' => coded(0..escaped.chars().take(3).take_while(|c| c.is_digit(8)).count(), 8)?,
            'N' => return None,
            _ => match "abtnvfr".find(letter) {
                Some(index) => (Some(char::from(b"\x07\x08\t\n\x0b\x0c\r"[index])), 1),
                None => (Some('\\'), 0),
            },
        };
        value.extend(character);
        rest = &escaped[length..];
    }
    Some(value + rest)
}
