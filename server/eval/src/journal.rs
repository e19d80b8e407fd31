//! A run over many questions that writes JSON Lines as it goes, and takes up where a killed run stopped.

use std::collections::HashSet;
use std::fs::{File, OpenOptions};
use std::io::{Read, Write};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use askdf_answer::{Job, Session};
use askdf_table::Table;
use serde_json::{Value, json};

use crate::cases::Case;
use crate::{EvalError, Plan, Progress, file_error};

pub struct Run<'a> {
    pub session: &'a Session,
    pub plan: &'a Plan,
    pub cases: &'a [Case],
    /// The command, so that one command never continues another's file.
    pub command: &'a str,
    pub progress: Progress<'a>,
    pub cancel: &'a AtomicBool,
}

/// Writes the line that `work` gives for each case not yet in the file, and returns all the cases' lines.
pub fn run(
    run: &Run,
    work: impl Fn(&Case, &Table, &mut Job) -> Result<Value, EvalError> + Sync,
) -> Result<Vec<Value>, EvalError> {
    let settings = run.session.settings();
    let model = settings.model.as_deref().unwrap_or("default");
    let (effort, selector, both) = (settings.effort, settings.selector, run.plan.both);
    let label = json!(format!("{} {model} {effort:?} {selector:?} both={both}", run.command).to_lowercase());
    let (file, mut lines) = open(run.plan, &label)?;
    let wanted = run.cases.iter().map(|case| json!(case.id)).collect::<HashSet<_>>();
    lines.retain(|line| wanted.contains(&line["id"]));
    let finished = lines.iter().map(|line| line["id"].clone()).collect::<HashSet<_>>();
    let waiting = run.cases.iter().filter(|case| !finished.contains(&json!(case.id))).collect::<Vec<_>>();

    let (next, failed) = (AtomicUsize::new(0), AtomicBool::new(false));
    let output = Mutex::new((file, lines));
    let latest = Mutex::new(None::<(&Case, Arc<Table>)>);
    (run.progress)(finished.len(), run.cases.len());
    let one = |case| -> Result<(), EvalError> {
        let table = table_for(case, &mut latest.lock().expect("reading a table doesn't panic"))?;
        let mut line = Job::unattended(run.cancel, |job| work(case, &table, job))?;
        line["id"] = json!(case.id);
        line["run"] = label.clone();
        let (file, lines) = &mut *output.lock().expect("writing a line doesn't panic");
        file.write_all(format!("{line}\n").as_bytes()).map_err(file_error(&run.plan.out))?;
        lines.push(line);
        (run.progress)(lines.len(), run.cases.len());
        Ok(())
    };
    let until_done = || {
        while let Some(case) = waiting.get(next.fetch_add(1, Ordering::Relaxed))
            && !failed.load(Ordering::Relaxed)
        {
            one(case).inspect_err(|_| failed.store(true, Ordering::Relaxed))?;
        }
        Ok::<(), EvalError>(())
    };
    let jobs = if settings.endpoint.is_some() { run.plan.jobs.max(1) } else { 1 };
    std::thread::scope(|scope| {
        let threads = (0..jobs).map(|_| scope.spawn(until_done)).collect::<Vec<_>>();
        threads.into_iter().try_for_each(|thread| thread.join().expect("a question doesn't panic"))
    })?;
    Ok(output.into_inner().expect("writing a line doesn't panic").1)
}

fn table_for<'a>(
    case: &'a Case,
    latest: &mut Option<(&'a Case, Arc<Table>)>,
) -> Result<Arc<Table>, EvalError> {
    match latest {
        Some((other, table)) if other.table == case.table => Ok(table.clone()),
        _ => Ok(latest.insert((case, Arc::new(case.read_table()?))).1.clone()),
    }
}

/// The output file, ready to append to, and the whole lines that an earlier run of the same kind left.
fn open(plan: &Plan, label: &Value) -> Result<(File, Vec<Value>), EvalError> {
    let (path, failed) = (&plan.out, file_error(&plan.out));
    let mut file = OpenOptions::new().read(true).append(true).create(true).open(path).map_err(&failed)?;
    file.try_lock().map_err(|_| EvalError::Busy(path.clone()))?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).map_err(&failed)?;
    let whole = bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
    let lines =
        serde_json::Deserializer::from_slice(&bytes[..whole]).into_iter().collect::<Result<Vec<Value>, _>>();
    match lines {
        // Only a file shown to be ours by a whole line has its torn last line cut off.
        Ok(lines)
            if lines.iter().all(|line| line["run"] == *label) && lines.is_empty() == bytes.is_empty() =>
        {
            file.set_len(whole as u64).map_err(&failed)?;
            Ok((file, lines))
        }
        _ => Err(EvalError::Occupied(path.clone())),
    }
}
