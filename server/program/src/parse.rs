//! From text to tree-sitter's tree, and from that tree to `code`.

use serde_json::Value;
use tree_sitter::{Language, Node, Parser, Tree};

use crate::code::{Action, Call, Compound, Expr, Kind, Statement};
use crate::literal::decode;

/// Every pass over the code recurses, so this bounds their stacks.
const MAX_DEPTH: usize = 150;

pub fn language() -> Language {
    tree_sitter_python::LANGUAGE.into()
}

pub fn tree(text: &str) -> Tree {
    // Python ends a line at a lone carriage return, and the grammar does not.
    let mut bytes = text.as_bytes().to_vec();
    for (at, _) in text.match_indices('\r').filter(|&(at, _)| !text[at + 1..].starts_with('\n')) {
        bytes[at] = b'\n';
    }
    let mut parser = Parser::new();
    parser.set_language(&language()).expect("the grammar is built for this tree-sitter");
    parser.parse(bytes, None).expect("a parser with a language and no time limit gives a tree")
}

/// The node and all below it, in source order.
pub fn descendants(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let mut pending = vec![node];
    std::iter::from_fn(move || {
        let node = pending.pop()?;
        pending.extend(children(node).into_iter().rev());
        Some(node)
    })
}

/// The statements of a module or a block.
pub fn statements(block: Node, text: &str) -> Vec<Statement> {
    Reader { text, depth: 0 }.block(block)
}

fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).filter(is_code).collect()
}

fn is_code(node: &Node) -> bool {
    !matches!(node.kind(), "comment" | "line_continuation")
}

/// A block's range takes in the comments that follow it, which belong to the next step.
fn end_of_code(mut node: Node) -> usize {
    let has_code = |child: &Node| is_code(child) && !child.byte_range().is_empty();
    while let Some(last) = node.children(&mut node.walk()).filter(has_code).last() {
        node = last;
    }
    node.end_byte()
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    text: &'a str,
    depth: usize,
}

