//! Merges a LoRA adapter into a model and quantises it to GGUF, a band of rows at a time.

mod adapter;
mod checkpoint;
mod gguf;
mod metadata;

use anyhow::{Context, bail};
use candle_core::quantized::{GgmlDType, QTensor, ggml_file};
use candle_core::{Device, Tensor};
use rayon::prelude::*;

pub(crate) use adapter::Adapter;
pub(crate) use checkpoint::{
    CONFIG, Checkpoint, INDEX, TEMPLATE, TOKENIZER, TOKENIZER_CONFIG, WEIGHTS, read_json,
};
pub(crate) use gguf::{Gguf, Header};

use crate::task::Link;
use crate::{ModelError, Progress};
use adapter::Update;
use checkpoint::Stored;
use metadata::Config;

/// None if the model is one that only the engine's safetensors loader runs correctly.
pub(crate) fn convert(
    checkpoint: &Checkpoint,
    adapter: Option<&Adapter>,
    link: &Link<Progress>,
) -> Result<Option<Gguf>, ModelError> {
    let unusable = |error| ModelError::unusable(&checkpoint.folder, error);
    let config = Config::read(checkpoint).map_err(unusable)?;
    let Some(metadata) = metadata::describe(checkpoint, &config, adapter.is_some()).map_err(unusable)? else {
        return Ok(None);
    };
    let mut stored = checkpoint.tensors().map_err(unusable)?;
    stored.retain(|tensor| !tensor.name.ends_with("inv_freq"));
    let updates = adapter.map(|adapter| adapter.updates(&stored)).transpose()?.unwrap_or_default();
    let tied = !stored.iter().any(|tensor| tensor.name == "lm_head.weight");
    let total = stored.iter().map(Stored::bytes).sum();
    let mut done = 0;
    let mut tensors = Vec::new();
    for tensor in &stored {
        link.tell(Progress::Convert { done, total })?;
        let place = Place::of(&tensor.name).map_err(unusable)?;
        let kind = place.kind(&tensor.shape, config.num_hidden_layers, tied);
        let interleave = config.model_type == "llama" && matches!(place.part, "attn_q" | "attn_k");
        let quantised =
            quantise(tensor, updates.get(&tensor.name), kind, interleave.then_some(config.head_size()));
        tensors.push((place.name, quantised.with_context(|| tensor.name.clone()).map_err(unusable)?));
        done += tensor.bytes();
    }
    link.tell(Progress::Convert { done, total })?;
    Ok(Some(Gguf { metadata, tensors }))
}

/// `head_size` is given for rows that GGUF keeps in pairs, where Hugging Face keeps a head's two halves apart.
fn quantise(
    tensor: &Stored,
    update: Option<&Update>,
    kind: GgmlDType,
    head_size: Option<usize>,
) -> anyhow::Result<QTensor> {
    let rows = tensor.shape[0];
    let band_rows = head_size.unwrap_or(64);
    let band = |first: usize| -> anyhow::Result<Vec<u8>> {
        let count = band_rows.min(rows - first);
        let mut band: Tensor = tensor.rows(first, count)?;
        if let Some(update) = update {
            band = (band + update.rows(first, count)?)?;
        }
        if head_size.is_some() {
            band = band.reshape((2, count / 2, ()))?.transpose(0, 1)?.reshape(band.shape())?;
        }
        Ok(QTensor::quantize(&band, kind)?.data()?.into_owned())
    };
    let bands = (0..rows).into_par_iter().step_by(band_rows).map(band).collect::<anyhow::Result<Vec<_>>>()?;
    Ok(ggml_file::qtensor_from_ggml(kind, &bands.concat(), tensor.shape.clone(), &Device::Cpu)?)
}

/// Where a tensor goes in a GGUF file.
struct Place {
    name: String,
    part: &'static str,
    layer: usize,
}

impl Place {
    fn of(name: &str) -> anyhow::Result<Place> {
        let (module, suffix) = name.rsplit_once('.').unwrap_or_default();
        let in_layer = module.strip_prefix("model.layers.").and_then(|rest| rest.split_once('.'));
        let part = match in_layer.map_or(module, |(_, module)| module) {
            "model.embed_tokens" => "token_embd",
            "model.norm" => "output_norm",
            "lm_head" => "output",
            "input_layernorm" => "attn_norm",
            "self_attn.q_proj" => "attn_q",
            "self_attn.k_proj" => "attn_k",
            "self_attn.v_proj" => "attn_v",
            "self_attn.o_proj" => "attn_output",
            "self_attn.q_norm" => "attn_q_norm",
            "self_attn.k_norm" => "attn_k_norm",
            "post_attention_layernorm" => "ffn_norm",
            "mlp.gate_proj" => "ffn_gate",
            "mlp.up_proj" => "ffn_up",
            "mlp.down_proj" => "ffn_down",
            _ => bail!("it has an unknown tensor, {name}"),
        };
        Ok(match in_layer {
            Some((layer, _)) => {
                Place { name: format!("blk.{layer}.{part}.{suffix}"), part, layer: layer.parse()? }
            }
            None => Place { name: format!("{part}.{suffix}"), part, layer: 0 },
        })
    }

    /// The mix known as Q4_K_M: four bits, and six for the matrices that suffer most from rounding.
    fn kind(&self, shape: &[usize], layers: usize, tied: bool) -> GgmlDType {
        let outer = self.layer < layers / 8 || self.layer >= layers * 7 / 8;
        let sensitive = match self.part {
            "output" => true,
            "token_embd" => tied,
            "attn_v" | "ffn_down" => outer || (self.layer - layers / 8) % 3 == 2,
            _ => false,
        };
        match shape {
            [_, width] if width.is_multiple_of(256) && sensitive => GgmlDType::Q6K,
            [_, width] if width.is_multiple_of(256) => GgmlDType::Q4K,
            [_, width] if width.is_multiple_of(32) => GgmlDType::Q8_0,
            _ => GgmlDType::F32,
        }
    }
}
