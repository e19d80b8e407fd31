//! The line editor of the prompt mode, with history and completion of column names.

use std::env;
use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use askdf_runner::visible;
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::history::FileHistory;
use rustyline::validate::Validator;
use rustyline::{Behavior, CompletionType, Config, Context, Editor, Helper};

pub struct Prompt {
    editor: Editor<Columns, FileHistory>,
    history: Option<PathBuf>,
}

impl Prompt {
    pub fn new() -> Result<Prompt> {
        let config = Config::builder().behavior(Behavior::PreferTerm).completion_type(CompletionType::List);
        let mut editor = Editor::with_config(config.max_history_size(1000)?.build())?;
        // History is a convenience, so a home that cannot hold it is no reason to stop.
        let history =
            history_file().filter(|file| file.parent().is_some_and(|to| fs::create_dir_all(to).is_ok()));
        if let Some(file) = &history {
            let _ = editor.load_history(file);
        }
        Ok(Prompt { editor, history })
    }

    /// The next question, or `None` when the user leaves.
    pub fn question(&mut self, columns: &[String]) -> Result<Option<String>> {
        self.editor.set_helper(Some(Columns(columns.iter().map(|name| visible(name)).collect())));
        loop {
            let line = match self.editor.readline("? ") {
                Err(ReadlineError::Eof) => return Ok(None),
                Err(ReadlineError::Interrupted) => continue,
                line => line?,
            };
            match line.trim() {
                "" => {}
                "exit" | "quit" => return Ok(None),
                question => {
                    self.editor.add_history_entry(question)?;
                    if let Some(file) = &self.history {
                        let _ = self.editor.append_history(file);
                    }
                    return Ok(Some(question.to_owned()));
                }
            }
        }
    }
}

fn history_file() -> Option<PathBuf> {
    let state = env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    Some(state.or_else(dirs::state_dir).or_else(dirs::data_local_dir)?.join("askdf").join("history"))
}

struct Columns(Vec<String>);

impl Completer for Columns {
    type Candidate = String;

    /// A name may hold spaces, so this completes the longest run of last words that begins one.
    fn complete(&self, line: &str, cursor: usize, _: &Context) -> rustyline::Result<(usize, Vec<String>)> {
        let typed = &line[..cursor];
        let starts = typed.match_indices([' ', '"', '\'', '(']).map(|(at, _)| at + 1);
        let mut completions = [0].into_iter().chain(starts).map(|start| {
            let begun = typed[start..].to_lowercase();
            (
                start,
                self.0
                    .iter()
                    .filter(|name| name.to_lowercase().starts_with(&begun))
                    .cloned()
                    .collect::<Vec<_>>(),
            )
        });
        Ok(completions.find(|(_, names)| !names.is_empty()).unwrap_or((cursor, Vec::new())))
    }
}

impl Hinter for Columns {
    type Hint = String;
}

impl Highlighter for Columns {}
impl Validator for Columns {}
impl Helper for Columns {}
