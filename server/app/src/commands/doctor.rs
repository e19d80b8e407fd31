//! `askdf doctor`: tries each part, without downloading anything.

use std::path::Path;

use anyhow::{Context as _, Result, anyhow, ensure};
use askdf_answer::{Job, Session, Settings};
use askdf_model::{Message, Model, Request, Role, hardware, store};
use askdf_runner::{sandbox, visible};
use askdf_table::{ReadOptions, Source, Table};
use console::style;
use indicatif::DecimalBytes;
use serde_json::{Value, json};

use super::{Context, models};
use crate::args::Report;
use crate::terminal::interrupt;
use crate::terminal::render::aligned;

/// Each check gives what works, or else what is wrong and what to do.
type Check = (&'static str, Result<Found>);

enum Found {
    Good(String),
    Advice(String),
}

pub(super) fn doctor(context: &Context, args: &Report) -> Result<bool> {
    let settings = args.settings.resolve();
    let session = Session::new(context.python.to_owned(), settings.as_ref().cloned().unwrap_or_default());
    let hardware = hardware();
    let mut checks: Vec<Check> = vec![
        ("askdf", Ok(Found::Good(format!("{} in {}", env!("CARGO_PKG_VERSION"), context.python.display())))),
        ("settings", settings.map(|_| settings_file()).map_err(Into::into)),
        ("sandbox", Ok(confinement())),
        ("programs", programs(&session)),
        ("device", Ok(Found::Good(format!("{} ({} build)", hardware.device(), hardware.build)))),
    ];
    checks.extend(hardware.advice.iter().map(|advice| ("device", Ok(Found::Advice(advice.clone())))));
    checks.extend([("model", model(&session)), ("cache", cache(&store::cache_dir()))]);

    let rows = checks.iter().map(|(name, found)| match found {
        Ok(Found::Good(text)) => (style("ok").green(), "ok", name, text.clone()),
        Ok(Found::Advice(text)) => (style("note").yellow(), "note", name, text.clone()),
        Err(error) => (style("fail").red(), "fail", name, error.to_string()),
    });
    context.out.line(if args.json {
        let object = |(_, state, name, text)| json!({"name": name, "state": state, "message": text});
        rows.map(object).collect::<Value>().to_string()
    } else {
        aligned(
            rows.map(|(mark, _, name, text)| [mark.to_string(), name.to_string(), visible(&text)]).collect(),
        )
    })?;
    Ok(checks.iter().all(|(_, found)| found.is_ok()))
}

fn settings_file() -> Found {
    Found::Good(match Settings::file() {
        Some(file) if file.exists() => file.display().to_string(),
        Some(file) => format!("no file at {}", file.display()),
        None => "no file".into(),
    })
}

fn confinement() -> Found {
    match sandbox() {
        Ok(how) => Found::Good(how),
        Err(why) => Found::Advice(format!("There is none ({why}), so each program waits for your approval.")),
    }
}

fn programs(session: &Session) -> Result<Found> {
    let source = Source::Bytes { name: "check.csv".into(), bytes: b"name,size\na,1\nb,2\n".into() };
    let table = Table::read(source, &ReadOptions::default())?;
    let program = "def solution(df):\n    return [int(df['size'].sum()), pd.__version__]\n";
    // The program is our own, so it needs nobody's approval.
    let answer = interrupt::cancelling(|cancel| {
        session.run(&table, program, &mut Job { cancel, report: &mut |_| {}, approve: &mut |_| true })
    })?;
    match answer.answer.as_deref() {
        Some([sum, Value::String(version)]) if sum == 3 => {
            Ok(Found::Good(format!("run with pandas {version}")))
        }
        _ => Err(anyhow!("A trial program gave “{}”; reinstall askdf and pandas.", answer.summary())),
    }
}

fn model(session: &Session) -> Result<Found> {
    let spec = session.spec(Role::Coder)?;
    if spec.is_endpoint() {
        let request =
            Request { messages: vec![Message::user("Say yes.")], max_tokens: 1, ..Request::default() };
        interrupt::cancelling(|cancel| {
            Model::open(&spec, &mut |_| {}, cancel)?.generate(&request, &mut |_| true, cancel)
        })?;
        return Ok(Found::Good(format!("{} replies at the endpoint", spec.name)));
    }
    let Some(download) = session.pending_download()? else {
        return Ok(Found::Good(format!("{} is on this machine", spec.name)));
    };
    let size = download.bytes.map_or(String::new(), |bytes| format!(" ({})", DecimalBytes(bytes)));
    let name = models::chosen(&session.settings().model);
    Ok(Found::Advice(format!(
        "The first question will download {}{size}; `askdf models fetch {name}` does it now.",
        download.name
    )))
}

fn cache(folder: &Path) -> Result<Found> {
    let advice =
        || format!("Cannot write to {}; make it writable, or move it with ASKDF_CACHE.", folder.display());
    let existing = folder.ancestors().find(|above| above.exists()).unwrap_or(Path::new("."));
    ensure!(existing.is_dir(), advice());
    tempfile::tempfile_in(existing).with_context(advice)?;
    Ok(Found::Good(folder.display().to_string()))
}
