//! What is known about a value without running the program.

use std::ops::Range;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// Something labelled with the table's column names. `whole`: it holds unnamed columns too.
    Table {
        form: Form,
        whole: bool,
    },
    /// One value for each row, a mask included.
    Series(Option<Origin>),
    /// A series' `.str` or `.dt`.
    Accessor(Option<Origin>),
    /// One column of a grouping by this key.
    Grouped(Option<Origin>),
    /// One value for each distinct cell of this column.
    ByGroup(Option<Origin>),
    Text(Text),
    /// A single value that is not known: neither a function nor a tuple.
    Scalar,
    Slice,
    /// `shared`: a variable holds it, so it can be changed.
    List {
        items: Vec<Value>,
        shared: bool,
    },
    Tuple(Vec<Value>),
    Dict(Vec<(Value, Value)>),
    Other,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    Frame,
    /// One row, or several if its label repeats.
    Row,
    Loc,
    Iloc,
    Shape,
    Groups(Option<Origin>),
    /// What `iterrows()` gives.
    LabelledRows,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Origin {
    pub column: String,
    pub raw: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Text {
    pub value: String,
    pub range: Range<usize>,
}

impl Value {
    /// Whether losing track of this value would hide a use of some column.
    pub fn must_be_followed(&self) -> bool {
        match self {
            Value::Table { whole, .. } => *whole,
            Value::List { items, shared } => *shared || items.iter().any(Value::must_be_followed),
            Value::Tuple(items) => items.iter().any(Value::must_be_followed),
            Value::Dict(pairs) => {
                pairs.iter().any(|(key, value)| key.must_be_followed() || value.must_be_followed())
            }
            _ => false,
        }
    }

    /// The value as a variable holds it. Only flat lists are followed there, which keeps values small.
    pub fn shared(self) -> Value {
        let is_flat =
            |items: &[Value]| items.iter().all(|item| matches!(item, Value::Text(_) | Value::Scalar));
        match self {
            Value::List { items, .. } if is_flat(&items) => Value::List { items, shared: true },
            Value::Tuple(items) if is_flat(&items) => Value::Tuple(items),
            Value::List { .. } | Value::Tuple(_) | Value::Dict(_) if self.must_be_followed() => {
                Value::List { items: vec![Value::Other], shared: true }
            }
            Value::List { .. } | Value::Tuple(_) | Value::Dict(_) => Value::Other,
            value => value,
        }
    }

    /// The items of a list or a tuple, or else the value alone.
    pub fn items(&self) -> &[Value] {
        match self {
            Value::List { items, .. } | Value::Tuple(items) => items,
            value => std::slice::from_ref(value),
        }
    }

    pub fn texts(&self) -> impl Iterator<Item = &Text> {
        self.items().iter().filter_map(|item| match item {
            Value::Text(text) => Some(text),
            _ => None,
        })
    }

    /// Whether it is a text, or a list of texts only.
    pub fn is_names(&self) -> bool {
        !matches!(self, Value::Tuple(_)) && self.texts().count() == self.items().len()
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self, Value::Scalar | Value::Text(_))
    }

    /// Whether, as a key, it picks several rows.
    pub fn picks_rows(&self) -> bool {
        matches!(self, Value::Series(_) | Value::Slice)
    }

    /// The second half of each pair that a loop over this value gives.
    pub fn labelled_item(&self) -> Value {
        match *self {
            Value::Table { form: Form::LabelledRows, whole } => Value::Table { form: Form::Row, whole },
            Value::Table { form: Form::Groups(_), whole } => Value::Table { form: Form::Frame, whole },
            _ => Value::Other,
        }
    }
}

pub fn transformed(origin: &Option<Origin>) -> Option<Origin> {
    origin.clone().map(|origin| Origin { raw: false, ..origin })
}

/// Whether the word is in a list that is separated by spaces.
pub fn among(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}
