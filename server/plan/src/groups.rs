//! A statistic for each group of rows, and what a plan can go on to do with those.

use askdf_program::quote;
use askdf_table::Kind;

use crate::Fit;
use crate::goals::{Outcome, Rank};
use crate::measures::Measure;
use crate::script::Script;
use crate::series::{FRAME, Series};

pub struct Groups {
    pub keys: Vec<Series>,
    pub measure: Measure,
    /// What the plan called the measure.
    pub words: String,
    pub least_rows: Option<usize>,
}

/// Two groups are given by their Python labels, and a bar by its operator and number.
pub enum Sequel {
    Show,
    Best(Rank),
    Pair(String, &'static str, String),
    Change(String, String),
    Pick(Rank, String, String),
    Count(String),
    List(String),
    Every(bool, String),
    Reduce(&'static str),
    Percentages,
}

impl Groups {
    pub fn write(&self, sequel: &Sequel, script: &mut Script) -> Fit<Outcome> {
        let values = self.compute(script)?;
        // A value of the table that no kept row has was counted zero times.
        let is_zero_if_absent = |label: &str| {
            let mut cells = self.keys[0].column.into_iter().flat_map(|column| script.table.values(column));
            matches!(self.measure, Measure::Rows)
                && script.frame() != "df"
                && cells.any(|cell| quote(cell) == label)
        };
        let lookup = |label: &str| match is_zero_if_absent(label) {
            true => format!("{values}.get({label}, 0)"),
            false => format!("{values}[{label}]"),
        };
        let has_gaps = self.measure.has_gaps(script.table);
        let value = |code: String| Outcome::One(Series::new(code, Kind::Number, "values"));
        Ok(match sequel {
            Sequel::Best(rank) if self.keys.len() > 1 && rank.count == 1 => Outcome::Many(rank.label(values)),
            Sequel::Best(rank) if self.keys.len() > 1 => Outcome::Table(rank.values(values, has_gaps)),
            Sequel::Best(rank) if rank.count == 1 => {
                Outcome::One(Series { code: rank.label(values), ..self.keys[0].clone() })
            }
            Sequel::Best(rank) => Outcome::Many(format!("{}.index", rank.values(values, has_gaps))),
            Sequel::Pair(a, operator, b) => value(format!("{} {operator} {}", lookup(a), lookup(b))),
            Sequel::Change(from, to) => {
                value(format!("({0} - {1}) / abs({1}) * 100", lookup(to), lookup(from)))
            }
            Sequel::Pick(rank, a, b) => Outcome::One(Series {
                code: rank.label(&format!("{values}.loc[[{a}, {b}]]")),
                ..self.keys[0].clone()
            }),
            Sequel::Count(bar) => value(format!("({values} {bar}).sum()")),
            Sequel::List(bar) => Outcome::Many(format!("{values}[{values} {bar}].index")),
            Sequel::Every(true, bar) => value(format!("({values} {bar}).all()")),
            Sequel::Every(false, bar) => value(format!("({values} {bar}).any()")),
            Sequel::Reduce(method) => value(format!("{values}.{method}()")),
            Sequel::Show => Outcome::Table(self.in_order(values, script)),
            Sequel::Percentages => {
                Outcome::Table(format!("({0} / {0}.sum() * 100)", self.in_order(values, script)))
            }
        })
    }

    /// Writes the steps up to a value for each group, and returns its variable.
    fn compute(&self, script: &mut Script) -> Fit<&'static str> {
        let keys = self.keys.iter().map(|key| script.named(key)).collect::<Vec<_>>();
        let is_counted = matches!(self.measure, Measure::Rows) && keys.len() == 1;
        if let Some(items) = keys.iter().find(|key| key.is_exploded && !is_counted) {
            script.narrow("SELECT", "a row for each item", &format!("{FRAME}.loc[{}.index]", items.code));
        }
        let names = self.keys.iter().map(|key| key.words.as_str()).collect::<Vec<_>>().join(" and ");
        let (code, values) = (self.measure.code(&keys, script)?.code, self.measure.noun());
        script.step("GROUP", &format!("{} per {names}", self.words), values, &code);
        if let Some(least) = self.least_rows {
            let sizes = Measure::Rows.code(&keys, script)?.code;
            let comment = format!("groups with at least {least} rows");
            script.step("FILTER", &comment, values, &format!("{values}[{sizes} >= {least}]"));
        }
        Ok(values)
    }

    fn in_order(&self, values: &'static str, script: &mut Script) -> String {
        if let [Series { calendar: Some(calendar), .. }] = &self.keys[..] {
            let names = calendar.names.iter().map(|name| quote(name)).collect::<Vec<_>>().join(", ");
            script.step("SORT", "calendar order", values, &format!("{values}.reindex([{names}]).dropna()"));
        }
        values.to_owned()
    }
}
