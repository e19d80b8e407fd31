//! Locks, checksums and paths that downloads and conversions share.

use std::env;
use std::fs::{self, File, TryLockError};
use std::io::{self, BufReader};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use sha2::{Digest, Sha256};

use crate::ModelError;
use crate::task::Link;

/// Where converted models are kept.
pub fn cache_dir() -> PathBuf {
    variable("ASKDF_CACHE")
        .map_or_else(|| dirs::cache_dir().unwrap_or(".cache".into()).join("askdf"), PathBuf::from)
}

pub(super) fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// Waits until no other process holds `path`. The system releases the lock however its holder ends.
pub(super) fn lock<E>(path: &Path, link: &Link<E>) -> Result<File, ModelError> {
    let failed = |error| ModelError::write(path.parent().unwrap_or(path), error);
    let file = create_parent(path).and_then(|()| File::create(path)).map_err(failed)?;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) => link.sleep(Duration::from_millis(100))?,
            Err(TryLockError::Error(error)) => return Err(failed(error)),
        }
    }
}

/// A file's SHA-256, which is computed again only after the file has been written to.
pub(super) fn digest(path: &Path) -> io::Result<String> {
    let file = File::open(path)?;
    let meta = file.metadata()?;
    let memo =
        cache_dir().join("digests").join(digest_of(path.canonicalize()?.as_os_str().as_encoded_bytes()));
    let stamp = format!("{} {} {}.{} ", meta.ino(), meta.len(), meta.ctime(), meta.ctime_nsec());
    if let Ok(known) = fs::read_to_string(&memo)
        && let Some(digest) = known.strip_prefix(&stamp).filter(|digest| is_digest(digest))
    {
        return Ok(digest.into());
    }
    let mut hasher = Sha256::new();
    io::copy(&mut BufReader::with_capacity(1 << 20, file), &mut hasher)?;
    let digest = format!("{:x}", hasher.finalize());
    // A read-only cache still works; it only costs this hashing at each start.
    _ = create_parent(&memo).and_then(|()| fs::write(&memo, stamp + &digest));
    Ok(digest)
}

pub(super) fn digest_of(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

pub(super) fn is_digest(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub(super) fn create_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}

pub(super) fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// Of a file, or of all files under a folder. Links count as nothing.
pub(super) fn size(path: &Path) -> u64 {
    match path.symlink_metadata() {
        Ok(meta) if meta.is_dir() => children(path).iter().map(|child| size(child)).sum(),
        Ok(meta) if meta.is_file() => meta.len(),
        _ => 0,
    }
}
