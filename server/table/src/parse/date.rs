//! A date as people write it. chrono supplies the calendar, the names and explicit formats; the spelling is found
//! here, because no one format string can say that a cell fits both day orders.

use chrono::format::{Parsed, StrftimeItems};
use chrono::{Month, NaiveDate, NaiveTime, Weekday};

pub const SECOND: i64 = 1_000_000;
pub const DAY: i64 = 86_400 * SECOND;
/// Two-digit years below this are in the 2000s, the rest in the 1900s.
pub const PIVOT: u32 = 40;

/// A cell's clock time in microseconds since 1970, under each order. Both are the same unless the spelling is
/// numeric with the year last.
#[derive(Clone, Copy)]
pub struct Written {
    pub day_first: Option<i64>,
    pub month_first: Option<i64>,
    /// Microseconds ahead of UTC, where a zone is written.
    pub offset: Option<i64>,
    /// The mark between the parts, where their order has to be decided.
    pub separator: Option<char>,
    pub short_year: bool,
    /// As `1.2.10`, which is also a version, and `9-3-12`, a team's record.
    pub terse: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    DayFirst,
    MonthFirst,
}

impl Written {
    pub fn certain(micros: i64) -> Written {
        Written {
            day_first: Some(micros),
            month_first: Some(micros),
            offset: None,
            separator: None,
            short_year: false,
            terse: false,
        }
    }

    pub fn micros(&self, order: Order) -> Option<i64> {
        if order == Order::DayFirst { self.day_first } else { self.month_first }
    }

    /// The `strftime` format of the date, for a spelling whose order has to be decided.
    pub fn format(&self, order: Order) -> String {
        let (mark, year) = (self.separator.unwrap_or('/'), if self.short_year { 'y' } else { 'Y' });
        let (first, second) = if order == Order::DayFirst { ('d', 'm') } else { ('m', 'd') };
        format!("%{first}{mark}%{second}{mark}%{year}")
    }
}

/// Reads a whole, tidied cell.
pub fn parse(cell: &str) -> Option<Written> {
    prefix(cell).filter(|(_, rest)| rest.is_empty()).map(|(written, _)| written)
}

/// Reads a date, with any time, from the start of a text, and gives what follows it.
pub fn prefix(text: &str) -> Option<(Written, &str)> {
    let mut cursor = Cursor(text);
    let mut written = cursor.date()?;
    if let Some(time) = cursor.attempt(Cursor::time) {
        written.day_first = written.day_first.map(|day| day + time);
        written.month_first = written.month_first.map(|day| day + time);
        written.offset = cursor.attempt(Cursor::zone).flatten();
    }
    Some((written, cursor.0))
}

/// Reads a cell by a `strftime` format. A format for the day alone also serves cells that add a time.
pub fn parse_as(cell: &str, format: &str) -> Option<Written> {
    let day_first = format.find("%d").or(format.find("%e")) < format.find("%m");
    let unusual = format.starts_with("%y") || (format.starts_with("%Y") && day_first);
    if !unusual && let Some(written) = parse(cell) {
        let micros = written.micros(if day_first { Order::DayFirst } else { Order::MonthFirst })?;
        return Some(Written { offset: written.offset, ..Written::certain(micros) });
    }
    let mut parsed = Parsed::new();
    // Python's %f is a fraction of a second, where chrono's is a count of nanoseconds.
    let format = format.replace(".%f", "%.f");
    let mut rest =
        Cursor(chrono::format::parse_and_remainder(&mut parsed, cell, StrftimeItems::new(&format)).ok()?);
    if let Some(seconds) = parsed.timestamp() {
        return seconds.checked_mul(SECOND).filter(|_| rest.0.is_empty()).map(Written::certain);
    }
    let day = parsed.to_naive_date().ok().or_else(|| {
        // These fail, and change nothing, where the cell gave the part.
        let _ = (parsed.set_day(1), parsed.set_month(1));
        parsed.to_naive_date().ok()
    })?;
    let time = rest.attempt(Cursor::time).unwrap_or(0);
    let micros =
        day.and_time(parsed.to_naive_time().unwrap_or(NaiveTime::MIN)).and_utc().timestamp_micros() + time;
    let offset = parsed.offset().map(|seconds| i64::from(seconds) * SECOND);
    rest.0.is_empty().then_some(Written { offset, ..Written::certain(micros) })
}

/// Reads `20240131`, or a spreadsheet's count of days.
pub fn from_number(value: f64) -> Option<i64> {
    if (1e7..1e8).contains(&value) && value.fract() == 0.0 {
        let digits = value as u32;
        return midnight(digits / 10_000, digits / 100 % 100, digits % 100);
    }
    const UNIX_DAY: f64 = 25_569.0;
    (61.0..100_000.0).contains(&value).then(|| ((value - UNIX_DAY) * 86_400.0).round() as i64 * SECOND)
}

