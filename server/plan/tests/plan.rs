//! What steers a model while it writes. The compiled programs are run by `tests/test_plans.py`.

use askdf_plan::{can_go_on, compile};
use askdf_table::{ReadOptions, Source, Table};

fn table() -> Table {
    let text = "Region,Sales per Head,Sales,Date,Time,\"Net\nprice\",No.\n\
        North and South,1.5,10,2023-01-02,1:02:03,4,1\nWest,2.5,20,2023-02-03,2:03:04,5,2\n";
    let source = Source::Bytes { name: "t.csv".into(), bytes: text.into() };
    Table::read(source, &ReadOptions::default()).unwrap()
}

#[test]
fn every_start_of_a_good_plan_can_go_on() {
    let table = table();
    for plan in [
        "Keep rows where Region is North and South, then get the 90th percentile of Sales per Head.",
        "Keep rows where Sales is above 0.5, get the total Sales per year-month of Date, then get their average.",
        "Get the Region with the highest average Sales among those with at least 2 rows.",
        "Get the number of rows where Date is after 2023-01-02 divided by the number of rows.",
        "Get the highest No..",
    ] {
        assert!(compile(plan, &table).is_some(), "{plan}");
        let line = format!(" {plan}\n   ");
        // Tokens end before a space or a mark.
        for (end, _) in line.match_indices(|c: char| !c.is_alphanumeric()).chain([(line.len(), "")]) {
            assert!(can_go_on(&line[..end], &table), "{:?}", &line[..end]);
        }
    }
}

#[test]
fn a_plan_is_stopped_at_an_invented_name_or_phrase() {
    let table = table();
    for (good, bad) in [
        (" Get the total", " Revenue"),
        (" Get the total Sales per", " Capita"),
        (" Get the total Sales", " adjusted"),
        (" Keep rows where", " rows"),
        (" Keep rows where Region is West", ".\n"),
        (" Get the average", "\n"),
    ] {
        assert!(can_go_on(good, &table), "{good}");
        assert!(!can_go_on(&format!("{good}{bad}"), &table), "{good}{bad}");
    }
}

#[test]
fn a_refusal_or_a_plan_for_the_model_to_code_is_let_through() {
    let table = table();
    for plan in [
        " Get the average [",
        " Get the average [no column for age]",
        " Find where Region is West, take the row after it, then return Sales.\n",
        " Get the highest Sales, keep rows where Sales is highest, then return Region.\n",
        " Take the row with the lowest Time, then return Region.\n",
    ] {
        assert!(can_go_on(plan, &table) && compile(plan, &table).is_none(), "{plan}");
    }
}

#[test]
fn a_name_may_be_spelt_as_the_prompt_shows_it() {
    let table = table();
    let shown = askdf_program::quote(&table.names()[5]);
    let program = compile(&format!("Get the total {}.", shown.trim_matches('\'')), &table).unwrap();
    assert!(program.contains(&format!("df[{shown}].sum()")), "{program}");
    assert!(compile("Get the total Sales per H….", &table).unwrap().contains("df['Sales per Head']"));
}
