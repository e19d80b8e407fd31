//! The parts of Python that the checks tell apart.

use std::ops::Range;

use serde_json::Value;

#[derive(Clone, Debug)]
pub struct Statement {
    pub range: Range<usize>,
    pub is_broken: bool,
    pub action: Action,
}

#[derive(Clone, Debug)]
pub enum Action {
    /// `pass` or a docstring.
    Nothing,
    Import,
    Assign {
        targets: Vec<Expr>,
        value: Expr,
    },
    Return(Expr),
    Evaluate(Expr),
    Compound(Box<Compound>),
}

/// A statement with blocks.
#[derive(Clone, Debug)]
pub struct Compound {
    /// tree-sitter's name for it, such as `if_statement`.
    pub kind: String,
    /// Conditions, or what a loop runs over.
    pub heads: Vec<Expr>,
    /// Loop variables, or a function's name and parameters.
    pub targets: Vec<Expr>,
    pub blocks: Vec<Vec<Statement>>,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub range: Range<usize>,
    pub kind: Kind,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Name(String),
    Text(String),
    /// A number, `True`, `False` or `None`.
    Constant(Value),
    List(Vec<Expr>),
    Tuple(Vec<Expr>),
    Dict(Vec<(Expr, Expr)>),
    Slice(Vec<Expr>),
    Attribute(Box<Expr>, String),
    Subscript(Box<Expr>, Vec<Expr>),
    Call(Box<Call>),
    /// Arithmetic, a comparison or a negation. A chain of comparisons has the first one's operator.
    Operation(String, Vec<Expr>),
    Lambda {
        parameters: Vec<Expr>,
        parts: Vec<Expr>,
    },
    /// Each loop is a target and what it runs over.
    Comprehension {
        loops: Vec<(Expr, Expr)>,
        parts: Vec<Expr>,
    },
    /// `target := value`, or `value as target`.
    Naming {
        target: Box<Expr>,
        value: Box<Expr>,
    },
    Other(Vec<Expr>),
    TooDeep,
}

#[derive(Clone, Debug)]
pub struct Call {
    pub function: Expr,
    /// Positional ones, `*rest` and `**rest`.
    pub arguments: Vec<Expr>,
    pub keywords: Vec<(String, Expr)>,
    pub unpacks: bool,
}

impl Call {
    pub fn method(&self) -> Option<(&Expr, &str)> {
        match &self.function.kind {
            Kind::Attribute(object, name) => Some((object, name)),
            _ => None,
        }
    }

    pub fn keyword(&self, name: &str) -> Option<&Expr> {
        self.keywords.iter().find(|(key, _)| key == name).map(|(_, value)| value)
    }

    /// Whether the keyword is given as exactly this constant.
    pub fn sets(&self, name: &str, constant: impl Into<Value>) -> bool {
        self.keyword(name)
            .is_some_and(|value| matches!(&value.kind, Kind::Constant(given) if *given == constant.into()))
    }
}

impl Expr {
    pub fn name(&self) -> Option<&str> {
        match &self.kind {
            Kind::Name(name) => Some(name),
            _ => None,
        }
    }

    /// The variable that a chain such as `rows.loc[0, 'A']` starts from.
    pub fn root(&self) -> Option<&str> {
        match &self.kind {
            Kind::Attribute(object, _) | Kind::Subscript(object, _) => object.root(),
            Kind::Call(call) => call.function.root(),
            _ => self.name(),
        }
    }

    /// The single targets in an assignment's left side.
    pub fn unpacked(&self) -> Vec<&Expr> {
        match &self.kind {
            Kind::List(items) | Kind::Tuple(items) | Kind::Other(items) => {
                items.iter().flat_map(Expr::unpacked).collect()
            }
            _ => vec![self],
        }
    }

    /// This expression and all inside it.
    pub fn walk(&self) -> impl Iterator<Item = &Expr> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let expr = pending.pop()?;
            match &expr.kind {
                Kind::Name(_) | Kind::Text(_) | Kind::Constant(_) | Kind::TooDeep => {}
                Kind::List(items) | Kind::Tuple(items) | Kind::Slice(items) => pending.extend(items),
                Kind::Operation(_, items) | Kind::Other(items) => pending.extend(items),
                Kind::Dict(pairs) => pending.extend(pairs.iter().flat_map(|(key, value)| [key, value])),
                Kind::Attribute(object, _) => pending.push(object),
                Kind::Subscript(object, keys) => pending.extend(keys.iter().chain([&**object])),
                Kind::Call(call) => {
                    pending.extend(call.keywords.iter().map(|(_, value)| value));
                    pending.extend(call.arguments.iter().chain([&call.function]));
                }
                Kind::Lambda { parameters, parts } => pending.extend(parameters.iter().chain(parts)),
                Kind::Comprehension { loops, parts } => {
                    pending.extend(loops.iter().flat_map(|(target, source)| [target, source]).chain(parts));
                }
                Kind::Naming { target, value } => pending.extend([&**target, &**value]),
            }
            Some(expr)
        })
    }
}

impl Statement {
    /// This statement and all inside it, in source order.
    pub fn walk(&self) -> Vec<&Statement> {
        match &self.action {
            Action::Compound(compound) => {
                [self].into_iter().chain(compound.blocks.iter().flatten().flat_map(Statement::walk)).collect()
            }
            _ => vec![self],
        }
    }

    /// Every expression in this statement and in those inside it.
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        let outermost = self.walk().into_iter().flat_map(|statement| match &statement.action {
            Action::Nothing | Action::Import => Vec::new(),
            Action::Assign { targets, value } => targets.iter().chain([value]).collect(),
            Action::Return(value) | Action::Evaluate(value) => vec![value],
            Action::Compound(compound) => compound.targets.iter().chain(&compound.heads).collect(),
        });
        outermost.flat_map(Expr::walk)
    }
}
