//! The notebook's header: the imports and the `askdf.read` call, whose arguments must be literals.

use std::ops::Range;

use serde_json::{Map, Value};

use crate::code::{Action, Call, Expr, Kind, Statement};
use crate::literal::python;
use crate::parse::{statements, tree};

const IMPORTS: &str = "import numpy as np\nimport pandas as pd\nimport askdf\nfrom askdf import to_date, to_number, to_seconds\n";

#[derive(Clone, Debug, PartialEq)]
pub struct ReadCall {
    /// As written, so relative to the notebook unless it is absolute. It may come from a stranger.
    pub path: String,
    pub options: Map<String, Value>,
    /// From `askdf` to the closing bracket.
    pub range: Range<usize>,
    pub path_range: Range<usize>,
    /// Each keyword with the range of its value.
    pub option_ranges: Vec<(String, Range<usize>)>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReadCallError {
    #[error(
        "The notebook does not say which table it is about; add a line like df = askdf.read(\"orders.csv\") above the first cell."
    )]
    Missing,
    #[error("{message}")]
    Invalid { range: Range<usize>, message: String },
}

impl ReadCallError {
    pub fn range(&self) -> Range<usize> {
        match self {
            ReadCallError::Missing => 0..0,
            ReadCallError::Invalid { range, .. } => range.clone(),
        }
    }
}

/// A new notebook for the table with this file name. It ends with a line feed.
pub fn header(table: &str, options: &Map<String, Value>) -> String {
    let keywords: String = options.iter().map(|(key, value)| format!(", {key}={}", python(value))).collect();
    format!("{IMPORTS}\ndf = askdf.read({}{keywords})\n", python(&table.into()))
}

/// The read call and the foreign statements.
pub(super) fn parse(text: &str) -> (Result<ReadCall, ReadCallError>, Vec<Range<usize>>) {
    let mut read = Err(ReadCallError::Missing);
    let mut foreign = Vec::new();
    for statement in statements(tree(text).root_node(), text) {
        let source = &text[statement.range.clone()];
        if statement.is_broken && source.contains("askdf.read") {
            read = invalid(
                &statement.range,
                "The askdf.read line is not valid Python; check its quotes and brackets.",
            );
        } else if let Some((call, range)) = read_call(&statement) {
            read = match read {
                Err(ReadCallError::Missing) => arguments(call, range),
                _ => invalid(range, "A notebook is about one table; remove all askdf.read lines but one."),
            };
        } else if !is_usual_import(source) && !matches!(statement.action, Action::Nothing) {
            foreign.push(statement.range);
        }
    }
    (read, foreign)
}

fn invalid<T>(range: &Range<usize>, message: &str) -> Result<T, ReadCallError> {
    Err(ReadCallError::Invalid { range: range.clone(), message: message.to_owned() })
}

fn is_usual_import(source: &str) -> bool {
    IMPORTS.lines().any(|line| line == source) || source.starts_with("from askdf import ")
}

fn read_call(statement: &Statement) -> Option<(&Call, &Range<usize>)> {
    let Action::Assign { targets, value } = &statement.action else { return None };
    let Kind::Call(call) = &value.kind else { return None };
    let (module, function) = call.method()?;
    let assigns_df = matches!(targets.as_slice(), [target] if target.name() == Some("df"));
    (assigns_df && module.name() == Some("askdf") && function == "read").then_some((call, &value.range))
}

fn arguments(call: &Call, range: &Range<usize>) -> Result<ReadCall, ReadCallError> {
    let [Expr { kind: Kind::Text(path), range: path_range }] = call.arguments.as_slice() else {
        return invalid(
            range,
            "askdf reads this call without running it; give the table's path in quotes, then keywords.",
        );
    };
    let mut options = Map::new();
    for (key, value) in &call.keywords {
        let Some(literal) = literal(value) else {
            let message = format!("askdf reads this call without running it; write {key} as a plain value.");
            return invalid(&value.range, &message);
        };
        if options.insert(key.clone(), literal).is_some() {
            return invalid(&value.range, &format!("The option {key} is given twice; remove one."));
        }
    }
    let option_ranges = call.keywords.iter().map(|(key, value)| (key.clone(), value.range.clone())).collect();
    Ok(ReadCall {
        path: path.clone(),
        options,
        range: range.clone(),
        path_range: path_range.clone(),
        option_ranges,
    })
}

fn literal(expr: &Expr) -> Option<Value> {
    let key = |key: &Expr| match literal(key)? {
        Value::String(text) => Some(text),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    };
    match &expr.kind {
        Kind::Text(text) => Some(text.as_str().into()),
        Kind::Constant(value) => Some(value.clone()),
        Kind::List(items) | Kind::Tuple(items) => items.iter().map(literal).collect(),
        Kind::Dict(pairs) => pairs
            .iter()
            .map(|(name, value)| Some((key(name)?, literal(value)?)))
            .collect::<Option<_>>()
            .map(Value::Object),
        _ => None,
    }
}
