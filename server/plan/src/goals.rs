//! A parsed plan: the rows that it keeps, and what it wants from them.

use askdf_program::quote;
use askdf_table::{Kind, NoteKind, Table};

use crate::Fit;
use crate::conditions::{joined, test};
use crate::groups::{Groups, Sequel};
use crate::measures::Measure;
use crate::script::Script;
use crate::series::{Binding, FRAME, Series};

pub struct Plan {
    pub steps: Vec<Step>,
    pub goal: Goal,
    pub decimals: Option<usize>,
}

pub enum Step {
    Keep(Series),
    Best(Rank, Series),
    /// The first or last rows, and how many.
    End(bool, usize),
}

pub enum Goal {
    Cells(Vec<Series>),
    Distinct(Series),
    Measure(Measure),
    Values(Rank, Series),
    /// What to show of the rows that rank best by the last series.
    BestRows(Vec<Series>, Rank, Series),
    Groups(Groups, Sequel),
    /// Whether a test holds in every row, or else in any.
    Every(bool, Series),
    Compared(Box<Goal>, &'static str, Box<Goal>),
    Is(Box<Goal>, &'static str, String),
    Emptiest,
}

pub enum Outcome {
    One(Series),
    Many(String),
    Table(String),
}

/// The best `count`, or the one at `place`.
#[derive(Clone, Copy)]
pub struct Rank {
    pub is_highest: bool,
    pub count: usize,
    pub place: usize,
}

impl Rank {
    pub fn label(self, values: &str) -> String {
        match (self.place, self.is_highest) {
            (1, true) => format!("{values}.idxmax()"),
            (1, false) => format!("{values}.idxmin()"),
            (place, _) => format!("{}.index[{}]", self.values(values, true), place - 1),
        }
    }

    /// Short of values, Pandas would make up the number with gaps.
    pub fn values(self, values: &str, has_gaps: bool) -> String {
        let gaps = if has_gaps { ".dropna()" } else { "" };
        format!("{values}{gaps}.{}({})", self.method(), self.count.max(self.place))
    }

    fn method(self) -> &'static str {
        if self.is_highest { "nlargest" } else { "nsmallest" }
    }

    fn describe(self, by: &Series) -> String {
        let end = if self.is_highest { "highest" } else { "lowest" };
        match (self.count, self.place) {
            (1, 1) => format!("{end} {}", by.words),
            (1, place) => format!("place {place} by {end} {}", by.words),
            (count, _) => format!("{count} {end} {}", by.words),
        }
    }
}

impl Plan {
    pub fn write(mut self, table: &Table) -> Fit<String> {
        let mut script = Script::new(table);
        self.leave_out_totals(&mut script);
        if let (Some(Step::Best(rank, by)), Goal::Cells(shown)) = (self.steps.last(), &self.goal) {
            self.goal = Goal::BestRows(shown.clone(), *rank, by.clone());
            self.steps.pop();
        }
        self.steps.iter().for_each(|step| step.write(&mut script));
        let result = match (self.goal.write(&mut script)?, self.decimals) {
            (Outcome::One(value), None) => format!("[{}]", value.code),
            (Outcome::One(value), Some(_)) if value.kind != Kind::Number => return Err("a number"),
            (Outcome::One(value), Some(decimals)) => format!("[round({}, {decimals})]", value.code),
            (Outcome::Many(values), None) => format!("list({values})"),
            (Outcome::Many(values), Some(decimals)) => format!("list({values}.round({decimals}))"),
            (Outcome::Table(table), None) => table,
            (Outcome::Table(table), Some(decimals)) => format!("{table}.round({decimals})"),
        };
        Ok(script.finish(&result))
    }

