//! Expressions.

use std::sync::LazyLock;

use pest::pratt_parser::{Assoc, Op, PrattParser};

use super::{Node, Rule, call, data_type::data_type, literal, query};
use crate::{
    Diagnostic, Result, Span,
    syntax::{BinaryOp, Expr, ExprKind, Item, Literal, PathStep, Query, UnaryOp},
};

const INFIX: [Rule; 7] =
    [Rule::comparison, Rule::bit_or, Rule::bit_xor, Rule::bit_and, Rule::shift, Rule::sum, Rule::product];

/// From the loosest to the tightest.
static OPERATORS: LazyLock<PrattParser<Rule>> = LazyLock::new(|| {
    let infix = INFIX.into_iter().fold(PrattParser::new(), |parser, rule| parser.op(Op::infix(rule, Assoc::Left)));
    infix.op(Op::prefix(Rule::prefix)).op(Op::postfix(Rule::cast_suffix)
        | Op::postfix(Rule::path)
        | Op::postfix(Rule::field)
        | Op::postfix(Rule::subscript)
        | Op::postfix(Rule::collate))
});

pub fn expr(node: Node) -> Result<Expr> {
    let (mut alternatives, mut terms) = (Vec::new(), Vec::new());
    for part in node.parts() {
        match part.rule() {
            Rule::OR => alternatives.push(joined(std::mem::take(&mut terms), ExprKind::And)),
            Rule::AND => {}
            _ => terms.push(condition(part)?),
        }
    }
    alternatives.push(joined(terms, ExprKind::And));
    Ok(joined(alternatives, ExprKind::Or))
}

/// The expression that is a part of `node`.
pub fn inner(node: Node) -> Result<Expr> {
    expr(node.get(Rule::expr))
}

/// The expressions among the parts of `node`.
pub fn list(node: Node) -> Result<Vec<Expr>> {
    node.each(Rule::expr, expr)
}

/// The items among the parts of `node`.
pub fn items(node: &Node) -> Result<Vec<Item>> {
    node.each(Rule::item, |item| Ok(Item { aliases: item.idents(), ..inner(item)?.into() }))
}

fn joined(terms: Vec<Expr>, join: fn(Vec<Expr>) -> ExprKind) -> Expr {
    match <[Expr; 1]>::try_from(terms) {
        Ok([only]) => only,
        Err(terms) => {
            let span = terms.iter().map(|term| term.span).reduce(Span::to).unwrap_or_default();
            Expr::new(join(terms), span)
        }
    }
}

fn not_if(negated: bool, value: Expr) -> Expr {
    if negated { Expr { span: value.span, kind: ExprKind::Unary(UnaryOp::Not, Box::new(value)) } } else { value }
}

fn condition(node: Node) -> Result<Expr> {
    let negations = node.all(Rule::negation).count();
    let node = node.chained(negations)?;
    let mut parts = node.parts().skip(negations);
    let operand = node.get(Rule::value);
    let span = Span::new(operand.span().start, node.span().end);
    let mut result = value(operand)?;
    if let Some(test) = parts.nth(1) {
        result = predicate(result, &test, span)?;
    }
    Ok((0..negations).fold(result, |result, _| Expr { span: node.span(), ..not_if(true, result) }))
}

