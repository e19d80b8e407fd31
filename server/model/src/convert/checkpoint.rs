//! A model's folder as Hugging Face lays it out.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, bail, ensure};
use candle_core::{DType, Device, Tensor};
use serde::Deserialize;
use serde_json::Value;

use super::gguf::check_family;
use crate::ModelError;
use crate::store::is_plain_name;

pub(crate) const CONFIG: &str = "config.json";
pub(crate) const TOKENIZER: &str = "tokenizer.json";
pub(crate) const TOKENIZER_CONFIG: &str = "tokenizer_config.json";
pub(crate) const TEMPLATE: &str = "chat_template.jinja";
pub(crate) const WEIGHTS: &str = "model.safetensors";
pub(crate) const INDEX: &str = "model.safetensors.index.json";

/// A folder that has every file of a model.
#[derive(Clone)]
pub(crate) struct Checkpoint {
    pub folder: PathBuf,
    pub shards: Vec<PathBuf>,
}

impl Checkpoint {
    pub fn at(folder: &Path) -> Result<Checkpoint, ModelError> {
        let names =
            if folder.join(INDEX).is_file() { Self::shard_names(folder)? } else { [WEIGHTS.into()].into() };
        let checkpoint = Checkpoint {
            folder: folder.into(),
            shards: names.iter().map(|name| folder.join(name)).collect(),
        };
        if let Some(missing) = checkpoint.files().iter().find(|file| !file.is_file()) {
            return Err(ModelError::Unusable {
                model: folder.display().to_string(),
                cause: format!("it has no {}", missing.file_name().unwrap_or_default().display()),
                remedy: "name a folder that holds a whole model or a LoRA adapter, or a GGUF file",
            });
        }
        Self::check_family(folder)?;
        Ok(checkpoint)
    }

    /// All that a conversion depends on.
    pub fn files(&self) -> Vec<PathBuf> {
        let mut files = [CONFIG, TOKENIZER, TOKENIZER_CONFIG].map(|name| self.folder.join(name)).to_vec();
        files.extend(Some(self.folder.join(TEMPLATE)).filter(|template| template.is_file()));
        files.extend(self.shards.iter().cloned());
        files
    }

    pub fn check_family(folder: &Path) -> Result<(), ModelError> {
        let config = read_json(&folder.join(CONFIG)).map_err(|error| ModelError::unusable(folder, error))?;
        check_family(folder, config["model_type"].as_str())
    }

    pub fn shard_names(folder: &Path) -> Result<BTreeSet<String>, ModelError> {
        let read = || {
            let mut index = read_json(&folder.join(INDEX))?;
            let places: BTreeMap<String, String> = serde_json::from_value(index["weight_map"].take())?;
            ensure!(
                places.values().all(|name| is_plain_name(name)),
                "{INDEX} names a file outside the folder"
            );
            Ok(places.into_values().collect())
        };
        read().map_err(|error: anyhow::Error| ModelError::unusable(folder, error))
    }

    pub fn chat_template(folder: &Path) -> Option<String> {
        let inline =
            || Some(read_json(&folder.join(TOKENIZER_CONFIG)).ok()?["chat_template"].as_str()?.into());
        fs::read_to_string(folder.join(TEMPLATE)).ok().or_else(inline)
    }

    pub(super) fn tensors(&self) -> anyhow::Result<Vec<Stored>> {
        let mut tensors = Vec::new();
        for shard in &self.shards {
            let name = shard.file_name().unwrap_or_default().display();
            tensors.extend(read_shard(shard).with_context(|| format!("{name} is not readable"))?);
        }
        Ok(tensors)
    }
}

/// A tensor in a safetensors file. It is read rather than mapped, which keeps the file out of our memory.
pub(super) struct Stored {
    pub name: String,
    pub shape: Vec<usize>,
    dtype: DType,
    file: Arc<File>,
    start: u64,
}

impl Stored {
    pub fn bytes(&self) -> u64 {
        (self.shape[0] * self.row_bytes()) as u64
    }

    pub fn rows(&self, first: usize, count: usize) -> anyhow::Result<Tensor> {
        let mut bytes = vec![0; count * self.row_bytes()];
        self.file.read_exact_at(&mut bytes, self.start + (first * self.row_bytes()) as u64)?;
        let shape = [&[count], &self.shape[1..]].concat();
        Ok(Tensor::from_raw_buffer(&bytes, self.dtype, &shape, &Device::Cpu)?.to_dtype(DType::F32)?)
    }

    fn row_bytes(&self) -> usize {
        self.shape[1..].iter().product::<usize>() * self.dtype.size_in_bytes()
    }
}

fn read_shard(path: &Path) -> anyhow::Result<Vec<Stored>> {
    #[derive(Deserialize)]
    struct Entry {
        dtype: String,
        shape: Vec<usize>,
        data_offsets: [u64; 2],
    }
    let file = Arc::new(File::open(path)?);
    let size = file.metadata()?.len();
    let mut length = [0; 8];
    file.read_exact_at(&mut length, 0)?;
    let length = u64::from_le_bytes(length);
    ensure!(length < size.min(100 << 20), "it is not a safetensors file");
    let mut header = vec![0; length as usize];
    file.read_exact_at(&mut header, 8)?;
    let mut entries: BTreeMap<String, Value> = serde_json::from_slice(&header)?;
    entries.remove("__metadata__");
    let stored = |(name, entry): (String, Value)| {
        let Entry { dtype, shape, data_offsets: [start, _] } = serde_json::from_value(entry)?;
        let dtype = match dtype.as_str() {
            "BF16" => DType::BF16,
            "F16" => DType::F16,
            "F32" => DType::F32,
            _ => bail!("{name} is already quantised, as {dtype}"),
        };
        ensure!(matches!(shape.len(), 1 | 2), "{name} is neither a vector nor a matrix");
        let tensor =
            Stored { name, shape, dtype, file: file.clone(), start: start.saturating_add(8 + length) };
        ensure!(tensor.start.saturating_add(tensor.bytes()) <= size, "it is cut short");
        Ok(tensor)
    };
    entries.into_iter().map(stored).collect()
}

pub(crate) fn read_json(path: &Path) -> anyhow::Result<Value> {
    let read = || anyhow::Ok(Value::Object(serde_json::from_slice(&fs::read(path)?)?));
    read().with_context(|| format!("{} is not readable", path.file_name().unwrap_or_default().display()))
}
