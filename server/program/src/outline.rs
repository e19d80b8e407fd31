//! What the queries in `queries/` find in a program's text.

use std::ops::Range;
use std::sync::LazyLock;

use tree_sitter::{Node, Query, QueryCursor, StreamingIterator};

use crate::code::{Action, Expr, Statement};
use crate::lines::before_on_line;
use crate::parse::{language, statements, tree};

static QUERY: LazyLock<Query> = LazyLock::new(|| {
    let source = concat!(
        include_str!("../../../queries/syntax.scm"),
        include_str!("../../../queries/function.scm"),
        include_str!("../../../queries/comments.scm"),
    );
    Query::new(&language(), source).expect("the queries are valid")
});

#[derive(Clone, Debug, Default)]
pub struct Outline {
    /// The innermost of the first stretch of invalid code, and the token that is missing there, if known.
    pub invalid: Option<(Range<usize>, Option<String>)>,
    /// Each `def solution(...):`. The first is the program.
    pub signatures: Vec<Range<usize>>,
    pub takes_table: bool,
    pub returns: bool,
    pub body: Vec<Statement>,
    /// Top-level code other than imports and `solution`.
    pub outside: Vec<Statement>,
    pub plans: Vec<Comment>,
    pub tags: Vec<Comment>,
}

/// `# TAG: words`, on a line of its own.
#[derive(Clone, Debug)]
pub struct Comment {
    pub range: Range<usize>,
    pub tag: String,
    pub words: String,
    pub has_colon: bool,
}

impl Outline {
    pub fn of(text: &str) -> Outline {
        let tree = tree(text);
        let mut found: Vec<(&str, Node)> = Vec::new();
        let mut cursor = QueryCursor::new();
        let mut matches = cursor.matches(&QUERY, tree.root_node(), text.as_bytes());
        while let Some(matched) = matches.next() {
            found.extend(
                matched.captures().iter().map(|one| (QUERY.capture_names()[one.index as usize], one.node)),
            );
        }
        found.sort_by_key(|(_, node)| node.start_byte());
        let captured = |wanted: &'static str| {
            found.iter().filter(move |(name, _)| *name == wanted).map(|&(_, node)| node)
        };
        let comments = |wanted| captured(wanted).filter_map(|node| comment(node, text)).collect();

        let invalid = captured("invalid")
            .chain(captured("missing"))
            .min_by_key(|node| (node.end_byte(), node.byte_range().len()));
        // The queries cannot see a missing line end, as between two statements on one line.
        let invalid = invalid.or_else(|| first_flaw(tree.root_node()));
        let solution = captured("solution").next();
        let is_inside =
            |node: Node| solution.is_some_and(|solution| solution.byte_range().contains(&node.start_byte()));
        let mut outside = statements(tree.root_node(), text);
        outside.retain(|statement| {
            !matches!(statement.action, Action::Import | Action::Nothing)
                && captured("solution").all(|node| node.start_byte() != statement.range.start)
        });
        Outline {
            invalid: invalid
                .map(|node| (node.byte_range(), node.is_missing().then(|| node.kind().to_owned()))),
            signatures: captured("solution").map(signature).collect(),
            takes_table: captured("takes-table").any(is_inside),
            returns: captured("return").any(is_inside),
            body: solution
                .and_then(|node| node.child_by_field_name("body"))
                .map(|body| statements(body, text))
                .unwrap_or_default(),
            outside,
            plans: comments("plan"),
            tags: comments("tag"),
        }
    }

    pub fn plan(&self) -> Option<&Comment> {
        let start = self.signatures.first().map_or(0, |signature| signature.start);
        self.plans.iter().find(|plan| plan.range.start > start).or(self.plans.first())
    }

    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        self.body.iter().chain(&self.outside).flat_map(Statement::expressions)
    }
}

fn first_flaw(root: Node<'_>) -> Option<Node<'_>> {
    let mut flawed = root.has_error().then_some(root)?;
    while let Some(inner) = flawed.children(&mut flawed.walk()).find(Node::has_error) {
        flawed = inner;
    }
    Some(flawed)
}

fn signature(function: Node) -> Range<usize> {
    let colon = function.children(&mut function.walk()).find(|part| part.kind() == ":");
    function.start_byte()..colon.unwrap_or(function).end_byte()
}

fn comment(node: Node, text: &str) -> Option<Comment> {
    let start = node.start_byte();
    let source = text[node.byte_range()].trim_end();
    let content = source.strip_prefix('#').filter(|_| before_on_line(text, start).trim().is_empty())?;
    let (tag, words) = content.split_once(':').unwrap_or((content, ""));
    Some(Comment {
        range: start..start + source.len(),
        tag: tag.trim().into(),
        words: words.trim().into(),
        has_colon: content.contains(':'),
    })
}
