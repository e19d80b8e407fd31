//! Lines as Python and the editors count them: ended by `\n`, `\r\n` or a lone `\r`.

use std::ops::Range;

#[derive(Clone, Copy)]
pub struct Line<'a> {
    pub start: usize,
    /// Without its line end.
    pub text: &'a str,
    /// Empty on an unfinished last line.
    pub ending: &'a str,
}

impl Line<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.end()
    }

    pub fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }

    pub fn is_code(&self) -> bool {
        !self.is_blank() && !self.text.trim_start().starts_with('#')
    }

    pub fn indent(&self) -> usize {
        self.text.len() - self.text.trim_start_matches([' ', '\t']).len()
    }
}

pub fn lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let rest = &text[start..];
        if rest.is_empty() {
            return None;
        }
        let (line, after) = rest.split_at(rest.find(['\n', '\r']).unwrap_or(rest.len()));
        let ending = if after.starts_with("\r\n") { &after[..2] } else { &after[..after.len().min(1)] };
        let line = Line { start, text: line, ending };
        start = line.end() + ending.len();
        Some(line)
    })
}

/// The 0-based line that holds this byte.
pub fn line_of(text: &str, byte: usize) -> usize {
    lines(&text[..byte]).filter(|line| !line.ending.is_empty()).count()
}

/// The text between the start of its line and this byte.
pub fn before_on_line(text: &str, byte: usize) -> &str {
    text[..byte].rsplit(['\n', '\r']).next().unwrap_or_default()
}

/// Follows brackets, strings and backslashes line by line. A parser cannot do this job, because the text
/// is still being streamed or typed.
#[derive(Default)]
pub struct Nesting {
    brackets: usize,
    string: Option<&'static str>,
    backslash: bool,
}

impl Nesting {
    /// Whether the next line continues the statement that has been read so far.
    pub fn is_open(&self) -> bool {
        self.brackets > 0 || self.string.is_some() || self.backslash
    }

    pub fn read(&mut self, line: &str) {
        let mut rest = line.as_bytes();
        self.backslash = false;
        while let Some(&byte) = rest.first() {
            let mut length = 1;
            if byte == b'\\' {
                self.backslash = rest.len() == 1;
                length = rest.len().min(2);
            } else if let Some(quote) = self.string {
                if rest.starts_with(quote.as_bytes()) {
                    (self.string, length) = (None, quote.len());
                }
            } else if let Some(quote) =
                ["'''", "\"\"\"", "'", "\""].into_iter().find(|q| rest.starts_with(q.as_bytes()))
            {
                (self.string, length) = (Some(quote), quote.len());
            } else {
                match byte {
                    b'#' => break,
                    b'(' | b'[' | b'{' => self.brackets += 1,
                    b')' | b']' | b'}' => self.brackets = self.brackets.saturating_sub(1),
                    _ => {}
                }
            }
            rest = &rest[length..];
        }
        if !self.backslash {
            self.string = self.string.filter(|quote| quote.len() == 3);
        }
    }
}

/// The first line of a statement whose bracket or quote is never closed.
pub fn unclosed(text: &str) -> Option<Line<'_>> {
    let mut nesting = Nesting::default();
    let mut opening = None;
    for line in lines(text) {
        if !nesting.is_open() {
            opening = Some(line);
        }
        nesting.read(line.text);
    }
    opening.filter(|_| nesting.is_open())
}

pub fn starts_solution(line: &str) -> bool {
    line.strip_prefix("def ")
        .and_then(|rest| rest.trim_start().strip_prefix("solution"))
        .is_some_and(|rest| !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_'))
}

/// How many of these lines belong to the function that the first one opens.
pub fn function_length(lines: &[Line]) -> usize {
    let outer = lines.first().map_or(0, Line::indent);
    let measure = |follow_nesting: bool| {
        let mut nesting = Nesting::default();
        let mut length = 0;
        for (index, line) in lines.iter().enumerate() {
            if index == 0 || nesting.is_open() || (line.indent() > outer && !line.is_blank()) {
                length = index + 1;
            } else if line.is_code() {
                break;
            }
            if follow_nesting {
                nesting.read(line.text);
            }
        }
        (length, nesting.is_open())
    };
    // An unclosed bracket must not claim the code that follows the function.
    match measure(true) {
        (length, false) => length,
        (_, true) => measure(false).0,
    }
}
