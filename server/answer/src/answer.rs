//! An answer, and its plain-text forms.

use std::ops::Range;

use askdf_program::Finding;
use askdf_runner::{Failure, Grid, StepRecord, display};
use askdf_table::Note;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::doubts::Doubt;

const SHOWN_ITEMS: usize = 20;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Answer {
    /// `None` is "no answer", and then `reason` says why.
    pub answer: Option<Vec<Value>>,
    pub source: Origin,
    pub confidence: Confidence,
    pub reason: Option<String>,
    pub program: Option<String>,
    #[serde(serialize_with = "step_outlines")]
    pub steps: Vec<StepRecord>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub table: Option<Grid>,
    pub notes: Vec<String>,
    pub seconds: f64,
    /// Tokens generated, over all stages.
    pub tokens: usize,
    /// A differing answer, from the other route or from another program.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other: Option<Box<Answer>>,
    #[serde(skip)]
    pub source_rows: Option<Vec<Range<usize>>>,
    #[serde(skip)]
    pub findings: Vec<Finding>,
    #[serde(skip)]
    pub failure: Option<Failure>,
    /// Ambiguities in the file that the user must settle first.
    #[serde(skip)]
    pub blocked_by: Vec<Note>,
    #[serde(skip)]
    pub evidence: Evidence,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    #[default]
    Code,
    Model,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Confidence {
    High,
    #[default]
    Low,
}

/// What the confidence and the selector went by.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Evidence {
    /// The probability of the least likely token outside comments, if the model gives probabilities.
    pub least_likely: Option<f32>,
    /// The same within the plan.
    pub least_likely_in_plan: Option<f32>,
    /// The probability of the whole reply.
    pub likelihood: Option<f32>,
    pub doubts: Vec<Doubt>,
    pub repairs: usize,
    /// How many programs and readings gave this answer, and how many were asked.
    pub votes: (usize, usize),
    pub cost: Cost,
    /// What the first program gave, before any repair or vote.
    #[serde(skip)]
    pub first_program: Option<Option<Vec<Value>>>,
    /// What the programs gave, if any was written.
    #[serde(skip)]
    pub code: Option<Option<Vec<Value>>>,
    /// What reading gave, if the table was read.
    #[serde(skip)]
    pub reading: Option<Option<Vec<Value>>>,
}

/// What the model did for a question, over all stages.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Cost {
    /// Tokens of the prompts that were not cached.
    pub read: usize,
    pub generated: usize,
    pub seconds: f64,
}

impl Answer {
    /// The answer on one line.
    pub fn summary(&self) -> String {
        let Some(items) = &self.answer else {
            let reason = self.reason.as_deref().unwrap_or_default();
            return format!("no answer: {}", display(&reason.into()));
        };
        let mut text = match &self.table {
            Some(grid) => grid_summary(grid),
            None => list_summary(items),
        };
        if self.source == Origin::Model {
            text.push_str(" (read by the model)");
        }
        text
    }

    /// The value or table, then the notes, as a notebook keeps them.
    pub fn lines(&self) -> Vec<String> {
        let mut lines = match (&self.answer, &self.table) {
            (Some(_), Some(grid)) => grid.aligned(SHOWN_ITEMS).lines().map(str::to_owned).collect(),
            _ => vec![self.summary()],
        };
        lines.extend(self.notes.iter().map(|note| format!("note: {}", display(&note.as_str().into()))));
        lines
    }

    /// Takes the value away, and keeps the program and its steps to look at.
    pub(crate) fn withheld(mut self, reason: impl Into<String>) -> Answer {
        (self.answer, self.table, self.source_rows) = (None, None, None);
        self.confidence = Confidence::Low;
        self.reason = Some(reason.into());
        self
    }

    pub(crate) fn doubt(&mut self, doubt: Doubt, note: Option<String>) {
        self.confidence = Confidence::Low;
        if !self.evidence.doubts.contains(&doubt) {
            self.evidence.doubts.push(doubt);
        }
        self.notes.extend(note.filter(|note| !self.notes.contains(note)));
    }
}

/// An item of an answer in full, as scoring and voting compare it.
pub fn item_text(item: &Value) -> String {
    match item {
        Value::String(text) => text.clone(),
        Value::Bool(yes) => if *yes { "yes" } else { "no" }.to_owned(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

fn list_summary(items: &[Value]) -> String {
    let shown = items.iter().take(SHOWN_ITEMS).map(display).collect::<Vec<_>>();
    // A comma inside an item must not read as the end of it.
    let mut text = shown.join(if shown.iter().any(|item| item.contains(", ")) { " | " } else { ", " });
    if items.len() > SHOWN_ITEMS {
        text.push_str(&format!(" … and {} more", items.len() - SHOWN_ITEMS));
    }
    text
}

fn grid_summary(grid: &Grid) -> String {
    if grid.columns.len() != 2 || grid.labels != 1 || grid.total_rows > 8 {
        return format!("a table of {} × {}", grid.total_rows, grid.columns.len());
    }
    let pairs = grid.rows.iter().map(|row| format!("{}: {}", display(&row[0]), display(&row[1])));
    pairs.collect::<Vec<_>>().join(", ")
}

fn step_outlines<S: Serializer>(steps: &[StepRecord], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(steps.iter().map(|s| json!({"tag": s.tag, "comment": s.comment, "rows": s.rows})))
}
