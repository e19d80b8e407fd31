//! Finds where a column's name or a cell's value ends, since a plan writes both without quotes.

use std::sync::LazyLock;

use askdf_program::fold;
use askdf_table::Table;
use peg::RuleResult;
use regex::Regex;

use crate::series::Series;

static AFTER_NAME: LazyLock<Regex> = LazyLock::new(|| {
    let words = "is|contains|does not|starts with|ends with|and|or|per|with the|where|plus|minus|times|\
        divided by|as a percentage|to|among|weighted by|in any|in every";
    Regex::new(&format!(r"^(, |\)|$| ({words}) )")).unwrap()
});
static AFTER_VALUE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("^ (and|or|per|among|plus|minus|times|divided by|as a percentage|to|is) ").unwrap()
});
static AFTER_STEP: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("^(, (then|keep|take|get|count|list|read|return|check) | in (any|every) row|$)").unwrap()
});

pub struct Names<'a> {
    pub table: &'a Table,
    pub plan: &'a str,
    folded: Vec<String>,
}

impl<'a> Names<'a> {
    pub fn new(table: &'a Table, plan: &'a str) -> Names<'a> {
        Names { table, plan, folded: table.names().iter().map(|name| fold(name)).collect() }
    }

    /// The longest name that starts here and that the language can go on from.
    pub fn column(&self, start: usize) -> RuleResult<Series> {
        let ends = self.places_after(start).filter(|&end| AFTER_NAME.is_match(&self.plan[end..]));
        let ends = ends.collect::<Vec<_>>();
        let spelt = |text: &str| self.table.names().iter().position(|name| name == text);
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
