//! The notebook beside a table: a header that reads the table, then one percent cell a question.
//! It is parsed and edited as text, and never executed.

mod edits;
mod header;
mod inert;

use std::ops::Range;
use std::path::{Path, PathBuf};

pub use edits::Edit;
pub use header::{ReadCall, ReadCallError, header};
pub use inert::one_line;

use crate::lines::{Line, function_length, lines, starts_solution};

const SUFFIX: &str = ".ask.py";
const SHOW: &str = "askdf.show(";
const ANSWER: &str = "# =>";
/// In a title, these make Jupytext and VS Code treat the cell as prose.
const PROSE: [&str; 3] = ["[markdown]", "[md]", "[raw]"];

#[derive(Clone, Debug)]
pub struct Notebook {
    text: String,
    /// Everything before the first cell.
    pub header: Range<usize>,
    pub read: Result<ReadCall, ReadCallError>,
    /// Statements of the header other than the usual imports and the `askdf.read` line. askdf never runs them.
    pub foreign: Vec<Range<usize>>,
    /// In file order, without prose cells.
    pub cells: Vec<Cell>,
}

/// Only `range` includes a final line end.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cell {
    /// Empty after a bare `# %%`.
    pub question: String,
    /// From the title to the next cell or the end of the file.
    pub range: Range<usize>,
    /// The whole `# %%` line.
    pub title: Range<usize>,
    /// The code before `askdf.show`, if it defines `solution`.
    pub program: Option<Range<usize>>,
    /// The `askdf.show` line.
    pub show: Option<Range<usize>>,
    /// The `# =>` lines.
    pub answer: Option<Range<usize>>,
    /// The only part of `program` that a new program replaces.
    function: Option<Range<usize>>,
    /// The end of the last line, before `askdf.show` and the answer, that is not blank.
    written: usize,
}

impl Notebook {
    /// Never fails.
    pub fn parse(text: &str) -> Notebook {
        let lines: Vec<Line> = lines(text).collect();
        let titles: Vec<usize> = (0..lines.len()).filter(|&index| title(&lines[index]).is_some()).collect();
        let start_of = |index: usize| lines.get(index).map_or(text.len(), |line| line.start);
        let ends = titles.iter().skip(1).copied().chain([lines.len()]);
        let cells =
            titles.iter().zip(ends).filter_map(|(&first, end)| cell(&lines[first..end], start_of(end)));
        let header = 0..titles.first().map_or(text.len(), |&first| start_of(first));
        let (read, foreign) = header::parse(&text[header.clone()]);
        Notebook { text: text.to_owned(), header, read, foreign, cells: cells.collect() }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The index of the cell that holds this byte. The end of the file belongs to the last cell.
    pub fn cell_at(&self, byte: usize) -> Option<usize> {
        let at_end = |cell: &Cell| byte == cell.range.end && byte == self.text.len();
        self.cells.iter().position(|cell| cell.range.contains(&byte) || at_end(cell))
    }

    /// The text for `Program::parse`, whose ranges then count from `cell.program.start`.
    pub fn program(&self, cell: &Cell) -> Option<&str> {
        cell.program.clone().map(|range| &self.text[range])
    }

    /// The stored answer, without the `# =>` marks.
    pub fn answer(&self, cell: &Cell) -> Vec<&str> {
        let stored = cell.answer.clone().map_or("", |range| &self.text[range]);
        let marked = lines(stored).filter_map(|line| line.text.strip_prefix(ANSWER));
        marked.map(|text| text.strip_prefix(' ').unwrap_or(text).trim_end()).collect()
    }

    /// Whether writing this answer would leave the stored one as it is.
    pub fn has_answer(&self, cell: &Cell, answer: &[String]) -> bool {
        self.answer(cell).into_iter().eq(answer.iter().map(|line| inert::answer(line)))
    }
}

/// `orders.csv` gives `orders.csv.ask.py`.
pub fn notebook_path(table: &Path) -> PathBuf {
    let mut path = table.as_os_str().to_owned();
    path.push(SUFFIX);
    path.into()
}

pub fn is_notebook(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().ends_with(SUFFIX.as_bytes())
}

/// A title starts a cell even inside an open string, so a half-typed quote cannot swallow later cells.
fn title<'a>(line: &Line<'a>) -> Option<&'a str> {
    after_marker(if line.start == 0 { line.text.trim_start_matches('\u{feff}') } else { line.text })
}

fn after_marker(line: &str) -> Option<&str> {
    line.strip_prefix('#')?.trim_start().strip_prefix("%%").map(str::trim)
}

fn cell(lines: &[Line], end: usize) -> Option<Cell> {
    let (heading, body) = lines.split_first()?;
    let question = title(heading).filter(|question| !PROSE.iter().any(|mark| question.contains(mark)))?;
    let span = |lines: &[Line]| Some(lines.first()?.start..lines.last()?.end());
    let is_answer = |line: &Line| line.text.starts_with(ANSWER);

    let defined = body.iter().position(|line| starts_solution(line.text));
    let show = (defined.unwrap_or(0)..body.len()).find(|&index| body[index].text.starts_with(SHOW));
    let after_code = show.or_else(|| body.iter().rposition(Line::is_code)).map_or(0, |last| last + 1);
    let answered = (after_code..body.len()).find(|&index| is_answer(&body[index]));
    let answer =
        answered.and_then(|first| body[first..].split(|line| !is_answer(line)).next()).and_then(span);

    let own = &body[..show.or(answered).unwrap_or(body.len())];
    let function = defined.and_then(|first| span(&own[first..first + function_length(&own[first..])]));
    let program = function.as_ref().and_then(|function| {
        let mut code = own.iter().filter(|line| line.is_code());
        let first = code.next()?;
        Some(first.start..code.next_back().unwrap_or(first).end().max(function.end))
    });
    Some(Cell {
        question: question.to_owned(),
        range: heading.start..end,
        title: heading.range(),
        program,
        show: show.map(|index| body[index].range()),
        answer,
        function,
        written: own.iter().rfind(|line| !line.is_blank()).unwrap_or(heading).end(),
    })
}
