//! `askdf export`. The cells run here, in the sandbox; `askdf._export` writes the plain pandas.

use std::path::{Path, absolute};

use anyhow::{Result, anyhow, bail, ensure};
use askdf_program::{Program, python};
use askdf_runner::{Limits, Worker};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use serde_json::{Value, json};

use super::Context;
use crate::args::Export;
use crate::files::{Destination, folder_of};
use crate::notebook::{self, Opened};
use crate::terminal::{interrupt, say};

const HELPERS: [&str; 3] = ["to_number", "to_date", "to_seconds"];

pub(super) fn export(context: &Context, args: &Export) -> Result<bool> {
    let session = context.session(&args.settings)?;
    session.start_worker();
    let opened = notebook::open(&args.notebook)?;
    let inputs = [opened.table_path.as_path(), &args.notebook.path];
    let file = args.out.as_ref().map(|out| Destination::new(out, &inputs, args.force)).transpose()?;
    let format = args.out.as_ref().map_or(Some("py"), |out| out.extension()?.to_str());
    ensure!(
        matches!(format, Some("py" | "ipynb")),
        "askdf exports only .py and .ipynb files; change the ending of --out."
    );

    let (mut cells, mut programs) = (Vec::new(), Vec::new());
    for (cell, answer) in opened.notebook.cells.iter().zip(opened.run_cells(&session)?) {
        let lines = answer
            .as_ref()
            .map_or_else(|| json!(opened.notebook.answer(cell)), |answer| json!(answer.lines()));
        let (program, works) =
            (opened.notebook.program(cell), answer.is_some_and(|answer| answer.answer.is_some()));
        if !works {
            say(format!("No program answers “{}”, so that cell is exported as a comment.", cell.question));
        }
        programs.extend(program.filter(|text| works && HELPERS.iter().any(|helper| text.contains(helper))));
        cells.push(json!({"question": cell.question, "program": program, "works": works, "answer": lines}));
    }
    let limits = Limits { seconds: session.settings().timeout, ..Limits::default() };
    drop(session);
    let request = json!({
        "table": absolute(&opened.table_path)?.to_string_lossy(),
        "folder": absolute(folder_of(args.out.as_ref().unwrap_or(&args.notebook.path)))?.to_string_lossy(),
        "format": format,
        "options": opened.table.guesses(),
        "first_line": opened.table.lines(0).map(|lines| lines.start),
        "exceptions": helper_exceptions(context.python, limits, &opened, &programs)?,
        "cells": cells,
    });

    let mut arrow = Vec::new();
    opened.table.write_arrow(&mut arrow)?;
    let (text, warning): (String, Option<String>) = Python::attach(|py| {
        py.import("askdf._export")?
            .call_method1("export", (request.to_string(), PyBytes::new(py, &arrow)))?
            .extract()
    })
    .map_err(|error| anyhow!("The export failed ({error}); run `askdf doctor`."))?;
    warning.into_iter().for_each(say);
    match file {
        Some(file) => file.write(&text)?,
        None => context.out.line(text.trim_end())?,
    }
    Ok(true)
}

/// The cells on which the export's short helpers differ from askdf's, found by running the programs with both.
fn helper_exceptions(
    interpreter: &Path,
    limits: Limits,
    opened: &Opened,
    programs: &[&str],
) -> Result<Value> {
    if programs.is_empty() {
        return Ok(Value::Null);
    }
    let call = format!("exceptions(df, {})", python(&json!(programs)));
    let program = Program::parse(&format!(
        "def solution(df):\n    from askdf._export.compare import exceptions\n    return [{call}]\n"
    ));
    let mut worker = Worker::start(interpreter, limits)?;
    match interrupt::cancelling(|cancel| worker.run(&opened.table, &program, cancel))?.result {
        Ok(output) => Ok(output.answer.into_iter().next().unwrap_or_default()),
        Err(failure) => bail!(
            "The parsing helpers cannot be written in plain pandas here ({failure}); use pandas' own functions in the programs."
        ),
    }
}
