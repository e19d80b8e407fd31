//! A program's steps: each tagged comment with the statements under it.

use std::ops::Range;

use crate::code::{Action, Expr, Statement};
use crate::lines::line_of;
use crate::outline::{Comment, Outline};

pub const TAGS: [&str; 8] =
    ["FILTER", "PARSING", "GROUP", "SORT", "SELECT", "AGGREGATE", "COMPUTE", "ANSWER"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// One of `TAGS`, unless the check says otherwise.
    pub tag: String,
    pub comment: String,
    /// From the comment's `#` to the end of the last statement.
    pub range: Range<usize>,
    /// The same as 0-based lines, the end excluded.
    pub lines: Range<usize>,
    /// The last variable that the step assigns or writes into: `df` for `df['revenue'] = ...`.
    pub variable: Option<String>,
}

/// A tag inside a loop or between brackets belongs to the statement around it, and one with no code is no step.
pub fn split(text: &str, outline: &Outline) -> Vec<Step> {
    let mut steps: Vec<Step> = Vec::new();
    let mut gap_start = outline.signatures.first().map_or(0, |signature| signature.end);
    let (mut counted, mut line) = (0, 0);
    let mut line_at = |byte: usize| {
        line += line_of(&text[counted..], byte - counted);
        counted = byte;
        line
    };
    for statement in &outline.body {
        let gap = gap_start..statement.range.start;
        if let Some(Comment { range, tag, words, .. }) =
            outline.tags.iter().rfind(|tag| gap.contains(&tag.range.start) && is_tag(tag))
        {
            let first = line_at(range.start);
            steps.push(Step {
                tag: tag.clone(),
                comment: words.clone(),
                range: range.clone(),
                lines: first..first,
                variable: None,
            });
        }
        if let Some(step) = steps.last_mut() {
            step.range.end = statement.range.end;
            step.lines.end = line_at(statement.range.end) + 1;
            step.variable = last_assigned(statement).map(str::to_owned).or(step.variable.take());
        }
        gap_start = statement.range.end;
    }
    steps
}

/// A lone capitalised word, such as `# USA`, is an ordinary comment.
fn is_tag(comment: &Comment) -> bool {
    comment.has_colon || TAGS.contains(&comment.tag.as_str())
}

fn last_assigned(statement: &Statement) -> Option<&str> {
    if matches!(&statement.action, Action::Compound(compound) if compound.kind.ends_with("_definition")) {
        return None;
    }
    statement.walk().into_iter().rev().find_map(|statement| match &statement.action {
        Action::Assign { targets, .. } => targets.iter().flat_map(Expr::unpacked).rev().find_map(Expr::root),
        _ => None,
    })
}
