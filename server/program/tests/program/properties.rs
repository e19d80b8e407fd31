use askdf_program::notebook::{Notebook, header};
use askdf_program::{Program, quote};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Map, Value};

use crate::notebooks::COUNT;
use crate::seeded;

const AWKWARD: [&str; 26] = [
    "\n",
    "\r",
    "\r\n",
    "\u{b}",
    "\u{c}",
    "\u{1c}",
    "\u{85}",
    "\u{2028}",
    "\u{2029}",
    "\u{202e}",
    "\0",
    "# %%",
    "# =>",
    "'",
    "\"\"\"",
    "\\",
    "```",
    " ",
    "é東🙂",
    "coding: utf-7",
    "[markdown]",
    "def solution(df):",
    "askdf.show(",
    "(",
    "<b>",
    "word",
];
const LINES: [&str; 14] = [
    "",
    "# %% mine",
    "#%%",
    "# %% [markdown]",
    "# a note",
    "x = 1",
    "x = (",
    "'''",
    "    y = 2",
    "def solution(df):",
    "    return [1]",
    "askdf.show(solution, df)",
    "# => old",
    "  ",
];

fn awkward() -> impl Strategy<Value = String> {
    prop::collection::vec(select(&AWKWARD[..]), 0..8).prop_map(|parts| parts.concat())
}

fn line_end() -> impl Strategy<Value = &'static str> {
    select(&["\n", "\r\n", "\r"][..])
}

/// A notebook as someone might leave it halfway through typing.
fn untidy() -> impl Strategy<Value = String> {
    (prop::collection::vec(select(&LINES[..]), 0..14), line_end())
        .prop_map(|(lines, end)| ["# %% first"].into_iter().chain(lines).collect::<Vec<_>>().join(end))
}

fn option() -> impl Strategy<Value = Value> {
    let plain = prop_oneof![
        awkward().prop_map(Value::from),
        any::<i32>().prop_map(Value::from),
        any::<bool>().prop_map(Value::from)
    ];
    plain.prop_recursive(2, 6, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::vec((awkward(), inner), 0..3).prop_map(Value::from_iter),
        ]
    })
}

fn options() -> impl Strategy<Value = Map<String, Value>> {
    prop::collection::vec((select(&["sheet", "dates", "skip"][..]).prop_map(String::from), option()), 0..3)
        .prop_map(Map::from_iter)
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn text_stays_text(
        cells in prop::collection::vec((awkward(), awkward(), prop::collection::vec(awkward(), 1..3)), 1..4),
        end in line_end(),
    ) {
        let program = |cell: &str| format!("def solution(df):\n    return df[df['A'] == {}]", quote(cell));
        let mut text = header("a.csv", &Map::new()).replace('\n', end);
        for (question, cell, answer) in &cells {
            text = Notebook::parse(&text).add_cell(question, Some(&program(cell)), answer).apply(&text);
        }
        let notebook = Notebook::parse(&text);
        prop_assert_eq!(notebook.cells.len(), cells.len());
        for (parsed, (_, cell, answer)) in notebook.cells.iter().zip(&cells) {
            prop_assert!(notebook.has_answer(parsed, answer));
            prop_assert_eq!(&Program::parse(notebook.program(parsed).unwrap()).cell_tests()[0].value, cell);
        }
        let code = text.split(end).filter(|line| !line.is_empty() && !line.starts_with('#')).count();
        prop_assert_eq!(code, 5 + 3 * cells.len());
        let breaks_a_line = |c: char| c.is_control() || c == '\u{2028}' || c == '\u{2029}';
        prop_assert!(!text.replace(end, "").contains(breaks_a_line));
    }

    #[test]
    fn writing_a_cell_loses_nothing_else(text in untidy(), pick: Index, has_program: bool, answer in awkward()) {
        let before = Notebook::parse(&text);
        let index = pick.index(before.cells.len());
        let (cell, program, answer) = (&before.cells[index], has_program.then_some(COUNT), [answer]);
        let edit = before.write_cell(cell, program, &answer);
        prop_assert!(cell.title.end <= edit.range.start && edit.range.end <= cell.range.end);

        let after = Notebook::parse(&edit.apply(&text));
        prop_assert_eq!(after.cells.len(), before.cells.len());
        prop_assert!(after.has_answer(&after.cells[index], &answer));
        let written = after.program(&after.cells[index]).unwrap_or_default().replace("\r\n", "\n").replace('\r', "\n");
        prop_assert!(!has_program || written.contains(COUNT));

        // Every line outside the old code and answer is still there, in order.
        let mut kept = text.clone();
        for replaced in [cell.answer.clone(), cell.program.clone().filter(|_| has_program)].into_iter().flatten() {
            kept.replace_range(replaced, "");
        }
        let mut remaining = after.text().split(['\r', '\n']);
        prop_assert!(kept.split(['\r', '\n']).filter(|line| !line.is_empty()).all(|line| remaining.any(|new| new == line)));

        let again = after.write_cell(&after.cells[index], None, &answer).apply(after.text());
        prop_assert_eq!(again, after.text());
    }

    #[test]
    fn a_question_is_only_appended(text in untidy(), question in awkward()) {
        let before = Notebook::parse(&text);
        let after = Notebook::parse(&before.add_question(&question).apply(&text));
        prop_assert!(after.text().starts_with(&text));
        prop_assert_eq!(after.cells.len(), before.cells.len() + 1);
    }

    #[test]
    fn the_read_call_reads_back(path in awkward(), first in options(), second in options()) {
        let text = header(&path, &first);
        let notebook = Notebook::parse(&text);
        let text = notebook.set_options(&second).map_or(text.clone(), |edit| edit.apply(&text));
        let (before, after) = (notebook.read.unwrap(), Notebook::parse(&text).read.unwrap());
        prop_assert_eq!(&before.options, &first);
        prop_assert_eq!((after.path, after.options), (path, first.into_iter().chain(second).collect()));
    }
}
