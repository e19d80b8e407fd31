//! Programs and notebooks as text: parsing, checking and editing. Nothing here reads a table or runs code.
//! Every range counts bytes of the text that was parsed.

mod check;
mod code;
mod columns;
mod depends;
mod flow;
mod fold;
mod lines;
mod literal;
pub mod notebook;
mod outline;
mod parse;
mod reply;
mod steps;

use std::ops::Range;

pub use check::{Author, Finding, FindingKind, Fix, Severity};
pub use flow::{CellTest, Test};
pub use fold::fold;
pub use literal::{python, quote};
pub use reply::{end_of_program, extract};
pub use steps::{Step, TAGS};

/// One `solution(df)` function, valid or not.
#[derive(Clone, Debug)]
pub struct Program {
    text: String,
    outline: outline::Outline,
    steps: Vec<Step>,
    flow: flow::Flow,
}

impl Program {
    /// Never fails: `check` reports what is wrong.
    pub fn parse(text: &str) -> Program {
        let outline = outline::Outline::of(text);
        let steps = steps::split(text, &outline);
        let flow = flow::Flow::of(&outline);
        Program { text: text.to_owned(), outline, steps, flow }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The words after `# PLAN:`, also when no code follows them.
    pub fn plan(&self) -> Option<&str> {
        self.outline.plan().map(|plan| plan.words.as_str())
    }

    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// The findings in source order. The program may run if none is an error.
    pub fn check(&self, columns: &[String], author: Author) -> Vec<Finding> {
        check::findings(self, columns, author)
    }

    /// The columns to load, in the table's order and never none, if no other can affect the result.
    pub fn columns_needed(&self, columns: &[String]) -> Option<Vec<String>> {
        columns::needed(&self.flow, columns)
    }

    /// The table's columns that the code mentions, in the table's order.
    pub fn columns_named(&self, columns: &[String]) -> Vec<String> {
        columns::named(self, columns)
    }

    /// The column that the literal or attribute at this byte names.
    pub fn column_at<'a>(&self, columns: &'a [String], byte: usize) -> Option<(&'a str, Range<usize>)> {
        columns::at(self, columns, byte)
    }

    /// The variable that is read or assigned at this byte.
    pub fn variable_at(&self, byte: usize) -> Option<(&str, Range<usize>)> {
        self.outline.expressions().find_map(|expr| {
            expr.name().filter(|_| expr.range.contains(&byte)).map(|name| (name, expr.range.clone()))
        })
    }

    /// Every place where a column's cells are compared with a text.
    pub fn cell_tests(&self) -> Vec<CellTest> {
        self.flow.tests.clone()
    }
}
