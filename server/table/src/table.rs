use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::io::Write;
use std::ops::Range;
use std::sync::OnceLock;

use crate::column::Column;
use crate::delimited::{Layout, line_start};
use crate::note::Report;
use crate::profile::{self, Distinct};
use crate::{Kind, Note, NoteKind, Profile, ReadOptions, Source, TableError, formats};

/// A table in memory. It keeps no hold on its file.
pub struct Table {
    name: String,
    rows: usize,
    names: Vec<String>,
    columns: Vec<Slot>,
    report: Report,
    places: Places,
    id: OnceLock<u64>,
}

/// Where rows and cells stand in a text file.
#[derive(Default)]
pub(crate) struct Places {
    /// The lines of each row, or nothing for a format without lines.
    pub lines: Vec<Range<u32>>,
    pub layout: Option<Layout>,
}

struct Slot {
    column: Column,
    distinct: OnceLock<Vec<Distinct>>,
    profile: OnceLock<Profile>,
}

impl Table {
    pub fn read(source: Source, options: &ReadOptions) -> Result<Table, TableError> {
        Table::read_some(source, options, &|_| None)
    }

    /// Loads only the columns that `wanted` picks from the names (`None` for all), with the same rows and values
    /// as [`read`](Table::read). It may be asked more than once; the last call has the final names.
    pub fn read_some(
        source: Source,
        options: &ReadOptions,
        wanted: &dyn Fn(&[String]) -> Option<Vec<String>>,
    ) -> Result<Table, TableError> {
        crate::read::read(source, options, wanted)
    }

    pub(crate) fn new(
        name: String,
        rows: usize,
        columns: Vec<(String, Column)>,
        report: Report,
        places: Places,
    ) -> Table {
        let slot = |column| Slot { column, distinct: OnceLock::new(), profile: OnceLock::new() };
        let (names, columns) = columns.into_iter().map(|(name, column)| (name, slot(column))).unzip();
        Table { name, rows, names, columns, report, places, id: OnceLock::new() }
    }

    /// The file's name, without its folder.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    /// A cache key: within this process, equal for tables with the same names, values and notes on answers.
    /// Spelling out the guesses does not change it.
    pub fn id(&self) -> u64 {
        static SEED: OnceLock<foldhash::quality::RandomState> = OnceLock::new();
        *self.id.get_or_init(|| {
            let mut state = SEED.get_or_init(Default::default).build_hasher();
            (self.rows, &self.names).hash(&mut state);
            for note in self.notes().iter().filter(|note| note.kind != NoteKind::Guess || note.row.is_some())
            {
                (note.kind, &note.message).hash(&mut state);
            }
            self.columns.iter().for_each(|slot| slot.column.hash(self.rows, &mut state));
            state.finish()
        })
    }

    /// The loaded columns' names: unique, trimmed, one line each.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn kind(&self, column: usize) -> Kind {
        self.columns[column].column.kind()
    }

    /// Computed on first use.
    pub fn profile(&self, column: usize) -> &Profile {
        let slot = &self.columns[column];
        slot.profile.get_or_init(|| match slot.column {
            Column::Text(_) => Profile::new(&slot.column, self.rows, self.distinct(slot)),
            _ => Profile::new(&slot.column, self.rows, &profile::distinct(&slot.column, self.rows)),
        })
    }

    /// `None` for a missing value. Numbers are plain, dates ISO 8601, and yes/no values "yes" or "no".
    pub fn cell(&self, row: usize, column: usize) -> Option<String> {
        self.columns[column].column.cell(row)
    }

    /// A text column's distinct values in the order first seen; nothing for other kinds.
    pub fn values(&self, column: usize) -> impl Iterator<Item = &str> {
        let slot = &self.columns[column];
        let cells = if let Column::Text(cells) = &slot.column { Some(cells) } else { None };
        cells
            .into_iter()
            .flat_map(move |cells| self.distinct(slot).iter().map(|value| cells.get(value.row as usize)))
    }

    pub fn notes(&self) -> &[Note] {
        &self.report.notes
    }

    /// The options given, and the guesses spelt out. They stay right when the file gets more rows.
    pub fn guesses(&self) -> ReadOptions {
        self.report.guesses.clone()
    }

    /// The lines of the file that hold this row, counted from 0.
    pub fn lines(&self, row: usize) -> Option<Range<usize>> {
        self.places.lines.get(row).map(|lines| lines.start as usize..lines.end as usize)
    }

    /// The row (`None` for the header) and column under a cursor in the file's text.
    pub fn cell_at(&self, text: &str, line: usize, byte: usize) -> Option<(Option<usize>, usize)> {
        self.cell_from(|first| line_start(text, first).map_or("", |start| &text[start..]), line, byte)
    }

    /// As [`cell_at`](Table::cell_at), for a caller with an index of lines: `text_from` gives the text from the start
    /// of a line on.
    pub fn cell_from<'a>(
        &self,
        text_from: impl FnOnce(usize) -> &'a str,
        line: usize,
        byte: usize,
    ) -> Option<(Option<usize>, usize)> {
        let layout = self.places.layout.as_ref()?;
        let (row, first_line) = match layout.header.as_ref().filter(|lines| lines.contains(&line)) {
            Some(lines) => (None, lines.start),
            None => {
                let row = self.places.lines.partition_point(|lines| lines.end as usize <= line);
                (Some(row), self.lines(row).filter(|lines| lines.contains(&line))?.start)
            }
        };
        Some((row, layout.column_at(text_from(first_line), first_line, line, byte)?))
    }

    /// The line of a column's name in the file's text, and its bytes within that line.
    pub fn header_span(&self, text: &str, column: usize) -> Option<(usize, Range<usize>)> {
        self.places.layout.as_ref()?.header_span(text, column)
    }

    /// Writes an uncompressed Arrow IPC file.
    pub fn write_arrow(&self, out: &mut dyn Write) -> Result<(), TableError> {
        let columns: Vec<&Column> = self.columns.iter().map(|slot| &slot.column).collect();
        formats::write_arrow(&self.names, &columns, self.rows, out)
    }

    fn distinct<'a>(&self, slot: &'a Slot) -> &'a [Distinct] {
        slot.distinct.get_or_init(|| profile::distinct(&slot.column, self.rows))
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {} rows of {:?}", self.name, self.rows, self.names)
    }
}
