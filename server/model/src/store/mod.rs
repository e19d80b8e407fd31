//! The models on this machine: downloads in the Hugging Face cache, conversions in askdf's own.

mod converted;
mod files;
mod hub;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use serde::Serialize;

pub use files::cache_dir;
pub(crate) use hub::is_plain_name;

use crate::convert::{self, Checkpoint};
use crate::spec::{Base, Origin, Source};
use crate::task::{self, Link};
use crate::{ModelError, Progress, Role, Spec, presets, resolve};
use converted::Converted;
use hub::Repo;

pub const DEFAULT: &str = "small";

#[derive(Clone, Debug, Serialize)]
pub struct Listed {
    pub name: String,
    pub about: String,
    /// There is nothing to download.
    pub ready: bool,
    /// Bytes to download, if any and if known.
    pub download: Option<u64>,
    /// Bytes that [`remove`] would free.
    pub stored: u64,
}

/// The presets, then every other model that askdf has stored.
pub fn list() -> Result<Vec<Listed>, ModelError> {
    let mut listed = Vec::new();
    let mut seen = Vec::new();
    for preset in presets::all() {
        let specs = specs(&preset.name)?;
        let paths = stored(&preset.name);
        listed.push(Listed {
            name: preset.name.clone(),
            about: preset.about.clone(),
            ready: specs.iter().all(Spec::is_ready),
            download: download_size(&preset.name)?,
            stored: paths.iter().map(|path| files::size(path)).sum(),
        });
        seen.extend(paths);
    }
    for name in Converted::all().into_iter().map(|(name, _)| name).chain(Repo::downloaded()) {
        let paths: Vec<_> = stored(&name).into_iter().filter(|path| !seen.contains(path)).collect();
        if !paths.is_empty() {
            let ready = specs(&name).is_ok_and(|specs| specs.iter().all(Spec::is_ready));
            let stored = paths.iter().map(|path| files::size(path)).sum();
            listed.push(Listed { name, about: "not in a preset".into(), ready, download: None, stored });
            seen.extend(paths);
        }
    }
    Ok(listed)
}

/// Bytes that [`fetch`] would download, if any and if known.
pub fn download_size(model: &str) -> Result<Option<u64>, ModelError> {
    let total: Option<u64> =
        specs(model)?.iter().filter(|spec| !spec.is_ready()).map(Spec::download_size).sum();
    Ok(total.filter(|bytes| *bytes > 0))
}

/// Downloads and converts the models of every role, so that they work offline.
pub fn fetch(model: &str, progress: &mut dyn FnMut(Progress), cancel: &AtomicBool) -> Result<(), ModelError> {
    let specs = specs(model)?;
    task::report(progress, cancel, move |link| {
        specs.iter().try_for_each(|spec| prepare(&spec.name, source(spec), link).map(drop))
    })
}

/// Deletes a model's conversions, and its download if askdf made that. Returns the bytes freed.
///
/// A user's own folder or GGUF file is never touched.
pub fn remove(model: &str) -> Result<u64, ModelError> {
    let paths = stored(model);
    if paths.is_empty() {
        specs(model)?;
    }
    let delete = |path: &PathBuf| {
        let size = files::size(path);
        let deleted = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
        deleted.map(|()| size).map_err(|error| ModelError::write(path, error))
    };
    paths.iter().map(delete).sum()
}

/// Writes the coder as one GGUF file that Ollama or llama.cpp can serve. Never overwrites a file.
pub fn export(
    model: &str,
    out: &Path,
    progress: &mut dyn FnMut(Progress),
    cancel: &AtomicBool,
) -> Result<(), ModelError> {
    let (spec, out) = (resolve(Some(model), None, Role::Coder)?, out.to_owned());
    task::report(progress, cancel, move |link| {
        let failed = |error: io::Error| ModelError::Write {
            path: out.clone(),
            cause: error.to_string(),
            remedy: "name a new file in a writable folder that has room for it",
        };
        if out.exists() {
            return Err(failed(io::Error::other("the file exists")));
        }
        let mut copy = tempfile::Builder::new()
            .make_in(out.parent().unwrap_or(Path::new(".")), |path| File::create_new(path))
            .map_err(failed)?;
        let Weights::Gguf(gguf) = prepare(&spec.name, source(&spec), link)? else {
            return Err(not_convertible(&spec.name, "convert it with llama.cpp's own tools"));
        };
        File::open(gguf).and_then(|mut gguf| io::copy(&mut gguf, copy.as_file_mut())).map_err(failed)?;
        link.check()?;
        copy.persist_noclobber(&out).map(drop).map_err(|error| failed(error.error))
    })
}

