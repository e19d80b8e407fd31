//! What pandas does with one column, and with values made from one.

use super::expression::Arguments;
use super::value::{Value, among, transformed};
use super::{Test, Tracer};
use crate::code::Expr;

const KEEP_CELLS: &str = "copy drop_duplicates dropna head nlargest nsmallest sort_index sort_values tail";
const CHANGE_CELLS: &str = "abs apply astype bfill clip cummax cummin cumsum diff explode ffill fillna map mask \
    pct_change rank replace round shift where";
const MASKS: &str = "between duplicated ge gt isna isnull le lt notna notnull";
const REDUCTIONS: &str = "all any argmax argmin count first idxmax idxmin last max mean median min nunique prod \
    size std sum var";

impl Tracer {
    pub(super) fn series_attribute(&mut self, object: Value, name: &str) -> Value {
        match (&object, name) {
            (Value::Series(origin), "str" | "dt") => Value::Accessor(origin.clone()),
            (Value::Series(_), "index") => Value::Series(None),
            (Value::Series(_) | Value::ByGroup(_), "loc" | "iloc") => object,
            (Value::Accessor(origin), _) => Value::Series(transformed(origin)),
            _ => {
                self.consume(&object);
                Value::Other
            }
        }
    }

    pub(super) fn series_item(&mut self, object: Value, keys: &[Expr]) -> Value {
        let keys = self.evaluate_all(keys);
        keys.iter().chain([&object]).for_each(|value| self.consume(value));
        match (&object, keys.as_slice()) {
            (Value::Series(_), [key]) if key.picks_rows() => object,
            (Value::Series(_), [key]) if key.is_scalar() => Value::Scalar,
            (Value::Accessor(origin), _) => Value::Series(transformed(origin)),
            (Value::ByGroup(origin), [labels]) => {
                // The program may have added or renamed a label.
                let is_added = labels.texts().any(|label| self.flow.created.contains(&label.value));
                if !is_added && !self.any_name_possible {
                    self.test_cells(origin, labels, Test::Equals, false);
                }
                Value::Other
            }
            _ => Value::Other,
        }
    }

    pub(super) fn series_method(&mut self, object: Value, name: &str, arguments: &mut Arguments) -> Value {
        let call = arguments.call;
        let (origin, test) = match (&object, name) {
            (Value::Series(origin), "eq" | "ne" | "isin") => (origin, Test::Equals),
            (Value::Accessor(origin), "startswith") => (origin, Test::StartsWith),
            (Value::Accessor(origin), "endswith") => (origin, Test::EndsWith),
            (Value::Accessor(origin), "contains") => {
                let ignore_case = call.sets("case", false) || call.keyword("flags").is_some();
                (origin, Test::Contains { ignore_case, regex: !call.sets("regex", false) })
            }
            _ => {
                self.consume(&object);
                return derived(object, name, arguments);
            }
        };
        let values = arguments.take(0, if name == "isin" { "values" } else { "pat" }).unwrap_or(Value::Other);
        values.items().iter().for_each(|value| self.consume(value));
        self.test_cells(origin, &values, test, name == "ne");
        Value::Series(None)
    }
}

fn derived(object: Value, name: &str, arguments: &Arguments) -> Value {
    match &object {
        Value::Series(_) if among(KEEP_CELLS, name) => object,
        Value::Series(origin) if among(CHANGE_CELLS, name) => Value::Series(transformed(origin)),
        Value::Series(_) if among(MASKS, name) => Value::Series(None),
        Value::Series(_) if among(REDUCTIONS, name) => Value::Scalar,
        Value::Series(origin) if name == "value_counts" => Value::ByGroup(origin.clone()),
        Value::Series(_) if name == "groupby" => match arguments.positional.as_slice() {
            [Value::Series(key)] => Value::Grouped(key.clone()),
            _ => Value::Grouped(None),
        },
        Value::Accessor(origin) if name != "cat" => Value::Series(transformed(origin)),
        Value::Grouped(key) if among(REDUCTIONS, name) => Value::ByGroup(key.clone()),
        Value::Grouped(_) if name == "transform" || among(CHANGE_CELLS, name) => Value::Series(None),
        Value::ByGroup(_) if among(KEEP_CELLS, name) => object,
        _ => Value::Other,
    }
}
