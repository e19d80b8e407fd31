//! Where the answers of `ask` and `run` go: the terminal or JSON, and a CSV file.

use std::path::Path;

use anyhow::{Result, bail};
use askdf_answer::{Answer, Origin};
use askdf_runner::Grid;

use crate::args::AnswerOutput;
use crate::files::Destination;
use crate::terminal::{Out, render, say};

pub struct Report<'a> {
    pub out: &'a Out,
    pub json: bool,
    csv: Option<Destination>,
}

impl<'a> Report<'a> {
    pub fn new(out: &'a Out, args: &AnswerOutput, inputs: &[&Path]) -> Result<Report<'a>> {
        let csv = args.csv.as_ref().map(|path| Destination::new(path, inputs, args.force)).transpose()?;
        Ok(Report { out, json: args.json, csv })
    }

    pub fn show(&self, answer: &Answer, with_program: bool) -> Result<()> {
        self.out.line(if self.json {
            serde_json::to_string(answer)?
        } else {
            render::answer(answer, with_program)
        })
    }

    pub fn save(&self, answer: &Answer) -> Result<()> {
        match &self.csv {
            None => {}
            Some(_) if answer.answer.is_none() => say("There is no answer, so no CSV file was written."),
            Some(file) => file.write(&csv(answer)?)?,
        }
        Ok(())
    }
}

pub fn csv(answer: &Answer) -> Result<String> {
    let table = match (&answer.answer, &answer.table) {
        (None, _) => bail!("There is no answer to save; ask in other words."),
        (_, Some(grid)) if grid.rows.len() < grid.total_rows => bail!(
            "The result has {} and askdf keeps only {}, so it was not saved; run the program in Python to save it all.",
            render::counted(grid.total_rows, "row"),
            render::counted(grid.rows.len(), "row"),
        ),
        (_, Some(grid)) => grid.csv(),
        (Some(values), None) => {
            let name = if answer.source == Origin::Model { "answer (read by the model)" } else { "answer" };
            let rows = values.iter().map(|value| vec![value.clone()]).collect();
            Grid { columns: vec![name.into()], rows, total_rows: values.len(), labels: 0 }.csv()
        }
    };
    // Without the byte-order mark, Excel takes UTF-8 for a local encoding.
    Ok(format!("\u{feff}{table}"))
}
