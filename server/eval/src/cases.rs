//! Questions with known answers, from either kind of file, and their tables.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use askdf_answer::{Question, Turn, item_text};
use askdf_table::{Header, ReadOptions, Source, Table};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::metric::{self, Gold};
use crate::{EvalError, Plan, file_error};

#[derive(Deserialize)]
pub struct Case {
    pub id: String,
    pub table: PathBuf,
    pub question: String,
    /// Absent where a written program is trusted; null where the right reply is "no answer".
    #[serde(default, deserialize_with = "present")]
    pub answer: Option<Option<Vec<Value>>>,
    #[serde(default)]
    ordered: bool,
    #[serde(default)]
    earlier: Vec<Turn>,
    /// A written program, which takes the teacher's place in `dataset`.
    pub program: Option<String>,
    /// The table and the answer follow WikiTableQuestions' conventions.
    #[serde(default)]
    wikitq: bool,
    #[serde(skip)]
    canon: Option<Vec<String>>,
}

impl Case {
    pub fn question(&self) -> Question {
        Question { earlier: self.earlier.clone(), ..Question::new(&self.question) }
    }

    pub fn gold(&self) -> Gold {
        let Some(Some(items)) = &self.answer else { return Gold::NoAnswer };
        let items = items.iter().map(item_text).collect::<Vec<_>>();
        if !self.wikitq {
            return Gold::Items { items, ordered: self.ordered };
        }
        let canon =
            self.canon.clone().unwrap_or_else(|| items.iter().map(|item| metric::canon(item)).collect());
        Gold::WikiTq { items, canon }
    }

    pub fn read_table(&self) -> Result<Table, EvalError> {
        if !self.wikitq {
            return Ok(Table::read(Source::Path(self.table.clone()), &ReadOptions::default())?);
        }
        let path = self.table.with_extension("tsv");
        let mut writer = csv::WriterBuilder::new().flexible(true).from_writer(Vec::new());
        for line in fs::read_to_string(&path).map_err(file_error(&path))?.lines() {
            // The gold answers have a space wherever a cell has a line break.
            let cells = line.split('\t').map(|cell| unescape(cell).replace('\n', " "));
            writer.write_record(cells).expect("writing to memory succeeds");
        }
        let bytes = writer.into_inner().expect("writing to memory succeeds");
        let options = ReadOptions {
            separator: Some(",".to_owned()),
            header: Some(Header::Line(1)),
            ..ReadOptions::default()
        };
        Ok(Table::read(Source::Bytes { name: "table.csv".to_owned(), bytes }, &options)?)
    }
}

/// The plan's questions, sampled, with each table's together so that its prefix is computed once.
pub fn load(plan: &Plan) -> Result<Vec<Case>, EvalError> {
    let path = &plan.questions;
    let text = fs::read_to_string(path).map_err(file_error(path))?;
    let is_wikitq = path.extension().is_some_and(|extension| extension == "tsv");
    let folder = path.parent().unwrap_or(Path::new(""));
    let folder = if is_wikitq { folder.join("..") } else { folder.to_owned() };
    let mut canons = if is_wikitq { canons(&folder, path) } else { HashMap::new() };

    let (mut cases, mut ids) = (Vec::new(), HashSet::new());
    let lines = text.trim_start_matches('\u{feff}').lines().enumerate().skip(usize::from(is_wikitq));
    for (number, line) in lines.filter(|(_, line)| !line.trim().is_empty()) {
        let invalid = |cause: String| EvalError::Question { path: path.clone(), line: number + 1, cause };
        let parsed =
            if is_wikitq { wikitq_case(line) } else { serde_json::from_str(line).map_err(|e| e.to_string()) };
        let case: Case = parsed.map_err(invalid)?;
        if !ids.insert(case.id.clone()) {
            return Err(invalid(format!("the id {:?} is used twice", case.id)));
        }
        if case.answer.is_none() && case.program.is_none() {
            return Err(invalid("it has no `answer`".to_owned()));
        }
        cases.push(Case { table: folder.join(&case.table), canon: canons.remove(&case.id), ..case });
    }
    if let Some(size) = plan.sample {
        cases.shuffle(&mut rand::rngs::StdRng::seed_from_u64(plan.seed));
        cases.truncate(size);
    }
    if cases.is_empty() {
        return Err(EvalError::NoQuestions(path.clone()));
    }
    cases.sort_by(|a, b| a.table.cmp(&b.table));
    Ok(cases)
}

fn wikitq_case(line: &str) -> Result<Case, String> {
    let [id, question, table, answer] = line.split('\t').collect::<Vec<_>>()[..] else {
        return Err("it needs an id, a question, a table and an answer between tabs".to_owned());
    };
    let (question, answer) = (unescape(question), items(answer));
    let case =
        serde_json::json!({"id": id, "table": table, "question": question, "answer": answer, "wikitq": true});
    serde_json::from_value(case).map_err(|error| error.to_string())
}

/// The data set's own readings of its answers as numbers and dates, where its tagged file is at hand.
fn canons(root: &Path, questions: &Path) -> HashMap<String, Vec<String>> {
    let name = Path::new(questions.file_name().unwrap_or_default()).with_extension("tagged");
    let text = fs::read_to_string(root.join("tagged/data").join(name)).unwrap_or_default();
    let mut rows = text.lines().map(|line| line.split('\t').collect::<Vec<_>>());
    let place = rows.next().and_then(|header| header.iter().position(|name| *name == "targetCanon"));
    rows.filter_map(|row| Some((row[0].to_owned(), items(row.get(place?)?)))).collect()
}

fn items(field: &str) -> Vec<String> {
    field.split('|').map(unescape).collect()
}

fn unescape(field: &str) -> String {
    let parts = field.split("\\\\").map(|part| part.replace("\\n", "\n").replace("\\p", "|"));
    parts.collect::<Vec<_>>().join("\\")
}

fn present<'de, D: Deserializer<'de>>(field: D) -> Result<Option<Option<Vec<Value>>>, D::Error> {
    Option::deserialize(field).map(Some)
}
