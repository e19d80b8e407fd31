//! The tables that have been read, each kept until its file, its buffer or its options change.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use askdf_table::{ReadOptions, Source, Table};
use parking_lot::Mutex;

use crate::documents::{Document, Documents, file_name, modified};

/// A handler reads a table of up to this many bytes itself, in a few milliseconds.
const READ_AT_ONCE: u64 = 32 << 10;
/// A larger file is not read just because its notebook is open.
const READ_UNASKED: u64 = 100 << 20;
const TEXT: [&str; 6] = ["csv", "tsv", "tab", "psv", "jsonl", "ndjson"];
const KEPT_UNUSED: Duration = Duration::from_secs(120);

/// A table and the way to read it.
#[derive(Clone, PartialEq)]
pub struct Reading {
    pub path: PathBuf,
    pub options: ReadOptions,
}

pub type Outcome = Result<Arc<Table>, String>;

#[derive(Default)]
pub struct Tables {
    slots: Mutex<Vec<Slot>>,
    reading_large: Mutex<()>,
}

struct Slot {
    reading: Reading,
    stamp: Stamp,
    from_buffer: bool,
    outcome: Outcome,
    used: Instant,
}

/// What tells cheaply that a table may have changed.
#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    file: Option<(u64, u64, Option<SystemTime>)>,
    buffer: Option<u64>,
    bytes: u64,
}

impl Stamp {
    fn of(reading: &Reading, buffer: Option<&Document>) -> Stamp {
        let file =
            fs::metadata(&reading.path).ok().map(|file| (file.len(), file.ino(), file.modified().ok()));
        let bytes =
            file.map_or(0, |file| file.0).max(buffer.map_or(0, |open| open.text.as_str().len() as u64));
        Stamp { file, buffer: buffer.map(|open| open.revision), bytes }
    }

    /// A small compressed file can hold a large table.
    fn is_small(&self, reading: &Reading) -> bool {
        let is_text = reading
            .path
            .extension()
            .is_some_and(|end| TEXT.iter().any(|text| end.eq_ignore_ascii_case(text)));
        self.bytes == 0 || self.bytes <= READ_AT_ONCE && is_text
    }
}

impl Tables {
    /// The table as it is now, however long that takes. Not for handlers.
    pub fn read(&self, reading: &Reading, documents: &Documents) -> Outcome {
        let buffer = documents.table(&reading.path);
        let stamp = Stamp::of(reading, buffer.as_deref());
        let _one_at_a_time = (!stamp.is_small(reading)).then(|| self.reading_large.lock());
        if let Some(outcome) = self.find(reading, |slot| slot.stamp == stamp) {
            return outcome;
        }

        let buffer = buffer.filter(|buffer| has_unsaved_text(buffer));
        let from_buffer = buffer.is_some();
        let same_file = |slot: &Slot| !from_buffer && !slot.from_buffer && slot.stamp.file == stamp.file;
        let outcome =
            self.find(reading, same_file).filter(Result::is_ok).unwrap_or_else(|| load(reading, buffer));

        let mut slots = self.slots.lock();
        slots.retain(|slot| slot.reading != *reading);
        // Typing in the `askdf.read` call would otherwise keep a copy for every keystroke.
        let copies: Vec<usize> =
            (0..slots.len()).filter(|&at| slots[at].reading.path == reading.path).collect();
        if copies.len() > 1 {
            let oldest = copies.into_iter().min_by_key(|&at| slots[at].used);
            slots.remove(oldest.unwrap_or_default());
        }
        slots.push(Slot {
            reading: reading.clone(),
            stamp,
            from_buffer,
            outcome: outcome.clone(),
            used: Instant::now(),
        });
        outcome
    }

    /// The table as it is now, if that can be had at once.
    pub fn current(&self, reading: &Reading, documents: &Documents) -> Option<Outcome> {
        let stamp = Stamp::of(reading, documents.table(&reading.path).as_deref());
        let ready = self.find(reading, |slot| slot.stamp == stamp);
        ready.or_else(|| stamp.is_small(reading).then(|| self.read(reading, documents)))
    }

    /// The current table, or else the one from before the last few edits.
    pub fn latest(&self, reading: &Reading, documents: &Documents) -> Option<Outcome> {
        self.current(reading, documents).or_else(|| self.find(reading, |_| true))
    }

    /// Reads a table that an open file is about, unless it is huge and nobody has asked for it.
    pub fn keep_current(&self, reading: &Reading, documents: &Documents) {
        let stamp = Stamp::of(reading, documents.table(&reading.path).as_deref());
        if stamp.bytes <= READ_UNASKED || stamp.buffer.is_some() || self.find(reading, |_| true).is_some() {
            _ = self.read(reading, documents);
        }
    }

    pub fn drop_unused(&self) {
        let unused: Vec<Slot> =
            self.slots.lock().extract_if(.., |slot| slot.used.elapsed() > KEPT_UNUSED).collect();
        drop(unused);
    }

    /// Options that only spell out a table's guesses, as a new notebook's do, give that same table.
    fn find(&self, reading: &Reading, wanted: impl Fn(&Slot) -> bool) -> Option<Outcome> {
        let spells_out = |slot: &Slot| {
            let guessed = |table: &Arc<Table>| table.guesses() == reading.options;
            slot.outcome.as_ref().is_ok_and(guessed)
        };
        let mut slots = self.slots.lock();
        let slot = slots.iter_mut().rev().find(|slot| {
            slot.reading.path == reading.path
                && wanted(slot)
                && (slot.reading == *reading || spells_out(slot))
        })?;
        slot.used = Instant::now();
        Some(slot.outcome.clone())
    }
}

fn has_unsaved_text(buffer: &Document) -> bool {
    let lines = |text| str::trim_start_matches(text, '\u{feff}').lines();
    match fs::read(&buffer.path).map(String::from_utf8) {
        // Another program has rewritten the file, and the editor has yet to notice.
        Ok(_) if !buffer.edited && modified(&buffer.path) != buffer.synced => false,
        Ok(Ok(saved)) => !lines(saved.as_str()).eq(lines(buffer.text.as_str())),
        // An editor shows a workbook or a legacy encoding as damaged text, so only an edit tells.
        Ok(Err(_)) => buffer.edited,
        Err(_) => true,
    }
}

fn load(reading: &Reading, buffer: Option<Arc<Document>>) -> Outcome {
    let path = reading.path.clone();
    let source = match buffer {
        Some(buffer) => Source::Buffer { path, text: buffer.text.as_str().into() },
        None if fs::metadata(&path).is_ok_and(|file| !file.is_file()) => {
            return Err(format!("{} is not a plain file; name a table.", file_name(&path)));
        }
        None => Source::Path(path),
    };
    let table = Table::read(source, &reading.options).map_err(|error| error.to_string())?;
    // These are computed on first use, which must not be in a hover.
    table.id();
    for column in 0..table.names().len() {
        table.profile(column);
    }
    Ok(Arc::new(table))
}
