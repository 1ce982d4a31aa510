//! Which leaves of a file's schema a scan decodes.

use arrow_schema::{DataType, Field, FieldRef};
use parquet::{
    arrow::{FieldLevels, ProjectionMask, parquet_to_arrow_field_levels},
    schema::types::{SchemaDescPtr, SchemaDescriptor},
};
use sparkql_arrow::read::{Binding, Bound, Failure, Reading, Scan, inner_fields};

use super::{fields, spark::Calendars, undecodable};

pub(super) struct Layout {
    schema: SchemaDescPtr,
    calendars: Calendars,
    pub binding: Binding,
    /// For each column that is bound.
    pub projections: Vec<Option<Projection>>,
}

pub(super) struct Projection {
    /// Among all the file's leaves.
    pub first_leaf: usize,
    pub leaves: Vec<usize>,
    pub levels: FieldLevels,
    pub is_nested: bool,
    /// Whether it is needed to tell which rows a filter wants.
    pub is_tested: bool,
}

impl Layout {
    pub fn new(scan: &Scan, schema: SchemaDescPtr, calendars: Calendars) -> Result<Layout, Failure> {
        let columns = schema.root_schema().get_fields().iter().map(|column| column.get_basic_info());
        let names: Vec<_> = columns.map(|column| (column.name(), column.has_id().then(|| column.id()))).collect();
        let binding = Binding::new(scan, &names, &|at| fields::field(&fields::alone(&schema, at)?, calendars))?;
        let roots: Vec<_> = (0..schema.num_columns()).map(|leaf| schema.get_column_root_idx(leaf)).collect();
        let project = |(column, bound): (usize, &Option<Bound>)| {
            let Some(bound) = bound else { return Ok(None) };
            let first_leaf = roots.partition_point(|&root| root < bound.position);
            let mut tests = scan.conditions().iter().filter(|it| !it.is_for_join());
            let is_tested = tests.any(|it| it.column == column && it.fields.is_empty());
            Projection::new(&fields::alone(&schema, bound.position)?, bound, first_leaf, is_tested).map(Some)
        };
        let projections = binding.columns.iter().enumerate().map(project).collect::<Result<_, _>>()?;
        Ok(Layout { schema, calendars, binding, projections })
    }

    pub fn suits(&self, schema: &SchemaDescriptor, calendars: Calendars) -> bool {
        self.calendars == calendars && self.schema.root_schema() == schema.root_schema()
    }

    /// The leaf that these struct `fields` of a column lead to, unless the file lacks it.
    pub fn leaf(&self, column: usize, fields: &[usize]) -> Option<(usize, &Field, &Reading)> {
        let Bound { field, reading, .. } = self.binding.columns[column].as_ref()?;
        let mut found = (self.projections[column].as_ref()?.first_leaf, &**field, reading);
        for &position in fields {
            let (leaf, group, Reading::Struct(members)) = found else { return None };
            let ((name, reading), stored) = (members[position].as_ref()?, inner_fields(group.data_type()));
            let at = stored.iter().position(|field| field.name() == name)?;
            found = (leaf + count_leaves(&stored[..at]), &stored[at], reading);
        }
        Some(found)
    }
}

impl Projection {
    fn new(
        column: &SchemaDescriptor,
        bound: &Bound,
        first_leaf: usize,
        is_tested: bool,
    ) -> Result<Projection, Failure> {
        let mut leaves = Vec::new();
        add_leaves(&bound.field, Some(&bound.reading), 0, &mut leaves);
        let mask = ProjectionMask::leaves(column, leaves.iter().copied());
        let levels =
            parquet_to_arrow_field_levels(column, mask, Some(&[bound.field.clone()].into())).map_err(undecodable)?;
        let leaves = leaves.into_iter().map(|leaf| first_leaf + leaf).collect();
        Ok(Projection { first_leaf, leaves, levels, is_nested: bound.field.data_type().is_nested(), is_tested })
    }
}

fn count_leaves(fields: &[FieldRef]) -> usize {
    fields.iter().map(|field| count_leaves(inner_fields(field.data_type())).max(1)).sum()
}

/// Adds the leaves that `reading` needs of a field whose own start at `first`. With no reading, that is as few as
/// tell where the field is null.
fn add_leaves(field: &FieldRef, reading: Option<&Reading>, first: usize, leaves: &mut Vec<usize>) {
    let (inner, before) = (inner_fields(field.data_type()), leaves.len());
    let mut next = first;
    for (position, part) in inner.iter().enumerate() {
        let wanted = match reading {
            Some(Reading::Struct(members)) => {
                members.iter().flatten().find(|(name, _)| name == part.name()).map(|(_, reading)| reading)
            }
            Some(Reading::Array(element)) => Some(&**element),
            Some(Reading::Map(readings)) => readings.get(position),
            whole => whole,
        };
        // A map is decoded with both its sides, or not at all.
        if wanted.is_some() || matches!(field.data_type(), DataType::Map(..)) {
            add_leaves(part, wanted, next, leaves);
        }
        next += count_leaves(std::slice::from_ref(part));
    }
    match inner.first() {
        Some(part) if leaves.len() == before => add_leaves(part, None, first, leaves),
        Some(_) => {}
        None => leaves.push(first),
    }
}
