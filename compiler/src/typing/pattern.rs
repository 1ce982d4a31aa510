//! Matching the types of arguments against the patterns of a signature.

use sparkql_runtime::{Field, Type, Unit, decimal};

use super::{
    coerce::{Widening, is_orderable, wider},
    signature::{Kind, Pattern},
};

/// The types that the letters of one signature stand for in one call.
#[derive(Clone, Debug, Default)]
pub(super) struct Letters(Vec<(char, Type)>);

impl Letters {
    pub fn get(&self, letter: char) -> Option<Type> {
        self.0.iter().rev().find(|(known, _)| *known == letter).map(|&(_, ty)| ty)
    }

    /// Widens the letters in `pattern` to take `ty`. `None` if they cannot.
    pub fn widen(&mut self, pattern: &Pattern, ty: Type, rules: Widening) -> Option<()> {
        match (pattern, ty) {
            (&Pattern::Letter { letter, .. }, _) => {
                let widened = wider(self.get(letter).unwrap_or(Type::Void), ty, rules)?;
                self.0.push((letter, widened));
            }
            (Pattern::Array(element), Type::Array(ty)) => self.widen(element, *ty, rules)?,
            (Pattern::Map(key, value), Type::Map(k, v)) => {
                self.widen(key, *k, rules).and(self.widen(value, *v, rules))?
            }
            (Pattern::Struct(patterns), Type::Struct(fields)) => {
                patterns
                    .iter()
                    .zip(fields)
                    .try_for_each(|((_, pattern), field)| self.widen(pattern, field.ty, rules))?;
            }
            _ => {}
        }
        Some(())
    }

    /// The type that an argument of type `given` must be cast to. `None` if no type would suit `pattern`.
    pub fn target(&self, pattern: &Pattern, given: Type) -> Option<Type> {
        Some(match (pattern, given) {
            (&Pattern::Exact(ty), _) => ty,
            (&Pattern::Kind(kind), _) => kind.target(given)?,
            (&Pattern::Letter { letter, ordered }, _) => {
                Some(self.get(letter).unwrap_or(Type::Void)).filter(|&ty| !ordered || is_orderable(ty))?
            }
            (Pattern::Array(element), Type::Array(ty)) => Type::array(self.target(element, *ty)?),
            (Pattern::Array(element), Type::Void) => Type::array(self.target(element, given)?),
            (Pattern::Map(key, value), Type::Map(k, v)) => Type::map(self.target(key, *k)?, self.target(value, *v)?),
            (Pattern::Map(key, value), Type::Void) => Type::map(self.target(key, given)?, self.target(value, given)?),
            (Pattern::Struct(patterns), Type::Struct(fields)) if patterns.len() == fields.len() => {
                let field = |((_, pattern), field): (&(_, _), &Field)| {
                    self.target(pattern, field.ty).map(|ty| Field { ty, ..*field })
                };
                Type::structure(patterns.iter().zip(fields).map(field).collect::<Option<Vec<_>>>()?)
            }
            (Pattern::Struct(patterns), Type::Void) => {
                Type::structure(patterns.iter().map(|(name, pattern)| Field::new(name, self.fill(pattern))))
            }
            _ => return None,
        })
    }

    /// The type that `pattern` names, as a result or as a lambda's parameter.
    pub fn fill(&self, pattern: &Pattern) -> Type {
        self.target(pattern, Type::Void).unwrap_or(Type::Void)
    }
}

impl Kind {
    fn target(self, given: Type) -> Option<Type> {
        use Type::*;
        Some(match (self, given) {
            (Kind::Any, _)
            | (Kind::Struct, Struct(_))
            | (Kind::YearMonth, YearMonth(..))
            | (Kind::DayTime, DayTime(..)) => given,
            (Kind::Numeric, _) if given.is_numeric() => given,
            (Kind::Numeric, _) => Double,
            (Kind::Integral, _) if given.is_integer() => given,
            (Kind::Integral, Void) => Int,
            (Kind::Decimal, Float) => Decimal(14, 7),
            (Kind::Decimal, Double) => Decimal(30, 15),
            (Kind::Decimal, _) => {
                let (precision, scale) = decimal::shape(given);
                Decimal(precision, scale)
            }
            (Kind::Struct, Void) => Struct(&[]),
            (Kind::YearMonth, Void) => YearMonth(Unit::Year, Unit::Month),
            (Kind::DayTime, Void) => DayTime(Unit::Day, Unit::Second),
            _ => return None,
        })
    }
}
