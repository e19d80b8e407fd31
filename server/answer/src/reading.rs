//! The end-to-end route: a model reads every row and answers, with no program.

use askdf_model::{Request, Role, Steer, Style};
use serde_json::Value;

use crate::execute::{ambiguities, note_reading};
use crate::method::Inquiry;
use crate::prompt::{self, REFUSAL};
use crate::{Answer, Error, Origin, Stage};

/// No context is longer, so a table past this is turned down before a model is loaded for it.
const LONGEST_CONTEXT: usize = 131_072;

/// `None` if the whole table doesn't fit the model's context.
pub fn read(inquiry: &mut Inquiry) -> Result<Option<Answer>, Error> {
    let (table, question) = (inquiry.table, inquiry.question);
    let style = inquiry.session.spec(Role::Reader)?.style;
    let Some(messages) = prompt::reading(table, question, style, LONGEST_CONTEXT) else { return Ok(None) };
    let mut answer =
        Answer { source: Origin::Model, blocked_by: ambiguities(table, None), ..Answer::default() };
    if let Some(reason) = answer.blocked_by.first().map(|note| note.message.clone()) {
        return Ok(Some(answer.withheld(reason)));
    }
    let (_, model) = inquiry.session.model(Role::Reader, inquiry.job)?;
    let (max_tokens, temperature) = match style {
        Style::Askdf => (100, 0.0),
        Style::Instruct => (1024, 0.0),
        Style::TableR1 => (2048, 0.6),
    };
    let chat_markup = 64;
    if model.count_tokens(&messages[0].content) + max_tokens + chat_markup > model.context() {
        return Ok(None);
    }
    inquiry.job.begin(Stage::Reading)?;
    let request = Request { messages, start: String::new(), max_tokens, temperature, seed: question.attempt };
    let reply = inquiry.generate(&model, &request, &[request.seed], |_, _| Steer::GoOn)?.remove(0);

    let items = if style == Style::TableR1 { tagged_items(&reply.text) } else { listed_items(&reply.text) };
    if items.is_empty() || reply.cut {
        return Ok(Some(answer.withheld("The model read the table and found no answer.")));
    }
    answer.answer = Some(items);
    answer.evidence.least_likely = reply.tokens.iter().map(|(_, log)| log.exp()).min_by(f32::total_cmp);
    answer.notes.push("The model read this from the table; no program computed it.".to_owned());
    note_reading(&mut answer, table);
    Ok(Some(answer))
}

/// `<answer>{"answer": [...]}</answer>`, with or without a code fence.
fn tagged_items(reply: &str) -> Vec<Value> {
    let object = reply.rsplit_once("<answer>").and_then(|(_, rest)| {
        serde_json::Deserializer::from_str(&rest[rest.find('{')?..]).into_iter::<Value>().next()?.ok()
    });
    let items = match object.and_then(|object| object.get("answer").cloned()) {
        Some(Value::Array(items)) => items,
        single => single.into_iter().collect(),
    };
    let items = items.into_iter().filter_map(|item| match item {
        Value::String(text) => typed(&text),
        Value::Number(_) | Value::Bool(_) => Some(item),
        _ => None,
    });
    items.collect()
}

fn listed_items(reply: &str) -> Vec<Value> {
    let reply = reply.trim();
    let is_no_answer = reply.starts_with(REFUSAL) || reply.contains("def solution");
    if is_no_answer { Vec::new() } else { reply.split(" | ").filter_map(typed).collect() }
}

/// A number only where writing it back gives the same text, so that a code such as `007` stays exact.
fn typed(text: &str) -> Option<Value> {
    let text = text.trim();
    let number = text.parse::<serde_json::Number>().ok().filter(|number| number.to_string() == text);
    (!text.is_empty()).then(|| number.map_or_else(|| text.into(), Value::Number))
}
