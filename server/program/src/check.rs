//! What makes a program valid, and what to say when it is not.

use std::ops::Range;

use serde::Serialize;

use crate::code::{Action, Kind, Statement};
use crate::depends::result_depends_on_table;
use crate::lines::{before_on_line, lines, unclosed};
use crate::steps::TAGS;
use crate::{Program, columns};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Author {
    Model,
    /// Comments and code beside the function are only warned about.
    User,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub range: Range<usize>,
    pub severity: Severity,
    pub kind: FindingKind,
    pub message: String,
    pub fix: Option<Fix>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FindingKind {
    Syntax,
    /// Not exactly one `solution(df)`, or code beside it.
    Function,
    /// A missing plan, a missing tag or an unknown one.
    Comment,
    NoReturn,
    /// `respelt` is the only column that differs from `name` just in case, spacing or punctuation.
    /// The finding's fix then writes it.
    UnknownColumn {
        name: String,
        respelt: Option<String>,
    },
    /// The result does not depend on the table.
    Constant,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Fix {
    pub title: String,
    pub range: Range<usize>,
    pub text: String,
}

pub fn findings(program: &Program, columns: &[String], author: Author) -> Vec<Finding> {
    // Other findings would only be echoes of these.
    let invalid = syntax(program).filter(|_| program.text.contains("solution"));
    if let Some(finding) = invalid.or_else(|| signature(program)) {
        return vec![finding];
    }
    let lenient = if author == Author::User { Severity::Warning } else { Severity::Error };
    let outside = program.outline.outside.iter().map(|statement| {
        let message = "A program is one function; move this code inside solution(df).";
        error(FindingKind::Function, first_line(program, &statement.range), message)
    });
    let style = outside
        .chain(plan(program))
        .chain(tags(program))
        .map(|finding| Finding { severity: lenient, ..finding });
    let mut findings: Vec<Finding> =
        style.chain(result(program)).chain(columns::unknown(&program.flow, columns)).collect();
    findings.sort_by_key(|finding| finding.range.start);
    findings.dedup();
    findings
}

fn error(kind: FindingKind, range: Range<usize>, message: impl Into<String>) -> Finding {
    Finding { range, severity: Severity::Error, kind, message: message.into(), fix: None }
}

fn first_line(program: &Program, range: &Range<usize>) -> Range<usize> {
    range.start..range.start + lines(&program.text[range.clone()]).next().map_or(0, |line| line.text.len())
}

fn syntax(program: &Program) -> Option<Finding> {
    let outline = &program.outline;
    let invalid = |range: &Range<usize>, message: &str| {
        Some(error(FindingKind::Syntax, first_line(program, range), message))
    };
    if let Some(at) = program.text.find('\0') {
        return invalid(&(at..at + 1), "Python code cannot hold a null character; remove it.");
    }
    // The parser notices an open bracket only some lines later.
    if let Some(line) = outline.invalid.as_ref().and_then(|_| unclosed(&program.text)) {
        let range = line.start + line.indent()..line.end();
        return invalid(&range, "A bracket or quote on this line is never closed; close it.");
    }
    match &outline.invalid {
        Some((range, Some(token))) if !token.contains(char::is_alphabetic) => {
            return invalid(range, &format!("This is not valid Python; add the missing {token} here."));
        }
        Some((range, _)) => {
            return invalid(
                range,
                "This is not valid Python; check the line's brackets, quotes and operators.",
            );
        }
        None => {}
    }
    if let Some(deep) = outline.expressions().find(|expr| matches!(expr.kind, Kind::TooDeep)) {
        return invalid(
            &deep.range,
            "This code is nested too deeply to check; split it into several statements.",
        );
    }
    // The grammar lets any deeper line continue a block.
    let mut indented =
        outline.body.iter().filter_map(|statement| Some((statement, indent(program, statement)?)));
    let (_, expected) = indented.next()?;
    let (stray, _) = indented.find(|&(_, indent)| indent != expected)?;
    invalid(&stray.range, "This line is indented differently from the function's first; line them up.")
}

/// None for a statement that does not start its line.
fn indent<'a>(program: &'a Program, statement: &Statement) -> Option<&'a str> {
    Some(before_on_line(&program.text, statement.range.start)).filter(|before| before.trim().is_empty())
}

