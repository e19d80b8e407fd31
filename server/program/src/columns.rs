//! A program's column names against a table's.

use std::ops::Range;

use crate::Program;
use crate::check::{Finding, FindingKind, Fix, Severity};
use crate::code::{Expr, Kind};
use crate::flow::{ColumnUse, Flow};
use crate::fold::fold;
use crate::literal::quote;

const SIMILAR_ENOUGH: f64 = 0.8;
const COLUMNS_LISTED: usize = 8;

pub fn needed(flow: &Flow, columns: &[String]) -> Option<Vec<String>> {
    // An unknown name needs all the others too, for its "did you mean".
    if flow.uses_unnamed_columns || flow.uses.iter().any(|used| is_unknown(used, columns)) {
        return None;
    }
    let mut needed: Vec<String> =
        columns.iter().filter(|column| flow.uses.iter().any(|used| used.name == **column)).cloned().collect();
    if needed.is_empty() {
        // Counting rows takes one column.
        needed.push(columns.first()?.clone());
    }
    Some(needed)
}

pub fn named(program: &Program, columns: &[String]) -> Vec<String> {
    let mentions: Vec<&str> = mentions(program).map(|(name, _)| name).collect();
    let formulas: Vec<&str> = program.outline.expressions().filter_map(formula).collect();
    let is_named = |column: &&String| {
        mentions.contains(&column.as_str())
            || formulas.iter().any(|formula| formula.contains(column.as_str()))
    };
    columns.iter().filter(is_named).cloned().collect()
}

pub fn at<'a>(program: &Program, columns: &'a [String], byte: usize) -> Option<(&'a str, Range<usize>)> {
    let (name, range) = mentions(program).find(|(_, range)| range.contains(&byte))?;
    columns.iter().find(|column| *column == name).map(|column| (column.as_str(), range))
}

pub fn unknown(flow: &Flow, columns: &[String]) -> Vec<Finding> {
    flow.uses
        .iter()
        .filter(|used| is_unknown(used, columns))
        .map(|used| finding(used, columns, &flow.created))
        .collect()
}

fn is_unknown(used: &ColumnUse, columns: &[String]) -> bool {
    !used.may_be_new && !columns.contains(&used.name)
}

/// Texts and attributes that could be a column's name. A cell's value and a method's name cannot.
fn mentions(program: &Program) -> impl Iterator<Item = (&str, Range<usize>)> {
    let methods: Vec<&Range<usize>> = program
        .outline
        .expressions()
        .filter_map(|expr| match &expr.kind {
            Kind::Call(call) => Some(&call.function.range),
            _ => None,
        })
        .collect();
    let is_cell = |range: &Range<usize>| program.flow.tests.iter().any(|test| test.range == *range);
    program.outline.expressions().filter_map(move |Expr { range, kind }| match kind {
        Kind::Text(text) if !is_cell(range) => Some((text.as_str(), range.clone())),
        Kind::Attribute(object, name) if !methods.contains(&range) => {
            Some((name.as_str(), object.range.end..range.end))
        }
        _ => None,
    })
}

/// The text given to `query` or `eval`, which names columns without quotes.
fn formula(expr: &Expr) -> Option<&str> {
    let Kind::Call(call) = &expr.kind else { return None };
    match (call.method()?.1, &call.arguments.first()?.kind) {
        ("query" | "eval", Kind::Text(text)) => Some(text),
        _ => None,
    }
}

fn finding(used: &ColumnUse, columns: &[String], created: &[String]) -> Finding {
    let others = created.iter().filter(|name| **name != used.name && !columns.contains(name));
    let candidates: Vec<(&String, String)> =
        columns.iter().chain(others).map(|name| (name, fold(name))).collect();
    let wanted = fold(&used.name);
    let mut alike = candidates.iter().filter(|(_, folded)| *folded == wanted).map(|&(name, _)| name);
    let respelt = alike.next().filter(|_| alike.next().is_none());

    // Reversed, so that of equally near names the table's first is the maximum.
    let scored = candidates.iter().rev().map(|(name, folded)| (*name, similarity(&wanted, folded)));
    let nearest = scored.filter(|&(_, score)| score >= SIMILAR_ENOUGH).max_by(|a, b| a.1.total_cmp(&b.1));
    let nearest = nearest.map(|(name, _)| quote(name));
    let remedy = match &nearest {
        Some(name) => format!("did you mean {name}?"),
        None => {
            let listed: Vec<String> = columns.iter().take(COLUMNS_LISTED).map(|name| quote(name)).collect();
            match columns.len() - listed.len() {
                0 => format!("its columns are {}.", listed.join(", ")),
                more => format!("its columns are {} and {more} more.", listed.join(", ")),
            }
        }
    };
    Finding {
        range: used.range.clone(),
        severity: Severity::Error,
        kind: FindingKind::UnknownColumn { name: used.name.clone(), respelt: respelt.cloned() },
        message: format!("The table has no column {}; {remedy}", quote(&used.name)),
        fix: nearest.map(|name| Fix {
            title: format!("Change to {name}"),
            range: used.range.clone(),
            text: if used.is_attribute { format!("[{name}]") } else { name },
        }),
    }
}

fn similarity(a: &str, b: &str) -> f64 {
    let is_part = a.len().min(b.len()) >= 3 && (a.contains(b) || b.contains(a));
    let is_slip = a.len().min(b.len()) >= 3 && strsim::osa_distance(a, b) == 1;
    strsim::jaro_winkler(a, b).max(if is_part || is_slip { SIMILAR_ENOUGH } else { 0.0 })
}