pub fn midnight(year: u32, month: u32, day: u32) -> Option<i64> {
    Some(
        NaiveDate::from_ymd_opt(year as i32, month, day)?
            .and_time(NaiveTime::MIN)
            .and_utc()
            .timestamp_micros(),
    )
}

pub fn month_named(word: &str) -> Option<u32> {
    let word = if word.eq_ignore_ascii_case("sept") { "sep" } else { word };
    word.parse::<Month>().ok().map(|month| month.number_from_month())
}

#[derive(Clone, Copy)]
struct Cursor<'a>(&'a str);

impl<'a> Cursor<'a> {
    /// Runs `read`, and goes back if it fails.
    fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        let value = read(&mut ahead)?;
        *self = ahead;
        Some(value)
    }

    fn take(&mut self, wanted: impl Fn(&u8) -> bool) -> &'a str {
        let (taken, rest) = self.0.split_at(self.0.bytes().take_while(wanted).count());
        self.0 = rest;
        taken
    }

    fn eat(&mut self, marks: &[char]) -> Option<char> {
        let mark = self.0.chars().next().filter(|c| marks.contains(c))?;
        self.0 = &self.0[mark.len_utf8()..];
        Some(mark)
    }

    /// A run of up to four digits, and its length.
    fn digits(&mut self) -> Option<(u32, usize)> {
        let digits = self.take(u8::is_ascii_digit);
        let value = || digits.bytes().fold(0, |value, digit| value * 10 + u32::from(digit - b'0'));
        (1..=4).contains(&digits.len()).then(|| (value(), digits.len()))
    }

    fn small(&mut self) -> Option<u32> {
        self.digits().filter(|(_, length)| *length <= 2).map(|(value, _)| value)
    }

    /// The year, and whether it had two digits.
    fn year(&mut self) -> Option<(u32, bool)> {
        match self.digits()? {
            (year @ 1000.., 4) => Some((year, false)),
            (year, 2) if !self.0.starts_with(':') => {
                Some((year + if year < PIVOT { 2000 } else { 1900 }, true))
            }
            _ => None,
        }
    }

    fn word(&mut self, words: &[&str]) -> Option<usize> {
        self.attempt(|cursor| {
            let found = cursor.take(u8::is_ascii_alphabetic);
            words.iter().position(|word| word.eq_ignore_ascii_case(found))
        })
    }

    fn month(&mut self) -> Option<u32> {
        self.attempt(|cursor| month_named(cursor.take(u8::is_ascii_alphabetic)))
    }

    fn gap(&mut self) -> &'a str {
        self.take(|byte| b" ,.-/\n".contains(byte))
    }

    fn date(&mut self) -> Option<Written> {
        if !self.0.starts_with(|c: char| c.is_ascii_digit()) {
            self.attempt(|cursor| {
                cursor.take(u8::is_ascii_alphabetic).parse::<Weekday>().ok()?;
                Some(cursor.gap())
            });
        }
        self.attempt(Cursor::year_first).or_else(|| self.attempt(Cursor::numeric)).or_else(|| self.named())
    }

    fn year_first(&mut self) -> Option<Written> {
        let (year, 4) = self.digits()? else { return None };
        let mark = self.eat(&['-', '/', '.', '年', ' '])?;
        let month =
            if mark == ' ' { self.month()? } else { self.attempt(Cursor::small).or_else(|| self.month())? };
        self.eat(&[if mark == '年' { '月' } else { mark }])?;
        let day = self.small()?;
        self.eat(&['日']);
        midnight(year, month, day).map(Written::certain)
    }

    fn numeric(&mut self) -> Option<Written> {
        let (first, first_length @ 1..=2) = self.digits()? else { return None };
        let mark = self.eat(&['/', '-', '.', '–'])?;
        self.eat(&[' ']);
        let (second, second_length @ 1..=2) = self.digits()? else { return None };
        self.eat(&[mark])?;
        self.eat(&[' ']);
        let (year, short_year) = self.year()?;
        let terse = short_year && mark != '/' && (first_length + second_length < 4 || mark == '–');
        let day_first = midnight(year, second, first);
        let month_first = midnight(year, first, second);
        day_first.or(month_first)?;
        Some(Written { day_first, month_first, offset: None, separator: Some(mark), short_year, terse })
    }

    fn named(&mut self) -> Option<Written> {
        let early_month = self.month();
        if early_month.is_some() {
            self.gap();
        }
        let day = self.small()?;
        self.word(&["st", "nd", "rd", "th"]);
        self.gap();
        let month = early_month.or_else(|| {
            self.word(&["of"]);
            self.gap();
            let month = self.month();
            self.gap();
            month
        })?;
        let (year, short_year) = self.year()?;
        // "May 5-12" is a span of days.
        if short_year && early_month.is_some() {
            return None;
        }
        Some(Written { short_year, ..Written::certain(midnight(year, month, day)?) })
    }

    /// Microseconds since midnight.
    fn time(&mut self) -> Option<i64> {
        self.eat(&['T', ' ', ',', '_', ':'])?;
        self.take(|&byte| byte == b' ');
        self.word(&["at"]).and_then(|_| self.eat(&[' ']));
        let mut hour = self.small()?;
        let mut part = || self.attempt(|cursor| cursor.eat(&[':']).and_then(|_| cursor.small()));
        let (minute, second) = (part(), part());
        let fraction = self.attempt(|cursor| {
            second.and(cursor.eat(&['.', ',']))?;
            let digits = Some(cursor.take(u8::is_ascii_digit)).filter(|digits| !digits.is_empty())?;
            let padded = digits.bytes().chain([b'0'; 6]).take(6);
            Some(padded.fold(0, |micros, digit| micros * 10 + i64::from(digit - b'0')))
        });
        let half = self.attempt(|cursor| {
            cursor.eat(&[' ']);
            cursor.word(&["am", "pm"])
        });
        match half {
            Some(half) if hour <= 12 => hour = hour % 12 + 12 * half as u32,
            None if minute.is_some() => {}
            _ => return None,
        }
        let (minute, second) = (minute.unwrap_or(0), second.unwrap_or(0));
        let seconds = i64::from(hour * 3600 + minute * 60 + second);
        (minute < 60 && second <= 60 && seconds <= 86_400).then_some(seconds * SECOND + fraction.unwrap_or(0))
    }

    /// The offset, which is unknown for a mere abbreviation.
    fn zone(&mut self) -> Option<Option<i64>> {
        self.eat(&[' ']);
        let start = self.0.len();
        let named = self.word(&["Z", "UTC", "GMT"]).map(|_| 0);
        let offset = self.attempt(|cursor| {
            let sign = if cursor.eat(&['+', '-'])? == '+' { 1 } else { -1 };
            let (hours, minutes) = match cursor.digits()? {
                (both, 4) => (both / 100, both % 100),
                (hours, _) => (hours, cursor.eat(&[':']).and_then(|_| cursor.small()).unwrap_or(0)),
            };
            (hours <= 14).then_some(sign * i64::from(hours * 60 + minutes) * 60 * SECOND)
        });
        // An abbreviation such as CET or IST has several meanings, so the time is taken as written.
        self.attempt(|cursor| {
            Some(cursor.take(u8::is_ascii_uppercase))
                .filter(|name| (3..=4).contains(&name.len()) && name.ends_with('T'))
        });
        offset.or(named).map(Some).or((self.0.len() < start).then_some(None))
    }
}

