//! A real worker, in the `python` on the path, which must have askdf installed.

use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use askdf_program::Program;
use askdf_runner::{FailureKind, Limits, Run, RunnerError, Worker};
use askdf_table::{ReadOptions, Source, Table};
use serde_json::{Value, json};

static GO_ON: AtomicBool = AtomicBool::new(false);

fn table(rows: usize) -> Table {
    let lines: String = (0..rows).map(|row| format!("{row},{}\n", ["a", "b"][row % 2])).collect();
    let bytes = format!("N,Kind\n{lines}").into_bytes();
    Table::read(Source::Bytes { name: "table.csv".into(), bytes }, &ReadOptions::default()).unwrap()
}

fn program(statement: &str, result: &str) -> Program {
    Program::parse(&format!(
        "def solution(df):\n    # PLAN: Test.\n    # FILTER: some\n    {statement}\n    # ANSWER\n    return {result}\n"
    ))
}

/// The thread that starts it is gone by the time that it is used.
fn start(limits: Limits) -> Worker {
    let found = Command::new("python").args(["-c", "import sys; print(sys.executable, end='')"]).output();
    let python = String::from_utf8(found.unwrap().stdout).unwrap();
    thread::spawn(move || Worker::start(Path::new(&python), limits).unwrap()).join().unwrap()
}

fn answer(run: Result<Run, RunnerError>) -> Value {
    Value::from(run.unwrap().result.unwrap().answer)
}

fn worker_id(worker: &mut Worker, table: &Table) -> i32 {
    answer(worker.run(table, &program("import os", "os.getppid()"), &GO_ON))[0].as_i64().unwrap() as i32
}

#[test]
fn steps_come_with_their_names_and_rows() {
    let filter = program("rows = df[df['N'].isin([0, 23]) | df['N'].between(6, 17)]", "[rows['N'].max()]");
    let run = start(Limits::default()).run(&table(24), &filter, &GO_ON).unwrap();
    let step = &run.steps[0];
    assert_eq!((&*step.tag, &*step.comment, step.variable.as_deref()), ("FILTER", "some", Some("rows")));
    assert_eq!((step.rows_before, step.rows), (Some(24), Some(14)));
    assert_eq!(step.source_rows, Some(vec![0..1, 6..18, 23..24]));
    assert_eq!(step.preview.rows[1], [json!(6), json!("a")]);
    let rows: Vec<usize> = run.result.unwrap().source_rows.unwrap().into_iter().flatten().collect();
    assert_eq!(rows, [23]);
}

#[test]
fn no_program_sees_the_changes_or_the_table_of_another() {
    let (mut worker, small, large) = (start(Limits::default()), table(3), table(5));
    let meddle = program("df.loc[0, 'N'] = pd.marker = 100", "[df['N'].sum()]");
    let look = program("seen = hasattr(pd, 'marker')", "[df['N'].sum(), seen]");
    assert_eq!(answer(worker.run(&small, &meddle, &GO_ON)), json!([103]));
    assert_eq!(answer(worker.run(&small, &look, &GO_ON)), json!([3, false]));
    assert_eq!(answer(worker.run(&large, &look, &GO_ON)), json!([10, false]));
}

#[test]
fn the_same_worker_goes_on_after_a_limit_a_crash_and_a_cancel() {
    let (mut worker, table) = (start(Limits::default()), table(3));
    let id = worker_id(&mut worker, &table);
    for (statement, kind) in [
        ("while True: print('x' * 999)", FailureKind::Limit),
        ("np.empty(1 << 29)", FailureKind::Limit),
        ("import ctypes; ctypes.string_at(0)", FailureKind::Exception),
    ] {
        let failure = worker.run(&table, &program(statement, "[1]"), &GO_ON).unwrap().result.unwrap_err();
        assert_eq!(failure.kind, kind, "{failure}");
    }
    let cancel = AtomicBool::new(false);
    let outcome = thread::scope(|scope| {
        scope.spawn(|| {
            thread::sleep(Duration::from_millis(200));
            cancel.store(true, Ordering::Relaxed);
        });
        worker.run(&table, &program("while True: pass", "[1]"), &cancel)
    });
    assert!(matches!(outcome, Err(RunnerError::Cancelled)));
    assert_eq!(worker_id(&mut worker, &table), id);
}

#[test]
fn a_killed_worker_is_replaced_and_a_dropped_one_leaves() {
    let (mut worker, table) = (start(Limits::default()), table(3));
    let first = worker_id(&mut worker, &table);
    // SAFETY: the first call signals the test's own worker, and the second waits without collecting it.
    unsafe {
        libc::kill(first, libc::SIGKILL);
        libc::waitid(
            libc::P_PID,
            first as libc::id_t,
            &mut std::mem::zeroed(),
            libc::WEXITED | libc::WNOWAIT,
        );
    }
    let second = worker_id(&mut worker, &table);
    assert_ne!(first, second);
    drop(worker);
    // SAFETY: signal 0 only asks whether any process of the group exists.
    assert_eq!(unsafe { libc::killpg(second, 0) }, -1);
}

#[test]
fn a_python_that_does_not_work_is_named() {
    let missing = Worker::start(Path::new("/no/such/python"), Limits::default()).err().unwrap();
    assert!(missing.to_string().starts_with("Could not start /no/such/python"));
    let mut worker = Worker::start(Path::new("false"), Limits::default()).unwrap();
    assert!(matches!(worker.run(&table(3), &program("pass", "[1]"), &GO_ON), Err(RunnerError::Stopped(_))));
}

#[cfg(target_os = "linux")]
#[test]
fn without_a_sandbox_only_an_approved_program_runs() {
    use seccompiler::{BpfProgram, SeccompAction, SeccompFilter, apply_filter};

    let table = table(3);
    // To this thread alone, the kernel seems to lack Landlock.
    let old_kernel = || {
        let rules = [(libc::SYS_landlock_create_ruleset, Vec::new())].into();
        let absent = SeccompAction::Errno(libc::ENOSYS as u32);
        let architecture = std::env::consts::ARCH.try_into().unwrap();
        let filter = SeccompFilter::new(rules, SeccompAction::Allow, absent, architecture).unwrap();
        apply_filter(&BpfProgram::try_from(filter).unwrap()).unwrap();

        assert!(askdf_runner::sandbox().unwrap_err().contains("Linux 5.13"));
        let (mut worker, count) = (start(Limits::default()), program("pass", "[len(df)]"));
        assert!(matches!(worker.run(&table, &count, &GO_ON), Err(RunnerError::NoSandbox(_))));
        assert_eq!(answer(worker.run_approved(&table, &count, &GO_ON)), json!([3]));
        assert!(matches!(worker.run(&table, &count, &GO_ON), Err(RunnerError::NoSandbox(_))));
    };
    thread::scope(|scope| scope.spawn(old_kernel).join().unwrap());
}
