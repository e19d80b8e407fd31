use std::sync::LazyLock;

use regex::Regex;

use super::{present, tallied};
use crate::TableError;
use crate::note::excerpt;
use crate::parse::date::{self, Evidence, Order, Written, midnight, month_named};

/// The year of a date that has none: a leap year that no one will take for a real one.
const NO_YEAR: u32 = 1904;

static WORD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("[0-9]+|[A-Za-z]+").expect("the pattern is fixed"));

/// The first date in each text, in microseconds since 1970. A missing day or month is the first.
pub fn to_date(
    cells: &[Option<&str>],
    format: Option<&str>,
) -> Result<(Vec<Option<i64>>, usize), TableError> {
    let texts = present(cells);
    let read = |text: &str| match format {
        Some(format) => {
            date::parse_as(text, format).or_else(|| date::parse_as(&text[find_whole(text)?.1], format))
        }
        None => date::parse(text).or_else(|| find(text)),
    };
    let dates: Vec<Option<Written>> = texts.iter().map(|text| read(text.as_ref()?)).collect();
    let mut evidence = Evidence::default();
    dates
        .iter()
        .enumerate()
        .for_each(|(row, written)| written.iter().for_each(|written| evidence.add(row, written)));
    let Some(order) = evidence.order() else {
        let (example, formats) = evidence.doubtful.map_or_else(Default::default, |(row, written)| {
            (
                excerpt(cells[row].unwrap_or_default()),
                [Order::DayFirst, Order::MonthFirst].map(|order| written.format(order)),
            )
        });
        return Err(TableError::Ambiguous(format!(
            "The dates are ambiguous: {example} fits both day first and month first, and the other cells don't settle \
             it; give to_date the format \"{}\" or \"{}\".",
            formats[0], formats[1]
        )));
    };
    Ok(tallied(&texts, dates.iter().map(|written| evidence.micros(written.as_ref()?, order)).collect()))
}

/// The first complete date, and its bytes.
fn find_whole(text: &str) -> Option<(Written, std::ops::Range<usize>)> {
    WORD.find_iter(text).find_map(|word| {
        let (written, rest) = date::prefix(&text[word.start()..])?;
        Some((written, word.start()..text.len() - rest.len()))
    })
}

/// Of a span such as "30 August – 20 September 1995", the start.
fn find(text: &str) -> Option<Written> {
    let words: Vec<_> = WORD
        .find_iter(text)
        .filter(|word| !["st", "nd", "rd", "th", "of"].contains(&word.as_str()))
        .collect();
    let number = |at: usize, digits: std::ops::RangeInclusive<usize>| {
        let word = words
            .get(at)
            .filter(|word| digits.contains(&word.len()) && !text[word.end()..].starts_with(':'))?;
        word.as_str().parse::<u32>().ok()
    };
    let year_at = |at: usize| number(at, 4..=4).filter(|year| (1000..3000).contains(year));
    let between = |at: usize| text[words[at].end()..words[at + 1].start()].trim();
    let named = words.iter().enumerate().find_map(|(at, word)| Some((at, month_named(word.as_str())?)));
    if let Some((written, bytes)) = find_whole(text) {
        let spans_days = text[..bytes.start]
            .trim_end()
            .strip_suffix(['-', '–', '—'])
            .is_some_and(|before| before.trim_end().ends_with(|c: char| c.is_ascii_digit()));
        let is_first = named.is_none_or(|(at, _)| bytes.start <= words[at].start());
        if is_first && !(spans_days && named.is_some()) {
            return Some(written);
        }
    }
    if let Some((at, month)) = named {
        let year = (at..words.len()).chain((0..at).rev()).find_map(year_at);
        let before = at.checked_sub(1).filter(|&day| number(day, 1..=2).is_some());
        let before = before.map(|day| match day.checked_sub(1) {
            Some(start)
                if number(start, 1..=2).is_some() && ["-", "–", "—", "/", "&"].contains(&between(start)) =>
            {
                start
            }
            _ => day,
        });
        let day = number(before.unwrap_or(at + 1), 1..=2);
        // A month's name alone is a date only if it is the whole text: "May" is also a name and a verb.
        if year.is_some() || day.is_some() || words.len() == 1 {
            return midnight(year.unwrap_or(NO_YEAR), month, day.unwrap_or(1)).map(Written::certain);
        }
    }
    let at = (0..words.len()).find(|&at| year_at(at).is_some())?;
    let joined = |at: usize| at + 1 < words.len() && ["-", "/", "."].contains(&between(at));
    let is_month = |month: &u32| (1..=12).contains(month);
    let month = match (at.checked_sub(1).filter(|&before| joined(before)), joined(at)) {
        // A third number makes it a full date, and an impossible one.
        (Some(before), _) if number(before, 1..=2).is_some() => number(before, 1..=2)
            .filter(|month| is_month(month) && !before.checked_sub(1).is_some_and(joined))?,
        (_, true) if joined(at + 1) && number(at + 2, 1..=2).is_some() => return None,
        (_, true) => number(at + 1, 1..=2).filter(is_month).unwrap_or(1),
        _ => 1,
    };
    midnight(year_at(at)?, month, 1).map(Written::certain)
}
