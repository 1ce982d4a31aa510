//! The name that Spark gives a column with no alias: its expression, spelled as Spark's own tree prints.

use sparkql_runtime::{Type, Unit, decimal, types::quote_if_needed};

use super::{
    block::{Block, Origin},
    folded,
    namespace::dotted,
    window,
};
use crate::{
    Result, plan,
    syntax::{
        self, BinaryOp, Call, Expr, ExprKind, FrameBound, FrameUnit, Ident, Literal, Name, PathStep, Tree, UnaryOp,
        with_stack,
    },
    typing,
};

/// Functions whose last arguments are shown even when they are left out: how many must be given, and the defaults.
const DEFAULTS: &[(&[&str], usize, &[&str])] = &[
    (&["substr", "substring"], 2, &["2147483647"]),
    (&["round", "bround"], 1, &["0"]),
    (&["split"], 2, &["-1"]),
    (&["overlay"], 3, &["-1"]),
    (&["regexp_replace"], 3, &["1"]),
    (&["regexp_extract", "regexp_extract_all", "locate", "position", "percentile"], 2, &["1"]),
    (&["regexp_instr"], 2, &["0"]),
    (&["lpad", "rpad"], 2, &[" "]),
    (&["instr"], 3, &["1"]),
    (&["vector_norm", "vector_normalize"], 1, &["2.0"]),
    (&["hmac"], 2, &["SHA-256"]),
    (&["variant_strip_nulls"], 1, &["true"]),
    (&["make_dt_interval"], 0, &["0", "0", "0", "0.000000"]),
    (&["make_ym_interval"], 0, &["0", "0"]),
    (&["array_sort"], 1, &[NULLS_LAST]),
    (&["replace"], 2, &[""]),
    (&["sentences"], 1, &["", ""]),
    (&["mask"], 1, &["X", "x", "n", "NULL"]),
    (&["str_to_map"], 1, &[",", ":"]),
    (&["sort_array"], 1, &["true"]),
    (&["months_between"], 2, &["true"]),
    (&["unix_timestamp"], 0, &["current_timestamp()", "yyyy-MM-dd HH:mm:ss"]),
    (&["to_unix_timestamp", "from_unixtime"], 1, &["yyyy-MM-dd HH:mm:ss"]),
    (&["percentile_approx", "approx_percentile"], 2, &["10000"]),
    (&["listagg", "string_agg"], 1, &["NULL"]),
    (&["lag", "lead"], 1, &["1", "NULL"]),
    (&["aggregate", "reduce"], 3, &["lambdafunction(namedlambdavariable(), namedlambdavariable())"]),
    (&["ntile"], 0, &["1"]),
    (&["variant_set", "try_variant_set"], 3, &["true"]),
    (&["make_interval", "try_make_interval"], 0, &["0", "0", "0", "0", "0", "0", "0.000000"]),
];

/// The comparator of an `array_sort` that is given none.
const NULLS_LAST: &str = "lambdafunction((IF(((namedlambdavariable() IS NULL) AND (namedlambdavariable() IS NULL)), 0, \
    (IF((namedlambdavariable() IS NULL), 1, (IF((namedlambdavariable() IS NULL), -1, \
    (IF((namedlambdavariable() < namedlambdavariable()), -1, \
    (IF((namedlambdavariable() > namedlambdavariable()), 1, 0)))))))))), \
    namedlambdavariable(), namedlambdavariable())";

/// Functions that show only this many arguments.
const SHORTENED: &[(&[&str], usize)] = &[
    (&["first", "first_value", "last", "last_value", "any_value", "approx_count_distinct", "mode"], 1),
    (&["from_json", "from_csv", "to_json", "to_csv", "schema_of_json", "schema_of_csv"], 1),
    (&["variant_get", "try_variant_get"], 2),
    (&["rank", "dense_rank", "percent_rank"], 0),
    (&["try_make_timestamp"], 6),
];

