//! A number as people write it.

use unicode_normalization::UnicodeNormalization;

use crate::Decimal;

#[derive(Clone, Copy, Default)]
pub struct Number<'a> {
    pub value: f64,
    /// The exact value, where it is written with no fraction or exponent.
    pub whole: Option<i128>,
    /// Digits after the decimal mark.
    pub places: usize,
    pub mark: Mark,
    /// The currency or percent sign, or nothing.
    pub unit: &'a str,
    pub grouped: bool,
    /// Negative by brackets or a trailing minus.
    pub accounting: bool,
    /// Written like an identifier: `007`, `+4930123456`, `12E3`.
    pub code: bool,
}

/// What a number's points and commas prove.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub enum Mark {
    #[default]
    None,
    /// As `12.450`, which the other decimal mark reads too.
    Either,
    /// Only this decimal mark reads it.
    Only,
}

impl Decimal {
    pub(crate) fn other(self) -> Decimal {
        if self == Decimal::Point { Decimal::Comma } else { Decimal::Point }
    }

    fn byte(self) -> u8 {
        if self == Decimal::Point { b'.' } else { b',' }
    }
}

pub fn is_currency(c: char) -> bool {
    matches!(c, '$' | '¢' | '£' | '¥' | '฿' | '￥' | '\u{20a0}'..='\u{20c0}')
}

pub fn is_minus(c: char) -> bool {
    matches!(c, '-' | '−' | '–' | '‐' | '‑' | '－')
}

pub fn is_year(value: f64) -> bool {
    value.fract() == 0.0 && (1800.0..=2100.0).contains(&value)
}

/// Whether cells such as `1,1024` are too few among those such as `19,929` to prove a decimal comma. Where
/// trailing zeros are dropped, about one true decimal in ten is a proof.
pub fn outweighed(proofs: usize, doubtful: usize) -> bool {
    doubtful > 20 * proofs
}

/// Whether a text is a number with a point or a comma in it.
pub fn has_mark(cell: &str) -> bool {
    cell.contains(['.', ',']) && parse_either(cell).is_some()
}

pub fn parse_either(cell: &str) -> Option<Number<'_>> {
    parse(cell, Decimal::Point).or_else(|| parse(cell, Decimal::Comma))
}

/// Reads a whole, tidied cell.
#[inline]
pub fn parse(cell: &str, decimal: Decimal) -> Option<Number<'_>> {
    plain(cell, decimal).or_else(|| dressed(cell, decimal))
}

/// Digits with at most a minus and a decimal mark: nearly every cell of a big file.
#[inline]
fn plain(cell: &str, decimal: Decimal) -> Option<Number<'static>> {
    const POWERS: [f64; 16] =
        [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
    let digits = cell.strip_prefix('-').unwrap_or(cell).as_bytes();
    let (mut mantissa, mut point) = (0u64, None);
    for (at, &byte) in digits.iter().enumerate() {
        match byte {
            b'0'..=b'9' => mantissa = mantissa.wrapping_mul(10).wrapping_add(u64::from(byte - b'0')),
            _ if byte == decimal.byte() && point.is_none() => point = Some(at),
            _ => return None,
        }
    }
    let before = point.unwrap_or(digits.len());
    let places = digits.len() - point.map_or(before, |point| point + 1);
    if digits.is_empty() || (point.is_some() && places == 0) {
        return None;
    }
    let negative = digits.len() < cell.len();
    let (value, whole) = if before + places <= 15 {
        // Both operands are exact, so the quotient is correctly rounded.
        let (size, whole) = (mantissa as f64 / POWERS[places], i128::from(mantissa));
        if negative { (-size, -whole) } else { (size, whole) }
    } else if decimal == Decimal::Point {
        (cell.parse().ok()?, if point.is_none() { cell.parse().unwrap_or(i128::MAX) } else { 0 })
    } else {
        (
            cell.replace(',', ".").parse().ok()?,
            if point.is_none() { cell.parse().unwrap_or(i128::MAX) } else { 0 },
        )
    };
    let mark = match point {
        None => Mark::None,
        Some(1..=3) if places == 3 && (before > 1 || digits[0] != b'0') => Mark::Either,
        Some(_) => Mark::Only,
    };
    let code = before > 1 && digits[0] == b'0';
    Some(Number { value, whole: point.is_none().then_some(whole), places, mark, code, ..Number::default() })
}

