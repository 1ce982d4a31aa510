//! The cells that have arrived, in whatever order. They spill, as an operator's rows do.

use std::{collections::HashMap, sync::Arc};

use super::message::{Kind, Label, Origin};
use crate::{
    Context, Result,
    operator::{
        Stored,
        spill::{Chunk, Spill},
    },
};

pub struct Inbox {
    spill: Arc<Spill>,
    cells: HashMap<(Kind, Origin), Vec<(u32, Chunk)>>,
}

impl Inbox {
    pub fn new(context: &Context) -> Inbox {
        Inbox { spill: Arc::new(Spill::new(context)), cells: HashMap::new() }
    }

    pub fn add(&mut self, label: Label, contents: &[u8]) -> Result<()> {
        let chunk = self.spill.keep(contents)?;
        self.cells.entry((label.kind, label.origin)).or_default().push((label.number, chunk));
        Ok(())
    }

    /// Shows `visit` the cells of one kind and origin, in the order that they were sent.
    pub fn each(
        &mut self,
        kind: Kind,
        origin: Origin,
        visit: &mut dyn FnMut(Label, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let (Some(cells), mut buffer) = (self.cells.get_mut(&(kind, origin)), Vec::new()) else { return Ok(()) };
        cells.sort_by_key(|&(number, _)| number);
        cells.iter().try_for_each(|&(number, ref chunk)| {
            visit(Label { kind, origin, number }, self.spill.read(chunk, &mut buffer)?)
        })
    }

    /// Takes out the cells of one kind and origin, in the order that they were sent.
    pub fn remove(&mut self, kind: Kind, origin: Origin) -> Vec<Chunk> {
        let mut cells = self.cells.remove(&(kind, origin)).unwrap_or_default();
        cells.sort_by_key(|&(number, _)| number);
        cells.into_iter().map(|(_, chunk)| chunk).collect()
    }

    /// Takes out the rows of each of `origins` in turn.
    pub fn rows(&mut self, origins: &[Origin]) -> Stored {
        let chunks = origins.iter().flat_map(|&origin| self.remove(Kind::Rows, origin)).collect();
        Stored::of_chunks(self.spill.clone(), chunks)
    }
}