const IN_CAPITALS: &[&str] = &[
    "acos",
    "acosh",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "cbrt",
    "cos",
    "cosh",
    "cot",
    "csc",
    "degrees",
    "dense_rank",
    "e",
    "exp",
    "expm1",
    "hypot",
    "log",
    "log10",
    "log1p",
    "log2",
    "percent_rank",
    "pi",
    "power",
    "radians",
    "rank",
    "regexp",
    "regexp_like",
    "rlike",
    "sec",
    "signum",
    "sin",
    "sinh",
    "spark_partition_id",
    "sqrt",
    "tan",
    "tanh",
];

/// Functions that are casts, and so are not shown.
const CASTS: &[&str] = &[
    "bigint",
    "binary",
    "boolean",
    "date",
    "decimal",
    "double",
    "float",
    "int",
    "smallint",
    "string",
    "timestamp",
    "tinyint",
];

const LAMBDA_VARIABLE: &str = "namedlambdavariable()";

impl Block<'_, '_> {
    pub fn column_name(&mut self, expr: &Expr) -> Result<String> {
        let uncast = match &expr.kind {
            ExprKind::Cast { value, .. } => value,
            ExprKind::Call(call) if call.args.len() == 1 && CASTS.iter().any(|cast| call.name.is(cast)) => {
                &call.args[0]
            }
            _ => expr,
        };
        let own = match &uncast.kind {
            ExprKind::Name(name) => match self.find(&name.parts)? {
                // Spark sees a cast's field as an expression.
                Some((found, _)) if found.parts < name.parts.len() && !std::ptr::eq(uncast, expr) => None,

                None if bare_function(name).is_some() => None,
                _ => name.parts.last().map(|last| last.text.as_str()),
            },
            ExprKind::Path { steps, .. } => last_key(steps),
            _ => None,
        };
        own.map_or_else(|| self.pretty(expr), |own| Ok(own.to_owned()))
    }

    /// The value of a constant, as a string. `None` if the compiler does not compute it.
    pub fn spelled(&mut self, constant: &Expr) -> Result<Option<plan::Literal>> {
        let cast = ExprKind::Cast { value: Box::new(constant.clone()), ty: Type::String, or_null: false };
        typing::constant(&typing::expr(self, &Expr::new(cast, constant.span))?)
    }

    pub fn pretty(&mut self, expr: &Expr) -> Result<String> {
        Printer { block: self, variables: Vec::new() }.expr(expr)
    }
}

fn last_key(steps: &[PathStep]) -> Option<&str> {
    steps.iter().rev().find_map(|step| if let PathStep::Key(key) = step { Some(key.as_str()) } else { None })
}

/// The function that a name without parentheses calls, if no column has that name.
fn bare_function(name: &Name) -> Option<String> {
    let name = folded(&name.single()?.text);
    match name.as_str() {
        "user" | "session_user" => Some("current_user".to_owned()),
        "current_date" | "current_timestamp" | "current_user" | "localtimestamp" => Some(name),
        _ => None,
    }
}

struct Printer<'p, 'b, 'a> {
    block: &'p mut Block<'b, 'a>,
    /// The parameters of the lambdas around the current node.
    variables: Vec<Ident>,
}