/// Takes off signs, brackets and a unit, in whatever order they stand.
fn dressed(cell: &str, decimal: Decimal) -> Option<Number<'_>> {
    let (mut rest, mut unit, mut sign, mut accounting) = (cell, "", None, false);
    loop {
        rest = rest.trim_matches(' ');
        if sign.is_none()
            && let Some(inner) = rest.strip_prefix('(').and_then(|inner| inner.strip_suffix(')'))
        {
            (rest, sign, accounting) = (inner, Some(-1), true);
        } else if sign.is_none()
            && let Some(after) = rest.strip_prefix(|c| c == '+' || is_minus(c))
        {
            (rest, sign) = (after, Some(if rest.starts_with('+') { 1 } else { -1 }));
        } else if unit.is_empty()
            && let Some(split) = split_unit(rest)
        {
            (rest, unit) = split;
        } else if sign.is_none()
            && let Some(before) = rest.strip_suffix(['-', '−'])
        {
            (rest, sign, accounting) = (before, Some(-1), true);
        } else {
            break;
        }
    }
    let mut number = if rest.contains(|c| ('０'..='９').contains(&c)) {
        unsigned(&rest.nfkc().collect::<String>(), decimal)?
    } else {
        unsigned(rest, decimal)?
    };
    if sign == Some(-1) {
        (number.value, number.whole) = (-number.value, number.whole.map(|whole| -whole));
    }
    let phone = sign == Some(1) && unit.is_empty() && number.mark == Mark::None && number.value >= 1e8;
    Some(Number { unit, accounting, code: number.code || phone, ..number })
}

/// The text without its currency or percent sign, and that sign.
fn split_unit(text: &str) -> Option<(&str, &str)> {
    const WORDS: [&str; 24] = [
        "USD", "EUR", "GBP", "CHF", "JPY", "CAD", "AUD", "NZD", "CNY", "INR", "SEK", "NOK", "DKK", "PLN",
        "CZK", "BRL", "MXN", "ZAR", "kr.", "kr", "zł", "Kč", "Rs.", "Rs",
    ];
    let country = text.bytes().take(3).take_while(u8::is_ascii_uppercase).count();
    if let Some(rest) = text[country..].strip_prefix(is_currency) {
        return Some((rest, &text[..text.len() - rest.len()]));
    }
    if let Some(rest) = text.strip_suffix(|c| c == '%' || c == '％' || is_currency(c)) {
        return Some((rest, &text[rest.len()..]));
    }
    if !text.contains(char::is_alphabetic) {
        return None;
    }
    WORDS.iter().find_map(|&word| {
        // Without the space, "CAD104" would be money.
        let before = text.strip_prefix(word).filter(|rest| rest.starts_with(' '));
        Some((before.or_else(|| text.strip_suffix(word))?, word))
    })
}

fn unsigned(text: &str, decimal: Decimal) -> Option<Number<'static>> {
    if ["inf", "infinity", "∞"].iter().any(|word| word.eq_ignore_ascii_case(text)) {
        return Some(Number { value: f64::INFINITY, ..Number::default() });
    }
    if !text.starts_with(|c: char| c.is_ascii_digit() || c == '.' || c == ',') {
        return None;
    }
    if let Some((mantissa, exponent)) = text.split_once(['e', 'E']) {
        let base = plain(mantissa, decimal)?;
        let power: i32 = exponent.replace('−', "-").parse().ok()?;
        let value: f64 = format!("{}e{power}", mantissa.replace(',', ".")).parse().ok()?;
        let bare = base.whole.is_some() && exponent.starts_with(|c: char| c.is_ascii_digit());
        let code = base.code || !value.is_finite() || (bare && (text.contains('E') || mantissa.len() > 1));
        let mark = if base.whole.is_some() { Mark::None } else { Mark::Only };
        let places = (base.places as i64 - i64::from(power)).max(0) as usize;
        return Some(Number { value, places, mark, code, ..Number::default() });
    }
    plain(text, decimal).or_else(|| grouped(text, decimal))
}

/// Groups of three digits, or India's groups of two before the last three.
fn grouped(text: &str, decimal: Decimal) -> Option<Number<'static>> {
    let (whole, fraction) = text.split_at(text.find(decimal.byte() as char).unwrap_or(text.len()));
    let thousands = decimal.other().byte() as char;
    let separator = whole.chars().find(|c| !c.is_ascii_digit())?;
    let groups: Vec<&str> = whole.split(separator).collect();
    let [first, middle @ .., last] = groups.as_slice() else { return None };
    let sized = |size| (1..=size).contains(&first.len()) && middle.iter().all(|group| group.len() == size);
    let regular = last.len() == 3 && *first != "0" && (sized(3) || (separator == ',' && sized(2)));
    if !regular || !(separator == thousands || matches!(separator, ' ' | '\'' | '’')) {
        return None;
    }
    let number = plain(&(groups.concat() + fraction), decimal)?;
    let mark = match (separator == thousands, fraction.is_empty()) {
        (true, true) if middle.is_empty() => Mark::Either,
        (false, true) => Mark::None,
        _ => Mark::Only,
    };
    // Four groups between points are a network address more often than a sum in billions.
    let address = separator == '.' && fraction.is_empty() && groups.len() == 4;
    let code = address && groups.iter().all(|group| !group.starts_with('0') && group.parse::<u8>().is_ok());
    Some(Number { mark, grouped: true, code: code || number.code, ..number })
}
