//! Turns a plan in askdf's controlled English into the commented Pandas that it spells out.
//!
//! A plan settles every choice in its program, so the code need not be generated, and cannot stray from it.

mod conditions;
mod goals;
mod grammar;
mod groups;
mod measures;
mod names;
mod script;
mod series;
mod unfinished;

use askdf_table::Table;

use names::Names;
pub use unfinished::can_go_on;

/// How a plan breaks off at the place of a column that the table lacks.
pub const LACKING: &str = "[no column for ";

/// Why a phrase doesn't fit the table, as the parser wants it.
type Fit<T> = Result<T, &'static str>;

/// The whole program, or `None` if the plan leaves the language or doesn't fit the table's names and types.
pub fn compile(plan: &str, table: &Table) -> Option<String> {
    let plan = plan.trim();
    let sentence = plan.strip_suffix('.').unwrap_or(plan);
    // Parts of the plan become comments, where a line break would start code.
    if sentence.contains(char::is_control) {
        return None;
    }
    let parsed = grammar::english::plan(sentence, &Names::new(table, sentence)).ok()?;
    Some(format!("def solution(df):\n    # PLAN: {plan}\n{}", parsed.write(table).ok()?))
}
