//! `askdf run`.

use std::path::Path;

use anyhow::{Result, ensure};
use askdf_program::{Author, Program, Severity};

use super::Context;
use super::report::Report;
use crate::args::Run;
use crate::files::read_text;
use crate::terminal::{say, watch};

pub(super) fn run(context: &Context, args: &Run) -> Result<bool> {
    let both_piped = args.table.is_stdin() && args.program == Path::new("-");
    ensure!(
        !both_piped,
        "The table and the program cannot both come from standard input; name a file for one."
    );
    let session = context.session(&args.settings)?;
    // Importing pandas takes longest, so it goes first.
    session.start_worker();
    let report = Report::new(&context.out, &args.output, &[&args.table.path, &args.program])?;
    let text = read_text(&args.program)?.trim_start_matches('\u{feff}').to_owned();
    ensure!(
        !text.trim().is_empty(),
        "{} is empty; write a function solution(df) in it.",
        args.program.display()
    );
    let program = Program::parse(&text);
    let opened = args.table.open_some(&|names| {
        // A finding's "did you mean" must know every column.
        let is_sound =
            program.check(names, Author::User).iter().all(|found| found.severity != Severity::Error);
        program.columns_needed(names).filter(|_| is_sound)
    })?;

    let answer = watch(|job| session.run(&opened.table, &text, job))?;
    for finding in &answer.findings {
        let line = text[..finding.range.start].matches('\n').count() + 1;
        let severity = if finding.severity == Severity::Error { "error" } else { "warning" };
        say(format!("{}:{line}: {severity}: {}", args.program.display(), finding.message));
    }
    report.show(&answer, false)?;
    report.save(&answer)?;
    Ok(answer.answer.is_some())
}
