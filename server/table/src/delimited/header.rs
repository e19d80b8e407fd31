//! Finds the header among the first records: past any titles, and perhaps absent.

use super::record::{Record, column_shapes, usual_width};
use crate::note::{Report, excerpt};
use crate::parse::Shape;
use crate::parse::number::{is_year, parse_either};
use crate::{Extra, Header, Note, NoteKind, ReadOptions, TableError};

pub struct Head {
    pub header: Option<Record>,
    /// One for each cell of a usual row, as written.
    pub names: Vec<String>,
    /// The byte and the line at which the rows start.
    pub start: (usize, usize),
    /// What the first rows' columns look like.
    pub shapes: Vec<Shape>,
    pub first_row: Option<Record>,
}

/// `records` are the first ones that aren't empty; there is at least one.
pub fn find(records: &[Record], options: &ReadOptions, report: &mut Report) -> Result<Head, TableError> {
    let top = Top::new(records);
    let at = match super::header_line(options)? {
        Some(line) => records.iter().position(|record| record.lines.contains(&line)).ok_or_else(|| {
            TableError::Option(format!(
                "Line {} is empty or past the end; set header to another line.",
                line + 1
            ))
        })?,
        None => top.past_titles(),
    };
    let record = &records[at];
    let line = record.lines.start;
    let use_line = |line: usize| ReadOptions::with(|options| options.header = Some(Header::Line(line + 1)));
    let present = match options.header {
        Some(header) => header != Header::Present(false),
        None => !top.is_data(at),
    };
    for title in records[..at].iter().take(Report::LISTED) {
        let (line, text) = (title.lines.start, excerpt(title.label()));
        let note = Note::new(
            NoteKind::SetAside,
            format!("Line {} ({text}) is above the table and is set aside.", line + 1),
        );
        report.notes.push(note.at(line).fix("Use this line as the header", use_line(line)));
    }
    if !present {
        if options.header.is_none() {
            report.guesses.header = Some(Header::Present(false));
            let message = format!(
                "Line {} looks like data, so the columns are named column_1, column_2 and so on.",
                line + 1
            );
            report
                .notes
                .push(Note::guess(message).at(line).fix("Use this line as the header", use_line(line)));
        }
        let (start, shapes) = ((record.bytes.start, line), column_shapes(&records[at..]));
        let names = vec![String::new(); top.width];
        return Ok(Head { header: None, names, start, shapes, first_row: Some(record.clone()) });
    }
    let has_values = record.fit(&top.below(at)).0 > 0;
    if options.header.is_none() && (line > 0 || has_values) {
        report.guesses.header = Some(Header::Line(line + 1));
        if has_values {
            let none = ReadOptions::with(|options| options.header = Some(Header::Present(false)));
            let message = format!(
                "Line {} is read as the header, although some of its cells look like values.",
                line + 1
            );
            report.notes.push(Note::guess(message).at(line).fix("Read this line as data", none));
        }
    }

    let mut last = at;
    let describing = &records[at + 1..][..top.describing(at)];
    for units in describing.iter().take_while(|units| options.sets_aside(units.label()) != Some(false)) {
        let text = excerpt(&units.texts().collect::<Vec<_>>().join(" "));
        let message =
            format!("Line {} ({text}) only describes the columns and is set aside.", units.lines.start + 1);
        report.set_aside(Some(units.lines.start), units.label(), message);
        last += 1;
    }
    let mut names = top.names(at);
    let rows = &records[last + 1..];
    let all_longer = !rows.is_empty() && rows.iter().all(|row| row.width() == names.len() + 1);
    // R writes its row names in quotes, and no name above them.
    let from_r = !record.quoted.contains(&false)
        && rows.iter().enumerate().all(|(at, row)| row.quoted[0] && row.cell(0) == (at + 1).to_string());
    if options.extra == Some(Extra::First) || (options.extra.is_none() && all_longer && from_r) {
        names.insert(0, String::new());
        report.guesses.extra = Some(Extra::First);
        report.notes.push(Note::guess("The header has no name for the first column.").at(line));
    }
    Ok(Head {
        header: Some(record.clone()),
        names,
        start: (records[last].bytes.end, records[last].lines.end),
        shapes: column_shapes(rows),
        first_row: rows.first().cloned(),
    })
}

