//! What pandas does with a frame, a row or a grouping of the table.

use super::Tracer;
use super::expression::Arguments;
use super::value::{Form, Origin, Text, Value, among};
use crate::code::{Expr, Kind};

/// Methods whose result depends on no column but those in one argument: its position and keyword.
/// The last field is how many positional arguments are understood.
const BY_COLUMNS: [(&str, usize, &str, usize); 7] = [
    ("sort_values", 0, "by", 1),
    ("nlargest", 1, "columns", 3),
    ("nsmallest", 1, "columns", 3),
    ("drop_duplicates", 0, "subset", 1),
    ("duplicated", 0, "subset", 2),
    ("value_counts", 0, "subset", 1),
    ("dropna", usize::MAX, "subset", 0),
];
const PICK_ROWS: &str = "head tail copy sort_index";
/// Methods that read or change every column, and keep the names.
const KEEP_NAMES: &str = "query sample fillna replace astype round where mask ffill bfill shift explode";

impl Tracer {
    pub(super) fn table_attribute(&mut self, form: &Form, whole: bool, name: &Text) -> Value {
        // pandas' own attributes are in lower case, but for `T`, and they hide a column of the same name.
        let is_column = name.value != "T" && name.value.starts_with(char::is_uppercase);
        match (form, name.value.as_str()) {
            (Form::Frame, "loc" | "at") => Value::Table { form: Form::Loc, whole },
            (Form::Frame, "iloc") => Value::Table { form: Form::Iloc, whole },
            (Form::Frame, "shape") => Value::Table { form: Form::Shape, whole },
            (Form::Frame, "index") => Value::Series(None),
            (Form::Frame, "empty") | (Form::Groups(_), "ngroups") => Value::Scalar,
            (Form::Frame | Form::Row | Form::Groups(_), _) if is_column => {
                column_of(form, self.use_column(name, true))
            }
            _ => self.lost(whole),
        }
    }

    pub(super) fn table_item(&mut self, form: &Form, whole: bool, keys: &[Expr]) -> Value {
        let frame = Value::Table { form: Form::Frame, whole };
        let is_first = matches!(keys, [Expr { kind: Kind::Constant(index), .. }] if *index == 0);
        let keys: Vec<Value> = keys.iter().map(|key| self.argument(key, &frame)).collect();
        match (form, keys.as_slice()) {
            (Form::Shape, _) if is_first => Value::Scalar,
            // A series of names would pick columns, but one that is not loaded fails and never misleads.
            (Form::Frame, [key]) if key.picks_rows() => frame,
            (Form::Frame | Form::Row | Form::Groups(_), [key]) => self.select(form, whole, key),
            (Form::Loc | Form::Iloc, [rows]) => Value::Table { form: self.rows(rows, whole), whole },
            (Form::Loc, [row, Value::Text(column)]) if row.is_scalar() => {
                column_of(&Form::Row, self.use_column(column, false))
            }
            (Form::Loc, [rows, columns]) => {
                let form = self.rows(rows, whole);
                self.select(&form, whole, columns)
            }
            _ => {
                keys.iter().for_each(|key| self.consume(key));
                self.lost(whole)
            }
        }
    }

    /// Follows `object[keys] = ...`.
    pub(super) fn write(&mut self, object: &Expr, keys: &[Expr]) {
        let object = self.evaluate(object);
        let keys = self.evaluate_all(keys);
        let names = keys.last().filter(|key| key.is_names());
        match (&object, keys.as_slice(), names) {
            (Value::Table { form: Form::Frame, .. }, [_], Some(_)) => {}
            (&Value::Table { form: Form::Loc, whole }, [rows, _], Some(_)) => drop(self.rows(rows, whole)),
            _ => keys.iter().chain([&object]).for_each(|value| self.consume(value)),
        }
        self.any_name_possible |= names.is_none();
        for name in names.into_iter().flat_map(Value::texts) {
            self.create(&name.value);
            // Writing some rows of a column keeps the others.
            self.use_column(name, false);
        }
    }

    pub(super) fn table_method(
        &mut self,
        form: &Form,
        whole: bool,
        name: &str,
        arguments: &mut Arguments,
    ) -> Value {
        match form {
            // Both can turn a method from rows to columns.
            _ if arguments.call.unpacks || arguments.call.keyword("axis").is_some() => self.lost(whole),
            Form::Frame => self.frame_method(whole, name, arguments),
            Form::Groups(key) => self.groups_method(key, whole, name, arguments),
            _ => self.lost(whole),
        }
    }

