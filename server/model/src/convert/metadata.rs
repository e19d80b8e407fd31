//! The part of a GGUF file that describes the model's shape, tokenizer and chat template.

use std::collections::HashMap;
use std::fs;

use anyhow::{Context, ensure};
use candle_core::quantized::gguf_file::Value;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::checkpoint::{CONFIG, Checkpoint, TOKENIZER, TOKENIZER_CONFIG, read_json};

pub(super) const PRE_TOKENIZER: &str = "tokenizer.ggml.pre";
/// Present in a model that was tuned on askdf's prompts.
pub(super) const TUNED: &str = "askdf.tuned";

/// What adapters are trained on: ChatML, without the system turn that a base model's template adds.
const TUNED_TEMPLATE: &str = "{% for message in messages %}\
    {{ '<|im_start|>' + message['role'] + '\n' + message['content'] + '<|im_end|>\n' }}\
    {% endfor %}\
    {% if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}";

#[derive(Deserialize)]
pub(super) struct Config {
    pub model_type: String,
    pub num_hidden_layers: usize,
    hidden_size: usize,
    intermediate_size: usize,
    num_attention_heads: usize,
    num_key_value_heads: Option<usize>,
    head_dim: Option<usize>,
    vocab_size: usize,
    max_position_embeddings: usize,
    rms_norm_eps: f32,
    rope_theta: Option<f32>,
    #[serde(default)]
    rope_scaling: Json,
    #[serde(default)]
    rope_parameters: Json,
    #[serde(default)]
    attention_bias: bool,
    #[serde(default)]
    mlp_bias: bool,
}

impl Config {
    pub fn read(checkpoint: &Checkpoint) -> anyhow::Result<Config> {
        let config: Config =
            serde_json::from_value(read_json(&checkpoint.folder.join(CONFIG))?).context(CONFIG)?;
        ensure!(
            config.num_attention_heads > 0 && config.head_size() > 0,
            "{CONFIG} gives it no attention heads"
        );
        Ok(config)
    }

    pub fn head_size(&self) -> usize {
        self.head_dim.unwrap_or(self.hidden_size / self.num_attention_heads)
    }

    /// The engine's GGUF models have no scaled positions, and biases only where Qwen2 has them.
    fn fits_gguf(&self) -> bool {
        let plain = |rope: &Json| rope.is_null() || rope["rope_type"] == "default";
        plain(&self.rope_scaling) && plain(&self.rope_parameters) && !self.attention_bias && !self.mlp_bias
    }
}

#[derive(Deserialize)]
struct Tokenizer {
    added_tokens: Vec<Added>,
    #[serde(default)]
    pre_tokenizer: Json,
    model: Bpe,
}

#[derive(Deserialize)]
struct Added {
    id: usize,
    content: String,
    special: bool,
}

