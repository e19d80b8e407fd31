//! The sizes past which a table is refused.

use std::cell::OnceCell;

use crate::TableError;

pub const MB: u64 = 1_000_000;
pub const ROW_BYTES: usize = 32_000_000;
pub const COLUMNS: usize = 50_000;
const FILE_BYTES: u64 = 50_000 * MB;
/// Rows and the text of a column are indexed with 32 bits.
const INDEX: usize = 4_000_000_000;
/// Below this, asking the system how much memory is free costs more than it protects.
const SMALL: u64 = 64 * MB;

/// Checks one reading of one table.
pub struct Limits<'a> {
    name: &'a str,
    free: OnceCell<u64>,
}

impl<'a> Limits<'a> {
    pub fn new(name: &'a str) -> Limits<'a> {
        Limits { name, free: OnceCell::new() }
    }

    pub fn file(&self, bytes: u64) -> Result<(), TableError> {
        self.require(bytes <= FILE_BYTES, "more than 50 GB of data")
    }

    pub fn row(&self, bytes: usize) -> Result<(), TableError> {
        self.require(bytes <= ROW_BYTES, "a row or cell longer than 32 MB")
    }

    pub fn columns(&self, count: usize) -> Result<(), TableError> {
        self.require(count <= COLUMNS, "more than 50,000 columns")
    }

    pub fn lines(&self, count: usize) -> Result<(), TableError> {
        self.require(count <= INDEX, "more than 4 billion lines")
    }

    pub fn column_text(&self, bytes: usize) -> Result<(), TableError> {
        self.require(bytes <= INDEX, "more than 4 GB of text in one column")
    }

    /// `held` is the size that the loaded columns will reach. As much again is needed for pandas' copy.
    pub fn memory(&self, held: u64) -> Result<(), TableError> {
        let needed = held.saturating_mul(2);
        if needed < SMALL {
            return Ok(());
        }
        let free = *self.free.get_or_init(free_memory);
        if needed > free {
            return Err(TableError::Memory { name: self.name.to_owned(), needed, free });
        }
        Ok(())
    }

    fn require(&self, within: bool, what: &'static str) -> Result<(), TableError> {
        if within { Ok(()) } else { Err(TableError::Limit { name: self.name.to_owned(), what }) }
    }
}

fn free_memory() -> u64 {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    // A container's own figure for free memory counts the page cache as used.
    let container = system.cgroup_limits().map(|limits| limits.total_memory.saturating_sub(limits.rss));
    let known = [Some(system.available_memory()), container, address_space()];
    known.into_iter().flatten().filter(|&bytes| bytes > 0).min().unwrap_or(u64::MAX)
}

#[cfg(unix)]
fn address_space() -> Option<u64> {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the pointer is to a live `rlimit`, which is all that the call writes.
    (unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) } == 0).then_some(limit.rlim_cur)
}

#[cfg(not(unix))]
fn address_space() -> Option<u64> {
    None
}
