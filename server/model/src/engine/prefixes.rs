//! Keeps the CPU's prefix cache small.
//!
//! mistral.rs keeps a whole key-value buffer for every finished request and never evicts one, so a prompt read
//! in pieces would cost gigabytes. We leave its entries hollow and keep each row once. Just before a request,
//! the one entry that the library will pick is filled.

use std::cell::RefCell;

use candle_core::{CpuStorage, InplaceOp1, Layout, Result, Tensor};

/// Mirrors the library's cache, entry for entry and in the same order.
#[derive(Default)]
pub(super) struct Prefixes {
    entries: Vec<Entry>,
}

struct Entry {
    /// The prompt, then the tokens that were generated to finish the request.
    key: Vec<u32>,
    prompt_length: usize,
    /// Where the earlier rows are.
    parent: Option<Match>,
    /// The rows that this request computed, of each buffer. Empty while they are lent.
    rows: Vec<Tensor>,
    /// Views of the library's buffers.
    buffers: Vec<Tensor>,
}

#[derive(Clone, Copy)]
pub(super) struct Match {
    entry: usize,
    pub length: usize,
}

/// Buffers are shaped (batch, head, position, width).
const POSITION: usize = 2;

impl Prefixes {
    /// What the library will pick: the oldest of the entries that share most with `prompt`.
    pub fn find(&self, prompt: &[u32]) -> Option<Match> {
        let shared = |entry: &Entry| entry.key.iter().zip(prompt).take_while(|(a, b)| a == b).count();
        let matches =
            self.entries.iter().map(shared).enumerate().map(|(entry, length)| Match { entry, length });
        matches.rev().max_by_key(|found| found.length).filter(|found| found.length > 0)
    }

    /// False if the match runs on into generated tokens, whose rows we don't have.
    pub fn has_rows(&self, found: Match) -> bool {
        found.length <= self.entries[found.entry].prompt_length
    }

    /// How many positions are stored.
    pub fn rows(&self) -> usize {
        self.entries.iter().map(|entry| entry.prompt_length - entry.first()).sum()
    }

    pub fn fill(&self, found: Match) -> Result<()> {
        let parent = |entry: &&Entry| entry.parent.map(|parent| &self.entries[parent.entry]);
        let lineage: Vec<_> = std::iter::successors(Some(&self.entries[found.entry]), parent).collect();
        for (index, buffer) in lineage[0].buffers.iter().enumerate() {
            let (batch, heads, _, width) = buffer.dims4()?;
            let capacity = buffer.stride()[1] / width;
            let whole = Tensor::zeros((batch, heads, capacity, width), buffer.dtype(), buffer.device())?;
            // Oldest first: a later entry overwrites the rows past the point where it branched off.
            for entry in lineage.iter().rev() {
                whole.slice_set(&entry.rows[index], POSITION, entry.first())?;
            }
            swap(buffer, swap(&whole, nothing())?)?;
        }
        Ok(())
    }

    /// Drops our copy of the rows that a filled entry holds, until `take_back`.
    pub fn lend(&mut self, found: Match) {
        let (mut next, mut valid) = (Some(found), found.length);
        while let Some(found) = next {
            let entry = &mut self.entries[found.entry];
            valid = valid.min(found.length);
            if entry.prompt_length <= valid {
                entry.rows.clear();
            }
            next = entry.parent;
        }
    }

    /// Copies every row that we lack out of the `buffers` of the request that just ran, and frees those.
    pub fn take_back(&mut self, buffers: &[Tensor]) -> Result<()> {
        for entry in self.entries.iter_mut().filter(|entry| entry.rows.is_empty()) {
            let (first, count) = (entry.first(), entry.prompt_length - entry.first());
            let rows = |buffer: &Tensor| buffer.narrow(POSITION, first, count)?.force_contiguous();
            entry.rows = buffers.iter().map(rows).collect::<Result<_>>()?;
        }
        hollow(buffers)
    }

    pub fn hollow_match(&self, found: Match) -> Result<()> {
        hollow(&self.entries[found.entry].buffers)
    }

    /// Takes over the `buffers` that the library is about to cache under `key`.
    pub fn add(
        &mut self,
        key: Vec<u32>,
        prompt_length: usize,
        parent: Option<Match>,
        buffers: Vec<Tensor>,
    ) -> Result<()> {
        self.entries.push(Entry { key, prompt_length, parent, rows: Vec::new(), buffers: buffers.clone() });
        self.take_back(&buffers)
    }
}

impl Entry {
    fn first(&self) -> usize {
        self.parent.map_or(0, |parent| parent.length)
    }
}

/// Frees the data of tensors that the library still holds.
fn hollow(buffers: &[Tensor]) -> Result<()> {
    buffers.iter().try_for_each(|buffer| swap(buffer, nothing()).map(drop))
}

fn nothing() -> CpuStorage {
    CpuStorage::U8(Vec::new())
}

/// Puts `data` behind `tensor` and all its views, and returns what was there.
fn swap(tensor: &Tensor, data: CpuStorage) -> Result<CpuStorage> {
    struct Swap(RefCell<CpuStorage>);
    impl InplaceOp1 for Swap {
        fn name(&self) -> &'static str {
            "swap"
        }

        fn cpu_fwd(&self, storage: &mut CpuStorage, _: &Layout) -> Result<()> {
            std::mem::swap(storage, &mut self.0.borrow_mut());
            Ok(())
        }
    }
    let swap = Swap(RefCell::new(data));
    tensor.inplace_op1(&swap)?;
    Ok(swap.0.into_inner())
}
