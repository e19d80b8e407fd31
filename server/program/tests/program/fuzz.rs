//! Mutates valid input at random. Nothing may panic, and every range must be usable on the text.
//! `PROPTEST_CASES` lengthens the run.

use std::ops::Range;

use askdf_program::notebook::{Notebook, header};
use askdf_program::{Author, Program, end_of_program, extract, fold};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::Map;

use crate::{columns, seeded};

const SEEDS: [&str; 4] = [
    include_str!("fixtures/steps.txt"),
    include_str!("fixtures/cells.txt"),
    include_str!("fixtures/columns.txt"),
    include_str!("fixtures/function.txt"),
];
const SPLINTERS: [&str; 32] = [
    "",
    "\n",
    "\r",
    "\n    ",
    "\t",
    "\u{a0}",
    "\u{feff}",
    "\0",
    "é",
    "🙂",
    "'",
    "'''",
    "f'{",
    "\\",
    "\\x",
    "\\\n",
    "(",
    ")",
    "[",
    "]",
    ":",
    ",",
    "#",
    "=",
    " := ",
    "*",
    "lambda ",
    " for a in ",
    "\n# %%",
    "\n# => ",
    "\naskdf.show(",
    "\ndef solution(df):",
];

fn mutated(wrap: fn(&str) -> String) -> impl Strategy<Value = String> {
    let seeds: Vec<&str> = SEEDS.iter().flat_map(|fixture| fixture.split("\n---\n")).collect();
    let mutations = prop::collection::vec((any::<Index>(), 0..12usize, select(&SPLINTERS[..])), 1..6);
    (select(seeds), mutations).prop_map(move |(seed, mutations)| {
        let mut text: Vec<char> = wrap(seed).chars().collect();
        for (at, length, splinter) in mutations {
            let start = at.index(text.len() + 1);
            text.splice(start..text.len().min(start + length), splinter.chars());
        }
        text.into_iter().collect()
    })
}

fn in_notebook(program: &str) -> String {
    format!(
        "{}\n# %% A?\n{program}\n\naskdf.show(solution, df)\n# => 1\n\n# %% B?\n",
        header("a.csv", &Map::new())
    )
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn any_text_can_be_checked(text in mutated(str::to_owned)) {
        let (program, columns) = (Program::parse(&text), columns());
        let findings = program.check(&columns, Author::Model);
        let mut ranges: Vec<Range<usize>> = findings.iter().map(|finding| finding.range.clone()).collect();
        ranges.extend(findings.into_iter().filter_map(|finding| Some(finding.fix?.range)));
        ranges.extend(program.steps().iter().map(|step| step.range.clone()));
        ranges.extend(program.cell_tests().into_iter().map(|test| test.range));
        ranges.extend(end_of_program(&text).map(|end| 0..end));
        prop_assert!(ranges.into_iter().all(|range| text.get(range).is_some()));
        let mut named = program.columns_needed(&columns).into_iter().flatten().chain(program.columns_named(&columns));
        prop_assert!(named.all(|name| columns.contains(&name)));
        prop_assert!(!fold(&extract(&text)).is_empty() || text.trim().is_empty());
    }

    #[test]
    fn any_notebook_can_take_any_program(text in mutated(in_notebook), program in mutated(str::to_owned)) {
        let notebook = Notebook::parse(&text);
        let read = notebook.read.as_ref().map_or_else(|error| error.range(), |call| call.range.clone());
        prop_assert!(notebook.foreign.iter().chain([&read]).all(|range| text.get(range.clone()).is_some()));
        for cell in &notebook.cells {
            let written = notebook.write_cell(cell, Some(&program), &["1".into()]).apply(&text);
            prop_assert!(written.starts_with(&text[..cell.title.end]) && written.ends_with(&text[cell.range.end..]));
            prop_assert_eq!(Notebook::parse(&written).cells.len(), notebook.cells.len());
        }
    }
}
