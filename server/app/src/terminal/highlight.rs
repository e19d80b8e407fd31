//! Colours for a program.

use std::sync::LazyLock;

use console::Style;
use regex::{Captures, Regex};

static TOKENS: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?x)
          (?<tag>\#\ [A-Z]+\b:?)(?<words>.*)
        | (?<comment>\#.*)
        | (?<text>'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*")
        | \b(?<keyword>def|return|if|elif|else|for|in|not|and|or|is|lambda|while|try|except)\b
        | \b(?<constant>[0-9][0-9_.]*|True|False|None)\b"#;
    Regex::new(pattern).expect("the pattern is valid")
});

pub fn highlight(program: &str) -> String {
    let styles = [
        ("tag", Style::new().cyan().bold()),
        ("words", Style::new().cyan()),
        ("comment", Style::new().dim()),
        ("text", Style::new().green()),
        ("keyword", Style::new().magenta()),
        ("constant", Style::new().yellow()),
    ];
    let paint = |found: &Captures| -> String {
        let painted =
            |(name, style): &(&str, Style)| Some(style.apply_to(found.name(name)?.as_str()).to_string());
        styles.iter().filter_map(painted).collect()
    };
    TOKENS.replace_all(program, paint).into_owned()
}
