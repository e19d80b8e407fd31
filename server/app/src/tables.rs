//! From the command line's arguments to a table.

use std::fs;
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use askdf_table::{ReadOptions, Source, Table};
use serde_json::{Value, json};

use crate::args::TableArgs;

/// A table, and which version of its file it was read from.
pub struct Opened {
    pub table: Arc<Table>,
    version: Option<Version>,
}

type Version = (u64, u64, i64, i64);

impl TableArgs {
    pub fn is_stdin(&self) -> bool {
        self.path == Path::new("-")
    }

    pub fn open(&self) -> Result<Opened> {
        self.open_some(&|_| None)
    }

    pub fn open_some(&self, wanted: &dyn Fn(&[String]) -> Option<Vec<String>>) -> Result<Opened> {
        let merge =
            |options: ReadOptions, flag: &String| Ok::<_, anyhow::Error>(options.merged(&parse_flag(flag)?));
        let options = self.read.iter().try_fold(ReadOptions::default(), merge)?;
        let version = self.version();
        let source = if self.is_stdin() {
            let mut bytes = Vec::new();
            io::stdin()
                .read_to_end(&mut bytes)
                .context("Cannot read standard input; name a file instead.")?;
            Source::Bytes { name: "standard input".into(), bytes }
        } else {
            Source::Path(self.path.clone())
        };
        Ok(Opened { table: Arc::new(Table::read_some(source, &options, wanted)?), version })
    }

    /// Whether the file has been rewritten, renamed or deleted since it was read.
    pub fn has_changed(&self, opened: &Opened) -> bool {
        self.version() != opened.version
    }

    fn version(&self) -> Option<Version> {
        let file = fs::metadata(&self.path).ok().filter(|file| file.is_file() && !self.is_stdin())?;
        Some((file.ino(), file.len(), file.mtime(), file.mtime_nsec()))
    }
}

/// The keywords of `askdf.read`, as a JSON object.
pub fn read_options(keywords: Value) -> Result<ReadOptions> {
    serde_json::from_value(keywords)
        .map_err(|cause| anyhow!("A read option is wrong ({cause}); correct or remove it."))
}

/// The `--read` flags that set these options, quoted for a shell.
pub fn as_flags(options: &ReadOptions) -> String {
    let flag = |(key, value): (&String, &Value)| {
        let value = value.as_str().map_or_else(|| value.to_string(), |text| text.replace('\t', "\\t"));
        format!("--read '{key}={}'", value.replace('\'', r"'\''"))
    };
    json!(options).as_object().into_iter().flatten().map(flag).collect::<Vec<_>>().join(" ")
}

/// The value is JSON where that suits the option, and otherwise text or a list of one text.
fn parse_flag(flag: &str) -> Result<ReadOptions> {
    let (key, text) =
        flag.split_once('=').with_context(|| format!("--read {flag} has no value; write KEY=VALUE."))?;
    let set = |value: Value| match key.split_once('.') {
        Some((key, column)) => read_options(json!({key: {column: value}})),
        None => read_options(json!({key: value})),
    };
    let literal = match text {
        "True" => Some(json!(true)),
        "False" => Some(json!(false)),
        "\\t" => Some(json!("\t")),
        "null" => None,
        _ => serde_json::from_str(text).ok(),
    };
    match literal.into_iter().chain([json!([text])]).find_map(|value| set(value).ok()) {
        Some(options) => Ok(options),
        None => set(json!(text)),
    }
}
