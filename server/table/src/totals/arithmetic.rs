//! Whether a labelled row's numbers are the sums of other rows.

use rayon::prelude::*;

use super::label::{Labelled, Strength};
use crate::Decimal;
use crate::column::Column;
use crate::parse::number::{self, Mark};
use crate::sheet::Sheet;

/// What a labelled row may total: the rows back to the previous such row, all above, those down to the next, or all.
const SCOPES: usize = 4;

/// What one column says about one row and scope.
#[derive(Clone, Copy, PartialEq)]
enum Vote {
    Nothing,
    Sum,
    /// The sum of a single row, or of a row counter: true too often by chance.
    Trivial,
    /// Within the rows' range, as a rate or an average is.
    Between,
    Against,
}

#[derive(Clone, Copy)]
struct Run {
    count: usize,
    sum: f64,
    low: f64,
    high: f64,
    /// Whether the values are 1, 2, 3 and so on.
    counts_rows: bool,
}

const EMPTY: Run = Run { count: 0, sum: 0.0, low: f64::MAX, high: f64::MIN, counts_rows: true };

impl Run {
    fn of(value: f64) -> Run {
        Run { count: 1, sum: value, low: value, high: value, counts_rows: true }
    }

    fn then(self, next: Run) -> Run {
        let follows = self.count == 0 || next.count == 0 || next.low == self.high + 1.0;
        Run {
            count: self.count + next.count,
            sum: self.sum + next.sum,
            low: self.low.min(next.low),
            high: self.high.max(next.high),
            counts_rows: self.counts_rows && next.counts_rows && follows,
        }
    }

    fn vote(&self, (value, places): (f64, usize), average: bool) -> Vote {
        let expected = if average { self.sum / self.count as f64 } else { self.sum };
        // Each figure may have been rounded to its last place. Whole numbers are counts, and must match.
        let step = 10f64.powi(-(places as i32));
        let whole = places == 0 && expected.fract() == 0.0;
        let rounding = if average {
            step / 2.0
        } else if whole {
            0.0
        } else {
            step * (self.count + 1) as f64 / 2.0
        };
        let close = (expected - value).abs() <= rounding.min(value.abs() * 0.005) + value.abs() * 1e-9 + 1e-9;
        match close {
            _ if self.count == 0 || (close && self.low == 0.0 && self.high == 0.0) => Vote::Nothing,
            true if self.count == 1 || (self.counts_rows && value == self.high + 1.0) => Vote::Trivial,
            true => Vote::Sum,
            false if (self.low..=self.high).contains(&value) => Vote::Between,
            false => Vote::Against,
        }
    }
}

/// One for each labelled row.
pub fn verdicts(sheet: &Sheet, labelled: &[Labelled]) -> Vec<bool> {
    let columns: Vec<&Column> = sheet.summed.iter().filter_map(|&at| sheet.columns[at].as_ref()).collect();
    let ballots: Vec<_> = columns.par_iter().map(|column| ballot(column, sheet.rows, labelled)).collect();
    let judge = |(at, found): (usize, &Labelled)| {
        // Grand totals and averages may follow one another at the foot.
        let at_foot = sheet.rows - found.row == labelled.len() - at;
        (0..SCOPES).any(|scope| {
            let count = |vote| ballots.iter().filter(|ballot| ballot[at][scope] == vote).count();
            let (sums, between, against) = (count(Vote::Sum), count(Vote::Between), count(Vote::Against));
            let named = found.strength >= Strength::Closes;
            let only_trivial =
                named && (at_foot || labelled.len() > 1) && scope < 2 && between + against == 0;
            match found.strength {
                _ if sums == 0 => only_trivial && count(Vote::Trivial) > 0,
                _ if named && at_foot => sums >= against,
                _ => sums > against && (at_foot || found.row == 0 || named || sums > between),
            }
        })
    };
    labelled.iter().enumerate().map(judge).collect()
}

/// The column isn't typed yet, so it votes under the decimal mark that it proves, or that gives more sums.
fn ballot(column: &Column, rows: usize, labelled: &[Labelled]) -> Vec<[Vote; SCOPES]> {
    let Column::Text(cells) = column else {
        let places = |value: f64| value.to_string().split_once('.').map_or(0, |(_, fraction)| fraction.len());
        return votes(rows, labelled, |row| column.magnitude(row).map(|value| (value, places(value))));
    };
    let proven = cells.iter().find_map(|cell| {
        let proves =
            |decimal: &Decimal| number::parse(cell, *decimal).is_some_and(|number| number.mark == Mark::Only);
        [Decimal::Point, Decimal::Comma].into_iter().find(proves)
    });
    let under = |decimal| {
        votes(rows, labelled, |row| number::parse(cells.get(row), decimal).map(|n| (n.value, n.places)))
    };
    let sums =
        |votes: &Vec<[Vote; SCOPES]>| votes.iter().flatten().filter(|&&vote| vote == Vote::Sum).count();
    proven.map_or_else(|| std::cmp::max_by_key(under(Decimal::Comma), under(Decimal::Point), sums), under)
}

fn votes(
    rows: usize,
    labelled: &[Labelled],
    value: impl Fn(usize) -> Option<(f64, usize)>,
) -> Vec<[Vote; SCOPES]> {
    let ends = labelled.iter().map(|found| found.row).chain([rows]);
    let starts = [0].into_iter().chain(labelled.iter().map(|found| found.row + 1));
    let run = |(start, end)| {
        (start..end).filter_map(&value).fold(EMPTY, |run, (value, _)| run.then(Run::of(value)))
    };
    let runs: Vec<Run> = starts.zip(ends).map(run).collect();
    let all = runs.iter().fold(EMPTY, |all, &run| all.then(run));
    let mut above = EMPTY;
    let vote = |(at, found): (usize, &Labelled)| {
        above = above.then(runs[at]);
        let own = value(found.row);
        [runs[at], above, runs[at + 1], all]
            .map(|run| own.map_or(Vote::Nothing, |own| run.vote(own, found.is_average())))
    };
    labelled.iter().enumerate().map(vote).collect()
}
