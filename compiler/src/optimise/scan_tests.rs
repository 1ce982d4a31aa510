//! Tells each scan of columnar files what the filter above it demands of single columns. The filter stays.

use sparkql_runtime::{Type, scan::Test};

use crate::plan::{ColumnTest, Comparison, Expr, Ids, Op, Plan, Query, Read, Scan};

pub fn tell_scans(query: &mut Query, _: &Ids) {
    query.plan.rewrite(&mut |plan| {
        if let Plan::Filter { input, condition } = plan
            && let Plan::Scan(scan) = &mut **input
            && scan.source.format.is_columnar()
            && !condition.is_volatile()
        {
            scan.tests = condition.clone().conjuncts().iter().filter_map(|part| test_in(part, scan)).collect();
        }
    });
}

fn test_in(condition: &Expr, scan: &Scan) -> Option<ColumnTest> {
    let test = |subject: &Expr, test, operands: &[Expr]| {
        let (column, fields) = place_of(subject, scan)?;
        let are_constant = operands.iter().all(|operand| operand.columns().is_empty());
        are_constant.then(|| ColumnTest { column, fields, test, operands: operands.to_vec() })
    };
    match (&condition.op, &condition.args[..]) {
        (Op::IsNull, [subject]) => test(subject, Test::Null, &[]),
        (Op::Not, [inner]) if inner.op == Op::IsNull => test(&inner.args[0], Test::NotNull, &[]),
        (Op::In, [subject, candidates @ ..]) => test(subject, Test::Among, candidates),
        // This is `IN (:list)`.
        (Op::Call(function), [list, subject]) if function.path.ends_with("::array_contains") => {
            test(subject, Test::Among, std::slice::from_ref(list))
        }
        (Op::Compare(comparison), sides @ [left, right]) => {
            let (forwards, backwards) = match comparison {
                Comparison::Equal => (Test::Among, Test::Among),
                Comparison::Less => (Test::Less, Test::Greater),
                Comparison::LessOrEqual => (Test::AtMost, Test::AtLeast),
                Comparison::Greater => (Test::Greater, Test::Less),
                Comparison::GreaterOrEqual => (Test::AtLeast, Test::AtMost),
                Comparison::NotEqual | Comparison::Same => return None,
            };
            test(left, forwards, &sides[1..]).or_else(|| test(right, backwards, &sides[..1]))
        }
        _ => None,
    }
}

/// The column of the schema and the struct fields in it that `subject` is, if it is of a type with a plain order.
fn place_of(mut subject: &Expr, scan: &Scan) -> Option<(usize, Vec<usize>)> {
    if subject.ty.is_nested() || matches!(subject.ty, Type::Void | Type::Interval | Type::Variant) {
        return None;
    }
    while matches!(subject.op, Op::Cast(_)) && keeps_digits(subject.args[0].ty, subject.ty) {
        subject = &subject.args[0];
    }
    let mut fields = Vec::new();
    while let Op::Field(position) = subject.op {
        fields.insert(0, position);
        subject = &subject.args[0];
    }
    let wanted = subject.as_column()?;
    match scan.columns.iter().find(|(column, _)| column.id == wanted.id)? {
        &(_, Read::Data(position)) => Some((position, fields)),
        _ => None,
    }
}

/// Whether every value is held as the same number after the cast.
fn keeps_digits(from: Type, to: Type) -> bool {
    let digits = |ty| match ty {
        Type::TinyInt => Some((3, 0)),
        Type::SmallInt => Some((5, 0)),
        Type::Int => Some((10, 0)),
        Type::BigInt => Some((19, 0)),
        Type::Decimal(precision, scale) => Some((precision, scale)),
        _ => None,
    };
    let is_wider = digits(from).zip(digits(to)).is_some_and(|(from, to)| from.0 < to.0 && from.1 == to.1);
    is_wider || (from, to) == (Type::Float, Type::Double)
}
