//! Words, as questions and cells are compared: no case, accents or punctuation.

use unicode_normalization::char::{decompose_canonical, is_combining_mark};

/// Words that only hold a sentence together.
const GLUE: &str = "a about after all also among an and any are as at be been before between both but by can \
    could did do does during each for from give had has have he her his how i if in into is it its list many me \
    much my no not of on only or our out over per please she show so tell than that the their them there these \
    they this those to under up us vs was we were what whats when where which who whose why with without yes you";

/// Words that say what to compute. A cell may be just such a word, but sharing one makes no match.
const OPERATIONS: &str = "above amount answer average avg below best biggest bottom column compared count data \
    dataset difference different distinct false fewest first highest largest last least less listed longest \
    lowest max maximum mean median min minimum more most name next number one other overall percent percentage \
    rate ratio row rows same share smallest sum table time times top total true two unique value values";

pub fn words(text: &str) -> Vec<String> {
    let mut plain = String::new();
    write_plain(text, &mut plain);
    plain.split_whitespace().map(str::to_owned).collect()
}

/// Replaces `plain` with the words of `text` between spaces. `O'Hare`, `U.S.` and `1,200.5` stay one word each.
pub fn write_plain(text: &str, plain: &mut String) {
    plain.clear();
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        let mut between = |test: fn(&char) -> bool| {
            plain.chars().next_back().is_some_and(|before| test(&before)) && chars.peek().is_some_and(test)
        };
        match c {
            _ if c.is_ascii_alphanumeric() => plain.push(c.to_ascii_lowercase()),
            '\'' | '’' => {}
            '.' if between(char::is_ascii_digit) => plain.push('.'),
            '.' if between(char::is_ascii_alphabetic) => {}
            ',' if between(char::is_ascii_digit) => {}
            _ if c.is_alphanumeric() => decompose_canonical(c, |part| {
                if !is_combining_mark(part) {
                    plain.extend(part.to_lowercase());
                }
            }),
            _ if is_combining_mark(c) => {}
            _ => plain.push(' '),
        }
    }
}

/// The words of a header, which may be written `unitPrice`.
pub fn header_words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for c in name.chars() {
        if c.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(c);
    }
    words(&spaced)
}

pub fn is_glue(word: &str) -> bool {
    GLUE.split(' ').any(|glue| glue == word)
}

/// Whether a word could name something in a table.
pub fn is_content(word: &str) -> bool {
    !is_glue(word) && !OPERATIONS.split(' ').any(|operation| operation == word)
}

/// How alike two words are, closest first.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Likeness {
    Same,
    Plural,
    Typo,
    /// One grows out of the other, as `canadian` does out of `canada`.
    Derived,
}

pub fn likeness(a: &str, b: &str) -> Option<Likeness> {
    let (short, long) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    if short.as_bytes().first() != long.as_bytes().first() {
        return None;
    }
    if short == long {
        return Some(Likeness::Same);
    }
    if short.len() < 2 || long.bytes().any(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let shared = short.bytes().zip(long.bytes()).take_while(|(x, y)| x == y).count();
    let endings = (&short.as_bytes()[shared..], &long.as_bytes()[shared..]);
    let slips = if short.len() >= 10 { 2 } else { 1 };
    if matches!(endings, (b"", b"s" | b"es") | (b"y", b"ies")) {
        Some(Likeness::Plural)
    } else if long.len() >= 5 && long.len() - short.len() <= slips && strsim::osa_distance(a, b) <= slips {
        Some(Likeness::Typo)
    } else {
        (shared >= 4 && shared + usize::from(shared >= 5) >= short.len()).then_some(Likeness::Derived)
    }
}

/// Whether `word` is among `words`, no further off than `at_most`.
pub fn has_word(words: &[String], word: &str, at_most: Likeness) -> bool {
    words.iter().any(|other| likeness(other, word).is_some_and(|found| found <= at_most))
}

/// Whether `part`'s words stand in a row in `whole`, however they are spaced.
pub fn has_phrase(whole: &[String], part: &[String]) -> bool {
    let part = part.concat();
    (0..whole.len()).any(|start| {
        let mut joined = String::new();
        whole[start..].iter().take(12).any(|word| {
            joined.push_str(word);
            likeness(&joined, &part).is_some_and(|found| found <= Likeness::Plural)
        })
    })
}
