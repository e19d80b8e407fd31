//! Column names, cell values and step tags.

use askdf_program::notebook::one_line;
use askdf_program::{TAGS, quote};
use askdf_table::Table;
use tower_lsp_server::ls_types::{
    CompletionItem, CompletionItemKind, CompletionList, CompletionResponse, CompletionTextEdit, TextEdit,
};

use super::visible;
use crate::documents::Document;
use crate::server::Server;

const MOST_ITEMS: usize = 100;
const MOST_SEARCHED: usize = 10_000;
const LONGEST_VALUE: usize = 120;
/// A name or value in a question may be typed this many words far.
const MOST_WORDS: usize = 4;
/// What stands between a column and a literal that holds one of its values.
const TESTS: [&str; 8] = ["==", "!=", ".isin(", ".eq(", ".ne(", ".contains(", ".startswith(", ".endswith("];

/// A name or a value, with the column that it belongs to.
struct Candidate<'a> {
    text: &'a str,
    column: usize,
    is_value: bool,
}

/// An item, and how many bytes before the cursor it replaces with what.
type Offer = (CompletionItem, usize, String);

pub fn completion(server: &Server, document: &Document, offset: usize) -> Option<CompletionResponse> {
    let notebook = document.is_notebook().then(|| document.notebook())?;
    let cell = &notebook.cells[notebook.cell_at(offset)?];
    let typed = &document.text.as_str()[document.text.line(document.text.line_of(offset)).start..offset];
    let offers = if offset <= cell.title.end {
        in_question(&*server.table(document)?, typed.split_once("%%")?.1)
    } else if let Some(comment) = typed.trim_start().strip_prefix('#') {
        tags(comment)
    } else {
        in_code(&*server.table(document)?, typed)
    };

    let items = offers.into_iter().enumerate().map(|(rank, (item, replaced, new_text))| CompletionItem {
        sort_text: Some(format!("{rank:03}")),
        filter_text: Some(new_text.clone()),
        text_edit: Some(CompletionTextEdit::Edit(TextEdit::new(
            document.text.range(offset - replaced..offset),
            new_text,
        ))),
        ..item
    });
    Some(CompletionResponse::List(CompletionList { is_incomplete: true, items: items.collect() }))
}

fn in_question(table: &Table, typed: &str) -> Vec<Offer> {
    let word_starts = typed.rmatch_indices([' ', '"', '\'', '(']).map(|(at, _)| at + 1).take(MOST_WORDS);
    let endings: Vec<&str> = word_starts.map(|start| &typed[start..]).collect();
    // The search is bounded, so categories come before columns of names or free text.
    let mut columns: Vec<usize> = (0..table.names().len()).collect();
    columns.sort_by_key(|&column| table.profile(column).distinct);
    let values = columns.into_iter().flat_map(|column| values(table, column));
    let offers = names(table).chain(values).take(MOST_SEARCHED).filter_map(|candidate| {
        let fits = |ending: &&&str| {
            starts_with(candidate.text, ending) && !(candidate.is_value && ending.is_empty())
        };
        let ending = endings.iter().rfind(fits)?;
        Some((item(table, &candidate), ending.len(), one_line(candidate.text)))
    });
    offers.take(MOST_ITEMS).collect()
}

fn tags(comment: &str) -> Vec<Offer> {
    let typed = comment.trim_start();
    let space = if comment.is_empty() { " " } else { "" };
    let offers = TAGS.iter().chain(&["PLAN"]).filter(|tag| starts_with(tag, typed)).map(|&tag| {
        let item = CompletionItem {
            label: tag.into(),
            kind: Some(CompletionItemKind::KEYWORD),
            ..Default::default()
        };
        (item, typed.len(), format!("{space}{tag}{}", if tag == "ANSWER" { "" } else { ": " }))
    });
    offers.collect()
}