fn signature(program: &Program) -> Option<Finding> {
    let (range, message) = match program.outline.signatures.as_slice() {
        [] => (
            lines(&program.text).find(|line| line.is_code()).map_or(0..0, |line| line.range()),
            "There is no solution function; start the program with def solution(df):.",
        ),
        [_, second, ..] => (second.clone(), "solution is defined twice; keep one."),
        [only] if !program.outline.takes_table => {
            (only.clone(), "The function takes just the table; write def solution(df):.")
        }
        [_] => return None,
    };
    Some(error(FindingKind::Function, range, message))
}

fn operations(program: &Program) -> impl Iterator<Item = &Statement> {
    program
        .outline
        .body
        .iter()
        .filter(|statement| !matches!(statement.action, Action::Nothing | Action::Import))
}

fn plan(program: &Program) -> Option<Finding> {
    let signature = program.outline.signatures.first()?;
    let starts = program
        .steps
        .iter()
        .map(|step| step.range.start)
        .chain(operations(program).map(|first| first.range.start));
    let opening = signature.end..starts.min().unwrap_or(program.text.len());
    match program.outline.plan() {
        Some(plan) if !opening.contains(&plan.range.start) => {
            let message = "The plan is out of place; make it the function's first line.";
            Some(error(FindingKind::Comment, plan.range.clone(), message))
        }
        Some(plan) if plan.words.is_empty() => Some(error(
            FindingKind::Comment,
            plan.range.clone(),
            "The plan is empty; say in one line what the program does.",
        )),
        Some(_) => None,
        None => {
            let message = "The program has no plan; start it with a line like # PLAN: Count the rows.";
            let fix =
                program.outline.body.first().and_then(|first| indent(program, first)).map(|indent| Fix {
                    title: "Add a plan".into(),
                    range: signature.end..signature.end,
                    text: format!("{}{indent}# PLAN: ", line_end(program)),
                });
            Some(Finding { fix, ..error(FindingKind::Comment, signature.clone(), message) })
        }
    }
}

fn tags(program: &Program) -> Vec<Finding> {
    let known = TAGS.join(", ");
    let unknown = program.steps.iter().filter(|step| !TAGS.contains(&step.tag.as_str())).map(|step| {
        let start = step.range.start + program.text[step.range.clone()].find(&step.tag).unwrap_or(0);
        let range = start..start + step.tag.len();
        let tag =
            TAGS.into_iter().find(|tag| strsim::jaro_winkler(tag, &step.tag) > 0.8).unwrap_or("COMPUTE");
        let fix = Fix { title: format!("Change to {tag}"), range: range.clone(), text: tag.into() };
        let message = format!("{} is not a step's tag; use one of {known}.", step.tag);
        Finding { fix: Some(fix), ..error(FindingKind::Comment, range, message) }
    });
    let first_step = program.steps.first().map_or(usize::MAX, |step| step.range.start);
    let untagged =
        operations(program).take_while(|statement| statement.range.start < first_step).map(|statement| {
            let tag = if matches!(statement.action, Action::Return(_)) { "ANSWER" } else { "COMPUTE" };
            let fix = indent(program, statement).map(|indent| Fix {
                title: format!("Add # {tag}"),
                range: statement.range.start..statement.range.start,
                text: format!("# {tag}{}{indent}", line_end(program)),
            });
            let message = format!(
                "This line belongs to no step; put a comment above it that starts with one of {known}."
            );
            Finding { fix, ..error(FindingKind::Comment, first_line(program, &statement.range), message) }
        });
    unknown.chain(untagged).collect()
}

fn line_end(program: &Program) -> &str {
    lines(&program.text).next().map_or("\n", |line| line.ending)
}

fn result(program: &Program) -> Option<Finding> {
    let outline = &program.outline;
    if !outline.returns {
        let message = "The function returns nothing; end it with a line like return [len(rows)].";
        return Some(error(FindingKind::NoReturn, outline.signatures.first()?.clone(), message));
    }
    let last = outline
        .body
        .iter()
        .flat_map(Statement::walk)
        .rfind(|statement| matches!(statement.action, Action::Return(_)))?;
    let message = "The result does not depend on the table; compute it from df.";
    (!result_depends_on_table(&outline.body))
        .then(|| error(FindingKind::Constant, first_line(program, &last.range), message))
}
