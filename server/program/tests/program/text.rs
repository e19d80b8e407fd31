use askdf_program::{end_of_program, extract, fold, quote};

#[test]
fn quote_writes_what_repr_does() {
    for (text, literal) in [
        ("West", "'West'"),
        ("O'Hare", "\"O'Hare\""),
        ("5' 3\"", r#"'5\' 3"'"#),
        ("a\\b\n\t\r", r"'a\\b\n\t\r'"),
        ("Zürich 東京 🙂", "'Zürich 東京 🙂'"),
        ("\0\u{7f}\u{a0}\u{200b}\u{2028}\u{e0001}", r"'\x00\x7f\xa0\u200b\u2028\U000e0001'"),
    ] {
        assert_eq!(quote(text), literal);
    }
}

#[test]
fn fold_ignores_case_spacing_and_punctuation() {
    for (a, b) in [
        ("O'HARE", "ohare"),
        ("unit_price", " Unit  Price"),
        ("St. Louis", "st louis"),
        ("North-East", "north east"),
        ("Sales - West", "sales west"),
        ("COVID-19", "covid 19"),
        ("2019–20", "2019 - 20"),
        ("ÉTÉ", "été"),
    ] {
        assert_eq!(fold(a), fold(b), "{a} and {b}");
    }
}

#[test]
fn fold_keeps_marks_that_carry_meaning() {
    let different = [
        "C",
        "C++",
        "C#",
        "A",
        "A+",
        "A-",
        "A*",
        "15",
        "1.5",
        "1-5",
        "1 5",
        "1/5",
        "5",
        "-5",
        ".5",
        "<5",
        ">5",
        "<=5",
        "5+",
        "$5",
        "€5",
        "5%",
        "-",
        "?",
        "",
        "Austria",
        "Australia",
    ];
    let folded: std::collections::HashSet<String> = different.into_iter().map(fold).collect();
    assert_eq!(folded.len(), different.len(), "{folded:?}");
}

#[test]
fn generation_stops_only_after_the_final_return() {
    let program = "Sure, I return this:\n```python\ndef solution(df):\n    # PLAN: it's (\n    if df.empty:\n        return []\n    \
        returned = '''\n    return\n    '''\n    return [  # )]\n        len(df), ']',\n    ]\n";
    for end in 0..program.len() {
        assert_eq!(end_of_program(&program[..end]), None, "{}", &program[..end]);
    }
    assert_eq!(end_of_program(&format!("{program}```\nDone.\n")), Some(program.len()));
}

#[test]
fn the_function_is_taken_out_of_a_chat_reply() {
    let function = "def solution(df):\n    # PLAN: Count.\n\n    # ANSWER\n    return [len(df)]";
    for reply in [
        format!("{function}\n"),
        function.replace('\n', "\r\n"),
        format!(
            "Here's the code:\n```python\nimport pandas as pd\n\n{function}\n\n# Use it\nprint(solution(df))\n```\n  It counts."
        ),
        format!("1. The code:\n   ```\n   {}\n   ```", function.replace('\n', "\n   ")),
        function.replace("    # ANSWER", "    import numpy as np\n    # ANSWER"),
    ] {
        assert_eq!(extract(&reply), function, "{reply}");
    }
    assert_eq!(
        extract(&format!("import re\n{function}")),
        function.replace("    return", "    import re\n    return")
    );
    assert_eq!(
        extract("def solution(df):\n    # PLAN: No answer: no ages.\n"),
        "def solution(df):\n    # PLAN: No answer: no ages."
    );
    assert_eq!(extract(" It is West. "), "It is West.");
}
