//! Python's own expressions. What pandas does with them is in `frame` and `series`.

use super::value::{Form, Text, Value, among, transformed};
use super::{Test, Tracer};
use crate::code::{Call, Expr, Kind};

/// Any other global, such as `locals` or `eval`, might reach the table without naming it.
const HARMLESS_GLOBALS: &str = "pd np to_number to_date to_seconds abs all any bool dict divmod enumerate float int \
    isinstance len list max min pow range reversed round set sorted str sum tuple zip";
/// These reach the caller's variables, or the frame behind a selection.
const REACHING_ATTRIBUTES: &str = "eval query obj";
const CONVERSIONS: &str =
    "abs to_number to_date to_seconds to_numeric to_datetime to_timedelta cut qcut isna notna where";
const KEEP_NAMES_IN_PLACE: &str = "dropna fillna sort_values sort_index drop_duplicates drop replace";

/// A call's arguments, evaluated.
pub struct Arguments<'a> {
    pub call: &'a Call,
    pub positional: Vec<Value>,
    pub keywords: Vec<(&'a str, Value)>,
}

impl Arguments<'_> {
    /// Takes an argument out, so that only those not understood are left.
    pub fn take(&mut self, position: usize, keyword: &str) -> Option<Value> {
        let named = self.keywords.iter_mut().find(|(name, _)| *name == keyword).map(|(_, value)| value);
        named.or(self.positional.get_mut(position)).map(|value| std::mem::replace(value, Value::Other))
    }
}

impl Tracer {
    pub(super) fn evaluate(&mut self, expr: &Expr) -> Value {
        match &expr.kind {
            Kind::Name(name) => self.variable(name),
            Kind::Text(value) => Value::Text(Text { value: value.clone(), range: expr.range.clone() }),
            Kind::Constant(_) => Value::Scalar,
            Kind::List(items) => Value::List { items: self.evaluate_all(items), shared: false },
            Kind::Tuple(items) => Value::Tuple(self.evaluate_all(items)),
            Kind::Dict(pairs) => Value::Dict(
                pairs.iter().map(|(key, value)| (self.evaluate(key), self.evaluate(value))).collect(),
            ),
            Kind::Slice(bounds) => {
                self.consume_all(bounds);
                Value::Slice
            }
            Kind::Attribute(object, name) => {
                let written = Text { value: name.clone(), range: object.range.end..expr.range.end };
                match self.receiver(object, name) {
                    Value::Table { form, whole } => self.table_attribute(&form, whole, &written),
                    value => self.series_attribute(value, name),
                }
            }
            Kind::Subscript(object, keys) => match self.evaluate(object) {
                Value::Table { form, whole } => self.table_item(&form, whole, keys),
                value => self.series_item(value, keys),
            },
            Kind::Call(call) => self.call(call),
            Kind::Operation(operator, operands) => self.operation(operator, operands),
            Kind::Lambda { .. } => self.argument(expr, &Value::Other),
            Kind::Comprehension { loops, parts } => self.scoped(parts, |tracer| {
                for (target, source) in loops {
                    let source = tracer.evaluate(source);
                    tracer.consume(&source);
                    tracer.bind_items(target, &source);
                }
            }),
            Kind::Naming { target, value } => {
                // It may sit in a branch that is not taken, or in a comprehension's scope.
                self.use_all(true);
                self.consume_all([&**value]);
                self.assign(target, Value::Other);
                Value::Other
            }
            Kind::Other(parts) => {
                self.consume_all(parts);
                Value::Other
            }
            Kind::TooDeep => {
                self.use_all(true);
                Value::Other
            }
        }
    }

    pub(super) fn evaluate_all(&mut self, expressions: &[Expr]) -> Vec<Value> {
        expressions.iter().map(|expr| self.evaluate(expr)).collect()
    }

    /// Evaluates something that, if it is a lambda, will be called with `given`.
    pub(super) fn argument(&mut self, expr: &Expr, given: &Value) -> Value {
        let Kind::Lambda { parameters, parts } = &expr.kind else { return self.evaluate(expr) };
        // A default is evaluated outside the lambda, where a parameter's name may mean the table.
        self.use_all(parts.len() > 1);
        self.scoped(parts, |tracer| {
            for (position, name) in parameters.iter().filter_map(Expr::name).enumerate() {
                tracer
                    .variables
                    .insert(name.into(), if position == 0 { given.clone() } else { Value::Other });
            }
        })
    }

