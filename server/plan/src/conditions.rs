//! Tests on rows, each a yes/no series.

use std::sync::LazyLock;

use askdf_program::quote;
use askdf_table::{Kind, Table};
use regex::Regex;

use crate::Fit;
use crate::series::{Binding, Series};

static NUMBER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^-?(0|[1-9]\d*)(\.\d+)?$").unwrap());
static DATE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d)?)?$").unwrap());
static MONTH: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^\d{4}-\d\d$").unwrap());

pub fn is_number(text: &str) -> bool {
    NUMBER.is_match(text)
}

pub fn test(code: String, binding: Binding) -> Series {
    Series { binding, ..Series::new(code, Kind::YesNo, "hits") }
}

/// `tests` joined by `&` or `|`.
pub fn joined(mut tests: Vec<Series>, binding: Binding) -> Series {
    if tests.len() == 1 {
        return tests.remove(0);
    }
    let parts = tests.iter().map(|part| part.bound(Binding::Sum)).collect::<Vec<_>>();
    test(parts.join(if binding == Binding::Both { " & " } else { " | " }), binding)
}

impl Series {
    /// The Python for one of this series' values.
    pub fn literal(&self, value: &str) -> Fit<String> {
        if let Some(calendar) = &self.calendar {
            let place = value.parse::<usize>().ok().filter(|_| calendar.first == 1);
            let numbered = place.and_then(|place| calendar.names.get(place.checked_sub(1)?));
            let named = calendar.names.iter().find(|name| name.eq_ignore_ascii_case(value));
            return numbered.or(named).map(|name| quote(name)).ok_or("a month or weekday");
        }
        match (self.kind, value.to_lowercase().as_str()) {
            (Kind::YesNo, "yes" | "y" | "true" | "1") => Ok("True".to_owned()),
            (Kind::YesNo, "no" | "n" | "false" | "0") => Ok("False".to_owned()),
            (Kind::Number, _) if is_number(value) => Ok(value.to_owned()),
            (Kind::Date, _) if DATE.is_match(value) => Ok(quote(value)),
            (Kind::Text, _) if self.noun != "periods" => Ok(quote(value)),
            (Kind::Text, _) if MONTH.is_match(value) => Ok(format!("pd.Period('{value}')")),
            _ => Err("a value of that type"),
        }
    }

    pub fn among(self, values: &[&str], negated: bool, table: &Table) -> Fit<Series> {
        // In a text column, a number that is no cell is a part of one, such as a year.
        let is_part =
            |value: &&str| is_number(value) && self.column.is_some() && !self.has_cell(value, table);
        if values.contains(&"empty") && !self.has_cell("empty", table) {
            return Err("a value");
        }
        let is_parsed = self.kind == Kind::Text && values.iter().any(is_part);
        let series = if is_parsed { self.numeric(table)? } else { self.comparable(values) };
        let literals = values.iter().map(|value| series.literal(value)).collect::<Fit<Vec<_>>>()?;
        Ok(match (&literals[..], series.kind) {
            ([only], Kind::YesNo) => {
                let is_yes = only == "True";
                let gap = if is_yes { "fillna(False)" } else { "fillna(True)" };
                let known = if series.has_gaps(table) { series.check(gap, false) } else { series };
                Series { column: None, noun: "hits", ..known }.negated(is_yes == negated)
            }
            ([only], _) => series.compared(if negated { "!=" } else { "==" }, only),
            (_, Kind::Date) => {
                series.check(&format!("isin(pd.to_datetime([{}]))", literals.join(", ")), negated)
            }
            _ => series.check(&format!("isin([{}])", literals.join(", ")), negated),
        })
    }

    /// `bounds` is one value for `operator`, or the two ends of a range.
    pub fn within(self, operator: &str, bounds: &[&str], table: &Table) -> Fit<Series> {
        let (series, literals) = match &self.calendar {
            Some(calendar) => {
                let place = |bound: &&str| {
                    let name = self.literal(bound)?;
                    let place = calendar.names.iter().position(|other| quote(other) == name);
                    Ok((place.unwrap_or_default() + calendar.first).to_string())
                };
                (
                    Series::new(calendar.places.clone(), Kind::Number, self.noun),
                    bounds.iter().map(place).collect::<Fit<Vec<_>>>()?,
                )
            }
            None => {
                let series = self.ordered(table)?.comparable(bounds);
                let literals = bounds.iter().map(|bound| series.literal(bound)).collect::<Fit<_>>()?;
                (series, literals)
            }
        };
        match &literals[..] {
            [only] => Ok(series.compared(operator, only)),
            [low, high] if low.parse::<f64>().is_ok_and(|low| high.parse().is_ok_and(|high| low > high)) => {
                Err("a range from low to high")
            }
            ends => Ok(series.check(&format!("between({})", ends.join(", ")), false)),
        }
    }

    pub fn against(self, operator: &str, other: Series, table: &Table) -> Fit<Series> {
        let is_alike = self.kind == other.kind && matches!(operator, "==" | "!=");
        let (left, right) =
            if is_alike { (self, other) } else { (self.ordered(table)?, other.ordered(table)?) };
        if left.kind != right.kind {
            return Err("the same type");
        }
        Ok(left.compared(operator, &right.bound(Binding::Sum)))
    }

    /// `method` is `contains`, `startswith` or `endswith`.
    pub fn has_text(self, method: &str, texts: &[&str], negated: bool, table: &Table) -> Fit<Series> {
        let series = self.text()?;
        let tests = texts.iter().map(|text| {
            let mut arguments = quote(text);
            if method == "contains" {
                let is_pattern = text.contains(|c| r"\.+*?()|[]{}^$".contains(c));
                arguments.push_str(if is_pattern { ", case=False, regex=False" } else { ", case=False" });
            }
            let gaps = if series.has_gaps(table) { ", na=False" } else { "" };
            series.check(&format!("str.{method}({arguments}{gaps})"), false)
        });
        Ok(joined(tests.collect(), Binding::Either).negated(negated))
    }

    pub fn is_duplicated(&self, table: &Table) -> Series {
        let mut tests = vec![self.check("duplicated(keep=False)", false)];
        tests.extend(self.has_gaps(table).then(|| self.check("notna()", false)));
        joined(tests, Binding::Both)
    }

    pub fn check(&self, method: &str, negated: bool) -> Series {
        self.call(method, Kind::YesNo, "hits").negated(negated)
    }

    fn negated(self, negated: bool) -> Series {
        if negated { test(format!("~{}", self.bound(Binding::Atom)), Binding::Product) } else { self }
    }

    fn compared(&self, operator: &str, code: &str) -> Series {
        test(format!("{} {operator} {code}", self.bound(Binding::Sum)), Binding::Comparison)
    }

    /// A bare date stands for its whole day, and a year with a month for the whole month.
    fn comparable(self, values: &[&str]) -> Series {
        if self.kind == Kind::Date && values.iter().all(|value| MONTH.is_match(value)) {
            return self.year_month();
        }
        let are_days = values.iter().all(|value| !value.contains(':'));
        match self.kind == Kind::Date && are_days && !self.code.ends_with(".normalize()") {
            true => self.call("dt.normalize()", Kind::Date, "dates"),
            false => self,
        }
    }
}