/// What the engine can load.
#[derive(Clone)]
pub(crate) enum Weights {
    Gguf(PathBuf),
    /// A model that the engine would run wrongly from a GGUF file. It quantises these at each load.
    Safetensors(Checkpoint),
}

pub(crate) fn is_ready(source: &Source) -> bool {
    let Base::Hub { repo, gguf } = &source.base else { return true };
    let repo = Repo::new(repo);
    match gguf {
        Some(file) => repo.cached(file).is_some(),
        None => {
            Converted::of(source).is_ok_and(|converted| converted.exists())
                || repo
                    .cached(convert::CONFIG)
                    .and_then(|config| Checkpoint::at(config.parent()?).ok())
                    .is_some()
        }
    }
}

pub(crate) fn prepare(name: &str, source: &Source, link: &Link<Progress>) -> Result<Weights, ModelError> {
    let unmergeable = || not_convertible(name, "merge the adapter with PEFT and pass the merged folder");
    let fetch_folder: &dyn Fn() -> Result<PathBuf, ModelError> = match &source.base {
        Base::Gguf(_) | Base::Hub { gguf: Some(_), .. } if source.adapter.is_some() => {
            return Err(unmergeable());
        }
        Base::Gguf(file) => return Ok(Weights::Gguf(file.clone())),
        Base::Hub { repo, gguf: Some(file) } => {
            return Ok(Weights::Gguf(Repo::new(repo).require(file, link)?));
        }
        Base::Hub { repo, gguf: None } => &move || Repo::new(repo).checkpoint(link),
        Base::Folder(folder) => &move || Ok(folder.clone()),
    };
    let converted = Converted::of(source)?;
    if let Some(gguf) = converted.intact() {
        return Ok(Weights::Gguf(gguf));
    }
    let _turn = converted.lock(link)?;
    if let Some(gguf) = converted.intact() {
        return Ok(Weights::Gguf(gguf));
    }
    let checkpoint = Checkpoint::at(&fetch_folder()?)?;
    match convert::convert(&checkpoint, source.adapter.as_ref(), link)? {
        Some(gguf) => Ok(Weights::Gguf(converted.save(name, &gguf)?)),
        None if source.adapter.is_none() => Ok(Weights::Safetensors(checkpoint)),
        None => Err(unmergeable()),
    }
}

fn not_convertible(name: &str, remedy: &'static str) -> ModelError {
    ModelError::Unusable { model: name.into(), cause: "askdf cannot convert these weights".into(), remedy }
}

fn specs(model: &str) -> Result<Vec<Spec>, ModelError> {
    let roles = [Role::Coder, Role::Reader, Role::Selector];
    let mut specs =
        roles.map(|role| resolve(Some(model), None, role)).into_iter().collect::<Result<Vec<_>, _>>()?;
    specs.dedup();
    Ok(specs)
}

fn source(spec: &Spec) -> &Source {
    let Origin::Weights(source) = &spec.origin else { unreachable!("the store resolves no endpoint") };
    source
}

/// The files and folders that askdf made for a model, also one whose source is gone.
fn stored(model: &str) -> Vec<PathBuf> {
    let specs = specs(model).unwrap_or_default();
    let ours = |name: &str| name == model || specs.iter().any(|spec| spec.name == name);
    let conversions =
        Converted::all().into_iter().filter(|(name, _)| ours(name)).flat_map(|(_, one)| one.files());
    // An adapter's base model may serve others too, so it goes only with the preset or under its own name.
    let download = |spec: &Spec| match source(spec) {
        Source { adapter: Some(convert::Adapter::Folder(_)), .. } => None,
        Source { base: Base::Hub { repo, .. }, .. } => Some(Repo::new(repo).own_files()),
        _ => None,
    };
    conversions.chain(specs.iter().filter_map(download).flatten()).filter(|path| path.exists()).collect()
}