impl Printer<'_, '_, '_> {
    fn expr(&mut self, expr: &Expr) -> Result<String> {
        with_stack(|| self.node(expr))
    }

    fn node(&mut self, expr: &Expr) -> Result<String> {
        Ok(match &expr.kind {
            ExprKind::Literal(literal) => self.literal(literal, expr)?,
            ExprKind::Parameter(name) => format!(":{}", name.text),
            ExprKind::Name(name) => self.name(name)?,
            ExprKind::Star { .. } => self.list([expr])?.join(", "),
            ExprKind::Field { base, name } => field(&self.expr(base)?, self.type_of(base), name),
            ExprKind::Subscript { base, index } => match (index.as_string(), self.type_of(base)) {
                (Some(field), Some(Type::Struct(_) | Type::Array(Type::Struct(_)))) => {
                    format!("{}.{field}", self.expr(base)?)
                }
                _ => format!("{}[{}]", self.expr(base)?, self.expr(index)?),
            },
            ExprKind::Path { base, steps } => {
                let call =
                    format!("variant_get({}, ${})", self.expr(base)?, steps.iter().map(step).collect::<String>());
                last_key(steps).map_or(call.clone(), |key| format!("{call} AS {}", quote_if_needed(key)))
            }
            ExprKind::Unary(UnaryOp::Not, value) => format!("(NOT {})", self.expr(value)?),
            ExprKind::Unary(UnaryOp::Minus, value) => format!("(- {})", self.expr(value)?),
            ExprKind::Unary(UnaryOp::Plus, value) => format!("(+ {})", self.expr(value)?),
            ExprKind::Unary(UnaryOp::BitNot, value) => format!("~{}", self.expr(value)?),
            ExprKind::Binary(op, left, right) => self.binary(*op, left, right)?,
            ExprKind::And(terms) => balanced(&self.list(terms)?, "AND"),
            ExprKind::Or(terms) => balanced(&self.list(terms)?, "OR"),
            ExprKind::IsNull { value, negated } => {
                format!("({} IS {}NULL)", self.expr(value)?, if *negated { "NOT " } else { "" })
            }
            ExprKind::IsBoolean { value, expected } => format!("({} <=> {expected})", self.expr(value)?),
            ExprKind::Between { value, low, high } => {
                format!("between({})", self.list([&**value, low, high])?.join(", "))
            }
            ExprKind::InList { value, list } => format!("({} IN ({}))", self.expr(value)?, self.list(list)?.join(", ")),
            ExprKind::InQuery { value, query } => {
                format!("({} IN ({}))", self.expr(value)?, self.subquery("listquery", query))
            }
            ExprKind::Like { value, pattern, escape, ignore_case } => {
                let (value, pattern) = (self.expr(value)?, self.expr(pattern)?);
                match escape.filter(|&escape| escape != '\\') {
                    _ if *ignore_case => format!("ilike({value}, {pattern})"),
                    Some(escape) => format!("{value} LIKE {pattern} ESCAPE '{escape}'"),
                    None => format!("{value} LIKE {pattern}"),
                }
            }
            ExprKind::LikeMany { value, patterns, all, negated, ignore_case } => {
                let (value, not) = (self.expr(value)?, if *negated { "not" } else { "" });
                if !patterns.exists(|part: &Expr| matches!(part.kind, ExprKind::Name(_))) {
                    let value = if *ignore_case { format!("lower({value})") } else { value };
                    return Ok(format!("{not}like{}({value})", if *all { "all" } else { "any" }));
                }
                let tests = self.list(patterns)?.into_iter().map(|pattern| {
                    let test = if *ignore_case {
                        format!("ilike({value}, {pattern})")
                    } else {
                        format!("{value} LIKE {pattern}")
                    };
                    if *negated { format!("(NOT {test})") } else { test }
                });
                tests.reduce(|a, b| format!("({a} {} {b})", if *all { "AND" } else { "OR" })).unwrap_or_default()
            }
            ExprKind::Case { operand, branches, otherwise } => {
                self.case(operand.as_deref(), branches, otherwise.as_deref())?
            }
            ExprKind::Cast { value, ty, .. } if ty.is_nested() => self.expr(value)?,
            ExprKind::Cast { value, ty, or_null } => {
                format!("{}CAST({} AS {})", if *or_null { "TRY_" } else { "" }, self.expr(value)?, ty.sql())
            }
            ExprKind::Collate { value, collation } => {
                format!("collate({}, {})", self.expr(value)?, dotted(&collation.parts))
            }
            ExprKind::Struct(items) => self.structure(items)?,
            ExprKind::Call(call) => self.call(call)?,
            ExprKind::Lambda { parameters, body } => {
                self.variables.extend_from_slice(parameters);
                let body = self.expr(body)?;
                self.variables.truncate(self.variables.len() - parameters.len());
                format!("lambdafunction({body}, {})", vec![LAMBDA_VARIABLE; parameters.len()].join(", "))
            }
            ExprKind::Subquery(query) => self.subquery("scalarsubquery", query),
            ExprKind::Exists(query) => self.subquery("exists", query),
        })
    }

    /// Each of `exprs`, with stars expanded.
    fn list<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Result<Vec<String>> {
        let mut list = Vec::new();
        for expr in exprs {
            if let ExprKind::Star { qualifier, except } = &expr.kind {
                list.extend(
                    self.block.expand_star(qualifier, except, expr.span)?.iter().map(|each| each.name.to_owned()),
                );
            } else {
                list.push(self.expr(expr)?);
            }
        }
        Ok(list)
    }

    fn type_of(&self, expr: &Expr) -> Option<Type> {
        self.block.types.get(&std::ptr::from_ref(expr)).copied()
    }

    fn is_variable(&self, name: &Name) -> bool {
        self.variables.iter().any(|variable| variable.is(&name.parts[0].text))
    }

    fn literal(&mut self, literal: &Literal, expr: &Expr) -> Result<String> {
        let value = typing::expr(self.block, expr)?;
        if let Some(plan::Literal::Bytes(bytes)) = value.as_literal() {
            return Ok(format!("X'{}'", bytes.iter().map(|byte| format!("{byte:02X}")).collect::<String>()));
        }
        if let (Some(&plan::Literal::Integer(digits)), Type::Decimal(_, scale)) = (value.as_literal(), value.ty) {
            let mut text = String::new();
            decimal::write_scientific(&mut text, digits, scale);
            return Ok(text);
        }
        let Some(plan::Literal::Str(text)) = self.block.spelled(expr)? else { return Ok(literal.to_string()) };
        Ok(match value.ty {
            Type::Date | Type::Timestamp | Type::TimestampNtz | Type::Interval => {
                format!("{} '{text}'", value.ty.sql())
            }
            _ => text,
        })
    }

    fn name(&mut self, name: &Name) -> Result<String> {
        let parts = name.parts.as_slice();
        if self.is_variable(name) {
            return Ok(parts[1..]
                .iter()
                .fold(LAMBDA_VARIABLE.to_owned(), |base, field| format!("{base}.{}", field.text)));
        }
        let Some((found, origin)) = self.block.find(parts)? else {
            if let Some(function) = bare_function(name) {
                return Ok(format!("{function}()"));
            }
            return Ok(self.variable(name)?.unwrap_or_else(|| dotted(parts)));
        };
        let column = found.attribute.column.name;
        let mut text = match (origin, found.attribute.qualifier) {
            (Origin::LateralAlias, _) => return Ok(format!("lateralAliasReference({})", dotted(parts))),
            (Origin::Outer, Some(table)) => format!("outer({table}.{column})"),
            (Origin::Outer, None) => format!("outer({column})"),
            (Origin::Local, _) => column.to_owned(),
        };
        for end in found.parts..parts.len() {
            text = field(&text, Some(found.value(&parts[..end])?.ty), &parts[end]);
        }
        Ok(text)
    }

    /// A variable is shown with its value.
    fn variable(&mut self, name: &Name) -> Result<Option<String>> {
        let (Some(only), Some(value)) = (name.single(), self.block.resolver.variable(name)?) else { return Ok(None) };
        if value.ty.is_nested() || value.as_literal().is_none() {
            return Ok(None);
        }
        let spelled = self.block.spelled(&Expr::name(name.clone()))?;
        let text = if let Some(plan::Literal::Str(text)) = &spelled { text.clone() } else { "NULL".to_owned() };
        let literal = match value.ty {
            ty if spelled == Some(plan::Literal::Null) => format!("CAST(NULL AS {})", ty.sql()),
            Type::String => format!("'{text}'"),
            Type::Date | Type::Timestamp | Type::TimestampNtz => format!("{} '{text}'", value.ty.sql()),
            Type::TinyInt => text + "Y",
            Type::SmallInt => text + "S",
            Type::BigInt => text + "L",
            Type::Double => text + "D",
            Type::Decimal(..) => text + "BD",
            _ => text,
        };
        Ok(Some(format!("variablereference(system.session.{}={literal})", folded(&only.text))))
    }

    fn binary(&mut self, op: BinaryOp, left: &Expr, right: &Expr) -> Result<String> {
        let (a, b) = (self.expr(left)?, self.expr(right)?);
        Ok(match op {
            BinaryOp::Concat => format!("concat({a}, {b})"),
            BinaryOp::NotEqual => format!("(NOT ({a} = {b}))"),
            BinaryOp::Add | BinaryOp::Subtract => sum(op, (&a, self.type_of(left)), (&b, self.type_of(right))),
            _ => format!("({a} {} {b})", op.symbol()),
        })
    }

    fn case(&mut self, operand: Option<&Expr>, branches: &[(Expr, Expr)], otherwise: Option<&Expr>) -> Result<String> {
        let operand = operand.map(|operand| self.expr(operand)).transpose()?;
        let mut text = "CASE".to_owned();
        for (when, then) in branches {
            let (when, then) = (self.expr(when)?, self.expr(then)?);
            text += &match &operand {
                Some(operand) => format!(" WHEN ({operand} = {when}) THEN {then}"),
                None => format!(" WHEN {when} THEN {then}"),
            };
        }
        if let Some(otherwise) = otherwise {
            text += &format!(" ELSE {}", self.expr(otherwise)?);
        }
        Ok(text + " END")
    }

    fn structure(&mut self, items: &[syntax::Item]) -> Result<String> {
        let mut fields = Vec::new();
        for item in items {
            let values = self.list([&item.expr])?.join(", ");
            fields.push(
                item.aliases
                    .first()
                    .map_or(values.clone(), |alias| format!("{values} AS {}", quote_if_needed(&alias.text))),
            );
        }
        Ok(format!("struct({})", fields.join(", ")))
    }

    fn subquery(&self, kind: &str, query: &syntax::Query) -> String {
        let outer = self.block.correlations.get(&std::ptr::from_ref(query));
        format!("{kind}({})", outer.map(|names| names.join(", ")).unwrap_or_default())
    }

    fn call(&mut self, call: &Call) -> Result<String> {
        let name = folded(&call.name.text);
        let counts_rows =
            name == "count" && !call.distinct && matches!(call.args[..], [Expr { kind: ExprKind::Star { .. }, .. }]);
        let given = call.args.iter().chain(call.named.iter().map(|(_, value)| value));
        let mut args = if counts_rows { vec!["1".to_owned()] } else { self.list(given)? };
        let name = self.overload(&name, call, &mut args).to_owned();
        if let Some((_, required, defaults)) = DEFAULTS.iter().find(|(names, ..)| names.contains(&name.as_str()))
            && let Some(given) = args.len().checked_sub(*required)
        {
            args.extend(defaults.iter().skip(given).map(|&default| default.to_owned()));
        }
        if let Some(&(_, shown)) = SHORTENED.iter().find(|(names, _)| names.contains(&name.as_str())) {
            args.truncate(shown);
        }
        let mut text = applied(&name, &args, call.distinct);
        if call.respect_nulls && super::aggregate::collects(&name) {
            text += " RESPECT NULLS";
        }
        if name == "nth_value" && call.ignore_nulls {
            text += " ignore nulls";
        }
        if let ("mode", [key]) = (name.as_str(), call.within_group.as_slice()) {
            // Spark shows the direction the wrong way round.
            let key = syntax::SortKey { descending: !key.descending, ..key.clone() };
            text += &format!(" WITHIN GROUP (ORDER BY {})", self.sort_keys(&[key], false)?);
        } else if name == "mode" && call.args.get(1).is_some_and(|flag| flag.to_string().eq_ignore_ascii_case("true")) {
            text = format!("mode() WITHIN GROUP (ORDER BY {} DESC)", args[0]);
        } else if !call.within_group.is_empty() {
            let keys = self.sort_keys(&call.within_group, name.ends_with("agg"))?;
            text += &format!(" WITHIN GROUP (ORDER BY {keys})");
        }
        if let Some(filter) = &call.filter {
            text += &format!(" FILTER (WHERE {})", self.expr(filter)?);
        }
        if let Some(over) = &call.over {
            text += &format!(" OVER ({})", self.window(&name, &args, over)?);
        }
        Ok(text)
    }

    /// The function that Spark picks for `call` by its arguments, with `args` made into that function's.
    fn overload<'n>(&self, name: &'n str, call: &Call, args: &mut Vec<String>) -> &'n str {
        let types: Vec<_> = call.args.iter().map(|arg| self.type_of(arg)).collect();
        match (name, types.as_slice()) {
            ("to_char" | "to_varchar", [Some(Type::Date | Type::Timestamp | Type::TimestampNtz), _]) => {
                return "date_format";
            }
            ("to_char" | "to_varchar", [Some(Type::Binary), _]) => {
                let Some(format) = ["base64", "hex"].into_iter().find(|format| args[1] == *format) else {
                    return "decode";
                };
                args.truncate(1);
                return if name == "to_char" { format } else { name };
            }
            ("string_agg", _) if !call.within_group.is_empty() => return "listagg",
            ("to_varchar", _) => return "to_char",
            ("lpad" | "rpad", [Some(Type::Binary), _]) => args.push("X'00'".to_owned()),
            ("time_bucket", [_, Some(ty)]) => {
                let ty = if *ty == Type::TimestampNtz { *ty } else { Type::Timestamp };
                args.push(format!("{} '1970-01-01 00:00:00'", ty.sql()));
            }
            ("convert_timezone", [_, _]) => args.insert(0, "current_timezone()".to_owned()),
            ("assert_true", [_]) => args.push(format!("'{}' is not true!", args[0])),
            _ => {}
        }
        name
    }

    /// Unless `in_full`, only what is not the default is shown.
    fn sort_keys(&mut self, keys: &[syntax::SortKey], in_full: bool) -> Result<String> {
        let mut texts = Vec::new();
        for key in keys {
            let direction = if key.descending {
                " DESC"
            } else if in_full {
                " ASC"
            } else {
                ""
            };
            let nulls = if !in_full {
                ""
            } else if key.nulls_first {
                " NULLS FIRST"
            } else {
                " NULLS LAST"
            };
            texts.push(format!("{}{direction}{nulls}", self.expr(&key.expr)?));
        }
        Ok(texts.join(", "))
    }

    fn window(&mut self, function: &str, args: &[String], over: &syntax::Window) -> Result<String> {
        let spec = window::spec(over, self.block.named_windows)?;
        let mut text = String::new();
        if !spec.partition_by.is_empty() {
            text += &format!("PARTITION BY {} ", self.list(spec.partition_by)?.join(", "));
        }
        if !spec.order_by.is_empty() {
            text += &format!("ORDER BY {} ", self.sort_keys(spec.order_by, true)?);
        }
        let frame = match (spec.frame, function) {
            (Some(frame), _) => {
                let unit = if frame.unit == FrameUnit::Rows { "ROWS" } else { "RANGE" };
                format!("{unit} BETWEEN {} AND {}", self.bound(&frame.start)?, self.bound(&frame.end)?)
            }
            (None, "lag" | "lead") => {
                let offset = args[1].parse().map_or(0, |offset: i64| if function == "lag" { -offset } else { offset });
                format!("ROWS BETWEEN {offset} FOLLOWING AND {offset} FOLLOWING")
            }
            (None, "row_number" | "rank" | "dense_rank" | "percent_rank" | "ntile") => {
                "ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW".to_owned()
            }
            (None, _) if spec.order_by.is_empty() => {
                "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING".to_owned()
            }
            (None, _) => "RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW".to_owned(),
        };
        Ok(text + &frame)
    }

    fn bound(&mut self, bound: &FrameBound) -> Result<String> {
        Ok(match bound {
            FrameBound::Preceding(amount) => format!("{} PRECEDING", self.expr(amount)?),
            FrameBound::Following(amount) => format!("{} FOLLOWING", self.expr(amount)?),
            other => other.to_string(),
        })
    }
}

