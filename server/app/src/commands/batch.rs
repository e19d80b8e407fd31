//! `askdf eval` and `askdf dataset`.

use std::fmt::Display;
use std::sync::atomic::AtomicBool;

use anyhow::{Result, ensure};
use askdf_answer::Session;
use askdf_eval::{EvalError, Plan, Progress};
use serde::Serialize;

use super::{Context, models};
use crate::args::{Batch, Eval};
use crate::files::is_same_file;
use crate::terminal::{interrupt, progress};

pub(super) fn eval(context: &Context, args: &Eval) -> Result<bool> {
    run(context, &args.batch, args.both, askdf_eval::evaluate)
}

pub(super) fn dataset(context: &Context, args: &Batch) -> Result<bool> {
    run(context, args, false, askdf_eval::dataset)
}

fn run<R: Display + Serialize>(
    context: &Context,
    args: &Batch,
    both: bool,
    work: fn(&Session, &Plan, Progress, &AtomicBool) -> Result<R, EvalError>,
) -> Result<bool> {
    ensure!(!is_same_file(&args.out, &args.questions), "--out is the file of questions; choose a new file.");
    let session = context.session(&args.report.settings)?;
    // The run itself shows no download.
    if needs_model(args) && session.pending_download()?.is_some() {
        models::fetch(&models::chosen(&session.settings().model))?;
    }
    let (questions, out) = (args.questions.clone(), args.out.clone());
    let plan = Plan { questions, out, sample: args.sample, seed: args.seed, jobs: args.jobs, both };
    let report = interrupt::cancelling(|cancel| work(&session, &plan, &progress::questions(), cancel))?;
    let text = if args.report.json { serde_json::to_string(&report)? } else { report.to_string() };
    context.out.line(text.trim_end())?;
    Ok(true)
}

/// Questions that bring their own programs need none, and nor does a file that cannot be read.
fn needs_model(args: &Batch) -> bool {
    let brings_program = |line: &str| {
        serde_json::from_str::<serde_json::Value>(line).is_ok_and(|case| case["program"].is_string())
    };
    std::fs::read_to_string(&args.questions).is_ok_and(|text| !text.lines().all(brings_program))
}
