//! Finds where a column's name or a cell's value ends, since a plan writes both without quotes.

use std::cell::Cell;
use std::sync::LazyLock;

use askdf_program::{fold, quote};
use askdf_table::Table;
use peg::RuleResult;
use regex::Regex;

use crate::LACKING;
use crate::series::Series;
use crate::unfinished::agree;

const AFTER_NAME: &str = ", |)| is | contains | does not | starts with | ends with | and | or | per | with the |\
    \x20where | plus | minus | times | divided by | as a percentage | to | among | weighted by | in any | in every ";
static AFTER_VALUE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("^ (and|or|per|among|plus|minus|times|divided by|as a percentage|to|is) ").unwrap()
});
static AFTER_STEP: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("^(, (then|keep|take|get|count|list|read|return|check) | in (any|every) row|$)").unwrap()
});

pub struct Names<'a> {
    pub table: &'a Table,
    pub plan: &'a str,
    /// Whether the plan breaks off inside a name, at a place where one is due.
    pub ends_in_name: Cell<bool>,
    folded: Vec<String>,
    escaped: Vec<String>,
}

impl<'a> Names<'a> {
    pub fn new(table: &'a Table, plan: &'a str) -> Names<'a> {
        let folded = table.names().iter().map(|name| fold(name)).collect();
        let escaped = table.names().iter().map(|name| quote(name));
        let escaped = escaped.map(|quoted| quoted[1..quoted.len() - 1].to_owned()).collect();
        Names { table, plan, ends_in_name: Cell::new(false), folded, escaped }
    }

    /// The longest name that starts here and that the language can go on from.
    pub fn column(&self, start: usize) -> RuleResult<Series> {
        let rest = &self.plan[start..];
        let spellings = self.table.names().iter().chain(&self.escaped).map(String::as_str);
        if spellings.chain([LACKING]).any(|name| name.starts_with(rest)) {
            self.ends_in_name.set(true);
        }
        let goes_on = |rest: &str| AFTER_NAME.split('|').any(|next| agree(rest, next));
        let ends = self.places_after(start).filter(|&end| goes_on(&self.plan[end..]));
        let ends = ends.collect::<Vec<_>>();
        let spelt = |text: &str| {
            // The prompt escapes a name as Python would, and cuts a long one short.
            let is_cut = |name: &String| text.strip_suffix('…').is_some_and(|start| name.starts_with(start));
            let whole = self.table.names().iter().position(|name| name == text);
            whole.or_else(|| self.escaped.iter().position(|name| name == text || is_cut(name)))
        };
        let respelt = |text: &str| {
            let wanted = fold(text);
            let is_balanced = |text: &str| text.matches('(').count() == text.matches(')').count();
            let mut alike = (0..self.folded.len()).filter(|&column| self.folded[column] == wanted);
            // A plan's own words are lower-case, which keeps "total Sales" apart from a column "Total Sales".
            let is_phrase = text.split_once(' ').is_some_and(|(_, rest)| spelt(rest).is_some());
            alike
                .next()
                .filter(|_| !wanted.is_empty() && is_balanced(text) && !is_phrase && alike.next().is_none())
        };
        let longest = |find: &dyn Fn(&str) -> Option<usize>| {
            ends.iter().rev().find_map(|&end| Some((end, find(&self.plan[start..end])?)))
        };
        match longest(&spelt).or_else(|| longest(&respelt)) {
            Some((end, column)) => RuleResult::Matched(end, Series::column(self.table, column)),
            None => RuleResult::Failed,
        }
    }

    /// A value of `series`. It runs past a word such as "and" only where a cell does.
    pub fn value(&self, start: usize, series: &Series) -> RuleResult<&'a str> {
        let mut ends = Vec::new();
        for end in self.places_after(start) {
            let is_last = AFTER_STEP.is_match(&self.plan[end..]);
            ends.extend((is_last || AFTER_VALUE.is_match(&self.plan[end..])).then_some(end));
            if is_last {
                break;
            }
        }
        let Some(&first) = ends.first() else { return RuleResult::Failed };
        let cells = series.column.filter(|_| ends.len() > 1).into_iter().flat_map(|at| self.table.values(at));
        let shortest = &self.plan[start..first];
        let reach = |cell: &str| ends.iter().rev().find(|&&end| cell.contains(&self.plan[start..end]));
        let end = cells.filter(|cell| cell.len() > shortest.len()).filter_map(reach).max().unwrap_or(&first);
        RuleResult::Matched(*end, &self.plan[start..*end])
    }

    fn places_after(&self, start: usize) -> impl Iterator<Item = usize> {
        (start + 1..=self.plan.len()).filter(|&end| self.plan.is_char_boundary(end))
    }
}