    /// A row that the reader kept though it is labelled as a total would count everything twice.
    fn leave_out_totals(&self, script: &mut Script) {
        let table = script.table;
        let texts = (0..table.names().len()).filter(|&column| table.kind(column) == Kind::Text);
        let notes = table.notes().iter().filter(|note| note.kind == NoteKind::KeptTotal);
        let mut tests = Vec::new();
        for row in notes.filter_map(|note| note.row) {
            let found = texts.clone().find_map(|column| Some((column, table.cell(row, column)?)));
            let Some((column, label)) = found else { continue };
            let (cells, label) = (Series::column(table, column).code, quote(&label));
            let is_asked_about = |step: &Step| matches!(step, Step::Keep(test) if test.code.contains(&cells) && test.code.replace(&format!("[{label}]"), "").contains(&label));
            let test = test(format!("{cells} != {label}"), Binding::Comparison);
            if !self.steps.iter().any(is_asked_about)
                && !tests.iter().any(|other: &Series| other.code == test.code)
            {
                tests.push(test);
            }
        }
        if !tests.is_empty() {
            script.narrow(
                "FILTER",
                "leave out totals",
                &format!("{FRAME}[{}]", joined(tests, Binding::Both).code),
            );
        }
    }
}

impl Step {
    fn write(&self, script: &mut Script) {
        match self {
            Step::Keep(test) => script.narrow("FILTER", &test.words, &format!("{FRAME}[{}]", test.code)),
            Step::Best(rank, by) => {
                let code = match (by.column, rank.count) {
                    (_, 1) => {
                        format!("{FRAME}.loc[[{}]]", rank.label(&script.named(by).bound(Binding::Atom)))
                    }
                    (Some(column), count) if !by.has_gaps(script.table) => {
                        format!(
                            "{FRAME}.{}({count}, {})",
                            rank.method(),
                            quote(&script.table.names()[column])
                        )
                    }
                    _ => format!(
                        "{FRAME}.loc[{}.index]",
                        rank.values(&script.named(by).bound(Binding::Atom), true)
                    ),
                };
                script.narrow("SORT", &rank.describe(by), &code);
            }
            Step::End(is_first, count) => {
                let (end, method) = if *is_first { ("first", "head") } else { ("last", "tail") };
                let rows = if *count == 1 { "row".to_owned() } else { format!("{count} rows") };
                script.narrow("SELECT", &format!("the {end} {rows}"), &format!("{FRAME}.{method}({count})"));
            }
        }
    }
}

impl Goal {
    fn write(&self, script: &mut Script) -> Fit<Outcome> {
        let answer = |code: String, kind| Outcome::One(Series::new(code, kind, "values"));
        Ok(match self {
            Goal::Cells(shown) => match &shown[..] {
                [only] => Outcome::Many(script.named(only).bound(Binding::Atom)),
                _ => {
                    let name =
                        |series: &Series| Ok(quote(&script.table.names()[series.column.ok_or("a column")?]));
                    let names = shown.iter().map(name).collect::<Fit<Vec<_>>>()?;
                    Outcome::Table(format!("{FRAME}[[{}]]", names.join(", ")))
                }
            },
            Goal::Distinct(series) => {
                let gaps = if series.has_gaps(script.table) { ".dropna()" } else { "" };
                Outcome::Many(format!("{}{gaps}.unique()", script.named(series).bound(Binding::Atom)))
            }
            Goal::Measure(measure) => Outcome::One(measure.code(&[], script)?),
            Goal::Values(rank, series) => {
                let best =
                    rank.values(&script.named(series).bound(Binding::Atom), series.has_gaps(script.table));
                match rank.count {
                    1 => answer(format!("{best}.iloc[{}]", rank.place - 1), series.kind),
                    _ => Outcome::Many(best),
                }
            }
            Goal::BestRows(shown, rank, by) => match &shown[..] {
                // A row of nothing but numbers would turn its integers into floats.
                [only @ Series { column: Some(_), .. }]
                    if rank.count == 1 && !is_all_numbers(script.table) =>
                {
                    let label = rank.label(&script.named(by).bound(Binding::Atom));
                    script.step("SORT", &rank.describe(by), "row", &format!("{FRAME}.loc[{label}]"));
                    Outcome::One(Series { code: only.code.replace(FRAME, "row"), ..only.clone() })
                }
                [only] if rank.count == 1 => {
                    Step::Best(*rank, by.clone()).write(script);
                    Outcome::One(Series { code: only.call("iloc[0]", only.kind, "").code, ..only.clone() })
                }
                _ => {
                    Step::Best(*rank, by.clone()).write(script);
                    Goal::Cells(shown.clone()).write(script)?
                }
            },
            Goal::Groups(groups, sequel) => groups.write(sequel, script)?,
            Goal::Every(is_all, test) => {
                let method = if *is_all { "all()" } else { "any()" };
                Outcome::One(script.named(test).call(method, Kind::YesNo, "hits"))
            }
            Goal::Compared(left, operator, right) => {
                // A goal that takes steps would change what the other one works on.
                let (Goal::Measure(_) | Goal::Values(..)) = **right else { return Err("a statistic") };
                let mut right = right.value(script)?.code;
                if !matches!(**left, Goal::Measure(_)) {
                    script.step("AGGREGATE", "the value to compare with", "bar", &right);
                    right = "bar".to_owned();
                }
                answer(format!("{} {operator} {right}", left.value(script)?.code), Kind::YesNo)
            }
            Goal::Is(goal, operator, literal) => {
                let value = goal.value(script)?;
                let (code, literal) = match (value.kind, value.literal(literal)?) {
                    (Kind::Text, _) if !matches!(*operator, "==" | "!=") => return Err("an order"),
                    (Kind::Date, date) if date.contains(':') => (value.code, format!("pd.Timestamp({date})")),
                    (Kind::Date, date) => {
                        (format!("{}.normalize()", value.code), format!("pd.Timestamp({date})"))
                    }
                    (_, literal) => (value.code, literal),
                };
                answer(format!("{code} {operator} {literal}"), Kind::YesNo)
            }
            Goal::Emptiest => {
                script.step(
                    "AGGREGATE",
                    "empty cells per column",
                    "counts",
                    &format!("{FRAME}.isna().sum()"),
                );
                answer("counts.idxmax()".to_owned(), Kind::Text)
            }
        })
    }

    fn value(&self, script: &mut Script) -> Fit<Series> {
        match self.write(script)? {
            Outcome::One(value) => Ok(value),
            _ => Err("one value"),
        }
    }

    /// The series whose values this goal gives, where it gives labels.
    pub fn source(&self) -> Series {
        match self {
            Goal::BestRows(shown, ..) | Goal::Groups(Groups { keys: shown, .. }, _) => shown[0].clone(),
            _ => Series::number("0"),
        }
    }
}

fn is_all_numbers(table: &Table) -> bool {
    (0..table.names().len()).all(|column| table.kind(column) == Kind::Number)
}
