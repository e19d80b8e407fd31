//! The body of a program, step by step.

use askdf_table::Table;

use crate::series::{Binding, FRAME, Series};

pub struct Script<'a> {
    pub table: &'a Table,
    body: String,
    frame: &'static str,
    /// Each variable, and the code that it stands for.
    variables: Vec<(&'static str, String)>,
    is_inline: bool,
}

impl Script<'_> {
    pub fn new(table: &Table) -> Script<'_> {
        Script { table, body: String::new(), frame: "df", variables: Vec::new(), is_inline: false }
    }

    /// A script that gives no series a step of its own.
    pub fn inline(table: &Table) -> Script<'_> {
        Script { is_inline: true, ..Script::new(table) }
    }

    pub fn frame(&self) -> &'static str {
        self.frame
    }

    pub fn step(&mut self, tag: &str, comment: &str, variable: &'static str, code: &str) {
        let statement = code.replace(FRAME, self.frame);
        self.body.push_str(&format!("    # {tag}: {comment}\n    {variable} = {statement}\n"));
        self.variables.push((variable, code.to_owned()));
    }

    /// A step whose rows the later ones work on.
    pub fn narrow(&mut self, tag: &str, comment: &str, code: &str) {
        self.step(tag, comment, "rows", code);
        self.frame = "rows";
        // Their names stay taken, but their values are those of rows that are gone.
        self.variables.iter_mut().for_each(|(_, code)| code.clear());
    }

    /// `series`, computed in a step of its own if it is derived and its name is free.
    pub fn named(&mut self, series: &Series) -> Series {
        let holder = self.variables.iter().rev().find(|(name, _)| *name == series.noun);
        if self.is_inline || series.column.is_some() || holder.is_some_and(|(_, code)| *code != series.code) {
            return series.clone();
        }
        if holder.is_none() {
            let tag = if matches!(series.noun, "numbers" | "items") { "PARSING" } else { "COMPUTE" };
            self.step(tag, &series.words, series.noun, &series.code);
        }
        Series { code: series.noun.to_owned(), binding: Binding::Atom, ..series.clone() }
    }

    pub fn finish(self, result: &str) -> String {
        format!("{}    # ANSWER\n    return {}\n", self.body, result.replace(FRAME, self.frame))
    }
}