    fn scoped(&mut self, parts: &[Expr], bind: impl FnOnce(&mut Tracer)) -> Value {
        let outer = self.variables.clone();
        let was_capturing = std::mem::replace(&mut self.is_capturing, true);
        bind(self);
        self.consume_all(parts);
        (self.variables, self.is_capturing) = (outer, was_capturing);
        Value::Other
    }

    fn variable(&mut self, name: &str) -> Value {
        if self.is_capturing {
            self.captured.insert(name.into());
        }
        self.variables.get(name).cloned().unwrap_or_else(|| {
            self.use_all(!among(HARMLESS_GLOBALS, name));
            Value::Other
        })
    }

    fn receiver(&mut self, object: &Expr, attribute: &str) -> Value {
        self.use_all(attribute.starts_with('_') || among(REACHING_ATTRIBUTES, attribute));
        self.evaluate(object)
    }

    fn operation(&mut self, operator: &str, operands: &[Expr]) -> Value {
        let first_test = self.flow.tests.len();
        let values = self.evaluate_all(operands);
        values.iter().for_each(|value| self.consume(value));
        match (operator, values.as_slice()) {
            (
                "==" | "!=",
                [Value::Series(origin), text @ Value::Text(_)]
                | [text @ Value::Text(_), Value::Series(origin)],
            ) => {
                self.test_cells(origin, text, Test::Equals, operator == "!=");
            }
            ("in" | "not in", [Value::Text(name), _]) => drop(self.optional.insert(name.value.clone())),
            ("~" | "not", _) => {
                self.flow.tests[first_test..].iter_mut().for_each(|test| test.negated = !test.negated)
            }
            _ => {}
        }
        if values.iter().all(Value::is_scalar) {
            Value::Scalar
        } else if among("== != < <= > >= ~ & | ^", operator)
            || values.iter().any(|value| matches!(value, Value::Series(_)))
        {
            Value::Series(None)
        } else {
            Value::Other
        }
    }

    fn call(&mut self, call: &Call) -> Value {
        let (receiver, name) = match call.method() {
            Some((object, name)) => (self.receiver(object, name), name),
            None => {
                self.consume_all([&call.function]);
                (Value::Other, call.function.name().unwrap_or_default())
            }
        };
        let given = match &receiver {
            Value::Table { form: Form::Frame, .. } if among("assign pipe", name) => receiver.clone(),
            &Value::Table { form: Form::Frame, whole } if name == "apply" && call.sets("axis", 1) => {
                Value::Table { form: Form::Row, whole }
            }
            _ => Value::Other,
        };
        let mut arguments = Arguments { call, positional: Vec::new(), keywords: Vec::new() };
        arguments.positional =
            call.arguments.iter().map(|argument| self.argument(argument, &given)).collect();
        for (keyword, value) in &call.keywords {
            arguments.keywords.push((keyword, self.argument(value, &given)));
            if name == "assign" {
                self.create(keyword);
            }
        }
        if call.keyword("inplace").is_some() || among("insert update", name) {
            self.consume(&receiver);
            self.rewritten = true;
            self.any_name_possible |= !among(KEEP_NAMES_IN_PLACE, name);
        }

        let is_global = call.function.root().is_some_and(|root| !self.variables.contains_key(root));
        let result = match receiver {
            Value::Table { form, whole } => self.table_method(&form, whole, name, &mut arguments),
            Value::Other if is_global => global_function(name, &mut arguments),
            receiver => self.series_method(receiver, name, &mut arguments),
        };
        let keywords = arguments.keywords.iter().map(|(_, value)| value);
        arguments.positional.iter().chain(keywords).for_each(|value| self.consume(value));
        result
    }
}

fn global_function(name: &str, arguments: &mut Arguments) -> Value {
    match (name, arguments.positional.first()) {
        ("len", Some(Value::Table { form: Form::Frame | Form::Groups(_), .. })) => {
            arguments.take(0, "");
            Value::Scalar
        }
        ("len" | "int", _) => Value::Scalar,
        (_, Some(Value::Series(origin))) if among(CONVERSIONS, name) => Value::Series(transformed(origin)),
        _ => Value::Other,
    }
}