/// `a + b` or `a - b`, which on a date or a time is another function.
fn sum(op: BinaryOp, (a, left): (&str, Option<Type>), (b, right): (&str, Option<Type>)) -> String {
    let (adds, symbol) = (op == BinaryOp::Add, op.symbol());
    let is_interval = |ty: Option<Type>| matches!(ty, Some(Type::YearMonth(..) | Type::DayTime(..) | Type::Interval));
    match (left, right) {
        (Some(Type::Date), Some(days)) if days.is_integer() => {
            format!("date_{}({a}, {b})", if adds { "add" } else { "sub" })
        }
        (Some(days), Some(Type::Date)) if days.is_integer() => format!("date_add({b}, {a})"),
        (Some(Type::Date), Some(Type::DayTime(Unit::Day, Unit::Day))) => {
            let days = format!("extractansiintervaldays({b})");
            format!("date_add({a}, {})", if adds { days } else { format!("(- {days})") })
        }
        (_, Some(Type::Date | Type::Timestamp | Type::TimestampNtz)) if is_interval(left) => {
            sum(op, (b, right), (a, left))
        }
        _ if is_interval(right) && !is_interval(left) => format!("{a} {symbol} {b}"),
        _ => format!("({a} {symbol} {b})"),
    }
}

fn field(base: &str, ty: Option<Type>, name: &Ident) -> String {
    if matches!(ty, Some(Type::Map(..))) { format!("{base}[{}]", name.text) } else { format!("{base}.{}", name.text) }
}

