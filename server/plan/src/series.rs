//! Expressions that have a value in each row.

use std::sync::LazyLock;

use askdf_program::quote;
use askdf_table::{Kind, Table, helpers};
use regex::Regex;

use crate::Fit;

/// Stands for the frame in code, until the step that uses the code is written. No literal holds it.
pub const FRAME: &str = "\0";

const MONTHS: &str = "January February March April May June July August September October November December";
const WEEKDAYS: &str = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday";

static AMOUNT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^[$€£]?[-+]?\d[\d,]*(\.\d+)?\D{0,12}$").unwrap());
static CLOCK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^\d\d?:\d\d(:\d\d)?$").unwrap());

/// How tightly code holds together, from loose to tight.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Binding {
    Comparison,
    Either,
    Both,
    Sum,
    Product,
    Atom,
}

#[derive(Clone)]
pub struct Series {
    pub code: String,
    pub binding: Binding,
    pub kind: Kind,
    /// Set while this is a column just as the table has it.
    pub column: Option<usize>,
    /// What the plan called it.
    pub words: String,
    /// A variable's name for it.
    pub noun: &'static str,
    pub calendar: Option<Calendar>,
    /// A row can have several values, or none.
    pub is_exploded: bool,
    /// It is one value for all rows: a number, or a statistic of them.
    pub is_single: bool,
}

/// The order behind the names of months or weekdays.
#[derive(Clone)]
pub struct Calendar {
    pub names: Vec<&'static str>,
    /// Code for each name's place, counted from `first`.
    pub places: String,
    pub first: usize,
}

impl Series {
    pub fn new(code: String, kind: Kind, noun: &'static str) -> Series {
        let (binding, words) = (Binding::Atom, String::new());
        let (column, calendar) = (None, None);
        Series { code, binding, kind, column, words, noun, calendar, is_exploded: false, is_single: false }
    }

    pub fn column(table: &Table, column: usize) -> Series {
        let code = format!("{FRAME}[{}]", quote(&table.names()[column]));
        Series { column: Some(column), ..Series::new(code, table.kind(column), "values") }
    }

    pub fn number(digits: &str) -> Series {
        Series { is_single: true, ..Series::new(digits.to_owned(), Kind::Number, "values") }
    }

    /// The code, in brackets if it is looser than `binding`.
    pub fn bound(&self, binding: Binding) -> String {
        if self.binding < binding { format!("({})", self.code) } else { self.code.clone() }
    }

    pub fn call(&self, method: &str, kind: Kind, noun: &'static str) -> Series {
        let code = format!("{}.{method}", self.bound(Binding::Atom));
        Series { words: self.words.clone(), is_exploded: self.is_exploded, ..Series::new(code, kind, noun) }
    }

    pub fn has_gaps(&self, table: &Table) -> bool {
        self.column.is_none_or(|column| table.profile(column).missing > 0)
    }

    pub fn has_cell(&self, value: &str, table: &Table) -> bool {
        self.column.is_some_and(|column| table.values(column).any(|cell| cell == value))
    }

    pub fn numeric(self, table: &Table) -> Fit<Series> {
        match self.kind {
            Kind::Number | Kind::YesNo => Ok(self),
            Kind::Text if self.mostly(table, |cell| AMOUNT.is_match(cell)) => {
                Ok(self.parsed("to_number", Kind::Number, "numbers"))
            }
            _ => Err("numbers"),
        }
    }

    pub fn dated(self, table: &Table) -> Fit<Series> {
        match self.kind {
            Kind::Date => Ok(self),
            Kind::Text if self.mostly(table, is_date) => Ok(self.parsed("to_date", Kind::Date, "dates")),
            _ => Err("dates"),
        }
    }

    /// As numbers or dates, which can be ranked.
    pub fn ordered(self, table: &Table) -> Fit<Series> {
        self.clone().numeric(table).or_else(|_| self.dated(table))
    }

    pub fn text(self) -> Fit<Series> {
        if self.kind == Kind::Text { Ok(self) } else { Err("text") }
    }

    pub fn arithmetic(self, operator: char, other: Series, table: &Table) -> Fit<Series> {
        if (self.kind, operator, other.kind) == (Kind::Date, '-', Kind::Date) {
            return other.span("days", self, table);
        }
        if operator == '-' && self.code == other.code {
            return Err("two different things");
        }
        // To Pandas, adding yes/no columns means "or".
        let counted = |series: Series| match series.kind {
            Kind::YesNo => Ok(series.call("astype('Int64')", Kind::Number, "values")),
            _ => series.numeric(table),
        };
        let (left, right) = (counted(self)?, counted(other)?);
        let (binding, right_binding, noun) = match operator {
            '+' => (Binding::Sum, Binding::Sum, "sums"),
            '-' => (Binding::Sum, Binding::Product, "differences"),
            '*' => (Binding::Product, Binding::Product, "products"),
            _ => (Binding::Product, Binding::Atom, "ratios"),
        };
        let mut divisor = right.bound(right_binding);
        // A ratio over zero is unknown, not the largest of all.
        if operator == '/' && !right.is_single {
            divisor.push_str(".replace(0, np.nan)");
        }
        let code = format!("{} {operator} {divisor}", left.bound(binding));
        Ok(Series {
            binding,
            is_single: left.is_single && right.is_single,
            ..Series::new(code, Kind::Number, noun)
        })
    }

