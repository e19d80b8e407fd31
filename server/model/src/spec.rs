//! From what the user typed to one model to load.

use std::path::{Path, PathBuf};

use reqwest::Url;
use serde::{Deserialize, Serialize};

use crate::convert::{Adapter, Header};
use crate::presets::{self, Known};
use crate::{ModelError, endpoint, store};

/// The model for `role`. Touches no network.
///
/// `model` is a preset, a hub id, a folder that holds a model or a LoRA adapter, or a GGUF file.
/// With an endpoint it is the name to request.
pub fn resolve(model: Option<&str>, endpoint: Option<&str>, role: Role) -> Result<Spec, ModelError> {
    if let Some(url) = endpoint {
        let url = endpoint::parse_url(url)?;
        let name = model.map_or_else(|| endpoint::shown(&url), String::from);
        let style = model.map_or(Style::Instruct, Style::from_name);
        return Ok(Spec { name, style, origin: Origin::Endpoint { url, model: model.map(String::from) } });
    }
    let name = model.unwrap_or(store::DEFAULT);
    // Presets come first, so that a folder in the working directory cannot stand in for the default model.
    if let Some(known) = presets::find(name, role) {
        return Ok(Spec::known(known));
    }
    let (source, style) = match Base::parse(name)? {
        Base::Folder(folder) if folder.join(Adapter::CONFIG).is_file() => {
            let adapter = Adapter::Folder(folder);
            (Source { base: Base::parse(&adapter.base()?)?, adapter: Some(adapter) }, Style::Askdf)
        }
        Base::Gguf(file) if Header::read(&file)?.is_tuned() => (Base::Gguf(file).into(), Style::Askdf),
        base if name.to_lowercase().contains(TABLE_R1) => (base.into(), Style::TableR1),
        base => (base.into(), Style::Instruct),
    };
    let name = match (&source.adapter, &source.base) {
        (Some(Adapter::Folder(path)), _) | (None, Base::Folder(path) | Base::Gguf(path)) => {
            path.display().to_string()
        }
        _ => name.into(),
    };
    Ok(Spec { name, style, origin: Origin::Weights(source) })
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Coder,
    Reader,
    Selector,
}

/// Which prompts a model expects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Style {
    /// Tuned on askdf's own prompts.
    Askdf,
    Instruct,
    TableR1,
}

const TABLE_R1: &str = "table-r1";

/// One model to load. Roles that a model shares get equal specs.
#[derive(Clone, Debug, PartialEq)]
pub struct Spec {
    pub name: String,
    pub style: Style,
    pub(crate) origin: Origin,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Origin {
    Endpoint { url: Url, model: Option<String> },
    Weights(Source),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Source {
    pub base: Base,
    pub adapter: Option<Adapter>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Base {
    Hub { repo: String, gguf: Option<String> },
    Folder(PathBuf),
    Gguf(PathBuf),
}

impl Spec {
    /// There is nothing to download.
    pub fn is_ready(&self) -> bool {
        match &self.origin {
            Origin::Endpoint { .. } => true,
            Origin::Weights(source) => store::is_ready(source),
        }
    }

    /// The whole download in bytes, for a model that the presets list.
    pub fn download_size(&self) -> Option<u64> {
        let Origin::Weights(source) = &self.origin else { return None };
        let listed = |known: &&Known| Base::hub(&known.hub).as_ref() == Some(&source.base);
        presets::models().iter().find(listed).map(|known| known.download)
    }

    pub fn is_builtin(&self) -> bool {
        matches!(self.origin, Origin::Weights(Source { adapter: Some(Adapter::Builtin), .. }))
    }

    pub fn is_endpoint(&self) -> bool {
        matches!(self.origin, Origin::Endpoint { .. })
    }

    fn known(known: &Known) -> Spec {
        let base = Base::hub(&known.hub).expect("presets.toml holds hub ids");
        let adapter = known.builtin_adapter.then_some(Adapter::Builtin);
        Spec {
            name: known.name.clone(),
            style: known.style,
            origin: Origin::Weights(Source { base, adapter }),
        }
    }
}

impl Style {
    /// A server tells us nothing about its model but the name.
    fn from_name(name: &str) -> Style {
        let name = name.to_lowercase();
        if name.rsplit('/').next().is_some_and(|last| last.starts_with("askdf")) {
            Style::Askdf
        } else if name.contains(TABLE_R1) {
            Style::TableR1
        } else {
            Style::Instruct
        }
    }
}

impl Base {
    fn parse(name: &str) -> Result<Base, ModelError> {
        match Path::new(name).canonicalize() {
            Ok(path) if path.is_dir() => Ok(Base::Folder(path)),
            Ok(path) => Ok(Base::Gguf(path)),
            Err(_) => Base::hub(name).ok_or_else(|| ModelError::Unknown(name.into())),
        }
    }

    /// `owner/name`, or `owner/name/file.gguf`.
    fn hub(id: &str) -> Option<Base> {
        let parts: Vec<&str> = id.split('/').collect();
        if !parts.iter().all(|part| store::is_plain_name(part)) {
            return None;
        }
        match (&parts[..], id.ends_with(".gguf")) {
            ([_, _], false) => Some(Base::Hub { repo: id.into(), gguf: None }),
            ([owner, name, file], true) => {
                Some(Base::Hub { repo: format!("{owner}/{name}"), gguf: Some((*file).into()) })
            }
            _ => None,
        }
    }
}

impl From<Base> for Source {
    fn from(base: Base) -> Source {
        Source { base, adapter: None }
    }
}