#[derive(Deserialize)]
struct Bpe {
    vocab: HashMap<String, usize>,
    merges: Vec<Merge>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Merge {
    Joined(String),
    Pair(String, String),
}

/// GGUF names the way that text is split before BPE, instead of describing it.
pub(super) fn pre_tokenizers() -> [(&'static str, Json); 2] {
    let bytes = |use_regex| json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": false, "use_regex": use_regex});
    let words = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+";
    let words =
        json!({"type": "Split", "pattern": {"Regex": words}, "behavior": "Isolated", "invert": false});
    let digits = json!({"type": "Digits", "individual_digits": true});
    [
        ("smollm", json!({"type": "Sequence", "pretokenizers": [digits, bytes(true)]})),
        ("qwen2", json!({"type": "Sequence", "pretokenizers": [words, bytes(false)]})),
    ]
}

/// None if a GGUF file cannot describe this model to the engine.
pub(super) fn describe(
    checkpoint: &Checkpoint,
    config: &Config,
    tuned: bool,
) -> anyhow::Result<Option<Vec<(String, Value)>>> {
    let mut tokenizer: Tokenizer =
        serde_json::from_slice(&fs::read(checkpoint.folder.join(TOKENIZER))?).context(TOKENIZER)?;
    if let Some(offsets) = tokenizer.pre_tokenizer.pointer_mut("/pretokenizers/1/trim_offsets") {
        // It has no bearing on the tokens.
        *offsets = json!(false);
    }
    let known = pre_tokenizers().into_iter().find(|(_, definition)| *definition == tokenizer.pre_tokenizer);
    let Some((pre_tokenizer, _)) = known.filter(|_| config.fits_gguf()) else { return Ok(None) };

    let family = &config.model_type;
    let sizes = [
        ("context_length", config.max_position_embeddings),
        ("embedding_length", config.hidden_size),
        ("feed_forward_length", config.intermediate_size),
        ("block_count", config.num_hidden_layers),
        ("vocab_size", config.vocab_size),
        ("attention.head_count", config.num_attention_heads),
        ("attention.head_count_kv", config.num_key_value_heads.unwrap_or(config.num_attention_heads)),
        ("attention.key_length", config.head_size()),
        ("attention.value_length", config.head_size()),
        ("rope.dimension_count", config.head_size()),
    ];
    let theta = config.rope_theta.or(config.rope_parameters["rope_theta"].as_f64().map(|theta| theta as f32));
    let mut metadata = vec![
        ("general.architecture".into(), Value::String(family.clone())),
        ("general.quantization_version".into(), Value::U32(2)),
        (format!("{family}.attention.layer_norm_rms_epsilon"), Value::F32(config.rms_norm_eps)),
        (format!("{family}.rope.freq_base"), Value::F32(theta.unwrap_or(10_000.0))),
        (PRE_TOKENIZER.into(), Value::String(pre_tokenizer.into())),
    ];
    metadata.extend(sizes.map(|(key, size)| (format!("{family}.{key}"), Value::U32(size as u32))));

    let template = if tuned {
        let chatml = tokenizer.added_tokens.iter().any(|token| token.content == "<|im_start|>");
        ensure!(chatml, "an adapter needs a base model that uses ChatML");
        metadata.push((TUNED.into(), Value::Bool(true)));
        TUNED_TEMPLATE.into()
    } else {
        Checkpoint::chat_template(&checkpoint.folder).context("it has no chat template")?
    };
    metadata.push(("tokenizer.chat_template".into(), Value::String(template)));
    let settings = read_json(&checkpoint.folder.join(TOKENIZER_CONFIG))?;
    let vocabulary = vocabulary(tokenizer, &settings, config.vocab_size)?;
    metadata.extend(vocabulary.into_iter().map(|(key, value)| (format!("tokenizer.ggml.{key}"), value)));
    Ok(Some(metadata))
}

fn vocabulary(
    tokenizer: Tokenizer,
    settings: &Json,
    size: usize,
) -> anyhow::Result<Vec<(&'static str, Value)>> {
    const NORMAL: i32 = 1;
    const CONTROL: i32 = 3;
    const USER_DEFINED: i32 = 4;
    const UNUSED: i32 = 5;
    let mut tokens: Vec<_> = (0..size).map(|id| (format!("[PAD{id}]"), UNUSED)).collect();
    let plain = tokenizer.model.vocab.into_iter().map(|(text, id)| (id, text, NORMAL));
    let added = tokenizer.added_tokens.into_iter();
    let added =
        added.map(|token| (token.id, token.content, if token.special { CONTROL } else { USER_DEFINED }));
    for (id, text, kind) in plain.chain(added) {
        *tokens.get_mut(id).context("its tokenizer has more tokens than its weights")? = (text, kind);
    }
    let id_of = |key: &str| {
        let text = settings[key].as_str().or(settings[key]["content"].as_str())?;
        tokens.iter().position(|(token, _)| token == text).map(|id| Value::U32(id as u32))
    };
    let merge = |merge| match merge {
        Merge::Joined(pair) => Value::String(pair),
        Merge::Pair(left, right) => Value::String(format!("{left} {right}")),
    };
    let mut entries = vec![
        ("model", Value::String("gpt2".into())),
        // Chat templates write the first token themselves.
        ("add_bos_token", Value::Bool(false)),
        ("eos_token_id", id_of("eos_token").context("its tokenizer has no end token")?),
        ("merges", Value::Array(tokenizer.model.merges.into_iter().map(merge).collect())),
        ("token_type", Value::Array(tokens.iter().map(|(_, kind)| Value::I32(*kind)).collect())),
    ];
    entries.extend(id_of("bos_token").map(|id| ("bos_token_id", id)));
    entries.push(("tokens", Value::Array(tokens.into_iter().map(|(text, _)| Value::String(text)).collect())));
    Ok(entries)
}
