//! Functions that make, inspect and edit variants.

use super::{Argument, NotNull, functions};
use crate::{
    Arena, Error, List, Result, Type, Typed, Variant,
    variant::{self, Edit, Schema},
};

functions!(
    /// The variant that JSON text spells. The text must be strict JSON, and no object may repeat a key.
    #[sql("parse_json(STRICT STRING) -> VARIANT")]
    #[example(r#"parse_json('{"b": 1.50, "a": [true]}')"#, r#"{"a":[true],"b":1.5}"#)]
    pub fn parse_json<'a>(text: &'a str, arena: &'a Arena) -> Result<Variant<'a>> {
        Variant::parse(text, arena).map_err(|refusal| refusal.error(text))
    }

    /// As `parse_json`, but null for text that it refuses.
    #[sql("try_parse_json(STRICT STRING) -> VARIANT")]
    #[example("try_parse_json('[1, 2')", "NULL")]
    pub fn try_parse_json<'a>(text: &'a str, arena: &'a Arena) -> Option<Variant<'a>> {
        Variant::parse(text, arena).ok()
    }

    /// The part of a variant at a path. The compiler adds the cast.
    #[sql("variant_get(VARIANT, STRICT STRING) -> VARIANT")]
    pub fn variant_get<'a>(variant: Variant<'a>, path: &crate::variant::Path) -> Option<Variant<'a>> {
        path.follow(variant)
    }

    /// The members that a JSON array names. The optimiser calls this in place of many paths.
    #[sql("variant_members(VARIANT, CONST STRING) -> ARRAY<VARIANT>")]
    pub fn variant_members<'a>(object: Variant<'a>, names: &crate::variant::Names, arena: &'a Arena) -> List<'a> {
        names.find(object, arena)
    }

    /// Whether a variant is JSON's `null`. It is false for SQL's null.
    #[sql("is_variant_null(VARIANT) -> BOOLEAN")]
    #[example(r#"is_variant_null(parse_json('{"a": null}'):a)"#, "true")]
    #[inline]
    pub fn is_variant_null(variant: Option<Variant>) -> bool {
        variant.is_some_and(Variant::is_null)
    }

    /// Whether a variant's encoding is sound. Each variant is checked as it is read, so any that gets here is.
    #[sql("is_valid_variant(VARIANT) -> BOOLEAN")]
    #[example("is_valid_variant(parse_json('[1]'))", "true")]
    pub fn is_valid_variant(_variant: Variant) -> bool {
        true
    }

    /// The type of what a variant holds, as text.
    #[sql("schema_of_variant(VARIANT) -> STRING")]
    #[example(r#"schema_of_variant(parse_json('{"a": [1, null]}'))"#, "OBJECT<a: ARRAY<BIGINT>>")]
    pub fn schema_of_variant<'a>(variant: Variant<'a>, arena: &'a Arena) -> &'a str {
        let mut schema = Schema::default();
        schema.add(variant, arena);
        arena.str(&schema.to_string())
    }

    /// A struct, an array or a map as a variant. Structs and maps become objects, so a map's keys must be strings.
    #[sql("to_variant_object(ANY) -> ?")]
    #[typed(object_type)]
    #[example("to_variant_object(named_struct('b', 1, 'a', array('x')))", r#"{"a":["x"],"b":1}"#)]
    pub fn to_variant_object<'a>(value: NotNull<Typed<'a>>, arena: &'a Arena) -> Result<Variant<'a>> {
        Variant::of(value, arena)
    }

    /// The variant with a new member, or with a new element before the one at the path. What is missing on the way is
    /// made. It fails if the key is taken, or if the path meets a value of another kind.
    #[sql("variant_insert(VARIANT, STRICT STRING, ANY) -> ?")]
    #[typed(edited_type)]
    #[example("variant_insert(parse_json('[1, 3]'), '$[1]', 2)", "[1,2,3]")]
    pub fn variant_insert<'a>(
        variant: Variant<'a>,
        path: &crate::variant::Target,
        value: NotNull<Typed<'a>>,
        arena: &'a Arena,
    ) -> Result<Variant<'a>> {
        Edit::Insert(Variant::of(value, arena)?).apply(variant, path, arena)
    }

    /// As `variant_insert`, but null if the variant does not fit the path.
    #[sql("try_variant_insert(VARIANT, STRICT STRING, ANY) -> ?")]
    #[typed(edited_type)]
    #[example(r#"try_variant_insert(parse_json('{"a": 1}'), '$.a', 2)"#, "NULL")]
    pub fn try_variant_insert<'a>(
        variant: Variant<'a>,
        path: &crate::variant::Target,
        value: NotNull<Typed<'a>>,
        arena: &'a Arena,
    ) -> Result<Option<Variant<'a>>> {
        Edit::Insert(Variant::of(value, arena)?).try_apply(variant, path, arena)
    }

    /// The variant with another value at the path. What is missing is made, unless `create_if_missing` is false. It
    /// fails if the path meets a value of another kind.
    #[sql("variant_set(VARIANT, STRICT STRING, ANY, create_if_missing: CONST BOOLEAN = true) -> ?")]
    #[typed(edited_type)]
    #[example("variant_set(parse_json('{}'), '$.a.b', 1)", r#"{"a":{"b":1}}"#)]
    pub fn variant_set<'a>(
        variant: Variant<'a>,
        path: &crate::variant::Target,
        value: NotNull<Typed<'a>>,
        creates: bool,
        arena: &'a Arena,
    ) -> Result<Variant<'a>> {
        setting(Variant::of(value, arena)?, creates).apply(variant, path, arena)
    }

    /// As `variant_set`, but null if the variant does not fit the path.
    #[sql("try_variant_set(VARIANT, STRICT STRING, ANY, create_if_missing: CONST BOOLEAN = true) -> ?")]
    #[typed(edited_type)]
    #[example("try_variant_set(parse_json('[]'), '$.a', 1)", "NULL")]
    pub fn try_variant_set<'a>(
        variant: Variant<'a>,
        path: &crate::variant::Target,
        value: NotNull<Typed<'a>>,
        creates: bool,
        arena: &'a Arena,
    ) -> Result<Option<Variant<'a>>> {
        setting(Variant::of(value, arena)?, creates).try_apply(variant, path, arena)
    }

    /// The variant with one more element in the array at the path, or as it was if nothing is there. It fails if the
    /// path meets a value of another kind.
    #[sql("variant_array_append(VARIANT, STRICT STRING, ANY) -> ?")]
    #[typed(edited_type)]
    #[example("variant_array_append(parse_json('[1]'), '$', 'x')", r#"[1,"x"]"#)]
    pub fn variant_array_append<'a>(
        variant: Variant<'a>,
        path: &crate::variant::Target,
        value: NotNull<Typed<'a>>,
        arena: &'a Arena,
    ) -> Result<Variant<'a>> {
        Edit::Append(Variant::of(value, arena)?).apply(variant, path, arena)
    }

    /// As `variant_array_append`, but null if the variant does not fit the path.
    #[sql("try_variant_array_append(VARIANT, STRICT STRING, ANY) -> ?")]
    #[typed(edited_type)]
    #[example("try_variant_array_append(parse_json('{}'), '$', 1)", "NULL")]
    pub fn try_variant_array_append<'a>(
        variant: Variant<'a>,
        path: &crate::variant::Target,
        value: NotNull<Typed<'a>>,
        arena: &'a Arena,
    ) -> Result<Option<Variant<'a>>> {
        Edit::Append(Variant::of(value, arena)?).try_apply(variant, path, arena)
    }

    /// The variant without the value at each path in turn. A path that is null, or leads nowhere, changes nothing.
    #[sql("variant_delete(VARIANT, STRICT STRING, STRICT STRING...) -> VARIANT")]
    #[example(r#"variant_delete(parse_json('{"a": 1, "b": [2, 3]}'), '$.a', '$.b[0]')"#, r#"{"b":[3]}"#)]
    pub fn variant_delete<'a>(
        variant: Variant<'a>,
        first: Option<&str>,
        others: &[Option<&str>],
        arena: &'a Arena,
    ) -> Result<Variant<'a>> {
        let mut paths = first.iter().chain(others.iter().flatten());
        paths.try_fold(variant, |variant, path| Edit::Delete.apply(variant, &*super::prepare(path)?, arena))
    }

    /// The variant without its null members and elements, at any depth. If `include_arrays` is false, elements stay.
    #[sql("variant_strip_nulls(VARIANT, include_arrays: CONST BOOLEAN = true) -> VARIANT")]
    #[example(r#"variant_strip_nulls(parse_json('{"a": null, "b": [null, 1]}'))"#, r#"{"b":[1]}"#)]
    pub fn variant_strip_nulls<'a>(variant: Variant<'a>, in_arrays: bool, arena: &'a Arena) -> Result<Variant<'a>> {
        variant::strip_nulls(variant, in_arrays, arena)
    }
);

fn setting(value: Variant, creates: bool) -> Edit {
    if creates { Edit::Set(value) } else { Edit::Replace(value) }
}

fn object_type(arguments: &[Argument]) -> Result<Type> {
    let ty = arguments[0].ty;
    let has_other_keys = ty.contains(&|ty| matches!(ty, Type::Map(key, _) if *key != Type::String));
    variant_unless(!ty.is_nested() || has_other_keys, ty)
}

fn edited_type(arguments: &[Argument]) -> Result<Type> {
    let ty = arguments[2].ty;
    variant_unless(ty.contains(&|ty| matches!(ty, Type::Map(..) | Type::Struct(_))), ty)
}

/// The variant type, unless a value of type `ty` is `refused` or holds an interval.
fn variant_unless(refused: bool, ty: Type) -> Result<Type> {
    if refused || ty.contains(&|ty| matches!(ty, Type::YearMonth(..) | Type::DayTime(..) | Type::Interval)) {
        let message = format!("this function cannot make a variant of {}", ty.sql());
        return Err(Error::new("DATATYPE_MISMATCH.CAST_WITHOUT_SUGGESTION", message));
    }
    Ok(Type::Variant)
}
