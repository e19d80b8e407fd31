//! A LoRA adapter as PEFT saves it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use candle_core::{DType, Device, Tensor, safetensors};
use serde_json::Value;

use super::checkpoint::{Stored, read_json};
use crate::ModelError;
use crate::error::one_line;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Adapter {
    Builtin,
    Folder(PathBuf),
}

/// What an adapter adds to one matrix: `up` times `down`, with the scale already in `up`.
pub(super) struct Update {
    up: Tensor,
    down: Tensor,
}

impl Update {
    pub fn rows(&self, first: usize, count: usize) -> candle_core::Result<Tensor> {
        self.up.narrow(0, first, count)?.matmul(&self.down)
    }
}

impl Adapter {
    pub const CONFIG: &str = "adapter_config.json";
    pub const WEIGHTS: &str = "adapter_model.safetensors";

    /// The hub id or folder of the model that it was trained on.
    pub fn base(&self) -> Result<String, ModelError> {
        let base = |config: Value| {
            config["base_model_name_or_path"].as_str().map(String::from).context("it names no base model")
        };
        self.config().and_then(base).map_err(|error| self.unusable(error))
    }

    /// By the name of the base model's tensor. Any part that would go unused is an error.
    pub(super) fn updates(&self, base: &[Stored]) -> Result<HashMap<String, Update>, ModelError> {
        let read = || {
            let scale = scale(&self.config()?)?;
            let mut parts = match self {
                Adapter::Builtin => safetensors::load_buffer(askdf_builtin::WEIGHTS, &Device::Cpu)?,
                Adapter::Folder(folder) => safetensors::load(folder.join(Self::WEIGHTS), &Device::Cpu)?,
            };
            let mut updates = HashMap::new();
            for tensor in base {
                let Some(module) = tensor.name.strip_suffix(".weight") else { continue };
                let mut take = |half| parts.remove(&format!("base_model.model.{module}.lora_{half}.weight"));
                let (up, down) = match (take("B"), take("A")) {
                    (None, None) => continue,
                    (up, down) => {
                        up.zip(down).with_context(|| format!("it has half an update of {module}"))?
                    }
                };
                let ((rows, rank), (down_rank, columns)) = (up.dims2()?, down.dims2()?);
                ensure!(
                    tensor.shape == [rows, columns] && rank == down_rank,
                    "{module} does not fit the base model"
                );
                let up = (up.to_dtype(DType::F32)? * scale)?;
                updates.insert(tensor.name.clone(), Update { up, down: down.to_dtype(DType::F32)? });
            }
            let unused = parts.keys().min();
            ensure!(
                unused.is_none(),
                "{} matches no matrix of the base model",
                unused.map_or("", |name| name)
            );
            ensure!(!updates.is_empty(), "it holds no weights");
            Ok(updates)
        };
        read().map_err(|error| self.unusable(error))
    }

    fn config(&self) -> anyhow::Result<Value> {
        match self {
            Adapter::Builtin => Ok(serde_json::from_str(askdf_builtin::CONFIG)?),
            Adapter::Folder(folder) => read_json(&folder.join(Self::CONFIG)),
        }
    }

    fn unusable(&self, error: anyhow::Error) -> ModelError {
        let place = match self {
            Adapter::Builtin => Path::new("built into askdf"),
            Adapter::Folder(folder) => folder,
        };
        ModelError::Unusable {
            model: place.display().to_string(),
            cause: one_line(&format!("{error:#}")),
            remedy: "give a plain LoRA adapter as PEFT saves it, or merge it first and pass the merged folder",
        }
    }
}

fn scale(config: &Value) -> anyhow::Result<f64> {
    ensure!(config["peft_type"] == "LORA" && config["use_dora"] != true, "it is not a plain LoRA adapter");
    let varies = |key| config[key].as_object().is_some_and(|pattern| !pattern.is_empty());
    ensure!(!varies("rank_pattern") && !varies("alpha_pattern"), "its scale differs from layer to layer");
    let (alpha, rank) =
        config["lora_alpha"].as_f64().zip(config["r"].as_f64()).context("it lacks r or lora_alpha")?;
    ensure!(rank >= 1.0, "its rank is below 1");
    Ok(alpha / if config["use_rslora"] == true { rank.sqrt() } else { rank })
}