struct Top<'a> {
    records: &'a [Record],
    /// The usual number of cells in a record.
    width: usize,
    /// The most cells that a record fills.
    used: usize,
}

impl<'a> Top<'a> {
    fn new(records: &'a [Record]) -> Top<'a> {
        let width = usual_width(records.iter().map(Record::width).filter(|&width| width > 1)).unwrap_or(1);
        Top { records, width, used: records.iter().map(Record::filled).max().unwrap_or(0) }
    }

    fn below(&self, at: usize) -> Vec<Shape> {
        column_shapes(&self.records[at + 1..])
    }

    fn gap_above(&self, at: usize) -> bool {
        at > 0 && self.records[at].lines.start > self.records[at - 1].lines.end
    }

    /// Text stands over typed columns, and no value does.
    fn is_names(&self, at: usize) -> bool {
        let (alike, unlike) = self.records[at].fit(&self.below(at));
        (alike == 0 && unlike > 0) || (alike > 0 && self.is_numbered(at))
    }

    fn is_data(&self, at: usize) -> bool {
        let (record, below) = (&self.records[at], self.below(at));
        let (alike, unlike) = record.fit(&below);
        // A blank corner over a column that is always filled belongs to a header.
        let rows = &self.records[at + 1..];
        let corner =
            record.cell(0).is_empty() && rows.len() > 2 && rows.iter().all(|row| !row.cell(0).is_empty());
        if rows.is_empty() {
            return record.shapes.iter().all(|shape| shape.is_typed());
        }
        alike > 0 && unlike == 0 && !corner && !self.is_numbered(at)
    }

    /// Whether the record's numbers name columns: years, or a regular series, which the rows below are not.
    fn is_numbered(&self, at: usize) -> bool {
        let numbers = |record: &Record| -> Vec<(usize, f64)> {
            let parsed = record.cells.iter().map(|cell| parse_either(cell).filter(|n| n.unit.is_empty()));
            parsed.enumerate().filter_map(|(field, number)| Some((field, number?.value))).collect()
        };
        let steps = |numbers: &[(usize, f64)]| {
            numbers.windows(2).map(|pair| pair[1].1 - pair[0].1).collect::<Vec<_>>()
        };
        let regular = |numbers: &[(usize, f64)]| {
            let steps = steps(numbers);
            let even = steps.len() >= 2 && steps.iter().all(|&step| step == steps[0]);
            (even || steps.len() >= 5) && steps.iter().all(|&step| step > 0.0)
        };
        let record = &self.records[at];
        let own = numbers(record);
        let rows: Vec<_> = self.records[at + 1..].iter().take(20).map(numbers).collect();
        let under = || {
            rows.iter()
                .flatten()
                .filter(|(field, _)| own.iter().any(|(own, _)| own == field))
                .map(|cell| cell.1)
        };
        if !own.is_empty() && own.iter().all(|&(_, value)| is_year(value)) {
            let near = under().filter(|value| (500.0..8000.0).contains(value)).count();
            let consecutive = own.len() > 1 && steps(&own).iter().all(|step| step.abs() == 1.0);
            let years_below = under().filter(|&value| is_year(value)).count() * 2 > under().count();
            // Alone over amounts of its own size, only a recent year that is no round sum is a name.
            let recent = own[0].1 > 2000.0 && own[0].1 < 2040.0;
            return !years_below && (own.len() > 1 || near == 0 || recent) || (consecutive && own.len() > 2);
        }
        let labelled = own.len() < record.width() || own.first().is_some_and(|first| first.1 == 0.0);
        labelled && regular(&own) && rows.iter().filter(|row| regular(row)).count() * 2 < rows.len()
    }

    /// Where a line of names follows an empty line, and nothing before it could be one of its rows.
    fn past_preamble(&self) -> usize {
        let follows_preamble = |&at: &usize| {
            let below = self.below(at);
            let is_row =
                |record: &Record| matches!(record.fit(&below), (1.., 0)) && !record.label().ends_with(':');
            // "Run on" and a date may happen to stand above a column of dates.
            let is_detail = |record: &Record| record.filled() <= 2 && self.records[at].filled() > 2;
            self.gap_above(at)
                && self.records[at].filled() * 2 > self.used
                && self.is_names(at)
                && (!self.records[..at].iter().any(is_row) || self.records[..at].iter().all(is_detail))
        };
        (1..self.records.len().min(30)).find(follows_preamble).unwrap_or(0)
    }

    fn past_titles(&self) -> usize {
        let mut at = self.past_preamble();
        while at + 1 < self.records.len() {
            match self.skip_from(at) {
                Some(next) => at = next,
                None => break,
            }
        }
        at
    }

    /// The next record worth a look, if this one is above the table.
    fn skip_from(&self, at: usize) -> Option<usize> {
        let (record, next) = (&self.records[at], &self.records[at + 1]);
        let label = record.label();
        let comment = ["# ", "##", "//"].iter().any(|mark| label.starts_with(mark)) && !record.quoted[0];
        let narrow = record.width() < self.width;
        if record.is_fence() || (comment && (narrow || self.is_names(at + 1))) {
            return Some(at + 1);
        }
        if self.used < 2 {
            return (self.gap_above(at + 1) && self.is_names(at + 1)).then_some(at + 1);
        }
        if record.filled() == 1 {
            let leading = !record.cell(0).is_empty();
            let next_is_data = self.is_data(at + 1);
            let title = if next_is_data {
                !record.shape(0).is_typed() && leading && (record.width() == 1 || self.gap_above(at + 1))
            } else {
                record.width() == 1
                    || self.gap_above(at + 1)
                    || self.is_names(at + 1)
                    || (leading
                        && (self.used > 2 || label.contains(' '))
                        && (next.filled() == 1 || next.filled() == self.used))
            };
            if title || !leading {
                return title.then_some(at + 1);
            }
        }
        let stands_apart = self.gap_above(at + 1) && at + 2 < self.records.len() && !self.gap_above(at + 2);
        let differs = narrow || stands_apart || self.is_names(at + 1);
        let sentence = record.is_prose() && !next.spaced && differs && !self.is_data(at + 1);
        if record.filled() > 1 && (sentence || self.is_group_row(at)) {
            return Some(at + 1);
        }
        // Export details: a run of sparse lines, then a full line of names.
        let sparse = |record: &Record, header: &Record| {
            record.filled() * 5 <= header.filled() * 3
                || record.width() < header.width()
                || (record.filled() <= 2 && record.label().ends_with(':'))
        };
        (at + 1..self.records.len().min(at + 40)).find(|&candidate| {
            let header = &self.records[candidate];
            let as_wide = |row: &&Record| row.width() >= header.filled();
            let rows = &self.records[candidate + 1..];
            header.filled() * 2 > self.used
                && rows.iter().filter(as_wide).count() * 2 > rows.len()
                && self.records[at..candidate].iter().all(|record| sparse(record, header))
                && (self.is_names(candidate)
                    || (self.gap_above(candidate) && !self.is_data(candidate) && !self.is_names(at)))
        })
    }

    /// The upper line of a two-line header: it has gaps where a name spans several columns.
    fn is_group_row(&self, at: usize) -> bool {
        let (upper, lower) = (&self.records[at], &self.records[at + 1]);
        let gaps = (1..lower.width())
            .filter(|&field| upper.cell(field).is_empty() && !lower.cell(field).is_empty())
            .count();
        let completes = lower.cell(0).is_empty() && !upper.cell(0).is_empty();
        gaps > 0
            && (gaps * 4 >= lower.width() || completes)
            && self.is_names(at + 1)
            && !self.is_units(at + 1)
    }

    /// The header's cells. Blank and repeated ones are completed from a line of group names just above.
    fn names(&self, at: usize) -> Vec<String> {
        let header = &self.records[at];
        let above = at.checked_sub(1).filter(|_| !self.gap_above(at)).map(|above| &self.records[above]);
        let is_groups = |above: &&Record| {
            above.width() == header.width() && above.cells[1..].iter().any(|cell| !cell.is_empty())
        };
        let Some(groups) = above.filter(is_groups) else { return header.cells.clone() };
        let mut group = "";
        let complete = |(name, above): (&String, &'a String)| {
            group = if above.is_empty() { group } else { above };
            match header.cells.iter().filter(|other| *other == name).nth(1) {
                _ if name.is_empty() => above.clone(),
                // Survey tools put the question above a word that says nothing.
                _ if !above.is_empty() && matches!(name.as_str(), "Response" | "Open-Ended Response") => {
                    above.clone()
                }
                Some(_) => format!("{group} {name}"),
                None => name.clone(),
            }
        };
        header.cells.iter().zip(&groups.cells).map(complete).collect()
    }

    /// How many lines under the header describe the columns.
    fn describing(&self, header: usize) -> usize {
        let below = &self.records[header + 1..];
        // Qualtrics writes each question, and then its internal name.
        let is_import_ids = |record: &Record| record.texts().all(|cell| cell.starts_with("{\"ImportId\":"));
        if let Some(last) = below.iter().take(2).position(is_import_ids) {
            return last + 1;
        }
        // The US Census Bureau spells out its codes, as in "Estimate!!Total".
        let spells_out = |record: &Record| {
            record.texts().any(|cell| cell.trim_end_matches('!').contains("!!"))
                && matches!(record.fit(&self.below(header + 1)), (0, 1..))
        };
        usize::from(below.first().is_some_and(|first| spells_out(first) || self.is_units(header + 1)))
    }

    /// A line of units under the header, or a rule of dashes.
    fn is_units(&self, at: usize) -> bool {
        const UNITS: &str = "% ‰ mm cm m km in ft mi mg g kg t lb lbs oz ml l ms s sec min h hr hrs d days years yrs \
            °c °f c k w kw mw kwh mwh v a hz pa hpa kpa bar psi mph rpm ppm pcs units count no. usd eur gbp chf \
            percent persons dollars thousands millions number text date yyyy-mm-dd";
        let record = &self.records[at];
        if record.is_rule() {
            return true;
        }
        let known =
            |unit: &str| UNITS.split(' ').any(|known| known == unit.trim_end_matches(['2', '3', '²', '³']));
        let is_unit = |cell: &&str| {
            let cell = cell.to_lowercase();
            (cell.starts_with(['(', '[']) && cell.ends_with([')', ']']))
                || cell.split('/').all(known)
                || cell.contains(crate::parse::number::is_currency)
        };
        let below = self.below(at);
        let words = record
            .cells
            .iter()
            .zip(&record.shapes)
            .enumerate()
            .filter(|(_, (_, shape))| **shape != Shape::Missing);
        let typed = |field: usize| below.get(field) == Some(&Shape::Number);
        let units =
            words.clone().filter(|(field, (cell, _))| typed(*field) && is_unit(&cell.as_str())).count();
        let others = words.clone().filter(|(_, (cell, _))| !is_unit(&cell.as_str())).count();
        let dashes_only = words.count() == 0 && record.cell(0).is_empty();
        record.fit(&below).0 == 0
            && (units > others || (dashes_only && below.iter().any(|shape| shape.is_typed())))
    }
}
