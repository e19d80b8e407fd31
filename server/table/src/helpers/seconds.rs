use std::sync::LazyLock;

use regex::Regex;

use super::{present, tallied};
use crate::parse::number::is_minus;

static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"([0-9]+):([0-9]{1,2})(?::([0-9]{1,2}))?(?:[.,]([0-9]+))? ?(?i-u:([ap])\.?m\b)?")
        .expect("the pattern is fixed")
});
static PART: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"([0-9]+(?:[.,][0-9]+)?) ?([A-Za-z]+|''|['′"″]|)"#).expect("the pattern is fixed")
});

/// A duration in seconds: `3:11` is minutes and seconds, `1:02:03.4` has hours, and `1h 5m` names its units.
/// A time with am or pm gives the seconds since midnight.
pub fn to_seconds(cells: &[Option<&str>]) -> (Vec<Option<f64>>, usize) {
    let texts = present(cells);
    let signed =
        |text: &str| seconds(text).map(|seconds| if text.starts_with(is_minus) { -seconds } else { seconds });
    tallied(&texts, texts.iter().map(|text| signed(text.as_ref()?)).collect())
}

fn seconds(text: &str) -> Option<f64> {
    let Some(clock) = CLOCK.captures(text) else { return named_parts(text) };
    let part = |at: usize| clock.get(at).and_then(|digits| digits.as_str().parse::<u64>().ok());
    let (first, second) = (part(1).filter(|&first| first < 1 << 32)?, part(2)?);
    let whole = match (clock.get(5), part(3)) {
        (Some(half), third) => {
            let hour = first % 12 + if half.as_str().eq_ignore_ascii_case("p") { 12 } else { 0 };
            hour * 3600 + second * 60 + third.unwrap_or(0)
        }
        (None, Some(third)) => first * 3600 + second * 60 + third,
        (None, None) => first * 60 + second,
    };
    // As in "2 days 03:00:00".
    let front = &text[..clock.get(0)?.start()];
    let days = if front.contains("day") { named_parts(front).unwrap_or(0.0) } else { 0.0 };
    format!("{whole}.{}", clock.get(4).map_or("0", |fraction| fraction.as_str()))
        .parse()
        .ok()
        .map(|rest: f64| days + rest)
}

/// Adds up parts in falling units. A bare number is in seconds, or in the unit below the one before it.
fn named_parts(text: &str) -> Option<f64> {
    let (mut total, mut previous) = (None, f64::MAX);
    for part in PART.captures_iter(text) {
        let unit = match part[2].to_lowercase().as_str() {
            "w" | "week" | "weeks" => 604_800.0,
            "d" | "day" | "days" => 86_400.0,
            "h" | "hr" | "hrs" | "hour" | "hours" => 3600.0,
            "m" | "min" | "mins" | "minute" | "minutes" | "'" | "′" => 60.0,
            "s" | "sec" | "secs" | "second" | "seconds" | "\"" | "″" | "''" => 1.0,
            "ms" => 0.001,
            "" if total.is_none() => 1.0,
            "" if previous == 3600.0 || previous == 60.0 => previous / 60.0,
            // A record's mark, as in "10.97 A". A count of laps is no duration.
            word if total.is_none() && word.len() <= 2 && part[1].contains('.') => 1.0,
            _ => break,
        };
        if unit >= previous {
            break;
        }
        total = Some(total.unwrap_or(0.0) + part[1].replace(',', ".").parse::<f64>().ok()? * unit);
        previous = unit;
        if text[part.get(0)?.end()..].trim_start().starts_with('(') {
            break;
        }
    }
    total
}
