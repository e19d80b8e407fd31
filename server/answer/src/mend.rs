//! A program's column names and cell values held against the table, and respelt where that is all they need.

use std::cmp::Reverse;
use std::ops::Range;

use askdf_program::{Author, CellTest, FindingKind, Program, Test, fold, quote};
use askdf_table::{Kind, Table};
use regex::RegexBuilder;

/// `program` with the table's own case, spacing and punctuation for each column and cell that it names.
pub fn mend(table: &Table, program: Program) -> Program {
    let findings = program.check(table.names(), Author::Model);
    let columns = findings.into_iter().filter_map(|finding| match (finding.kind, finding.fix) {
        (FindingKind::UnknownColumn { respelt: Some(_), .. }, Some(fix)) => Some((fix.range, fix.text)),
        _ => None,
    });
    let program = edited(&program, columns.collect());
    let cells = absent_values(table, &program).into_iter();
    edited(&program, cells.filter_map(|test| Some((test.range.clone(), respelling(table, &test)?))).collect())
}

/// The program's tests for a value that its column doesn't hold.
pub fn absent_values(table: &Table, program: &Program) -> Vec<CellTest> {
    let mut tests = program.cell_tests();
    tests.retain(|test| match column_of(table, test).map(|column| (column, table.kind(column))) {
        Some((column, Kind::Text)) => !occurs(table, column, test),
        Some((_, Kind::Number | Kind::YesNo)) => matches!(test.test, Test::Equals),
        _ => false,
    });
    tests
}

/// Values that match nothing, and other spellings of a value that a filter passes over.
pub fn cell_notes(table: &Table, program: &Program) -> Vec<String> {
    let mut notes = absent_values(table, program).iter().map(absence).collect::<Vec<_>>();
    let tests = program.cell_tests();
    for test in tests.iter().filter(|test| matches!(test.test, Test::Equals)) {
        let mut others = spellings(table, test);
        others.retain(|other| !tests.iter().any(|test| test.value == *other));
        if !others.is_empty() {
            let others = others.into_iter().take(5).map(quote).collect::<Vec<_>>().join(", ");
            let (column, value) = (quote(&test.column), quote(&test.value));
            notes.push(format!("{column} also holds {others}, which the test for {value} doesn't match."));
        }
    }
    notes
}

pub fn absence(test: &CellTest) -> String {
    let verb = match test.test {
        Test::Equals => "is",
        Test::Contains { .. } => "contains",
        Test::StartsWith => "starts with",
        Test::EndsWith => "ends with",
    };
    format!("No cell of {} {verb} {}.", quote(&test.column), quote(&test.value))
}

fn column_of(table: &Table, test: &CellTest) -> Option<usize> {
    table.names().iter().position(|name| *name == test.column).filter(|_| test.raw_column)
}

fn occurs(table: &Table, column: usize, test: &CellTest) -> bool {
    let (mut cells, value) = (table.values(column), test.value.as_str());
    match test.test {
        Test::Equals => cells.any(|cell| cell == value),
        Test::StartsWith => cells.any(|cell| cell.starts_with(value)),
        Test::EndsWith => cells.any(|cell| cell.ends_with(value)),
        Test::Contains { ignore_case, regex } => {
            let pattern = if regex { value.to_owned() } else { regex::escape(value) };
            // A pattern that only Python understands is left to Python.
            let built = RegexBuilder::new(&pattern).case_insensitive(ignore_case).build();
            built.ok().is_none_or(|pattern| cells.any(|cell| pattern.is_match(cell)))
        }
    }
}

/// The cells that differ from the test's value in case, spacing or punctuation at most.
fn spellings<'a>(table: &'a Table, test: &CellTest) -> Vec<&'a str> {
    let (Some(column), wanted) = (column_of(table, test), fold(&test.value)) else { return Vec::new() };
    let initial = |text: &str| text.chars().find(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase());
    let first = initial(&test.value).filter(char::is_ascii);
    let may_match =
        |cell: &&str| first.is_none_or(|first| initial(cell).is_some_and(|c| c == first || !c.is_ascii()));
    table.values(column).filter(may_match).filter(|cell| !wanted.is_empty() && fold(cell) == wanted).collect()
}

/// The Python literal that the test meant, if only one can be meant.
fn respelling(table: &Table, test: &CellTest) -> Option<String> {
    let column = column_of(table, test)?;
    let mut meant = match (table.kind(column), &test.test) {
        (Kind::YesNo, _) => {
            return match fold(&test.value).as_str() {
                "yes" | "y" | "true" => Some("True".to_owned()),
                "no" | "n" | "false" => Some("False".to_owned()),
                _ => None,
            };
        }
        (Kind::Number, _) => {
            return test.value.parse::<i64>().map(|whole| whole.to_string()).ok().or_else(|| {
                test.value.parse::<f64>().ok().filter(|number| number.is_finite()).map(|n| n.to_string())
            });
        }
        // The prompt cuts long cells, and the model copies what it saw.
        (_, Test::Equals) if test.value.ends_with('…') => {
            table.values(column).filter(|cell| cell.starts_with(test.value.trim_end_matches('…'))).collect()
        }
        (_, Test::Equals) => spellings(table, test),
        _ => {
            let pattern =
                RegexBuilder::new(&regex::escape(&test.value)).case_insensitive(true).build().ok()?;
            table.values(column).filter_map(|cell| Some(pattern.find(cell)?.as_str())).collect()
        }
    };
    meant.dedup();
    (meant.len() == 1).then(|| quote(meant[0]))
}

fn edited(program: &Program, mut edits: Vec<(Range<usize>, String)>) -> Program {
    edits.sort_by_key(|(range, _)| Reverse(range.start));
    edits.dedup_by_key(|(range, _)| range.start);
    let mut text = program.text().to_owned();
    for (range, replacement) in edits {
        text.replace_range(range, &replacement);
    }
    Program::parse(&text)
}