fn predicate(tested: Expr, node: &Node, span: Span) -> Result<Expr> {
    let operand = |index| value(node.nth(Rule::value, index)).map(Box::new);
    let mut negated = node.has(Rule::negation);
    let value = Box::new(tested);
    let kind = match node.rule() {
        Rule::is_test if node.has(Rule::DISTINCT) => {
            negated = !negated;
            ExprKind::Binary(BinaryOp::NullSafeEqual, value, operand(0)?)
        }
        Rule::is_test if node.has(Rule::TRUE) => ExprKind::IsBoolean { value, expected: true },
        Rule::is_test if node.has(Rule::FALSE) => ExprKind::IsBoolean { value, expected: false },
        Rule::is_test => ExprKind::IsNull { value, negated: std::mem::take(&mut negated) },
        Rule::between => ExprKind::Between { value, low: operand(0)?, high: operand(1)? },
        Rule::in_test => match group(node.get(Rule::group))? {
            Group::Query(query) => ExprKind::InQuery { value, query },
            Group::Items(items) => ExprKind::InList { value, list: unaliased(items)? },
        },
        Rule::rlike => Expr::call("rlike", vec![*value, *operand(0)?], span).kind,
        _ if node.has(Rule::group) => {
            let list = node.get(Rule::group);
            let Group::Items(patterns) = group(list.clone())? else { return Err(list.first().unexpected()) };
            let (all, negated) = (node.has(Rule::ALL), std::mem::take(&mut negated));
            ExprKind::LikeMany {
                value,
                patterns: unaliased(patterns)?,
                all,
                negated,
                ignore_case: node.has(Rule::ILIKE),
            }
        }
        _ => {
            let escape = node.maybe(Rule::string, escape)?;
            ExprKind::Like { value, pattern: operand(0)?, escape, ignore_case: node.has(Rule::ILIKE) }
        }
    };
    Ok(not_if(negated, Expr::new(kind, span)))
}

fn escape(node: Node) -> Result<char> {
    let message = "the ESCAPE string must be one character";
    literal::string(&node).parse().map_err(|_| Diagnostic::new("INVALID_ESC", message, node.span()))
}

pub fn value(node: Node) -> Result<Expr> {
    let operands = node.parts().filter(|part| INFIX.contains(&part.rule())).count() + 1;
    let operators = node.parts().count() - operands;
    let node = node.chained(operators)?;
    OPERATORS
        .map_primary(|pair| primary(node.part(pair)))
        .map_prefix(|op, operand| {
            let (op, operand) = (node.part(op), operand?);
            let unary = match op.text().as_bytes()[0] {
                b'-' => UnaryOp::Minus,
                b'+' => UnaryOp::Plus,
                _ => UnaryOp::BitNot,
            };
            Ok(Expr { span: op.span().to(operand.span), kind: ExprKind::Unary(unary, Box::new(operand)) })
        })
        .map_postfix(|base, op| suffixed(base?, node.part(op)))
        .map_infix(|left, op, right| {
            let (left, right) = (Box::new(left?), Box::new(right?));
            Ok(Expr { span: left.span.to(right.span), kind: ExprKind::Binary(binary(op.as_str()), left, right) })
        })
        .parse(node.pair().into_inner())
}

fn binary(symbol: &str) -> BinaryOp {
    match symbol.trim_end() {
        "+" => BinaryOp::Add,
        "-" => BinaryOp::Subtract,
        "*" => BinaryOp::Multiply,
        "/" => BinaryOp::Divide,
        "%" => BinaryOp::Remainder,
        "||" => BinaryOp::Concat,
        "&" => BinaryOp::BitAnd,
        "|" => BinaryOp::BitOr,
        "^" => BinaryOp::BitXor,
        "<<" => BinaryOp::ShiftLeft,
        ">>" => BinaryOp::ShiftRight,
        ">>>" => BinaryOp::ShiftRightUnsigned,
        "=" | "==" => BinaryOp::Equal,
        "<>" | "!=" => BinaryOp::NotEqual,
        "<=>" => BinaryOp::NullSafeEqual,
        "<" => BinaryOp::Less,
        "<=" | "!>" => BinaryOp::LessOrEqual,
        ">" => BinaryOp::Greater,
        ">=" | "!<" => BinaryOp::GreaterOrEqual,
        _ => BinaryOp::IntegerDivide,
    }
}

fn suffixed(base: Expr, node: Node) -> Result<Expr> {
    let span = base.span.to(node.span());
    let base = Box::new(base);
    let kind = match node.rule() {
        Rule::cast_suffix => ExprKind::Cast { value: base, ty: data_type(node.first())?, or_null: false },
        Rule::path => ExprKind::Path { base, steps: node.parts().map(path_step).collect::<Result<_>>()? },
        Rule::field => return Ok(base.field(node.first().ident())),
        Rule::subscript => ExprKind::Subscript { base, index: Box::new(inner(node)?) },
        _ => ExprKind::Collate { value: base, collation: node.get(Rule::name).name() },
    };
    Ok(Expr::new(kind, span))
}

