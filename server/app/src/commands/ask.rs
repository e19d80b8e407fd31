//! `askdf ask`: one conversation, from the arguments, from a pipe or at a prompt.

use std::io::{self, IsTerminal};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::thread;

use anyhow::{Result, ensure};
use askdf_answer::{Answer, Error, Event, Job, Question, Session, Turn};
use askdf_runner::visible;
use askdf_table::Table;
use console::style;

use super::Context;
use super::report::Report;
use crate::args::{Ask, TableArgs};
use crate::tables::Opened;
use crate::terminal::progress::{Spinner, announcement};
use crate::terminal::prompt::Prompt;
use crate::terminal::{ReaderLeft, render, say, watch};

pub(super) fn ask(context: &Context, args: &Ask) -> Result<bool> {
    ensure!(args.questions.iter().all(|text| !text.trim().is_empty()), Error::EmptyQuestion);
    let must_be_given = args.table.is_stdin() || args.show_prompt;
    ensure!(!(must_be_given && args.questions.is_empty()), NO_QUESTION);
    let session = context.session(&args.settings)?;
    if args.show_prompt {
        let opened = args.table.open()?;
        for text in &args.questions {
            let prompt = session.prompt(&opened.table, &Question::new(text))?;
            context.out.line(prompt.split('\n').map(visible).collect::<Vec<_>>().join("\n"))?;
        }
        return Ok(true);
    }

    let download = session.pending_download()?;
    session.start_worker();
    let report = Report::new(&context.out, &args.output, &[&args.table.path])?;
    let opened = args.table.open()?;
    let announcement = download.as_ref().map(announcement);
    let mut talk =
        Conversation { session: &session, file: &args.table, opened, report, announcement, said: vec![] };
    let is_interactive = args.questions.is_empty() && io::stdin().is_terminal();
    if is_interactive {
        talk.at_prompt()?;
    } else if args.questions.is_empty() {
        for line in io::stdin().lines().filter(|line| !line.as_ref().is_ok_and(|text| text.trim().is_empty()))
        {
            talk.ask(line?.trim(), true)?;
        }
        ensure!(!talk.said.is_empty(), NO_QUESTION);
    } else {
        args.questions.iter().try_for_each(|text| talk.ask(text, args.questions.len() > 1))?;
    }
    if let Some((_, last)) = talk.said.last() {
        talk.report.save(last)?;
    }
    Ok(is_interactive || talk.said.iter().all(|(_, answer)| answer.answer.is_some()))
}

const NO_QUESTION: &str = "There is no question; put one in quotes after the table.";

struct Conversation<'a> {
    session: &'a Session,
    file: &'a TableArgs,
    opened: Opened,
    report: Report<'a>,
    /// What to say before the model is first needed.
    announcement: Option<String>,
    said: Vec<(String, Answer)>,
}

impl Conversation<'_> {
    fn ask(&mut self, text: &str, is_titled: bool) -> Result<()> {
        if self.file.has_changed(&self.opened) && self.file.path.is_file() {
            self.opened = self.file.open()?;
            say(format!("{} has changed, so it was read again.", self.opened.table.name()));
        }
        if is_titled && !self.report.json {
            let gap = if self.said.is_empty() { "" } else { "\n" };
            self.report.out.line(format!("{gap}{}", style(format!("? {}", visible(text))).bold()))?;
        }
        self.announcement.take().into_iter().for_each(say);

        let turn = |(question, answer): &(String, Answer)| {
            let program = answer.program.clone().filter(|_| answer.answer.is_some())?;
            Some(Turn { question: question.clone(), program })
        };
        let question =
            Question { earlier: self.said.iter().filter_map(turn).collect(), ..Question::new(text) };
        let mut answer = watch(|job| self.session.ask(&self.opened.table, &question, job))?;
        if self.file.has_changed(&self.opened) {
            let name = self.opened.table.name();
            answer.notes.push(format!(
                "{name} changed or was moved after it was read; this answer is for what it held then."
            ));
        }
        self.report.show(&answer, true)?;
        self.said.push((text.to_owned(), answer));
        Ok(())
    }

    /// The model reads the table while the first question is being typed.
    fn at_prompt(&mut self) -> Result<()> {
        let (session, table, leaving) = (self.session, self.opened.table.clone(), AtomicBool::new(false));
        self.announcement.take().into_iter().for_each(say);
        thread::scope(|scope| {
            let (loaded, load) = mpsc::channel();
            scope.spawn(|| warm(session, &table, &leaving, loaded));
            let result = load.recv().unwrap_or(Ok(())).map_err(Into::into).and_then(|()| self.converse());
            leaving.store(true, Ordering::Relaxed);
            result
        })
    }

    fn converse(&mut self) -> Result<()> {
        let table = &self.opened.table;
        let (rows, columns) =
            (render::counted(table.rows(), "row"), render::counted(table.names().len(), "column"));
        say(format!(
            "{}: {rows}, {columns}. Tab completes a column's name, and Ctrl-D leaves.",
            table.name()
        ));
        let mut prompt = Prompt::new()?;
        while let Some(text) = prompt.question(self.opened.table.names())? {
            match self.ask(&text, false) {
                Err(error) if error.is::<ReaderLeft>() => return Err(error),
                Err(error) => say(error),
                Ok(()) => {}
            }
            say("");
        }
        Ok(())
    }
}

/// Shows progress until the model is loaded, which it reports, and then goes on in silence.
fn warm(session: &Session, table: &Table, cancel: &AtomicBool, loaded: mpsc::Sender<Result<(), Error>>) {
    let mut spinner = Some(Spinner::new());
    let report = &mut |event| match (&spinner, event) {
        (Some(spinner), event @ Event::Model(_)) => spinner.show(event),
        _ => {
            spinner = None;
            let _ = loaded.send(Ok(()));
        }
    };
    let result = session.warm(table, &mut Job { cancel, report, approve: &mut |_| false });
    drop(spinner);
    let _ = loaded.send(result);
}