    fn frame_method(&mut self, whole: bool, name: &str, arguments: &mut Arguments) -> Value {
        let frame = Value::Table { form: Form::Frame, whole };
        if let Some(&(_, position, keyword, understood)) = BY_COLUMNS.iter().find(|method| method.0 == name) {
            let columns = arguments.take(position, keyword).unwrap_or(Value::Other);
            self.use_columns(&columns, whole);
            self.use_all(whole && arguments.positional.len() > understood);
            return match name {
                "duplicated" => Value::Series(None),
                "value_counts" => Value::Other,
                _ => frame,
            };
        }
        match name {
            "groupby" => return self.group(whole, arguments),
            "assign" => {
                let is_plain = |value: &Value| value.is_scalar() || matches!(value, Value::Series(_));
                self.use_all(whole && !arguments.keywords.iter().all(|(_, value)| is_plain(value)));
            }
            "reset_index" if arguments.call.sets("drop", true) => {}
            "reset_index" if arguments.positional.is_empty() && arguments.keywords.is_empty() => {
                // The new column's name depends on those that exist.
                self.use_all(whole);
                self.optional.extend(["index".into(), "level_0".into()]);
            }
            "set_index" => {
                let keys = arguments.take(0, "keys").unwrap_or(Value::Other);
                self.use_columns(&keys, whole);
                // If labels repeat, pandas reads a cell by way of its whole row.
                self.use_all(whole);
                // With several levels, the second key of `loc` is no longer a column.
                if !matches!(keys, Value::Text(_)) || arguments.call.keyword("append").is_some() {
                    return self.lost(whole);
                }
            }
            "rename" => return self.rename(whole, arguments),
            "drop" => {
                let columns = arguments
                    .take(usize::MAX, "columns")
                    .filter(|_| arguments.call.keyword("errors").is_none());
                self.use_columns(&columns.unwrap_or(Value::Other), whole);
                self.use_all(whole);
            }
            "pivot" | "pivot_table" => {
                for keyword in ["values", "index", "columns"] {
                    self.use_columns(&arguments.take(usize::MAX, keyword).unwrap_or(Value::Other), whole);
                }
                return self.lost(whole);
            }
            "iterrows" => return Value::Table { form: Form::LabelledRows, whole },
            _ if among(PICK_ROWS, name) => {
                self.use_all(whole && name == "sort_index" && !arguments.positional.is_empty())
            }
            _ if among(KEEP_NAMES, name) => {
                self.use_all(whole);
                self.rewritten |= !among("query sample", name);
            }
            _ => return self.lost(whole),
        }
        frame
    }

    fn group(&mut self, whole: bool, arguments: &mut Arguments) -> Value {
        let by = arguments.take(0, "by").unwrap_or(Value::Other);
        self.use_all(whole && (arguments.positional.len() > 1 || matches!(by, Value::Tuple(_))));
        let mut origins = Vec::new();
        for key in by.items() {
            origins.push(match key {
                Value::Text(name) => Some(self.use_column(name, false)),
                Value::Series(origin) => origin.clone(),
                _ => {
                    self.consume(key);
                    self.use_all(whole);
                    None
                }
            });
        }
        let is_indexed = origins.len() == 1 && arguments.call.keyword("as_index").is_none();
        Value::Table { form: Form::Groups(origins.pop().flatten().filter(|_| is_indexed)), whole }
    }

    fn groups_method(
        &mut self,
        key: &Option<Origin>,
        whole: bool,
        name: &str,
        arguments: &mut Arguments,
    ) -> Value {
        match (name, arguments.positional.as_slice()) {
            ("size", []) => return Value::ByGroup(key.clone()),
            ("cumcount" | "ngroup", _) => return Value::Series(None),
            ("head" | "tail", _) => return Value::Table { form: Form::Frame, whole },
            ("agg" | "aggregate", [Value::Dict(pairs)]) => {
                pairs.iter().for_each(|(column, _)| self.use_columns(column, whole))
            }
            ("agg" | "aggregate", []) => {
                for (_, aggregation) in &arguments.keywords {
                    match aggregation {
                        Value::Tuple(pair) if pair.len() == 2 => self.use_columns(&pair[0], whole),
                        _ => self.use_all(whole),
                    }
                }
            }
            _ => self.use_all(whole),
        }
        Value::Other
    }

    fn rename(&mut self, whole: bool, arguments: &mut Arguments) -> Value {
        self.use_all(whole);
        let Some(Value::Dict(pairs)) = arguments.take(usize::MAX, "columns") else { return Value::Other };
        for (_, new) in &pairs {
            let Value::Text(new) = new else { return Value::Other };
            self.create(&new.value);
        }
        Value::Table { form: Form::Frame, whole }
    }

    fn rows(&mut self, key: &Value, whole: bool) -> Form {
        self.consume(key);
        if key.picks_rows() || matches!(key, Value::List { .. }) {
            return Form::Frame;
        }
        // A row has one type for all its cells: with no text column beside them, integers turn into floats.
        self.use_all(whole);
        Form::Row
    }

    fn select(&mut self, form: &Form, whole: bool, key: &Value) -> Value {
        match key {
            Value::Text(name) => column_of(form, self.use_column(name, false)),
            Value::List { .. } if key.is_names() => {
                self.use_columns(key, whole);
                // A grouping still holds its whole frame, but shows only the selection.
                Value::Table { form: form.clone(), whole: false }
            }
            _ => {
                self.consume(key);
                self.lost(whole)
            }
        }
    }

    /// An argument that should name columns.
    fn use_columns(&mut self, names: &Value, whole: bool) {
        for name in names.texts() {
            self.use_column(name, false);
        }
        if !names.is_names() {
            self.consume(names);
            self.use_all(whole);
        }
    }

    fn lost(&mut self, whole: bool) -> Value {
        self.use_all(whole);
        Value::Other
    }
}

fn column_of(form: &Form, origin: Origin) -> Value {
    match form {
        Form::Frame => Value::Series(Some(origin)),
        Form::Groups(key) => Value::Grouped(key.clone()),
        _ => Value::Other,
    }
}
