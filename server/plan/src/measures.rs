//! Statistics: one value from many rows, or one for each group of them.

use askdf_program::quote;
use askdf_table::{Kind, Table};

use crate::Fit;
use crate::script::Script;
use crate::series::{Binding, FRAME, Series};

#[derive(Clone)]
pub enum Measure {
    Rows,
    DuplicateRows,
    Number(String),
    /// A series, the method that reduces it, and a variable's name for the results.
    Reduced(Series, String, &'static str),
    Correlation(Series, Series),
    Combined(Box<Measure>, char, Box<Measure>),
}

impl Measure {
    /// `statistic` is the plan's word for it, as in "standard deviation of Price".
    pub fn of(statistic: &str, series: Series, table: &Table) -> Fit<Measure> {
        let reduced = |series, method: &str, noun| Measure::Reduced(series, method.to_owned(), noun);
        if series.is_single {
            return Err("a column");
        }
        Ok(match statistic {
            "number of distinct" => reduced(series, "nunique()", "counts"),
            "highest" | "latest" => reduced(series.ordered(table)?, "max()", "maximums"),
            "lowest" | "earliest" => reduced(series.ordered(table)?, "min()", "minimums"),
            "median" => reduced(series.ordered(table)?, "median()", "medians"),
            "average" => reduced(series.numeric(table)?, "mean()", "means"),
            // A total of nothing but gaps is unknown, not zero.
            "total" if series.has_gaps(table) => {
                reduced(series.numeric(table)?, "sum(min_count=1)", "totals")
            }
            "total" => reduced(series.numeric(table)?, "sum()", "totals"),
            "standard deviation of" => reduced(series.numeric(table)?, "std()", "deviations"),
            "variance of" => reduced(series.numeric(table)?, "var()", "variances"),
            "range of" => Measure::of("highest", series.clone(), table)?
                .with('-', Measure::of("lowest", series, table)?),
            _ => Measure::percentile(75.0, series.clone(), table)?
                .with('-', Measure::percentile(25.0, series, table)?),
        })
    }

    pub fn percentile(percent: f64, series: Series, table: &Table) -> Fit<Measure> {
        if series.kind == Kind::YesNo || !(0.0..=100.0).contains(&percent) {
            return Err("numbers and a percentile");
        }
        let share = (percent * 1e4).round() / 1e6;
        Ok(Measure::Reduced(series.numeric(table)?, format!("quantile({share})"), "percentiles"))
    }

    pub fn count_where(test: Series) -> Measure {
        Measure::Reduced(test, "sum()".to_owned(), "counts")
    }

    pub fn share_where(test: Series) -> Measure {
        Measure::Reduced(test, "mean()".to_owned(), "shares").percent()
    }

    pub fn share_of_total(series: Series, test: &Series, table: &Table) -> Fit<Measure> {
        let series = series.numeric(table)?;
        let part = Series { words: format!("{} where {}", series.words, test.words), ..only(&series, test) };
        Ok(sum(part).with('/', sum(series)).percent())
    }

    pub fn weighted(series: Series, weights: Series, table: &Table) -> Fit<Measure> {
        let mut weights = weights.numeric(table)?;
        let words = format!("{} times {}", series.words, weights.words);
        let products = Series { words, ..series.clone().arithmetic('*', weights.clone(), table)? };
        if series.has_gaps(table) {
            weights = only(&weights, &series.numeric(table)?.check("notna()", false));
        }
        Ok(sum(products).with('/', sum(weights)))
    }

    pub fn with(self, operator: char, other: Measure) -> Measure {
        Measure::Combined(Box::new(self), operator, Box::new(other))
    }

    pub fn percent(self) -> Measure {
        self.with('*', Measure::Number("100".to_owned()))
    }

    pub fn has_gaps(&self, table: &Table) -> bool {
        match self {
            Measure::Rows => false,
            Measure::Reduced(series, _, "totals" | "means") => series.has_gaps(table),
            _ => true,
        }
    }

    pub fn noun(&self) -> &'static str {
        match self {
            Measure::Reduced(_, _, noun) => noun,
            Measure::Combined(_, '*', factor) if matches!(&**factor, Measure::Number(n) if n == "100") => {
                "percentages"
            }
            Measure::Combined(left, _, right) if matches!(**right, Measure::Number(_)) => left.noun(),
            Measure::Combined(_, '/', _) => "ratios",
            Measure::Combined(_, '-', _) => "differences",
            Measure::Combined(..) => "totals",
            _ => "counts",
        }
    }

    /// As one expression, for use inside a test.
    pub fn inline(&self, table: &Table) -> Fit<Series> {
        self.code(&[], &mut Script::inline(table))
    }

    /// The code for it, per group if there are `keys`. Derived series get steps of their own in `script`.
    pub fn code(&self, keys: &[Series], script: &mut Script) -> Fit<Series> {
        let table = script.table;
        let number = |code: String| Series::new(code, Kind::Number, "values");
        let name = |series: &Series| series.column.map(|column| quote(&table.names()[column]));
        let by = |spell: &dyn Fn(&Series) -> String| match keys {
            [only] => spell(only),
            _ => format!("[{}]", keys.iter().map(spell).collect::<Vec<_>>().join(", ")),
        };
        let groups = format!("{FRAME}.groupby({})", by(&|key| name(key).unwrap_or(key.code.clone())));
        let code = match (self, keys) {
            (Measure::Number(digits), _) => Series::number(digits),
            (Measure::Rows, []) => number(format!("len({FRAME})")),
            (Measure::Rows, [key]) if key.kind == Kind::Text && key.noun != "periods" => {
                key.call("value_counts()", Kind::Number, "counts")
            }
            (Measure::Rows, _) => number(format!("{groups}.size()")),
            (Measure::DuplicateRows, []) => number(format!("{FRAME}.duplicated().sum()")),
            (Measure::Correlation(a, b), []) => {
                let (a, b) = (script.named(a), script.named(b));
                a.call(&format!("corr({})", b.code), Kind::Number, "values")
            }
            (Measure::DuplicateRows | Measure::Correlation(..), _) => return Err("no groups"),
            (Measure::Reduced(series, method, noun), _) => {
                let kind =
                    if series.kind == Kind::Date && *noun != "counts" { Kind::Date } else { Kind::Number };
                let series = script.named(series);
                let grouped = match name(&series) {
                    _ if keys.is_empty() => series,
                    Some(name) => number(format!("{groups}[{name}]")),
                    None => series.call(&format!("groupby({})", by(&|key| key.code.clone())), kind, noun),
                };
                grouped.call(method, kind, noun)
            }
            (Measure::Combined(left, operator, right), _) => {
                let (left, right) = (left.code(keys, script)?, right.code(keys, script)?);
                if (left.kind, *operator, right.kind) == (Kind::Date, '-', Kind::Date) && keys.is_empty() {
                    return Ok(Series::number(&format!(
                        "({} - {}).days",
                        left.bound(Binding::Sum),
                        right.code
                    )));
                }
                left.arithmetic(*operator, right, table)?
            }
        };
        Ok(Series { is_single: code.is_single || keys.is_empty(), ..code })
    }
}

fn sum(series: Series) -> Measure {
    Measure::Reduced(series, "sum()".to_owned(), "totals")
}

fn only(series: &Series, test: &Series) -> Series {
    series.call(&format!("where({})", test.code), Kind::Number, "values")
}