fn in_code(table: &Table, typed: &str) -> Vec<Offer> {
    let Some((mark, opening)) = open_quote(typed) else {
        let names = names(table).filter(|_| typed.ends_with('[')).take(MOST_ITEMS);
        return names.map(|name| (item(table, &name), 0, quote(name.text))).collect();
    };
    let inside = &typed[opening + 1..];
    let candidates: Box<dyn Iterator<Item = Candidate>> = match tested_column(table, &typed[..opening]) {
        Some(column) => Box::new(values(table, column)),
        None => Box::new(names(table)),
    };
    let fitting = candidates.filter(|candidate| starts_with(candidate.text, inside)).take(MOST_ITEMS);
    fitting.map(|candidate| (item(table, &candidate), inside.len(), escaped(candidate.text, mark))).collect()
}

/// The mark and place of the quote that opens the string which this line ends in.
fn open_quote(line: &str) -> Option<(char, usize)> {
    let mut open = None;
    let mut characters = line.char_indices();
    while let Some((at, character)) = characters.next() {
        match (open, character) {
            (None, '#') => return None,
            (None, '\'' | '"') => open = Some((character, at)),
            (Some(_), '\\') => _ = characters.next(),
            (Some((mark, _)), _) if character == mark => open = None,
            _ => {}
        }
    }
    open
}

/// The column whose value is about to be written, after `df['Region'] == ` or `df.Region.isin(['East', `.
fn tested_column(table: &Table, before: &str) -> Option<usize> {
    let (at, test) = TESTS.iter().filter_map(|test| Some((before.rfind(test)?, test))).max()?;
    let between = before[at + test.len()..].trim();
    let in_list = *test == ".isin(" && !between.contains([']', ')']);
    let subject = before[..at].trim_end().trim_end_matches(".str");
    let is_subject = |name: &String| {
        let subscript = |mark| format!("[{mark}{}{mark}]", escaped(name, mark));
        [subscript('\''), subscript('"'), format!(".{name}")]
            .iter()
            .any(|spelling| subject.ends_with(spelling))
    };
    table.names().iter().position(is_subject).filter(|_| between.is_empty() || in_list)
}

/// The inside of a Python literal that is quoted with `mark`.
fn escaped(text: &str, mark: char) -> String {
    let literal = quote(text);
    let inside = &literal[1..literal.len() - 1];
    if literal.starts_with(mark) { inside.to_owned() } else { inside.replace(mark, &format!("\\{mark}")) }
}

fn names(table: &Table) -> impl Iterator<Item = Candidate<'_>> {
    table.names().iter().enumerate().map(|(column, name)| Candidate { text: name, column, is_value: false })
}

fn values(table: &Table, column: usize) -> impl Iterator<Item = Candidate<'_>> {
    let values = table.values(column).take(MOST_SEARCHED).filter(|text| text.len() <= LONGEST_VALUE);
    values.map(move |text| Candidate { text, column, is_value: true })
}

fn item(table: &Table, candidate: &Candidate) -> CompletionItem {
    let (kind, detail) = match candidate.is_value {
        true => (CompletionItemKind::VALUE, format!("in {}", visible(&table.names()[candidate.column]))),
        false => (CompletionItemKind::FIELD, format!("{} column", table.kind(candidate.column))),
    };
    CompletionItem {
        label: visible(candidate.text),
        kind: Some(kind),
        detail: Some(detail),
        ..Default::default()
    }
}

fn starts_with(text: &str, typed: &str) -> bool {
    // This runs for thousands of values, and most differ in a first letter that is quick to compare.
    if let (Some(letter), Some(typed)) = (text.as_bytes().first(), typed.as_bytes().first())
        && letter.is_ascii()
        && !letter.eq_ignore_ascii_case(typed)
    {
        return false;
    }
    let mut letters = text.chars();
    typed.chars().all(|typed| {
        letters.next().is_some_and(|letter| letter == typed || letter.to_lowercase().eq(typed.to_lowercase()))
    })
}