impl<'a> Reader<'a> {
    fn deeper(self) -> Reader<'a> {
        Reader { depth: self.depth + 1, ..self }
    }

    fn source(self, node: Node) -> &'a str {
        &self.text[node.byte_range()]
    }

    fn block(self, node: Node) -> Vec<Statement> {
        let statement = |node: Node| Statement {
            range: node.start_byte()..end_of_code(node),
            is_broken: node.has_error(),
            action: self.deeper().action(node),
        };
        if node.is_error() {
            vec![statement(node)]
        } else {
            children(node).into_iter().map(statement).collect()
        }
    }

    fn action(self, node: Node) -> Action {
        let parts = children(node);
        match (node.kind(), parts.as_slice()) {
            _ if self.depth > MAX_DEPTH => Action::Evaluate(self.expr(node)),
            ("pass_statement", _) => Action::Nothing,
            ("import_statement" | "import_from_statement" | "future_import_statement", _) => Action::Import,
            ("return_statement", [value]) => Action::Return(self.expr(*value)),
            ("expression_statement", [only]) if only.kind().ends_with("assignment") => self.assignment(*only),
            ("expression_statement", [only]) => match self.expr(*only) {
                Expr { kind: Kind::Text(_), .. } => Action::Nothing,
                value => Action::Evaluate(value),
            },
            (kind, _)
                if kind == "decorated_definition" || parts.iter().any(|part| part.kind() == "block") =>
            {
                let mut compound =
                    Compound { kind: kind.into(), heads: vec![], targets: vec![], blocks: vec![] };
                self.gather(node, &mut compound);
                Action::Compound(Box::new(compound))
            }
            _ => Action::Evaluate(self.expr(node)),
        }
    }

    fn assignment(self, mut node: Node) -> Action {
        let mut targets = vec![self.field(node, "left")];
        while let Some(inner) = node.child_by_field_name("right").filter(|right| right.kind() == "assignment")
        {
            targets.push(self.field(inner, "left"));
            node = inner;
        }
        let mut value = self.field(node, "right");
        if let Some(operator) = node.child_by_field_name("operator") {
            let operator = self.source(operator).trim_end_matches('=').to_owned();
            value = Expr {
                range: node.byte_range(),
                kind: Kind::Operation(operator, vec![targets[0].clone(), value]),
            };
        }
        Action::Assign { targets, value }
    }

    fn gather(self, node: Node, compound: &mut Compound) {
        let target = node.child_by_field_name("left").or_else(|| node.child_by_field_name("name"));
        for part in children(node) {
            match part.kind() {
                _ if Some(part) == target => compound.targets.push(self.expr(part)),
                "block" => compound.blocks.push(self.block(part)),
                "parameters" => self.parameters(part, &mut compound.targets, &mut compound.heads),
                kind if kind.ends_with("_clause") || kind.ends_with("_definition") => {
                    self.gather(part, compound)
                }
                _ => compound.heads.push(self.expr(part)),
            }
        }
    }

    fn parameters(self, list: Node, names: &mut Vec<Expr>, defaults: &mut Vec<Expr>) {
        for parameter in children(list) {
            names.extend(
                descendants(parameter).find(|part| part.kind() == "identifier").map(|name| self.expr(name)),
            );
            defaults.extend(parameter.child_by_field_name("value").map(|value| self.expr(value)));
        }
    }

    fn field(self, node: Node, name: &str) -> Expr {
        let absent = || Expr { range: node.end_byte()..node.end_byte(), kind: Kind::Other(Vec::new()) };
        node.child_by_field_name(name).map_or_else(absent, |part| self.expr(part))
    }

    fn all(self, nodes: &[Node]) -> Vec<Expr> {
        nodes.iter().map(|&node| self.expr(node)).collect()
    }

    fn expr(self, node: Node) -> Expr {
        let kind = if self.depth > MAX_DEPTH { Kind::TooDeep } else { self.deeper().kind(node) };
        Expr { range: node.byte_range(), kind }
    }

    fn kind(self, node: Node) -> Kind {
        let parts = children(node);
        let boxed = |name| Box::new(self.field(node, name));
        if let Some(literal) = self.literal(node, &parts) {
            return literal;
        }
        match (node.kind(), parts.as_slice()) {
            ("identifier", _) => Kind::Name(self.source(node).into()),
            ("parenthesized_expression", [inner]) => self.expr(*inner).kind,
            ("list" | "list_pattern", _) => Kind::List(self.all(&parts)),
            ("tuple" | "set" | "expression_list" | "tuple_pattern" | "pattern_list", _) => {
                Kind::Tuple(self.all(&parts))
            }
            ("dictionary", _) if parts.iter().all(|part| part.kind() == "pair") => Kind::Dict(
                parts.iter().map(|&pair| (self.field(pair, "key"), self.field(pair, "value"))).collect(),
            ),
            ("slice", _) => Kind::Slice(self.all(&parts)),
            ("attribute", [_, name]) => Kind::Attribute(boxed("object"), self.source(*name).into()),
            ("subscript", [_, keys @ ..]) => Kind::Subscript(boxed("value"), self.all(keys)),
            ("call", [_, list]) => Kind::Call(Box::new(self.call(node, *list))),
            ("binary_operator" | "unary_operator" | "comparison_operator" | "not_operator", _) => {
                let operator = node.children(&mut node.walk()).find(|part| !part.is_named());
                Kind::Operation(operator.map_or("", |operator| operator.kind()).into(), self.all(&parts))
            }
            ("lambda", _) => {
                let (mut parameters, mut parts) = (Vec::new(), vec![self.field(node, "body")]);
                if let Some(list) = node.child_by_field_name("parameters") {
                    self.parameters(list, &mut parameters, &mut parts);
                }
                Kind::Lambda { parameters, parts }
            }
            // In the order of evaluation.
            ("conditional_expression", &[then, condition, otherwise]) => {
                Kind::Other(self.all(&[condition, then, otherwise]))
            }
            ("named_expression", _) => Kind::Naming { target: boxed("name"), value: boxed("value") },
            ("as_pattern", [value, target]) => {
                let target =
                    Expr { range: target.byte_range(), kind: Kind::Other(self.all(&children(*target))) };
                Kind::Naming { target: Box::new(target), value: Box::new(self.expr(*value)) }
            }
            _ if parts.iter().any(|part| part.kind() == "for_in_clause") => {
                let (loops, parts): (Vec<Node>, Vec<Node>) =
                    parts.iter().partition(|part| part.kind() == "for_in_clause");
                let loops =
                    loops.into_iter().map(|clause| (self.field(clause, "left"), self.field(clause, "right")));
                Kind::Comprehension { loops: loops.collect(), parts: self.all(&parts) }
            }
            _ => Kind::Other(self.all(&parts)),
        }
    }

    fn literal(self, node: Node, parts: &[Node]) -> Option<Kind> {
        let source = self.source(node);
        match node.kind() {
            "string" => decode(source).map(Kind::Text),
            "concatenated_string" => {
                parts.iter().map(|&part| decode(self.source(part))).collect::<Option<_>>().map(Kind::Text)
            }
            "true" | "false" => Some(Kind::Constant((source == "True").into())),
            "none" => Some(Kind::Constant(Value::Null)),
            "integer" | "float" | "unary_operator"
                if !source.contains(char::is_alphabetic) || parts.is_empty() =>
            {
                source.replace('_', "").parse().ok().map(|number| Kind::Constant(Value::Number(number)))
            }
            _ => None,
        }
    }

    fn call(self, node: Node, list: Node) -> Call {
        let mut call = Call {
            function: self.field(node, "function"),
            arguments: vec![],
            keywords: vec![],
            unpacks: false,
        };
        for argument in if list.kind() == "argument_list" { children(list) } else { vec![list] } {
            match argument.child_by_field_name("name").filter(|_| argument.kind() == "keyword_argument") {
                Some(name) => call.keywords.push((self.source(name).into(), self.field(argument, "value"))),
                None => call.arguments.push(self.expr(argument)),
            }
            call.unpacks |= argument.kind().ends_with("_splat");
        }
        call
    }
}
