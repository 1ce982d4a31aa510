//! What a scan has to do for each column.

use super::{cells::kernel_for, format::Csv, kernel::Kernel};
use crate::{
    Column, Type,
    scan::{Mode, Role, Source, Table},
};

pub(super) struct Tasks {
    /// The fields that are read or checked, in the schema's order.
    pub fields: Vec<Task>,
    /// Where the columns with these roles are in a batch, if the query reads them.
    pub whole: Option<usize>,
    pub corrupt: Option<usize>,
    pub rescued: Option<usize>,
    /// How many columns the query reads.
    pub width: usize,
    /// Whether a malformed record may give a row, and so needs its values.
    pub keeps_malformed: bool,
}

pub(super) struct Task {
    pub column: Column,
    /// Which of the schema's fields it is.
    pub field: usize,
    /// Where its values go in a batch. Those that are only checked share a place after the others.
    pub cells: usize,
    pub kernel: Kernel,
}

impl Tasks {
    pub fn new(table: &Table, source: &Source<Csv>) -> Tasks {
        let width = table.columns.iter().filter(|slot| slot.is_read).count();
        let place = |position: usize| table.columns[..position].iter().filter(|slot| slot.is_read).count();
        let [whole, corrupt, rescued] =
            [Role::Whole, Role::Corrupt, Role::Rescued].map(|role| table.wanted(role).map(place));
        let (checks_unread, mut read, mut fields) = (source.checks_unread_columns(), 0.., Vec::new());
        let slots = table.columns.iter().map(|slot| (slot, slot.is_read.then(|| read.next()).flatten()));
        for (field, (slot, cells)) in slots.filter(|(slot, _)| slot.role == Role::Field).enumerate() {
            let (column, kernel) = (slot.column, kernel_for(slot.column.ty, &source.framing.rules));
            let can_fail = kernel != Kernel::Text && column.ty != Type::Void;
            if slot.is_read || !column.nullable || checks_unread && can_fail {
                fields.push(Task { column, field, cells: cells.unwrap_or(width), kernel });
            }
        }
        Tasks { fields, whole, corrupt, rescued, width, keeps_malformed: source.options().mode == Mode::Permissive }
    }
}