    pub fn span(self, unit: &'static str, end: Series, table: &Table) -> Fit<Series> {
        let gap = format!("({} - {})", end.dated(table)?.code, self.dated(table)?.code);
        let seconds = match unit {
            "days" => return Ok(Series::new(format!("{gap}.dt.days"), Kind::Number, unit)),
            "hours" => 3600,
            _ => 60,
        };
        let code = format!("{gap}.dt.total_seconds() / {seconds}");
        Ok(Series { binding: Binding::Product, ..Series::new(code, Kind::Number, unit) })
    }

    /// `part` is the plan's word for it, as in "month of Date".
    pub fn part(self, part: &str, table: &Table) -> Fit<Series> {
        let number = |series: &Series, code: &str, noun| series.call(code, Kind::Number, noun);
        match part {
            "length" => return Ok(number(&self.text()?, "str.len()", "lengths")),
            "word count" => return Ok(number(&self.text()?, "str.split().str.len()", "lengths")),
            "items" => return self.items(table),
            "year" if self.kind == Kind::Number => return Ok(self),
            "hour" if self.mostly(table, |cell| CLOCK.is_match(cell)) => {
                return Ok(self.parsed("to_number", Kind::Number, "hours"));
            }
            "decade" => {
                let code = format!("{} // 10 * 10", self.part("year", table)?.bound(Binding::Atom));
                return Ok(Series { binding: Binding::Sum, ..Series::new(code, Kind::Number, "decades") });
            }
            _ => {}
        }
        let dates = self.dated(table)?;
        let named = |method, noun, names: &'static str, places, first| {
            let places = number(&dates, places, noun).code;
            let calendar = Some(Calendar { names: names.split(' ').collect(), places, first });
            Series { calendar, ..dates.call(method, Kind::Text, noun) }
        };
        Ok(match part {
            "year" => number(&dates, "dt.year", "years"),
            "quarter" => number(&dates, "dt.quarter", "quarters"),
            "month number" => number(&dates, "dt.month", "months"),
            "day" => number(&dates, "dt.day", "days"),
            "hour" => number(&dates, "dt.hour", "hours"),
            "month" => named("dt.month_name()", "months", MONTHS, "dt.month", 1),
            "weekday" => named("dt.day_name()", "weekdays", WEEKDAYS, "dt.dayofweek", 0),
            "year-month" => dates.year_month(),
            _ => dates.call("dt.normalize()", Kind::Date, "dates"),
        })
    }

    pub fn year_month(&self) -> Series {
        self.call("dt.to_period('M')", Kind::Text, "periods")
    }

    fn items(self, table: &Table) -> Fit<Series> {
        let column = self.clone().text()?.column.ok_or("a column")?;
        let uses = |mark: &&str| table.values(column).filter(|cell| cell.contains(mark)).count();
        let separator = [",", ";", "|"].into_iter().max_by_key(uses).filter(|mark| uses(mark) > 0);
        let is_bracketed = self.mostly(table, |cell| cell.starts_with('['));
        let (separator, margin) = match separator {
            _ if is_bracketed => (",", quote(" []'\"")),
            separator => (separator.unwrap_or(","), String::new()),
        };
        let method = format!("str.split('{separator}').explode().str.strip({margin}).replace('', None)");
        Ok(Series { is_exploded: true, ..self.call(&method, Kind::Text, "items") })
    }

    fn parsed(self, helper: &str, kind: Kind, noun: &'static str) -> Series {
        Series { words: self.words, ..Series::new(format!("{helper}({})", self.code), kind, noun) }
    }

    /// Judged on the first distinct values of a text column.
    fn mostly(&self, table: &Table, holds: impl Fn(&str) -> bool) -> bool {
        self.column.filter(|_| self.kind == Kind::Text).is_some_and(|column| {
            let shown = &table.profile(column).first;
            shown.iter().filter(|cell| holds(cell)).count() * 3 >= shown.len().max(1) * 2
        })
    }
}

fn is_date(cell: &str) -> bool {
    let has_year = cell.split(|c: char| !c.is_ascii_digit()).any(|digits| digits.len() == 4);
    // A date that can be read two ways is still one, and running the program says so.
    has_year && helpers::to_date(&[Some(cell)], None).ok().is_none_or(|(_, unread)| unread == 0)
}
