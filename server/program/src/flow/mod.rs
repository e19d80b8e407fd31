//! Follows the table through a program, to learn which texts are column names, which are cells, and whether
//! any column that is not named can matter.
//!
//! Whatever is not understood becomes `Value::Other`. That silences the checks on it, so they raise no false
//! alarm, and if it took in the table it sets `uses_unnamed_columns`, so loading fewer columns stays exact.

mod expression;
mod frame;
mod series;
mod value;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use crate::code::{Action, Compound, Expr, Kind, Statement};
use crate::outline::Outline;
use value::{Form, Origin, Text, Value};

#[derive(Clone, Debug, Default)]
pub struct Flow {
    pub uses: Vec<ColumnUse>,
    pub tests: Vec<CellTest>,
    /// Names that the program writes to.
    pub created: Vec<String>,
    pub uses_unnamed_columns: bool,
}

#[derive(Clone, Debug)]
pub struct ColumnUse {
    pub name: String,
    /// The literal, or the dot and name of an attribute.
    pub range: Range<usize>,
    pub is_attribute: bool,
    /// The program may have made this column, or copes with its absence.
    pub may_be_new: bool,
}

/// A comparison of a column's cells with a text. Looking up a group, as in `totals['West']`, is one too.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CellTest {
    pub column: String,
    pub value: String,
    /// The literal with its quotes.
    pub range: Range<usize>,
    pub test: Test,
    pub negated: bool,
    /// False if the column was transformed or written to first.
    pub raw_column: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Test {
    Equals,
    /// As in pandas, `regex` is true unless the program turns it off.
    Contains {
        ignore_case: bool,
        regex: bool,
    },
    StartsWith,
    EndsWith,
}

impl Flow {
    pub fn of(outline: &Outline) -> Flow {
        let mut tracer = Tracer::default();
        tracer.variables.insert("df".into(), Value::Table { form: Form::Frame, whole: true });
        // A helper outside the function can do anything to the table.
        tracer.any_name_possible = !outline.outside.is_empty();
        tracer.flow.uses_unnamed_columns = !outline.outside.is_empty()
            || outline.invalid.is_some()
            || outline.signatures.len() != 1
            || !outline.takes_table;
        tracer.block(&outline.body);
        tracer.flow
    }
}

#[derive(Default)]
struct Tracer {
    flow: Flow,
    variables: HashMap<String, Value>,
    /// Columns were added or renamed in a way that cannot be followed.
    any_name_possible: bool,
    /// Cells of unnamed columns were changed.
    rewritten: bool,
    /// Names that the program looks for, as in `'Bonus' in df`.
    optional: HashSet<String>,
    /// Variables read by a lambda or a generator, which may run after they have changed.
    captured: HashSet<String>,
    is_capturing: bool,
}

impl Tracer {
    fn block(&mut self, statements: &[Statement]) {
        for statement in statements {
            match &statement.action {
                Action::Nothing => {}
                Action::Import => self.use_all(true),
                Action::Return(value) | Action::Evaluate(value) => self.consume_all([value]),
                Action::Assign { targets, value } => {
                    let value = self.evaluate(value);
                    targets.iter().for_each(|target| self.assign(target, value.clone()));
                }
                Action::Compound(compound) => self.compound(compound),
            }
        }
    }

    fn compound(&mut self, compound: &Compound) {
        let is_branch = compound.kind == "if_statement";
        self.use_all(!is_branch);
        let first_use = self.flow.uses.len();
        let heads: Vec<Value> = compound.heads.iter().map(|head| self.evaluate(head)).collect();
        heads.iter().for_each(|head| self.consume(head));
        for target in &compound.targets {
            self.bind_items(target, heads.first().unwrap_or(&Value::Other));
        }
        if !is_branch {
            // A second round starts from what the first one assigned.
            let inside = compound.blocks.iter().flatten().flat_map(Statement::walk);
            for statement in inside {
                if let Action::Assign { targets, .. } = &statement.action {
                    targets.iter().for_each(|target| self.bind_items(target, &Value::Other));
                }
            }
        }
        for block in &compound.blocks {
            let before = self.variables.clone();
            self.block(block);
            self.forget_changes(&before);
        }
        // A helper runs later, when more columns may exist, and `try` copes with a missing one.
        let is_lenient = compound.kind.ends_with("_definition") || compound.kind == "try_statement";
        for used in self.flow.uses[first_use..].iter_mut().filter(|_| !is_branch) {
            used.may_be_new |= is_lenient || self.any_name_possible || self.flow.created.contains(&used.name);
        }
    }

    /// After code that may not have run, a variable that it changed could hold either value.
    fn forget_changes(&mut self, before: &HashMap<String, Value>) {
        for (name, value) in self.variables.clone() {
            if before.get(&name) != Some(&value) {
                self.consume(&value);
                self.consume(before.get(&name).unwrap_or(&Value::Other));
                self.variables.insert(name, Value::Other);
            }
        }
    }

    fn assign(&mut self, target: &Expr, value: Value) {
        if let Some(name) = target.name() {
            self.use_all(self.captured.contains(name));
            self.variables.insert(name.into(), value.shared());
            return;
        }
        self.consume(&value);
        match &target.kind {
            Kind::Subscript(object, keys) => self.write(object, keys),
            Kind::List(items) | Kind::Tuple(items) | Kind::Other(items) => {
                items.iter().for_each(|item| self.assign(item, Value::Other));
            }
            _ => {
                self.consume_all([target]);
                self.any_name_possible = true;
            }
        }
    }

    /// Binds a loop's variables to the items of `source`.
    fn bind_items(&mut self, target: &Expr, source: &Value) {
        let names = target.unpacked();
        for (position, name) in names.iter().enumerate() {
            let item = if names.len() == 2 && position == 1 { source.labelled_item() } else { Value::Other };
            if let Some(name) = name.name() {
                self.variables.insert(name.into(), item);
            }
        }
    }

    fn use_all(&mut self, whole: bool) {
        self.flow.uses_unnamed_columns |= whole;
    }

    /// The value goes somewhere that is not followed.
    fn consume(&mut self, value: &Value) {
        self.use_all(value.must_be_followed());
    }

    fn consume_all<'a>(&mut self, expressions: impl IntoIterator<Item = &'a Expr>) {
        for expr in expressions {
            let value = self.evaluate(expr);
            self.consume(&value);
        }
    }

    fn use_column(&mut self, Text { value: name, range }: &Text, is_attribute: bool) -> Origin {
        let is_written = self.any_name_possible || self.flow.created.contains(name);
        let may_be_new = is_written || self.optional.contains(name);
        self.flow.uses.push(ColumnUse { name: name.clone(), range: range.clone(), is_attribute, may_be_new });
        Origin { column: name.clone(), raw: !is_written && !self.rewritten }
    }

    fn create(&mut self, name: &str) {
        if !self.flow.created.iter().any(|created| created == name) {
            self.flow.created.push(name.into());
        }
    }

    fn test_cells(&mut self, origin: &Option<Origin>, values: &Value, test: Test, negated: bool) {
        let Some(Origin { column, raw }) = origin else { return };
        self.flow.tests.extend(values.texts().map(|Text { value, range }| CellTest {
            column: column.clone(),
            value: value.clone(),
            range: range.clone(),
            test,
            negated,
            raw_column: *raw,
        }));
    }
}
