//! Converted models, each a GGUF file and a record that is written last and vouches for it.

use std::fs::{self, File};
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::files::{self, cache_dir, digest, digest_of};
use crate::convert::{Adapter, Checkpoint, Gguf};
use crate::spec::{Base, Source};
use crate::task::Link;
use crate::{ModelError, Progress};

/// Raise this when the same source would convert to a different file.
const FORMAT: &str = "1";

pub(super) struct Converted {
    stem: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Record {
    name: String,
    sha256: String,
}

impl Converted {
    /// The place for `source`, named after the content of its local files.
    pub fn of(source: &Source) -> Result<Converted, ModelError> {
        let content = |path: &Path| digest(path).map_err(|error| ModelError::unusable(path, error));
        let mut key = vec![FORMAT.to_owned()];
        match &source.base {
            // By name, so that the conversion outlives the download.
            Base::Hub { repo, .. } => key.push(repo.clone()),
            Base::Folder(path) | Base::Gguf(path) => {
                for file in Checkpoint::at(path)?.files() {
                    key.push(content(&file)?);
                }
            }
        }
        match &source.adapter {
            Some(Adapter::Builtin) => {
                key.extend([
                    digest_of(askdf_builtin::CONFIG.as_bytes()),
                    askdf_builtin::WEIGHTS_SHA256.into(),
                ]);
            }
            Some(Adapter::Folder(folder)) => {
                key.extend([
                    content(&folder.join(Adapter::CONFIG))?,
                    content(&folder.join(Adapter::WEIGHTS))?,
                ]);
            }
            None => {}
        }
        Ok(Converted { stem: folder().join(&digest_of(key.join(" ").as_bytes())[..16]) })
    }

    /// Every conversion, with the name of the model that it was made for.
    pub fn all() -> Vec<(String, Converted)> {
        let records =
            files::children(&folder()).into_iter().filter(|path| path.extension() == Some("json".as_ref()));
        let conversions = records.map(|path| Converted { stem: path.with_extension("") });
        conversions.filter_map(|converted| Some((converted.record()?.name, converted))).collect()
    }

    pub fn exists(&self) -> bool {
        self.record().is_some() && self.file("gguf").is_file()
    }

    pub fn intact(&self) -> Option<PathBuf> {
        let gguf = self.file("gguf");
        (self.record()?.sha256 == digest(&gguf).ok()?).then_some(gguf)
    }

    pub fn files(&self) -> [PathBuf; 3] {
        ["json", "gguf", "part"].map(|extension| self.file(extension))
    }

    pub fn lock(&self, link: &Link<Progress>) -> Result<File, ModelError> {
        files::lock(&self.file("lock"), link)
    }

    /// Call with the lock held.
    pub fn save(&self, name: &str, gguf: &Gguf) -> Result<PathBuf, ModelError> {
        let (part, whole) = (self.file("part"), self.file("gguf"));
        let write = || -> io::Result<()> {
            let mut out = BufWriter::new(File::create(&part)?);
            gguf.write(&mut out)?;
            out.into_inner()?.sync_all()?;
            fs::rename(&part, &whole)?;
            let record = Record { name: name.into(), sha256: digest(&whole)? };
            fs::write(self.file("json"), serde_json::to_vec(&record)?)
        };
        write().map_err(|error| {
            _ = fs::remove_file(&part);
            ModelError::write(&whole, error)
        })?;
        Ok(whole)
    }

    fn record(&self) -> Option<Record> {
        serde_json::from_slice(&fs::read(self.file("json")).ok()?).ok()
    }

    fn file(&self, extension: &str) -> PathBuf {
        self.stem.with_extension(extension)
    }
}

fn folder() -> PathBuf {
    cache_dir().join("models")
}
