//! Which earlier questions a question builds on.

use crate::words::{is_content, words};
use crate::{Question, Turn};

const OPENINGS: &str = "and|but|now|then|only|just|also|same|again|instead|excluding|except|without|ok|okay|\
    what about|how about|what if|do the same|do that|do it|make it|make that|limit to|restrict to|narrow|break it|\
    break that|split it|split that|sort it|sort that|round it|round that|as a";
const POINTERS: &str = "instead|those|of them|of these|among them|among these|same for|same but|same thing|\
    same question|that one|that group|previous answer|previous question|previous result";
const SHORT_POINTERS: &str = "they|them|ones|too|did that|was that|is that|of that|is it|was it|of it";
const PREPOSITIONS: &str = "for|in|by|per|with|since|after|before|from|vs|among|within|outside|on|at|to";
/// With a thing to apply it to, one of these makes even two words a whole question.
const AGGREGATES: &str = "avg|average|mean|median|total|sum|count|max|min|many|list|distinct|unique";
const MOST_TURNS: usize = 3;

/// The turns that `question` continues. Other questions are asked alone: that is faster, and an unrelated
/// program would leak its filters into the new one.
pub fn thread(question: &Question) -> &[Turn] {
    let mut start = question.earlier.len();
    let mut text = &question.text;
    while start > 0 && question.earlier.len() - start < MOST_TURNS && is_follow_up(text) {
        start -= 1;
        text = &question.earlier[start].question;
    }
    &question.earlier[start..]
}

fn is_follow_up(question: &str) -> bool {
    let words = words(question);
    let text = format!(" {} ", words.join(" "));
    let opens = |list: &str| list.split('|').any(|phrase| text.starts_with(&format!(" {phrase} ")));
    let has = |list: &str| list.split('|').any(|phrase| text.contains(&format!(" {phrase} ")));
    let stands_alone = has(AGGREGATES) && words.iter().any(|word| is_content(word));
    opens(OPENINGS)
        || has(POINTERS)
        || (words.len() <= 8 && has(SHORT_POINTERS))
        || (words.len() <= 5 && (opens(PREPOSITIONS) || text.ends_with(" only ")))
        || (words.len() <= 3 && !stands_alone)
}
