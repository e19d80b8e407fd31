//! One module for each command.

mod ask;
mod batch;
mod doctor;
mod export;
mod models;
mod profile;
mod refresh;
pub mod report;
mod run;
mod settings;

use std::ffi::OsString;
use std::io;
use std::panic::catch_unwind;
use std::path::{Path, PathBuf};

use anyhow::Result;
use askdf_answer::Session;
use clap::{CommandFactory, Parser};

use crate::args::{Command, SettingFlags};
use crate::terminal::{Out, ReaderLeft, interrupt, say};

const BAD_INPUT: i32 = 2;

/// Runs the command line and returns the exit status.
pub fn main(python: PathBuf, arguments: Vec<OsString>) -> i32 {
    interrupt::end_process();
    let command = match Command::try_parse_from(["askdf".into()].into_iter().chain(arguments)) {
        Ok(command) => command,
        Err(usage) => return usage.print().map_or(BAD_INPUT, |()| usage.exit_code()),
    };
    match catch_unwind(|| dispatch(python, command)) {
        Ok(Ok(status)) => status,
        Ok(Err(error)) if error.is::<ReaderLeft>() => 128 + libc::SIGPIPE,
        Ok(Err(_)) if interrupt::was_pressed() => {
            say("askdf: Cancelled.");
            128 + libc::SIGINT
        }
        Ok(Err(error)) => {
            say(format!("askdf: {error}"));
            BAD_INPUT
        }
        // The panic has printed itself, and must not pass for "no answer".
        Err(_) => BAD_INPUT,
    }
}

/// What every command works with.
struct Context<'a> {
    python: &'a Path,
    out: Out,
}

impl Context<'_> {
    fn session(&self, flags: &SettingFlags) -> Result<Session> {
        Ok(Session::new(self.python.to_owned(), flags.resolve()?))
    }
}

/// A command's `false` is exit status 1: it worked, and the outcome is negative.
fn dispatch(python: PathBuf, command: Command) -> Result<i32> {
    let context = Context { python: &python, out: Out::take()? };
    let is_positive = match command {
        Command::Lsp { settings, .. } => {
            let (input, output) = (io::stdin().lock(), context.out.into_file());
            return Ok(askdf_lsp::serve_on(input, output, python, settings.resolve()?));
        }
        Command::Ask(args) => ask::ask(&context, &args),
        Command::Run(args) => run::run(&context, &args),
        Command::Profile(args) => profile::profile(&context, &args),
        Command::Refresh(args) => refresh::refresh(&context, &args),
        Command::Export(args) => export::export(&context, &args),
        Command::Eval(args) => batch::eval(&context, &args),
        Command::Dataset(args) => batch::dataset(&context, &args.batch),
        Command::Models(args) => models::models(&context, &args),
        Command::Doctor(args) => doctor::doctor(&context, &args),
        Command::Settings(args) => settings::settings(&context, &args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "askdf", &mut script);
            context.out.line(String::from_utf8(script)?.trim_end()).map(|()| true)
        }
    };
    Ok(i32::from(!is_positive?))
}
