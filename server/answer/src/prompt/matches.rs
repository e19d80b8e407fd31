//! The cells that a question's words point at, so that the model can spell them.

use std::collections::HashMap;

use askdf_table::{Kind, Table};

use crate::words::{Likeness, has_word, header_words, is_content, is_glue, likeness, words, write_plain};

const MOST: usize = 6;
/// A question's words are a bit each in a `u128`.
const MOST_WORDS: usize = 128;
const LONGEST_PHRASE: usize = 10;
const SCANNED_BYTES: usize = 400;
/// Numbers need no spelling; a look at the first rows only hints at their column.
const SCANNED_NUMBERS: usize = 300;

pub struct Match {
    pub column: usize,
    pub value: String,
    pub is_text: bool,
    /// The question holds the entire cell.
    pub is_whole: bool,
    covers: u128,
    score: f32,
}

struct Term {
    word: String,
    place: usize,
    /// Alone it says little: it is also in a header, or is a small number.
    is_weak: bool,
}

pub fn matches(table: &Table, question: &str) -> Vec<Match> {
    let mut asked = words(question);
    asked.truncate(MOST_WORDS);
    let (terms, phrases) = (terms(table, &asked), phrases(question, &asked));
    let mut found = Vec::new();
    let (mut plain, mut joined) = (String::new(), String::new());
    for column in 0..table.names().len() {
        let mut best: Vec<Match> = Vec::new();
        for value in table.values(column) {
            write_plain(&value[..value.floor_char_boundary(SCANNED_BYTES)], &mut plain);
            joined.clear();
            joined.extend(plain.split(' '));
            let whole =
                phrases.get(joined.as_str()).map(|&covers| (covers, covers.count_ones() as f32 + 2.0));
            let Some((covers, score)) = whole.or_else(|| overlap(&terms, &plain)) else { continue };
            if best.iter().filter(|m| m.covers == covers && m.score >= score).count() < 2 {
                let is_whole = whole.is_some();
                best.push(Match { column, value: value.to_owned(), is_text: true, is_whole, covers, score });
            }
        }
        found.append(&mut best);
        if table.kind(column) == Kind::Number {
            found.extend(numbers(table, column, &asked));
        }
    }
    choose(found)
}

fn terms(table: &Table, asked: &[String]) -> Vec<Term> {
    let headers = table.names().iter().flat_map(|name| header_words(name)).collect::<Vec<_>>();
    let content = asked.iter().enumerate().filter(|(_, word)| is_content(word));
    let terms = content.map(|(place, word)| {
        let is_small = word.len() < if word.parse::<f64>().is_ok() { 4 } else { 2 };
        Term { word: word.clone(), place, is_weak: is_small || has_word(&headers, word, Likeness::Plural) }
    });
    terms.collect()
}

/// Each run of the question's words, without spaces, and the words that it covers.
fn phrases(question: &str, asked: &[String]) -> HashMap<String, u128> {
    let is_code = |word: &str| {
        word != "i"
            && question.split(|c: char| !c.is_alphanumeric()).skip(1).any(|w| w == word.to_uppercase())
    };
    let mut phrases = HashMap::new();
    for start in 0..asked.len() {
        let (mut joined, mut covers, mut means_something) = (String::new(), 0, false);
        for (place, word) in asked.iter().enumerate().skip(start).take(LONGEST_PHRASE) {
            joined.push_str(word);
            covers |= 1 << place;
            means_something |= !is_glue(word) || is_code(word);
            if means_something {
                phrases.entry(joined.clone()).or_insert(covers);
            }
        }
    }
    phrases
}

fn overlap(terms: &[Term], cell: &str) -> Option<(u128, f32)> {
    let (mut covers, mut weight, mut shared, mut length) = (0u128, 0.0, 0, 0);
    let (mut strong, mut strong_and_exact) = (false, false);
    for word in cell.split_ascii_whitespace() {
        length += 1;
        let alike = terms.iter().filter(|term| covers & (1 << term.place) == 0);
        let Some((term, how)) = alike.into_iter().find_map(|term| Some((term, likeness(&term.word, word)?)))
        else {
            continue;
        };
        let is_exact = how <= Likeness::Plural;
        covers |= 1 << term.place;
        shared += 1;
        weight += if is_exact { 1.0 } else { 0.7 } * if term.is_weak { 0.5 } else { 1.0 };
        strong |= !term.is_weak;
        strong_and_exact |= !term.is_weak && is_exact;
    }
    let coverage = shared as f32 / length.max(1) as f32;
    let is_match = strong_and_exact || (strong && coverage >= 0.33) || (shared >= 2 && coverage > 0.6);
    is_match.then_some((covers, weight + coverage))
}

fn numbers(table: &Table, column: usize, asked: &[String]) -> Vec<Match> {
    let wanted = asked.iter().enumerate().filter(|(_, word)| word.len() >= 3 && word.parse::<f64>().is_ok());
    // A round number is a threshold, unless it is a year.
    let wanted = wanted.filter(|(_, word)| !word.ends_with("00") || matches!(word.as_str(), "1900" | "2000"));
    let present = wanted.filter(|(_, word)| {
        (0..table.rows().min(SCANNED_NUMBERS)).any(|row| table.cell(row, column).as_ref() == Some(word))
    });
    let found = present.map(|(place, word)| Match {
        column,
        value: word.clone(),
        is_text: false,
        is_whole: true,
        covers: 1 << place,
        score: 3.0,
    });
    found.collect()
}

/// The best cell for each part of the question, then a close second where there is room.
fn choose(mut found: Vec<Match>) -> Vec<Match> {
    found.sort_by(|a, b| b.score.total_cmp(&a.score));
    let (mut chosen, mut seconds, mut covered) = (Vec::<Match>::new(), Vec::new(), 0);
    for candidate in found {
        if candidate.covers & !covered != 0 {
            covered |= candidate.covers;
            chosen.push(candidate);
        } else if chosen.iter().any(|first| first.covers == candidate.covers)
            && !seconds.iter().any(|second: &Match| second.covers == candidate.covers)
        {
            seconds.push(candidate);
        }
    }
    chosen.append(&mut seconds);
    chosen.truncate(MOST);
    chosen.sort_by_key(|found| found.covers.trailing_zeros());
    chosen
}
