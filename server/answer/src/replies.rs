//! What a model's reply amounts to: a refusal, or a program, which its plan alone may settle.

use askdf_model::{Spec, Steer, Style};
use askdf_plan::LACKING;
use askdf_program::{Program, end_of_program, extract};
use askdf_table::Table;

use crate::prompt::{PROGRAM_START, REFUSAL};

pub enum Written {
    Refusal(String),
    /// askdf wrote this from the plan.
    Compiled(Program),
    Program(Program),
}

impl Written {
    /// Only a model that was tuned for askdf means its plan as the plan language does.
    pub fn read(reply: &str, table: &Table, style: Style) -> Written {
        let text = extract(&reply[..end_of_program(reply).unwrap_or(reply.len())]);
        let program = Program::parse(&format!("{}\n", text.trim_end()));
        let plan = program.plan().unwrap_or_default();
        if let Some(reason) = refusal(plan) {
            return Written::Refusal(reason);
        }
        match (style == Style::Askdf).then(|| askdf_plan::compile(plan, table)).flatten() {
            Some(compiled) => Written::Compiled(Program::parse(&compiled)),
            None => Written::Program(program),
        }
    }
}

/// Ends a reply that is complete, and holds the built-in model's plan to the language and the table's names.
///
/// Another adapter may have been tuned on plans in free words.
pub fn steer(reply: &str, table: &Table, coder: &Spec) -> Steer {
    // Past the token that ends the plan's line, there is nothing left to choose for it.
    let is_open = |plan: &&str| plan.split_once('\n').is_none_or(|(_, rest)| rest.trim().is_empty());
    let plan = reply.strip_prefix(PROGRAM_START).filter(is_open).filter(|_| coder.is_builtin());
    if is_complete(reply, table, coder.style) {
        Steer::Stop
    } else if plan.is_some_and(|plan| !askdf_plan::can_go_on(plan, table)) {
        Steer::Refuse
    } else {
        Steer::GoOn
    }
}

/// Whether nothing that the model could add to `reply` would change what it amounts to.
pub fn is_complete(reply: &str, table: &Table, style: Style) -> bool {
    // A server may send the start of the next line together with the end of the plan's.
    let mut lines = reply.rsplit('\n');
    let (open, ended) = (lines.next().unwrap_or_default(), lines.next().unwrap_or_default());
    let is_planned = ended.contains("# PLAN:") || open.contains(LACKING) && open.ends_with(']');
    end_of_program(reply).is_some()
        || is_planned && !matches!(Written::read(reply, table, style), Written::Program(_))
}

fn refusal(plan: &str) -> Option<String> {
    if let Some((_, thing)) = plan.split_once(LACKING) {
        return Some(format!("The table has no column for {}.", thing.split(']').next()?));
    }
    let reason = plan.strip_prefix(REFUSAL)?;
    let reason =
        reason.strip_prefix([':', '.']).or(reason.is_empty().then_some(""))?.trim().trim_end_matches('.');
    let mut letters = reason.chars();
    Some(match letters.next() {
        Some(first) => format!("{}{}.", first.to_uppercase(), letters.as_str()),
        None => "The table doesn't hold what the question asks for.".to_owned(),
    })
}