fn step(step: &PathStep) -> String {
    match step {
        PathStep::Key(key) if quote_if_needed(key) == *key => format!(".{key}"),
        PathStep::Key(key) => format!("['{key}']"),
        PathStep::Index(index) => format!("[{index}]"),
    }
}

/// Spark's parser makes a balanced tree of a run of `AND` or `OR`.
fn balanced(terms: &[String], operator: &str) -> String {
    if terms.len() < 2 {
        return terms.concat();
    }
    let (left, right) = terms.split_at(terms.len().div_ceil(2));
    format!("({} {operator} {})", balanced(left, operator), balanced(right, operator))
}

fn applied(name: &str, args: &[String], distinct: bool) -> String {
    let list = args.join(", ");
    match (name, args) {
        (_, [value]) if CASTS.contains(&name) => value.clone(),
        ("if", _) => format!("(IF({list}))"),
        ("isnull", _) => format!("({list} IS NULL)"),
        ("isnotnull", _) => format!("({list} IS NOT NULL)"),
        ("like", [value, pattern]) => format!("{value} LIKE {pattern}"),
        ("extract" | "datepart", [field, value]) => format!("{name}({field} FROM {value})"),
        ("positive", [value]) => format!("(+ {value})"),
        ("trim", [cut, value]) => format!("TRIM(BOTH {cut} FROM {value})"),
        ("ltrim", [cut, value]) => format!("TRIM(LEADING {cut} FROM {value})"),
        ("rtrim", [cut, value]) => format!("TRIM(TRAILING {cut} FROM {value})"),
        ("log", [value]) => format!("LOG(E(), {value})"),
        ("ceil" | "floor", [value]) => format!("{}({value})", name.to_uppercase()),
        ("window" | "session_window", _) => name.to_owned(),
        ("dateadd", _) => format!("date_add({list})"),
        ("current_database", _) => "current_schema()".to_owned(),
        ("curdate", _) => "current_date()".to_owned(),
        ("array_agg", _) => applied("collect_list", args, distinct),
        _ if IN_CAPITALS.contains(&name) => format!("{}({list})", name.to_uppercase()),
        _ => format!("{name}({}{list})", if distinct { "DISTINCT " } else { "" }),
    }
}
