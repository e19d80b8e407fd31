//! Monthly figures, whose dates all fit both orders of day and month.

use std::collections::BTreeSet;

use chrono::{DateTime, Datelike};

/// The months of a column under one order, for as long as each date is the first of its month.
#[derive(Default)]
pub struct Months {
    other_days: bool,
    /// Counted from January of the year 0.
    seen: BTreeSet<i32>,
}

impl Months {
    pub fn add(&mut self, micros: Option<i64>) {
        if self.other_days {
            return;
        }
        match micros.and_then(DateTime::from_timestamp_micros).filter(|date| date.day() == 1) {
            Some(date) => self.seen.extend([date.year() * 12 + date.month0() as i32]),
            None => self.other_days = true,
        }
    }

    /// November, December, January. The other order would have a series stop on 12 January and resume a year later.
    pub fn run_into_a_new_year(&self) -> bool {
        let follows_two = |month: &i32| self.seen.contains(&(month - 1)) && self.seen.contains(&(month - 2));
        !self.other_days && self.seen.iter().filter(|&&month| month % 12 == 0).any(follows_two)
    }
}
