//! Whether the table can influence what a program returns. One that merely states an answer fails this.

use std::collections::HashSet;

use crate::code::{Action, Expr, Kind, Statement};

pub fn result_depends_on_table(body: &[Statement]) -> bool {
    let mut influence = Influence { names: HashSet::from(["df"]), reaches_result: false };
    for statement in body {
        influence.statement(statement, false, true);
    }
    influence.reaches_result
}

struct Influence<'a> {
    names: HashSet<&'a str>,
    reaches_result: bool,
}

impl<'a> Influence<'a> {
    /// `steered`: the table decides whether this runs. `certain`: it always runs, so it replaces what it assigns.
    fn statement(&mut self, statement: &'a Statement, steered: bool, certain: bool) {
        let influenced = steered || statement.expressions().any(|expr| self.is_influenced(expr));
        if influenced {
            // `found.append(row)` and `best := row` write to a name from inside an expression.
            self.names.extend(statement.expressions().filter_map(|expr| match &expr.kind {
                Kind::Naming { target, .. } => target.unpacked().first()?.root(),
                _ => None,
            }));
        }
        match &statement.action {
            Action::Return(_) => self.reaches_result |= influenced,
            Action::Evaluate(value) if influenced => self.names.extend(value.walk().filter_map(receiver)),
            Action::Assign { targets, value } => {
                let from_table = steered || value.walk().any(|expr| self.is_influenced(expr));
                for target in targets.iter().flat_map(Expr::unpacked) {
                    match target.name() {
                        Some(name) if !from_table && certain => drop(self.names.remove(name)),
                        _ if influenced => self.names.extend(target.root()),
                        _ => {}
                    }
                }
            }
            Action::Compound(compound) if compound.kind.ends_with("_definition") => {
                self.names.extend(compound.targets.first().and_then(Expr::name).filter(|_| influenced));
            }
            // Any use of the table inside may steer the rest, through a condition, a `break` or an exception.
            Action::Compound(compound) => {
                if influenced {
                    self.names
                        .extend(compound.targets.iter().flat_map(Expr::unpacked).filter_map(Expr::root));
                }
                for inner in compound.blocks.iter().flatten() {
                    self.statement(inner, influenced, false);
                }
            }
            Action::Nothing | Action::Import | Action::Evaluate(_) => {}
        }
    }

    fn is_influenced(&self, expr: &Expr) -> bool {
        expr.name().is_some_and(|name| self.names.contains(name))
    }
}

fn receiver(expr: &Expr) -> Option<&str> {
    let Kind::Call(call) = &expr.kind else { return None };
    call.method()?.0.root()
}
