//! A view of pest's output in which a rule's parts are asked for by name.

use pest::iterators::Pair;

use super::{Rule, mistake};
use crate::{
    Diagnostic, Result, Span,
    syntax::{Ident, MAX_CHAIN, Name, too_long},
};

/// A match of one rule.
#[derive(Clone)]
pub struct Node<'a> {
    pair: Pair<'a, Rule>,
    tokens: &'a [Span],
    /// How many operators and joins will stand above this in the tree, at most.
    chain: usize,
}

impl<'a> Node<'a> {
    pub fn root(pair: Pair<'a, Rule>, tokens: &'a [Span]) -> Node<'a> {
        Node { pair, tokens, chain: 0 }
    }

    pub fn rule(&self) -> Rule {
        self.pair.as_rule()
    }

    /// Without the spaces and comments that pest passed over while it looked for more.
    pub fn span(&self) -> Span {
        let matched = self.pair.as_span();
        let before = &self.tokens[..self.tokens.partition_point(|token| token.end <= matched.end())];
        Span::new(matched.start(), before.last().map_or(0, |token| token.end).max(matched.start()))
    }

    /// All that the rule matched.
    pub fn text(&self) -> &'a str {
        self.pair.as_str()
    }

    /// The text of [`Node::span`].
    pub fn trimmed_text(&self) -> &'a str {
        let span = self.span();
        &self.text()[..span.end - span.start]
    }

    pub fn pair(&self) -> Pair<'a, Rule> {
        self.pair.clone()
    }

    /// One of this node's own pairs, as a node.
    pub fn part(&self, pair: Pair<'a, Rule>) -> Node<'a> {
        Node { pair, tokens: self.tokens, chain: self.chain }
    }

    pub fn parts(&self) -> impl Iterator<Item = Node<'a>> + use<'a> {
        let parent = self.clone();
        self.pair().into_inner().map(move |pair| parent.part(pair))
    }

    pub fn all(&self, rule: Rule) -> impl Iterator<Item = Node<'a>> + use<'a> {
        self.parts().filter(move |part| part.rule() == rule)
    }

    pub fn find(&self, rule: Rule) -> Option<Node<'a>> {
        self.all(rule).next()
    }

    pub fn has(&self, rule: Rule) -> bool {
        self.find(rule).is_some()
    }

    /// A part that the grammar requires.
    pub fn get(&self, rule: Rule) -> Node<'a> {
        self.nth(rule, 0)
    }

    pub fn nth(&self, rule: Rule, index: usize) -> Node<'a> {
        self.all(rule).nth(index).expect("the grammar requires this part")
    }

    pub fn first(&self) -> Node<'a> {
        self.parts().next().expect("the grammar requires a part")
    }

    pub fn each<T>(&self, rule: Rule, build: impl FnMut(Node<'a>) -> Result<T>) -> Result<Vec<T>> {
        self.all(rule).map(build).collect()
    }

    pub fn maybe<T>(&self, rule: Rule, build: impl FnOnce(Node<'a>) -> Result<T>) -> Result<Option<T>> {
        self.find(rule).map(build).transpose()
    }

    /// This node, whose parts will stand under `links` more levels of the tree.
    pub fn chained(self, links: usize) -> Result<Node<'a>> {
        let chain = self.chain + links;
        if chain > MAX_CHAIN {
            let start = self.span().start;
            return Err(too_long(Span::new(start, start + 1)));
        }
        Ok(Node { chain, ..self })
    }

    /// The error for a match that the grammar lets through but that cannot stand here.
    pub fn unexpected(&self) -> Diagnostic {
        let start = self.span().start;
        let token = self.tokens.get(self.tokens.partition_point(|token| token.end <= start)).copied();
        mistake::unexpected(self.pair.get_input(), token, "")
    }

    pub fn ident(&self) -> Ident {
        // What `IDENTIFIER('name')` has in its quotes.
        let spelled =
            self.text().strip_suffix(')').and_then(|call| Some(call.rsplit_once('\'')?.0.split_once('\'')?.1));
        let text = spelled.unwrap_or(self.text());
        match text.strip_prefix('`').and_then(|text| text.strip_suffix('`')) {
            Some(text) => Ident { text: text.replace("``", "`"), quoted: true, span: self.span() },
            None => Ident { quoted: spelled.is_some(), ..Ident::new(text, self.span()) },
        }
    }

    /// The identifiers among the parts, alone or in parentheses.
    pub fn idents(&self) -> Vec<Ident> {
        self.find(Rule::identifiers).as_ref().unwrap_or(self).all(Rule::identifier).map(|part| part.ident()).collect()
    }

    /// The identifiers in parentheses, if there are any.
    pub fn listed_idents(&self) -> Vec<Ident> {
        self.find(Rule::identifiers).map(|list| list.idents()).unwrap_or_default()
    }

    pub fn name(&self) -> Name {
        Name { parts: self.idents() }
    }

    /// The names among the parts, alone or in parentheses.
    pub fn names(&self) -> Vec<Name> {
        self.find(Rule::names).as_ref().unwrap_or(self).all(Rule::name).map(|part| part.name()).collect()
    }

    /// A number that must be whole and fit in `T`.
    pub fn integer<T: std::str::FromStr>(&self) -> Result<T> {
        self.text().parse().map_err(|_| self.unexpected().with_note("this must be a whole number, and not a huge one"))
    }
}
