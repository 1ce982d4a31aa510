//! A view calls a function as it is defined when the view is read, so replacing the function makes the view anew.

use crate::syntax::{IfExists, Name, Object, Statement, StatementKind};

/// The statements that made the views so far, as they were written and as they were expanded.
#[derive(Default)]
pub struct Views(Vec<(Statement, Statement)>);

impl Views {
    /// Notes what a statement does to the views.
    pub fn note(&mut self, written: Statement, expanded: &Statement) {
        let Some(name) = view_of(expanded).and_then(|name| name.parts.last()) else { return };
        let is_same = |earlier: &Name| earlier.parts.last().is_some_and(|earlier| earlier.is(&name.text));
        self.0.retain(|(earlier, _)| !view_of(earlier).is_some_and(is_same));
        if let StatementKind::CreateView { .. } = written.kind {
            self.0.push((written, expanded.clone()));
        }
    }

    /// A statement that replaces each view which `expand` now turns into another.
    pub fn replacements(&mut self, mut expand: impl FnMut(&Statement) -> Option<Statement>) -> Vec<Statement> {
        let replacement = |(written, expanded): &mut (Statement, Statement)| {
            let mut now = expand(written).filter(|now| now != expanded)?;
            *expanded = now.clone();
            if let StatementKind::CreateView { target, .. } = &mut now.kind {
                target.if_exists = IfExists::Replace;
            }
            Some(now)
        };
        self.0.iter_mut().filter_map(replacement).collect()
    }
}

/// The view that `statement` makes, replaces or drops.
fn view_of(statement: &Statement) -> Option<&Name> {
    match &statement.kind {
        StatementKind::CreateView { target, .. } | StatementKind::CreateSource { target, .. } => {
            (target.if_exists != IfExists::Keep).then_some(&target.name)
        }
        StatementKind::Drop { object: Object::View, name, .. } => Some(name),
        _ => None,
    }
}
