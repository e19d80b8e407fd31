//! `askdf._native`, the module behind the Python package. `_native.pyi` describes it; structured values cross as JSON.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use anyhow::{Result, anyhow};
use askdf_answer::{Answer, Event, Job, Question, Session, Settings};
use askdf_table::{Source, Table, TableError, helpers};
use pyo3::exceptions::{PyException, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::{PyBackedBytes, PyBackedStr};
use pyo3::types::PyBytes;
use serde_json::{Value, json};

use crate::commands::{self, report};
use crate::files::Destination;
use crate::tables::read_options;
use crate::terminal::progress::{Milestones, announcement};
use crate::terminal::render;

pyo3::create_exception!(
    askdf,
    Error,
    PyException,
    "Bad input, or a part that failed. The message gives the remedy."
);

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add("Error", module.py().get_type::<Error>())?;
    module.add_function(wrap_pyfunction!(run_command, module)?)?;
    module.add_function(wrap_pyfunction!(read, module)?)?;
    module.add_function(wrap_pyfunction!(ask, module)?)?;
    module.add_function(wrap_pyfunction!(lines, module)?)?;
    module.add_function(wrap_pyfunction!(is_right, module)?)?;
    module.add_function(wrap_pyfunction!(save, module)?)?;
    module.add_function(wrap_pyfunction!(to_number, module)?)?;
    module.add_function(wrap_pyfunction!(to_date, module)?)?;
    module.add_function(wrap_pyfunction!(to_seconds, module)?)
}

#[pyfunction(name = "main")]
fn run_command(py: Python, python: PathBuf, arguments: Vec<OsString>) -> i32 {
    py.detach(|| commands::main(python, arguments))
}

#[derive(FromPyObject)]
enum Input {
    Arrow(PyBackedBytes),
    Path(PathBuf),
}

impl Input {
    fn read(self, keywords: &str) -> Result<Table> {
        let source = match self {
            Input::Arrow(bytes) => Source::Arrow(bytes.to_vec()),
            Input::Path(path) => Source::Path(path),
        };
        Ok(Table::read(source, &read_options(serde_json::from_str(keywords)?)?)?)
    }
}

#[pyfunction]
fn read(py: Python<'_>, table: Input, keywords: String) -> PyResult<(Bound<'_, PyBytes>, String)> {
    let (arrow, notes) = interruptible(py, None, move |_, _| {
        let (table, mut arrow) = (table.read(&keywords)?, Vec::new());
        table.write_arrow(&mut arrow)?;
        Ok((arrow, serde_json::to_string(table.notes())?))
    })?;
    Ok((PyBytes::new(py, &arrow), notes))
}

#[pyfunction]
fn ask(
    python: PathBuf,
    table: Input,
    keywords: String,
    request: String,
    user: &Bound<PyAny>,
) -> PyResult<String> {
    interruptible(user.py(), Some(user), move |cancel, tell| {
        let mut request: Value = serde_json::from_str(&request)?;
        let session = session(python, Settings::load()?.with(&request["settings"])?);
        let download = session.pending_download()?;
        session.start_worker();
        let table = table.read(&keywords)?;
        let earlier = serde_json::from_value(request["earlier"].take())?;
        let question =
            Question { earlier, ..Question::new(request["question"].as_str().unwrap_or_default()) };

        let say = |line: Option<String>| drop(line.map(|line| tell.send(Call::Say(line))));
        let (mut download, mut milestones) = (download.as_ref().map(announcement), Milestones::default());
        let report = &mut |event| {
            if let Event::Model(progress) = event {
                say(download.take());
                say(milestones.passed(&progress));
            }
        };
        let approve = &mut |program: &str| {
            let (reply, replied) = mpsc::channel();
            let program = console::strip_ansi_codes(&render::program(program)).into_owned();
            tell.send(Call::Approve(program, reply)).is_ok() && replied.recv().unwrap_or(false)
        };
        Ok(described(&session.ask(&table, &question, &mut Job { cancel, report, approve })?).to_string())
    })
}

/// The `--json` object, with what Python needs to show and save it.
fn described(answer: &Answer) -> Value {
    let mut object = json!(answer);
    let step = |step| {
        let mut object = json!(step);
        object["effect"] = render::effect(step).into();
        object
    };
    object["steps"] = answer.steps.iter().map(step).collect();
    object["other"] = answer.other.as_deref().map(described).into();
    object["summary"] = answer.summary().into();
    object["text"] = console::strip_ansi_codes(&render::answer(answer, true)).into();
    object["csv"] = report::csv(answer).map_or_else(|error| json!({"error": error.to_string()}), Value::from);
    object
}

