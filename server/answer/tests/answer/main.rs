//! Each fixture is a table, and beside it the questions whose prompts are kept as a snapshot.

use askdf_answer::{Question, prompt};
use askdf_model::Style;
use askdf_table::{ReadOptions, Source, Table};

#[test]
fn prompts() {
    insta::glob!("fixtures/*.csv", |path| {
        let table = Table::read(Source::Path(path.to_owned()), &ReadOptions::default()).unwrap();
        let prefix = prompt::prefix(&table, Style::Askdf).remove(0).content;
        let mut shown = prefix.clone();
        for question in std::fs::read_to_string(path.with_extension("txt")).unwrap().lines() {
            let whole = prompt::coding(&table, &Question::new(question), Style::Askdf).remove(0).content;
            shown +=
                &format!("\n{}\n", whole.strip_prefix(&prefix).expect("the table comes first, to be cached"));
        }
        insta::assert_snapshot!(shown);
    });
}

#[test]
fn an_untuned_model_also_gets_the_instruction_and_examples_that_pass_the_checks() {
    let source = Source::Bytes { name: "t.csv".into(), bytes: b"Name,Score\nAda,1\nBo,2\n".to_vec() };
    let table = Table::read(source, &ReadOptions::default()).unwrap();
    let messages = prompt::coding(&table, &Question::new("Who won?"), Style::Instruct);
    assert!(messages[0].content.contains("# PLAN:"));
    assert!(messages.last().unwrap().content.starts_with("Table: 2 rows\n'Name' text"));

    let columns = ["Branch", "Loaned", "Days out", "Late", "Peak", "Height"].map(String::from);
    let programs =
        messages.iter().skip(1).step_by(2).filter(|reply| !reply.content.contains(prompt::REFUSAL));
    let findings = programs.map(|reply| {
        askdf_program::Program::parse(&reply.content).check(&columns, askdf_program::Author::Model).len()
    });
    assert_eq!(findings.collect::<Vec<_>>(), [0, 0, 0]);
}
