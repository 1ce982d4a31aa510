//! A scan of CSV files.

use fearless_simd::Level;

use super::{
    block::Block,
    cells::{Batch, Cells, Spare},
    format::Csv,
    tasks::Tasks,
    walk::Walk,
};
use crate::{
    Context, Options, Result, Worker,
    scan::{Divisible, File, Role, Source, Table},
    simd,
};

pub struct Scan {
    source: Source<Csv>,
    tasks: Tasks,
    /// `None` leaves all to the plain parser.
    pub(super) level: Option<Level>,
}

impl Scan {
    pub fn open(context: &Context, table: &Table, options: &Options) -> Result<Scan> {
        let fields = table.columns.iter().filter(|slot| slot.role == Role::Field).map(|slot| slot.column);
        let is_variant = table.columns.iter().any(|slot| slot.role == Role::Whole);
        let csv = Csv { columns: (!is_variant).then(|| fields.collect()), ..Csv::new(options)? };
        let source = Source::open(context, table, options, csv)?;
        Ok(Scan { tasks: Tasks::new(table, &source), source, level: Some(simd::level()) })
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
            columns.resize_with(self.tasks.width + 1, || Cells::NULLS);
            let rescues_all = self.tasks.rescued.is_some() && layout.places.len() < layout.names.len();
            let level = self.level.filter(|_| self.tasks.whole.is_none() && !rescues_all);
            let walk = Walk::new(&self.source.framing, layout, piece.text, scratch, level);
            let batch = Batch { columns: std::mem::take(&mut columns), text: "", spare: Spare::default() };
            let mut block = Block::new(&self.tasks, piece, walk, batch);
            let outcome = visit(&mut block);
            columns = block.finish(outcome)?;
            Ok(())
        })
    }
}
