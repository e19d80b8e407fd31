//! The two selectors: one asks a model beforehand, the other weighs the evidence afterwards.

use askdf_model::{Request, Role, Style};
use serde_json::Value;

use crate::method::Inquiry;
use crate::{Answer, Confidence, Doubt, Error, Origin, Stage, item_text, prompt};

/// The paper's selector, which sees only the table and the question.
pub fn prefers_reading(inquiry: &mut Inquiry) -> Result<bool, Error> {
    let (spec, model) = inquiry.session.model(Role::Selector, inquiry.job)?;
    inquiry.job.begin(Stage::Selecting)?;
    let messages = prompt::selecting(inquiry.table, inquiry.question, spec.style);
    let request = Request { messages, start: String::new(), max_tokens: 512, temperature: 0.0, seed: 0 };
    let is_open = |text: &str| text.trim().len() < "read".len() || text.trim_start().starts_with('<');
    let reply =
        inquiry.generate(&model, &request, &[request.seed], |text, _| is_open(text).into())?.remove(0);
    Ok(reply.text.trim_start_matches(|c: char| !c.is_alphabetic()).to_lowercase().starts_with("read"))
}

/// The answer with the most weight behind it, carrying the runner-up. The first program wins a draw.
/// `asked` counts the opinions sought, including those that gave no answer.
pub fn elect(opinions: Vec<Answer>, asked: usize, reader: Style) -> Option<Answer> {
    let mut groups: Vec<Vec<Answer>> = Vec::new();
    for opinion in opinions {
        match groups.iter_mut().find(|group| agree(&group[0], &opinion)) {
            Some(group) => group.push(opinion),
            None => groups.push(vec![opinion]),
        }
    }
    let support = |group: &[Answer]| group.iter().map(|answer| weight(answer, reader)).sum::<f32>();
    groups.sort_by(|a, b| support(b).total_cmp(&support(a)));
    let mut groups = groups.into_iter().map(|mut group| {
        let votes = group.len();
        let has_both_routes = group.iter().any(|answer| answer.source != group[0].source);
        let mut answer = group.swap_remove(0);
        answer.evidence.votes = (votes, asked);
        (answer, has_both_routes)
    });
    let (mut winner, has_both_routes) = groups.next()?;
    let others = groups.map(|(answer, _)| answer).collect::<Vec<_>>();
    let other = others.iter().find(|other| other.source != winner.source).or(others.first());

    let (votes, _) = winner.evidence.votes;
    let is_confirmed = has_both_routes || (votes >= 3 && votes * 5 >= asked * 4);
    if is_confirmed {
        winner.evidence.doubts.retain(|doubt| !doubt.is_lifted_by_agreement());
    }
    let is_sure = winner.source == Origin::Code && winner.evidence.doubts.is_empty();
    winner.confidence = if is_sure { Confidence::High } else { Confidence::Low };
    if let Some(other) = other {
        let who = if other.source == Origin::Code { "Another program" } else { "Reading the table" };
        winner.notes.push(format!("{who} gives {}.", other.summary()));
        winner.other = Some(Box::new(Answer { confidence: Confidence::Low, ..other.clone() }));
        if !is_confirmed {
            winner.doubt(Doubt::Disagreement, None);
        }
    }
    Some(winner)
}

fn weight(answer: &Answer, reader: Style) -> f32 {
    let has = |doubt: Doubt| answer.evidence.doubts.contains(&doubt);
    match answer.source {
        Origin::Code if has(Doubt::UnusedWord) || has(Doubt::EmptyFilter) || has(Doubt::Repaired) => 0.6,
        Origin::Code if has(Doubt::UnlikelyToken) => 0.9,
        Origin::Code => 1.0,
        // Table-R1 beats a doubtful program at reading cells, but it miscalculates: a sure program stands.
        Origin::Model if reader == Style::TableR1 => 0.95,
        Origin::Model => 0.3 + 0.4 * answer.evidence.least_likely.unwrap_or(0.5),
    }
}

pub fn agree(a: &Answer, b: &Answer) -> bool {
    // A reader can't be held to the order of a list, or to all of a number's digits.
    let is_loose = a.source != b.source;
    let key = |answer: &Answer| {
        let mut items =
            answer.answer.iter().flatten().map(|item| comparable(item, is_loose)).collect::<Vec<_>>();
        if is_loose {
            items.sort();
        }
        items
    };
    key(a) == key(b)
}

fn comparable(item: &Value, is_loose: bool) -> String {
    match item.as_f64().filter(|number| number.abs() < 1e15) {
        Some(number) if is_loose && number.abs() >= 1.0 => format!("{number:.2}"),
        Some(number) if number.fract() != 0.0 => format!("{number:.8e}"),
        _ => item_text(item).trim().to_lowercase(),
    }
}
