//! A program to an answer: check it, run it, and state all that the value leaves out.

use askdf_program::{Author, Program, Severity};
use askdf_runner::{Output, RunnerError, StepRecord};
use askdf_table::{Note, NoteKind, Table};
use serde_json::Value;

use crate::{Answer, Confidence, Doubt, Error, Job, Session, Stage, mend};

const LISTED_SET_ASIDE: usize = 3;

pub fn execute(
    session: &Session,
    table: &Table,
    program: &Program,
    author: Author,
    job: &mut Job,
) -> Result<Answer, Error> {
    let is_generated = matches!(author, Author::Model);
    let mut answer = Answer { program: Some(program.text().to_owned()), ..Answer::default() };
    answer.findings = program.check(table.names(), author);
    if let Some(error) = answer.findings.iter().find(|finding| matches!(finding.severity, Severity::Error)) {
        let reason = error.message.clone();
        return Ok(answer.withheld(reason));
    }
    let columns = program.columns_named(table.names());
    answer.blocked_by = ambiguities(table, Some(&columns));
    if let Some(reason) = answer.blocked_by.first().map(|note| note.message.clone()) {
        return Ok(answer.withheld(reason));
    }

    let is_reviewed = is_generated && session.settings().review;
    if is_reviewed && !(job.approve)(program.text()) {
        return Err(Error::Declined);
    }
    job.begin(Stage::Running)?;
    let run = match session.with_worker(|worker| worker.run(table, program, job.cancel)) {
        Err(RunnerError::NoSandbox { .. }) if is_reviewed || (job.approve)(program.text()) => {
            session.with_worker(|worker| worker.run_approved(table, program, job.cancel))?
        }
        run => run?,
    };
    answer.steps = run.steps;
    let emptied =
        empty_filter(&answer.steps).map(|step| format!("No row passes the filter “{}”", step.comment));
    match run.result {
        Ok(output) if !output.answer.iter().all(Value::is_null) => {
            accept(&mut answer, table, output);
            if let Some(emptied) = emptied {
                answer
                    .doubt(Doubt::EmptyFilter, Some(format!("{emptied}, so this answer rests on no rows.")));
            }
            for note in mend::cell_notes(table, program) {
                answer.doubt(Doubt::Spelling, Some(note));
            }
            // A filter's own spellings were judged above; grouping or counting a column meets all of them.
            let tests = program.cell_tests();
            let is_used_whole =
                |name: &String| columns.contains(name) && !tests.iter().any(|t| t.column == *name);
            for note in table.notes().iter().filter(|note| note.kind == NoteKind::Guess && note.row.is_some())
            {
                if note.column.as_ref().is_some_and(is_used_whole) {
                    answer.doubt(Doubt::Spelling, Some(note.message.clone()));
                }
            }
            Ok(answer)
        }
        Ok(_) => {
            Ok(answer.withheld(emptied.unwrap_or("The result is empty or wholly missing".to_owned()) + "."))
        }
        Err(failure) => {
            let reason = match (emptied, failure.line) {
                (Some(emptied), _) => format!("{emptied}, and then the program failed: {}", failure.message),
                (None, Some(line)) => format!("Line {} failed: {}", line + 1, failure.message),
                (None, None) => failure.message.clone(),
            };
            answer.failure = Some(failure);
            Ok(answer.withheld(reason))
        }
    }
}

pub fn empty_filter(steps: &[StepRecord]) -> Option<&StepRecord> {
    steps.iter().find(|step| step.tag == "FILTER" && step.rows == Some(0))
}

/// The file's ambiguities that touch `columns`, or all of them.
pub fn ambiguities(table: &Table, columns: Option<&[String]>) -> Vec<Note> {
    let touches =
        |note: &Note| note.column.as_ref().zip(columns).is_none_or(|(name, used)| used.contains(name));
    table.notes().iter().filter(|note| note.kind == NoteKind::Ambiguous && touches(note)).cloned().collect()
}

fn accept(answer: &mut Answer, table: &Table, output: Output) {
    answer.confidence = Confidence::High;
    (answer.answer, answer.table, answer.source_rows) =
        (Some(output.answer), output.table, output.source_rows);
    answer.notes = output.notes;
    if output.tied {
        answer.doubt(Doubt::Tie, None);
    }
    if answer.steps.iter().any(|step| step.unreadable > 0) {
        answer.doubt(Doubt::UnreadCells, None);
    }
    note_reading(answer, table);
}

/// States the lines that the reader set aside, and any total row that the answer may include.
pub fn note_reading(answer: &mut Answer, table: &Table) {
    let of_kind = |kind: NoteKind| table.notes().iter().filter(move |note| note.kind == kind);
    for note in of_kind(NoteKind::KeptTotal) {
        let traced = note.row.zip(answer.source_rows.as_ref());
        if traced.is_none_or(|(row, rows)| rows.iter().any(|range| range.contains(&row))) {
            answer.doubt(Doubt::TotalRow, Some(note.message.clone()));
        }
    }
    answer.notes.extend(of_kind(NoteKind::SetAside).take(LISTED_SET_ASIDE).map(|note| note.message.clone()));
    let unlisted = of_kind(NoteKind::SetAside).skip(LISTED_SET_ASIDE).count();
    if unlisted > 0 {
        answer.notes.push(format!("{unlisted} more lines were set aside; `askdf profile` lists them."));
    }
}