/// The last session is kept, so that the model and the worker stay warm between questions.
fn session(python: PathBuf, settings: Settings) -> Arc<Session> {
    static LAST: Mutex<Option<Arc<Session>>> = Mutex::new(None);
    let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
    last.take_if(|session| *session.settings() != settings);
    last.get_or_insert_with(|| Arc::new(Session::new(python, settings))).clone()
}

/// What a job needs the calling thread to do.
enum Call {
    Say(String),
    Approve(String, Sender<bool>),
}

/// Python handles Ctrl-C only on the calling thread, so the work gets another, which is told to stop.
fn interruptible<T: Send + 'static>(
    py: Python,
    user: Option<&Bound<PyAny>>,
    work: impl FnOnce(&AtomicBool, &Sender<Call>) -> Result<T> + Send + 'static,
) -> PyResult<T> {
    let (cancel, (tell, calls)) = (Arc::new(AtomicBool::new(false)), mpsc::channel());
    let flag = cancel.clone();
    let thread = thread::Builder::new().stack_size(8 << 20).spawn(move || work(&flag, &tell))?;
    serve(py, user, calls).inspect_err(|_| cancel.store(true, Ordering::Relaxed))?;
    thread
        .join()
        .unwrap_or_else(|_| Err(anyhow!("askdf failed inside; the message above says where.")))
        .map_err(raise)
}

fn serve(py: Python, user: Option<&Bound<PyAny>>, mut calls: Receiver<Call>) -> PyResult<()> {
    loop {
        let waiting = &mut calls;
        let call = py.detach(move || waiting.recv_timeout(Duration::from_millis(50)));
        py.check_signals()?;
        match (call, user) {
            (Err(RecvTimeoutError::Disconnected), _) => return Ok(()),
            (Ok(Call::Say(line)), Some(user)) => drop(user.call_method1("say", (line,))?),
            (Ok(Call::Approve(program, reply)), Some(user)) => {
                let _ = reply.send(user.call_method1("approves", (program,))?.is_truthy()?);
            }
            _ => {}
        }
    }
}

/// A flattened result as a notebook's answer lines.
#[pyfunction]
fn lines(result: &str) -> PyResult<Vec<String>> {
    let (values, table, notes, reason): (Vec<Value>, _, _, _) =
        serde_json::from_str(result).map_err(raise)?;
    let answer = Some(values).filter(|values| !values.iter().all(Value::is_null));
    Ok(Answer { answer, table, notes, reason, ..Answer::default() }.lines())
}

/// Scores an answer as `askdf eval` does.
#[pyfunction]
fn is_right(case: &str, answer: &str) -> PyResult<bool> {
    let answer: Option<Vec<Value>> = serde_json::from_str(answer).map_err(raise)?;
    askdf_eval::is_right(case, answer.as_deref()).map_err(raise)
}

#[pyfunction]
fn save(path: PathBuf, text: &str, table: Option<PathBuf>, overwrite: bool) -> PyResult<()> {
    let file = Destination::new(&path, table.as_deref().as_slice(), overwrite);
    file.and_then(|file| file.write(text))
        .map_err(|error| raise(error.to_string().replace("--force", "overwrite=True")))
}

type Cells = Vec<Option<PyBackedStr>>;

#[pyfunction]
fn to_number(cells: Cells, nth: isize) -> PyResult<(Vec<Option<f64>>, usize)> {
    helpers::to_number(&texts(&cells), nth).map_err(ambiguous)
}

#[pyfunction]
fn to_date(cells: Cells, format: Option<&str>) -> PyResult<(Vec<Option<i64>>, usize)> {
    helpers::to_date(&texts(&cells), format).map_err(ambiguous)
}

#[pyfunction]
fn to_seconds(cells: Cells) -> (Vec<Option<f64>>, usize) {
    helpers::to_seconds(&texts(&cells))
}

fn texts(cells: &[Option<PyBackedStr>]) -> Vec<Option<&str>> {
    cells.iter().map(Option::as_deref).collect()
}

fn ambiguous(error: TableError) -> PyErr {
    PyValueError::new_err(error.to_string())
}

fn raise(error: impl ToString) -> PyErr {
    Error::new_err(error.to_string())
}