fn path_step(node: Node) -> Result<PathStep> {
    Ok(match node.rule() {
        Rule::identifier => PathStep::Key(node.ident().text),
        Rule::string => PathStep::Key(literal::string(&node)),
        _ => PathStep::Index(node.integer()?),
    })
}

fn primary(node: Node) -> Result<Expr> {
    let span = node.span();
    let kind = match node.rule() {
        Rule::NULL => ExprKind::Literal(Literal::Null),
        Rule::TRUE | Rule::FALSE => ExprKind::Literal(Literal::Boolean(node.rule() == Rule::TRUE)),
        Rule::signed_number => ExprKind::Literal(Literal::Number(literal::number(&node))),
        Rule::strings => ExprKind::Literal(Literal::String(literal::strings(&node))),
        Rule::typed_literal => ExprKind::Literal(literal::typed(&node)?),
        Rule::interval => ExprKind::Literal(literal::interval(&node)?),
        Rule::parameter => ExprKind::Parameter(node.first().ident()),
        Rule::star => ExprKind::Star { qualifier: node.idents(), except: node.names() },
        Rule::lambda => ExprKind::Lambda { parameters: node.idents(), body: Box::new(inner(node)?) },
        Rule::structure => ExprKind::Struct(items(&node)?),
        Rule::case => case(&node)?,
        Rule::cast => {
            let (ty, or_null) = (data_type(node.get(Rule::data_type))?, node.has(Rule::TRY_CAST));
            ExprKind::Cast { value: Box::new(inner(node)?), ty, or_null }
        }
        Rule::call => ExprKind::Call(Box::new(call::call(node)?)),
        Rule::group => match group(node)? {
            Group::Query(query) => ExprKind::Subquery(query),
            Group::Items(items) if items.len() > 1 => ExprKind::Struct(items),
            Group::Items(only) => unaliased(only)?.swap_remove(0).kind,
        },
        Rule::exists => match group(node.get(Rule::group))? {
            Group::Query(query) => ExprKind::Exists(query),
            Group::Items(items) => match unaliased(items)?.as_mut_slice() {
                [Expr { kind: ExprKind::Subquery(query), .. }] => ExprKind::Exists(query.clone()),
                args => Expr::call("exists", args.to_vec(), span).kind,
            },
        },
        _ => ExprKind::Name(node.name()),
    };
    Ok(Expr::new(kind, span))
}

fn case(node: &Node) -> Result<ExprKind> {
    let branch = |branch: Node| Ok((expr(branch.nth(Rule::expr, 0))?, expr(branch.nth(Rule::expr, 1))?));
    Ok(ExprKind::Case {
        operand: node.maybe(Rule::expr, expr)?.map(Box::new),
        branches: node.each(Rule::branch, branch)?,
        otherwise: node.maybe(Rule::otherwise, inner)?.map(Box::new),
    })
}

/// What stands in parentheses.
enum Group {
    Query(Box<Query>),
    Items(Vec<Item>),
}

fn group(node: Node) -> Result<Group> {
    if let Some(query) = node.find(Rule::query) {
        return Ok(Group::Query(Box::new(query::query(query)?)));
    }
    let items = items(&node)?;
    let Some(tail) = query::tail_start(&node) else { return Ok(Group::Items(items)) };
    match <[Expr; 1]>::try_from(unaliased(items)?) {
        Ok([Expr { kind: ExprKind::Subquery(first), .. }]) => Ok(Group::Query(Box::new(query::tail(*first, &node)?))),
        _ => Err(tail.unexpected()),
    }
}

fn unaliased(items: Vec<Item>) -> Result<Vec<Expr>> {
    let bare = |item: Item| match item.aliases.first() {
        Some(alias) => {
            let message = format!("syntax error at or near '{}': expected ',' or ')'", alias.text);
            Err(Diagnostic::new("PARSE_SYNTAX_ERROR", message, alias.span))
        }
        None => Ok(item.expr),
    };
    items.into_iter().map(bare).collect()
}
