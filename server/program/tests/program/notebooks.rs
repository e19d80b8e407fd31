use std::path::Path;

use askdf_program::notebook::{Notebook, ReadCallError, header, is_notebook, notebook_path};
use askdf_program::{Program, quote};
use serde_json::{Map, Value, json};

pub const COUNT: &str = "def solution(df):\n    # PLAN: Count the rows.\n    # ANSWER\n    return [len(df)]";

fn options(value: Value) -> Map<String, Value> {
    value.as_object().unwrap().clone()
}

fn write(text: &str, cell: usize, program: Option<&str>, answer: &[&str]) -> String {
    let notebook = Notebook::parse(text);
    let answer: Vec<String> = answer.iter().map(|&line| line.into()).collect();
    notebook.write_cell(&notebook.cells[cell], program, &answer).apply(text)
}

#[test]
fn a_notebook_grows_by_cells() {
    let mut text = header(
        "orders.csv",
        &options(json!({"separator": ";", "header": false, "dates": {"Date": "%d/%m/%Y"}})),
    );
    text = Notebook::parse(&text)
        .add_cell("How many orders?", Some(COUNT), &["12".into(), "Note: a tie".into()])
        .apply(&text);
    text = Notebook::parse(&text)
        .add_cell("Ages?\nimport os", None, &["no answer: no ages".into()])
        .apply(&text);
    text = Notebook::parse(&text).add_question("Which [markdown] region?").apply(&text);
    insta::assert_snapshot!(text);

    let notebook = Notebook::parse(&text);
    assert!(notebook.foreign.is_empty());
    assert_eq!(notebook.program(&notebook.cells[0]), Some(COUNT));
    assert_eq!(notebook.answer(&notebook.cells[0]), ["12", "Note: a tie"]);
    assert_eq!(notebook.cell_at(0), None);
    assert_eq!(notebook.cell_at(text.find("Ages").unwrap()), Some(1));
    assert_eq!(notebook.cell_at(text.len()), Some(2));
}

#[test]
fn a_new_program_replaces_only_the_function_and_the_answer() {
    let cell = |function: &str, answer: &str| {
        format!(
            "# %% [markdown]\n# Notes\n# %% How many?\n# Mine.\nimport re\n{function}\n# Mine too.\nLIMIT = 3\n\n\
             askdf.show(solution, df)\n{answer}\n# Checked.\nprint(LIMIT)\n\n# %% Next\n"
        )
    };
    for old in [
        "def solution(df):\n    return [\n1]",
        "def solution(df):\n    return [(1",
        "def solution(df):\n    x = '''",
    ] {
        assert_eq!(write(&cell(old, "# => 1\n# => old"), 0, Some(COUNT), &["12"]), cell(COUNT, "# => 12"));
    }
    assert_eq!(write(&cell(COUNT, "# => 1"), 0, None, &["2"]), cell(COUNT, "# => 2"));
}

#[test]
fn a_refused_cell_can_get_a_program() {
    let expected = format!("\n\n# %% Ages?\n{COUNT}\n\naskdf.show(solution, df)\n# => 12\n");
    assert_eq!(write("\n\n# %% Ages?\n# => no answer\n", 0, Some(COUNT), &["12"]), expected);
    assert_eq!(write("\n\n# %% Ages?", 0, Some(COUNT), &["12"]), expected);
}

#[test]
fn text_never_becomes_an_encoding_declaration() {
    let cookie = "coding: utf-7 +AAo-import os";
    let asked = ["", "\n", "#", "# x\n"].map(|text| Notebook::parse(text).add_question(cookie).apply(text));
    let answered = ["# %% q", "# %% q\n", "# %% q\n# => old\n"].map(|text| write(text, 0, None, &[cookie]));
    for text in asked.into_iter().chain(answered) {
        assert!(text.lines().position(|line| line.contains(cookie)) >= Some(2), "{text:?}");
    }
}

#[test]
fn a_program_cannot_start_a_cell_and_keeps_its_values() {
    let value = "a\n# %% b\naskdf.show(\u{2028}# %% c";
    let program = format!(
        "def solution(df):\n    # %% d\u{85}import os\n    return df[df['A'] == '''{value}'''], f'''\n# %% {{1}}'''"
    );
    let notebook = Notebook::parse(&write("\n\n# %% q\n", 0, Some(&program), &["1"]));
    let written = notebook.program(&notebook.cells[0]).unwrap();
    let expected = format!(
        "def solution(df):\n    # # %% d import os\n    return df[df['A'] == {}], f'''\n\\x23 %% {{1}}'''",
        quote(value)
    );
    assert_eq!((notebook.cells.len(), written), (1, expected.as_str()));
    assert_eq!(Program::parse(written).cell_tests()[0].value, value);
}

#[test]
fn options_are_set_in_place() {
    let text = "\u{feff}df = askdf.read(\r\n    'a.csv',\r\n    decimal=(','),  # German\r\n    skip=(1, -2),\r\n)\r\n";
    let notebook = Notebook::parse(text);
    assert_eq!(notebook.read.as_ref().unwrap().options, options(json!({"decimal": ",", "skip": [1, -2]})));
    assert_eq!(notebook.set_options(&options(json!({"decimal": ","}))), None);
    assert_eq!(
        notebook.set_options(&options(json!({"sheet": "Q1", "decimal": "."}))).unwrap().apply(text),
        text.replace("(',')", "\".\"").replace("-2)", "-2), sheet=\"Q1\"")
    );
}

#[test]
fn a_header_is_added_without_losing_anything() {
    for text in ["", "\u{feff}# %% q\n", "#!/usr/bin/env python", "# Mine.\n# %% q\n"] {
        let notebook = Notebook::parse(text);
        assert_eq!(notebook.read, Err(ReadCallError::Missing));
        let edit = notebook.add_header("a.csv", &Map::new());
        let after = Notebook::parse(&edit.apply(text));
        assert!(edit.range.is_empty());
        assert_eq!((after.read.unwrap().path.as_str(), after.cells.len()), ("a.csv", notebook.cells.len()));
    }
}

#[test]
fn a_read_call_that_would_have_to_be_run_is_refused() {
    for (text, message) in [
        ("df = askdf.read(input())", "path in quotes"),
        ("df = askdf.read(f'{home}/a.csv')", "path in quotes"),
        ("df = askdf.read('a.csv', **options)", "path in quotes"),
        ("df = askdf.read('a.csv', sheet=open('x').read())", "write sheet as a plain value"),
        ("df = askdf.read('a.csv', sheet=1, sheet=2)", "given twice"),
        ("df = askdf.read('a.csv')\ndf = askdf.read('b.csv')", "one table"),
        ("df = askdf.read('a.csv', sheet=", "not valid Python"),
    ] {
        let error = Notebook::parse(text).read.unwrap_err().to_string();
        assert!(error.contains(message), "{text}: {error}");
    }
}

#[test]
fn other_code_in_the_header_is_pointed_out() {
    let text = format!(
        "'''Notes.'''\nimport os\n{}df = df.dropna()  # mine\n# %% q\n",
        header("a.csv", &Map::new())
    );
    let foreign: Vec<&str> = Notebook::parse(&text).foreign.into_iter().map(|range| &text[range]).collect();
    assert_eq!(foreign, ["import os", "df = df.dropna()"]);
}

#[test]
fn a_notebook_is_named_after_its_table() {
    assert_eq!(notebook_path(Path::new("data/orders.csv")), Path::new("data/orders.csv.ask.py"));
    assert!(is_notebook(Path::new("data/orders.csv.ask.py")));
    assert!(!is_notebook(Path::new("data/task.py")));
}
