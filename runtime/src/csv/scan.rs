//! A scan of CSV files, and what it has to do for each column.

use fearless_simd::Level;

use super::{
    block::Block,
    cells::{Batch, Cells, Spare, kernel_for},
    format::Csv,
    kernel::Kernel,
    walk::Walk,
};
use crate::{
    Column, Context, Options, Result, Type, Worker,
    scan::{Divisible, File, Role, Source, Table},
    simd,
};

pub struct Scan {
    pub(super) source: Source<Csv>,
    /// The fields that are read or checked, in the schema's order.
    pub(super) tasks: Vec<Task>,
    /// Where the columns with these roles are in a batch, if the query reads them.
    pub(super) whole: Option<usize>,
    pub(super) corrupt: Option<usize>,
    pub(super) rescued: Option<usize>,
    /// `None` leaves all to the plain parser.
    pub(super) level: Option<Level>,
    /// How many columns the query reads.
    width: usize,
}

pub(super) struct Task {
    pub column: Column,
    /// Which of the schema's fields it is.
    pub field: usize,
    /// Where its values go in a batch. Those that are only checked share a place after the others.
    pub cells: usize,
    pub kernel: Kernel,
}

impl Scan {
    pub fn open(context: &Context, table: &Table, options: &Options) -> Result<Scan> {
        let fields = table.columns.iter().filter(|slot| slot.role == Role::Field).map(|slot| slot.column);
        let is_variant = table.columns.iter().any(|slot| slot.role == Role::Whole);
        let csv = Csv { columns: (!is_variant).then(|| fields.collect()), ..Csv::new(options)? };
        let source = Source::open(context, table, options, csv)?;

        let width = table.columns.iter().filter(|slot| slot.is_read).count();
        let place = |position: usize| table.columns[..position].iter().filter(|slot| slot.is_read).count();
        let [whole, corrupt, rescued] =
            [Role::Whole, Role::Corrupt, Role::Rescued].map(|role| table.wanted(role).map(place));
        let (checks_unread, mut read, mut tasks) = (source.checks_unread_columns(), 0.., Vec::new());
        let slots = table.columns.iter().map(|slot| (slot, slot.is_read.then(|| read.next()).flatten()));
        for (field, (slot, cells)) in slots.filter(|(slot, _)| slot.role == Role::Field).enumerate() {
            let (column, kernel) = (slot.column, kernel_for(slot.column.ty, &source.framing.rules));
            let can_fail = kernel != Kernel::Text && column.ty != Type::Void;
            if slot.is_read || !column.nullable || checks_unread && can_fail {
                tasks.push(Task { column, field, cells: cells.unwrap_or(width), kernel });
            }
        }
        Ok(Scan { source, tasks, whole, corrupt, rescued, level: Some(simd::level()), width })
    }

    /// Leaves out the files for which `wanted` is false, unopened.
    pub fn keep_files(mut self, wanted: &mut dyn FnMut(&File) -> Result<bool>) -> Result<Scan> {
        self.source.keep_files(wanted).map(|()| self)
    }

    pub fn divisible(&self) -> Divisible<'_> {
        self.source.divisible()
    }

    pub fn pieces(&self) -> usize {
        self.source.pieces()
    }

    /// Gives `visit` this thread's share of the records.
    pub fn each_block(&self, worker: &Worker, visit: &mut dyn FnMut(&mut Block) -> Result<()>) -> Result<()> {
        let mut columns = Vec::new();
        self.source.each_piece(worker, &mut |piece, layout, scratch| {
            columns.resize_with(self.width + 1, || Cells::NULLS);
            let rescues_all = self.rescued.is_some() && layout.places.len() < layout.names.len();
            let level = self.level.filter(|_| self.whole.is_none() && !rescues_all);
            let walk = Walk::new(&self.source.framing, layout, piece.text, scratch, level);
            let batch = Batch { columns: std::mem::take(&mut columns), text: "", spare: Spare::default() };
            let mut block = Block::new(self, piece, walk, batch);
            let outcome = visit(&mut block);
            columns = block.finish(outcome)?;
            Ok(())
        })
    }
}
