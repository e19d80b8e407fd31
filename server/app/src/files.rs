//! The only way that the app writes a user's file: whole or not at all, and never over an input.

use std::fs::{self, OpenOptions, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};

/// A path that has been checked, so that a bad one is refused before any slow work.
pub struct Destination {
    path: PathBuf,
    replaces: bool,
}

impl Destination {
    pub fn new(path: &Path, inputs: &[&Path], replaces: bool) -> Result<Destination> {
        let name = path.display();
        if let Some(input) = inputs.iter().find(|input| is_same_file(path, input)) {
            bail!(
                "{name} is the same file as {}, which askdf never writes to; choose another path.",
                input.display()
            );
        }
        let path = if fs::symlink_metadata(path).is_err() {
            path.to_owned()
        } else if !replaces {
            bail!("{name} already exists; choose another path, or add --force to replace it.");
        } else if !path.is_file() {
            bail!("{name} is not an ordinary file; choose another path.");
        } else {
            // Renaming would get round a file's own write protection, and would replace a link.
            OpenOptions::new().append(true).open(path).map_err(|error| unwritable(path, error))?;
            path.canonicalize()?
        };
        tempfile::tempfile_in(folder_of(&path)).map_err(|error| unwritable(&path, error))?;
        Ok(Destination { path, replaces })
    }

    pub fn write(&self, text: &str) -> Result<()> {
        let write = || {
            let mut builder = tempfile::Builder::new();
            let old = fs::metadata(&self.path).map(|old| old.permissions());
            builder.prefix(".askdf-").permissions(Permissions::from_mode(if old.is_ok() {
                0o600
            } else {
                0o666
            }));
            let mut draft = builder.tempfile_in(folder_of(&self.path))?;
            draft.as_file_mut().write_all(text.as_bytes())?;
            if let Ok(permissions) = old {
                draft.as_file().set_permissions(permissions)?;
            }
            draft.as_file().sync_all()?;
            if self.replaces { draft.persist(&self.path) } else { draft.persist_noclobber(&self.path) }?;
            Ok(())
        };
        write().map_err(|error| unwritable(&self.path, error))
    }
}

pub fn read_text(path: &Path) -> Result<String> {
    let text =
        if path == Path::new("-") { io::read_to_string(io::stdin()) } else { fs::read_to_string(path) };
    text.map_err(|error| match error.kind() {
        io::ErrorKind::InvalidData => anyhow!("{} is not UTF-8 text; save it as UTF-8.", path.display()),
        kind => anyhow!("Cannot read {} ({kind}); check the path and its permissions.", path.display()),
    })
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// True through symbolic and hard links too. `-` is whatever standard input reads.
pub fn is_same_file(one: &Path, other: &Path) -> bool {
    let other = if other == Path::new("-") { Path::new("/dev/stdin") } else { other };
    let identity = |path: &Path| fs::metadata(path).ok().map(|file| (file.dev(), file.ino()));
    identity(one).is_some_and(|one| Some(one) == identity(other))
}

fn unwritable(path: &Path, error: io::Error) -> anyhow::Error {
    use io::ErrorKind::{FileTooLarge, NotFound, QuotaExceeded, StorageFull};
    let (cause, remedy) = match error.kind() {
        StorageFull | QuotaExceeded | FileTooLarge => {
            ("there is no room for it".into(), "free some disk space")
        }
        NotFound => ("its folder does not exist".into(), "create the folder"),
        kind => (kind.to_string(), "make it and its folder writable"),
    };
    anyhow!("Cannot write {} ({cause}), so nothing was changed; {remedy} and try again.", path.display())
}
