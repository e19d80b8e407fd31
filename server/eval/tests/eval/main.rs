use askdf_eval::metric::{Gold, canon};
use serde_json::{Value, json};

fn strings(items: &[&str]) -> Vec<String> {
    items.iter().map(|item| item.to_string()).collect()
}

fn accepts(gold: &Gold, given: Value) -> bool {
    gold.accepts(given.as_array().map(Vec::as_slice))
}

#[test]
fn wikitablequestions_rules() {
    let cases: [(&[&str], &[&str], Value, bool); 12] = [
        (&["Zürich"], &["Zürich"], json!(["  ZURICH."]), true),
        (&["1990–91"], &["1990–91"], json!(["1990-91"]), true),
        (&["Oslo"], &["Oslo"], json!(["\"Oslo\" (NOR)[2]†"]), true),
        (&["Oslo"], &["Oslo"], json!(["at Oslo"]), false),
        (&["(none)"], &["(none)"], json!([""]), false),
        (&["4 years"], &["4.0"], json!([4]), true),
        (&["4"], &["4.0"], json!([4.01]), false),
        (&["2 May 2001"], &["2001-05-02"], json!(["2001-05-02"]), true),
        (&["2 May"], &["xxxx-05-02"], json!(["2001-05-02"]), false),
        (&["a", "b"], &["a", "b"], json!(["B", "a", "A"]), true),
        (&["a"], &["a"], json!(["a", "b"]), false),
        (&["yes"], &["yes"], json!([true]), true),
    ];
    for (items, canon, given, right) in cases {
        let gold = Gold::WikiTq { items: strings(items), canon: strings(canon) };
        assert_eq!(accepts(&gold, given.clone()), right, "{items:?} against {given}");
    }
}

#[test]
fn gold_items_are_read_as_numbers_and_dates() {
    let read = ["12,467", "6 days", "$3.50", "August 7, 1986", "May 1986", "2-1"].map(canon);
    assert_eq!(read, ["12467", "6", "3.50", "1986-08-07", "May 1986", "2-1"]);
}

#[test]
fn question_file_rules() {
    let gold = |items: &[&str], ordered| Gold::Items { items: strings(items), ordered };
    assert!(accepts(&gold(&["3.14"], false), json!([3.1449])));
    assert!(!accepts(&gold(&["0.014"], false), json!([0.01])));
    assert!(!accepts(&gold(&["007"], false), json!([7])));
    assert!(accepts(&gold(&["a", "b"], false), json!(["B", "a"])));
    assert!(!accepts(&gold(&["a", "b"], true), json!(["b", "a"])));
    assert!(!accepts(&gold(&["a", "a"], false), json!(["a"])));
    assert!(!accepts(&gold(&["a"], false), Value::Null));
    assert!(accepts(&Gold::NoAnswer, Value::Null));
    assert!(!accepts(&Gold::NoAnswer, json!([0])));
}

#[test]
fn the_fuzzy_match_forgives_wording_and_rounding_but_not_counts() {
    let near = |item: &str, given: Value| {
        Gold::Items { items: strings(&[item]), ordered: false }.nearly_accepts(Some(&[given]))
    };
    assert!(near("Oslo", json!("Oslo, Norway")));
    assert!(near("33.3", json!(33.333)));
    assert!(!near("2001", json!(2002)));
    assert!(!near("Niger", json!("Nigeria")));
}

/// Set `WIKITQ_VERDICTS` to JSON Lines of the official evaluator's `gold`, `canon`, `predicted` and `correct`.
#[test]
#[ignore = "needs the official evaluator's verdicts"]
fn agrees_with_the_official_evaluator() {
    for line in std::fs::read_to_string(std::env::var("WIKITQ_VERDICTS").unwrap()).unwrap().lines() {
        let verdict: Value = serde_json::from_str(line).unwrap();
        let list = |name: &str| serde_json::from_value(verdict[name].clone()).unwrap();
        let gold = Gold::WikiTq { items: list("gold"), canon: list("canon") };
        assert_eq!(json!(accepts(&gold, verdict["predicted"].clone())), verdict["correct"], "{line}");
    }
}
