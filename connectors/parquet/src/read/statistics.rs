//! Tells from a row group's statistics that the query wants none of its rows. What is in doubt counts as not known.

use arrow_schema::{DataType, Field};
use parquet::{
    arrow::arrow_reader::statistics::StatisticsConverter,
    basic::{ColumnOrder, Type as Physical},
    file::{
        metadata::{FileMetaData, ParquetMetaData, RowGroupMetaData},
        statistics::Statistics,
    },
};
use sparkql_arrow::read::{Condition, Reading, Scan, Summary};

use super::layout::Layout;

const ONLY_NULLS: Summary = Summary { least: None, greatest: None, may_have_nulls: true, may_have_values: false };

pub(super) fn may_match(scan: &Scan, layout: &Layout, file: &ParquetMetaData, group: &RowGroupMetaData) -> bool {
    scan.conditions().iter().all(|condition| match layout.leaf(condition.column, condition.fields) {
        None | Some((_, _, Reading::Nulls)) => condition.may_hold(&ONLY_NULLS, &Reading::Nulls),
        Some((leaf, field, reading)) => may_hold(condition, reading, field, leaf, file.file_metadata(), group),
    })
}

fn may_hold(
    condition: &Condition,
    reading: &Reading,
    field: &Field,
    leaf: usize,
    file: &FileMetaData,
    group: &RowGroupMetaData,
) -> bool {
    let (Reading::Scalar { .. }, Some(statistics)) = (reading, group.column(leaf).statistics()) else { return true };
    let converter = StatisticsConverter::from_column_index(leaf, field, file.schema_descr()).ok();
    let converter = converter.filter(|_| has_sound_bounds(statistics, field.data_type(), leaf, file));
    // Writers leave NaN out of their bounds, and to Spark it is the greatest number.
    let may_have_nan = field.data_type().is_floating() && statistics.nan_count_opt() != Some(0);
    let least = converter.as_ref().and_then(|it| it.row_group_mins([group]).ok());
    let greatest = converter.filter(|_| !may_have_nan).and_then(|it| it.row_group_maxes([group]).ok());
    // Those who have miscounted the nulls within a struct have counted too few.
    let is_counted = |count: i64| statistics.null_count_opt() == count.try_into().ok();
    let summary = Summary {
        least: least.as_deref(),
        greatest: greatest.as_deref(),
        may_have_nulls: !is_counted(0) || !condition.fields.is_empty(),
        may_have_values: !is_counted(group.num_rows()),
    };
    condition.may_hold(&summary, reading)
}

/// Whether the writer ordered the values as SQL does. Old ones compared all bytes and numbers as signed.
fn has_sound_bounds(statistics: &Statistics, ty: &DataType, leaf: usize, file: &FileMetaData) -> bool {
    let order = file.column_order(leaf);
    let is_ordered_by_type = matches!(order, ColumnOrder::TYPE_DEFINED_ORDER(_)) && !statistics.is_min_max_deprecated();
    match statistics.physical_type() {
        _ if order == ColumnOrder::UNKNOWN => false,
        Physical::INT96 => false,
        Physical::BOOLEAN | Physical::FLOAT | Physical::DOUBLE => true,
        Physical::INT32 | Physical::INT64 => is_ordered_by_type || !ty.is_unsigned_integer(),
        Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY => {
            // Before Arrow 4.0, its C++ writer misordered the bytes of decimals.
            let is_old = file.created_by().is_some_and(|writer| writer.starts_with("parquet-cpp version"));
            is_ordered_by_type && !(is_old && ty.is_numeric())
        }
    }
}
