use std::sync::LazyLock;

use regex::Regex;

use super::{present, tallied};
use crate::note::excerpt;
use crate::parse::number::{self, Mark, is_currency, is_minus, is_year};
use crate::{Decimal, TableError};

/// Digits with the marks that may stand inside a number; which of them do is decided afterwards.
static FIGURE: LazyLock<Regex> = LazyLock::new(|| {
    let spaced = r"[0-9]{1,3}(?: [0-9]{3})+(?:[.,][0-9]+)?(?-u:\b)";
    Regex::new(&format!(r"{spaced}|[0-9]+(?:[.,'’][0-9]+)*(?:[eE][-+][0-9]+)?|(?-u:\B)\.[0-9]+"))
        .expect("the pattern is fixed")
});

/// The `nth` number in each text, counted from 0, or from the end if negative.
pub fn to_number(cells: &[Option<&str>], nth: isize) -> Result<(Vec<Option<f64>>, usize), TableError> {
    let texts = present(cells);
    let decimal = decimal_mark(texts.iter().flatten().map(AsRef::as_ref), nth)?;
    let pick = |text: &str| at(numbers_in(text, decimal), nth);
    Ok(tallied(&texts, texts.iter().map(|text| pick(text.as_ref()?)).collect()))
}

fn at<T>(items: Vec<T>, nth: isize) -> Option<T> {
    let place = if nth < 0 { items.len().checked_add_signed(nth)? } else { nth as usize };
    items.into_iter().nth(place)
}

/// The mark that more of the `nth` figures prove; with no proof the point, as in a CSV file. Other figures have no
/// say, since "120,541 (20,6%)" is common.
fn decimal_mark<'a>(texts: impl Iterator<Item = &'a str>, nth: isize) -> Result<Decimal, TableError> {
    let (mut points, mut commas, mut doubts, mut doubtful) = (0, 0, 0, None);
    for text in texts.filter(|text| text.contains(['.', ','])) {
        let figures = match number::parse_either(text) {
            Some(_) => vec![text],
            None => FIGURE.find_iter(text).map(|found| found.as_str()).collect(),
        };
        let Some(figure) = at(figures, nth).filter(|figure| !is_list_of_years(figure)) else { continue };
        let mark = |decimal| number::parse(figure, decimal).map(|number| number.mark);
        match [Decimal::Point, Decimal::Comma].map(mark) {
            [Some(Mark::Only), _] => points += 1,
            [_, Some(Mark::Only)] => commas += 1,
            [Some(Mark::Either), _] => {
                doubts += usize::from(figure.contains(','));
                doubtful = doubtful.or(Some(figure));
            }
            _ => {}
        }
    }
    match doubtful {
        Some(figure) if points == commas && points > 0 => Err(TableError::Ambiguous(format!(
            "{} is ambiguous, because the column has both decimal points and decimal commas; give the column a type \
             and set decimal=\".\" or decimal=\",\".",
            excerpt(figure)
        ))),
        _ => Ok(if commas > points && !number::outweighed(commas, doubts) {
            Decimal::Comma
        } else {
            Decimal::Point
        }),
    }
}

fn is_list_of_years(figure: &str) -> bool {
    figure.contains(',') && figure.split(',').all(|part| part.parse().is_ok_and(is_year))
}

fn numbers_in(text: &str, decimal: Decimal) -> Vec<f64> {
    let parse = |figure| number::parse(figure, decimal).or_else(|| number::parse(figure, decimal.other()));

    if let Some(number) =
        parse(text).filter(|number| !is_list_of_years(text) && (number.value.is_finite() || !number.code))
    {
        // "(2011)" and "1999-" are years.
        let year = number.accounting && number.unit.is_empty() && !number.grouped && is_year(-number.value);
        return vec![if year { -number.value } else { number.value }];
    }
    let mut numbers = Vec::new();
    for found in FIGURE.find_iter(text) {
        let (before, after) = (&text[..found.start()], &text[found.end()..]);
        match parse(found.as_str()).filter(|_| !is_list_of_years(found.as_str())) {
            Some(number) => {
                let size =
                    format!("{}e{}", number.value, magnitude(before, after)).parse().unwrap_or(number.value);
                numbers.push(if is_negative(before) { -size } else { size });
            }
            None => numbers.extend(
                found.as_str().split(['.', ',', '\'', '’', ' ']).filter_map(|part| part.parse::<f64>().ok()),
            ),
        }
    }
    numbers
}

/// A dash is a minus unless it joins two things, as in "21–14", "4 -3" and "B-52".
fn is_negative(before: &str) -> bool {
    before.trim_end_matches(is_currency).strip_suffix(is_minus).is_some_and(|before| {
        !before.ends_with(|c: char| c.is_alphanumeric() || is_minus(c) || matches!(c, ')' | '%' | '.'))
            && !before.trim_end().ends_with(|c: char| c.is_ascii_digit())
    })
}

/// The power of ten of a following word. A lone "m" means metres unless there is a currency.
fn magnitude(before: &str, after: &str) -> u32 {
    let word = after.trim_start_matches(' ').split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
    let (money, attached) = (before.trim_end().ends_with(is_currency), !after.starts_with(' '));
    match word.to_lowercase().as_str() {
        "thousand" => 3,
        "k" if money || attached => 3,
        "million" | "millions" | "mln" => 6,
        "m" | "mn" | "mm" | "mil" if money => 6,
        "m" if attached && word == "M" => 6,
        "billion" | "billions" | "bn" => 9,
        "b" if money => 9,
        "trillion" => 12,
        _ => 0,
    }
}