/// What a whole column says about the order of day and month, and about time zones.
#[derive(Default)]
pub struct Evidence {
    day_first: usize,
    month_first: usize,
    /// The first cell that the two orders read differently, with its row.
    pub doubtful: Option<(usize, Written)>,
    /// The first cell whose order has to be decided.
    pub numeric: Option<Written>,
    pub short_year: bool,
    offset: Option<i64>,
    pub mixed_zones: bool,
}

impl Evidence {
    pub fn add(&mut self, row: usize, written: &Written) {
        match (written.day_first, written.month_first) {
            (Some(_), None) => self.day_first += 1,
            (None, Some(_)) => self.month_first += 1,
            (a, b) if a != b && self.doubtful.is_none() => self.doubtful = Some((row, *written)),
            _ => {}
        }
        if written.separator.is_some() && self.numeric.is_none() {
            self.numeric = Some(*written);
        }
        self.short_year |= written.short_year;
        if let Some(offset) = written.offset {
            self.mixed_zones |= *self.offset.get_or_insert(offset) != offset;
        }
    }

    /// Whether some cells fit only one order and some only the other.
    pub fn conflicts(&self) -> bool {
        self.day_first > 0 && self.month_first > 0
    }

    /// Whether any cell speaks for an order.
    pub fn is_settled(&self) -> bool {
        self.day_first + self.month_first > 0 || self.doubtful.is_some()
    }

    /// The order, unless the column leaves it open. A few slips among many cells don't.
    pub fn order(&self) -> Option<Order> {
        match self.doubtful {
            _ if self.day_first > 9 * self.month_first => Some(Order::DayFirst),
            _ if self.month_first > 9 * self.day_first => Some(Order::MonthFirst),
            // No country writes the month first with points.
            Some((_, written)) if written.separator != Some('.') || self.conflicts() => None,
            _ => Some(Order::DayFirst),
        }
    }

    /// The time as written, or in UTC where the column has several zones.
    pub fn micros(&self, written: &Written, order: Order) -> Option<i64> {
        Some(written.micros(order)? - if self.mixed_zones { written.offset.unwrap_or(0) } else { 0 })
    }
}
