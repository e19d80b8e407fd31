//! Random-weight models in Hugging Face's layout, with one token for each character.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use candle_core::{Device, Tensor, safetensors};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use serde_json::{Value, json};

pub const LAYERS: usize = 2;
pub const HEADS: usize = 4;
pub const KEY_HEADS: usize = 2;
pub const THETA: f32 = 5000.0;
pub const ADDED: [&str; 5] = ["<|endoftext|>", "<|im_start|>", "<|im_end|>", "<think>", "</think>"];

/// As Qwen2's and SmolLM2's, it adds a system turn.
const SYSTEM_TEMPLATE: &str = "{%- if messages[0].role != 'system' %}{{- '<|im_start|>system\\nBe brief.<|im_end|>\\n' }}{%- endif %}
{%- for turn in messages %}{{- '<|im_start|>' + turn.role + '\\n' + turn.content + '<|im_end|>\\n' }}{%- endfor %}
{%- if add_generation_prompt %}{{- '<|im_start|>assistant\\n' }}{%- endif %}";

/// Uses the language features that Qwen3's does, and like it closes the thinking block when told to.
const THINKING_TEMPLATE: &str = "{%- set seen = namespace(users=0) %}
{%- for turn in messages[::-1] %}
    {%- if turn.content is string and not turn.content.startswith('<tool') %}{%- set seen.users = seen.users + 1 %}{%- endif %}
{%- endfor %}
{%- for turn in messages %}
    {{- '<|im_start|>' + turn.role + '\\n' + turn.content.split('</think>')[-1].lstrip('\\n') + '<|im_end|>\\n' }}
{%- endfor %}
{{- '<|im_start|>assistant\\n' }}
{%- if enable_thinking is defined and enable_thinking is false %}{{- '<think>\\n\\n</think>\\n\\n' }}{%- endif %}";

#[derive(Clone)]
pub struct Tiny {
    pub family: &'static str,
    pub weights: HashMap<String, Tensor>,
    pub config: Value,
}

impl Tiny {
    /// A width that is no multiple of 32 is stored without rounding.
    pub fn new(family: &'static str, width: usize) -> Tiny {
        let head = if family == "qwen3" { 20 } else { width / HEADS };
        let (inner, vocabulary) = (width * 3, characters().count() + ADDED.len() + 3);
        let mut random = StdRng::seed_from_u64(7);
        let mut weights = HashMap::new();
        let mut add = |name: String, shape: &[usize]| {
            let size = if shape.len() == 1 { 1.0 } else { 2.0 / (shape[1] as f32).sqrt() };
            weights.insert(name, noise(&mut random, shape, size));
        };
        add("model.embed_tokens.weight".into(), &[vocabulary, width]);
        add("model.norm.weight".into(), &[width]);
        add("lm_head.weight".into(), &[vocabulary, width]);
        for layer in 0..LAYERS {
            let mut add = |name: &str, shape: &[usize]| add(format!("model.layers.{layer}.{name}"), shape);
            add("input_layernorm.weight", &[width]);
            add("post_attention_layernorm.weight", &[width]);
            for (name, heads) in [("q", HEADS), ("k", KEY_HEADS), ("v", KEY_HEADS)] {
                add(&format!("self_attn.{name}_proj.weight"), &[heads * head, width]);
                match family {
                    "qwen2" => add(&format!("self_attn.{name}_proj.bias"), &[heads * head]),
                    "qwen3" if name != "v" => add(&format!("self_attn.{name}_norm.weight"), &[head]),
                    _ => {}
                }
            }
            add("self_attn.o_proj.weight", &[width, HEADS * head]);
            add("mlp.gate_proj.weight", &[inner, width]);
            add("mlp.up_proj.weight", &[inner, width]);
            add("mlp.down_proj.weight", &[width, inner]);
        }
        // Only characters are ever likeliest, so a reply runs to its limit and reads back as its tokens.
        let output = weights["lm_head.weight"].narrow(0, 0, characters().count()).unwrap();
        weights.insert("lm_head.weight".into(), output.pad_with_zeros(0, 0, ADDED.len() + 3).unwrap());
        let config = json!({
            "model_type": family, "architectures": ["LlamaForCausalLM"], "hidden_act": "silu", "hidden_size": width,
            "intermediate_size": inner, "num_hidden_layers": LAYERS, "num_attention_heads": HEADS,
            "num_key_value_heads": KEY_HEADS, "head_dim": head, "vocab_size": vocabulary, "rms_norm_eps": 1e-5,
            "max_position_embeddings": 1024, "rope_theta": THETA, "tie_word_embeddings": false,
        });
        Tiny { family, weights, config }
    }

    pub fn save(&self, folder: &Path) {
        fs::create_dir_all(folder).unwrap();
        let write = |name, json: &Value| fs::write(folder.join(name), json.to_string()).unwrap();
        write("config.json", &self.config);
        write("tokenizer.json", &tokenizer(self.family));
        if self.family == "qwen3" {
            write("tokenizer_config.json", &json!({"eos_token": "<|im_end|>"}));
            fs::write(folder.join("chat_template.jinja"), THINKING_TEMPLATE).unwrap();
        } else {
            write(
                "tokenizer_config.json",
                &json!({"eos_token": "<|im_end|>", "chat_template": SYSTEM_TEMPLATE}),
            );
        }
        if self.family != "qwen2" {
            return safetensors::save(&self.weights, folder.join("model.safetensors")).unwrap();
        }
        let shard = |name: &str| if name.contains("mlp") { "one.safetensors" } else { "two.safetensors" };
        for file in ["one.safetensors", "two.safetensors"] {
            let part: HashMap<_, _> =
                self.weights.clone().into_iter().filter(|(name, _)| shard(name) == file).collect();
            safetensors::save(&part, folder.join(file)).unwrap();
        }
        let places: HashMap<_, _> = self.weights.keys().map(|name| (name, shard(name))).collect();
        write("model.safetensors.index.json", &json!({"weight_map": places}));
    }

    /// Saves an adapter of rank 2 and alpha 6 for the model in `base`, and returns the merged model.
    pub fn save_adapter(&self, base: &Path, folder: &Path, seed: u64) -> Tiny {
        let mut random = StdRng::seed_from_u64(seed);
        let (mut merged, mut parts) = (self.clone(), HashMap::new());
        let mut modules: Vec<_> =
            self.weights.keys().filter_map(|name| name.strip_suffix("_proj.weight")).collect();
        modules.sort();
        for module in modules {
            let weight = merged.weights.get_mut(&format!("{module}_proj.weight")).unwrap();
            let (rows, columns) = weight.dims2().unwrap();
            let (up, down) = (noise(&mut random, &[rows, 2], 0.2), noise(&mut random, &[2, columns], 0.2));
            *weight = (&*weight + up.matmul(&down).unwrap() * 3.0).unwrap();
            parts.insert(format!("base_model.model.{module}_proj.lora_A.weight"), down);
            parts.insert(format!("base_model.model.{module}_proj.lora_B.weight"), up);
        }
        fs::create_dir_all(folder).unwrap();
        let config = json!({"peft_type": "LORA", "base_model_name_or_path": base, "r": 2, "lora_alpha": 6});
        fs::write(folder.join("adapter_config.json"), config.to_string()).unwrap();
        safetensors::save(&parts, folder.join("adapter_model.safetensors")).unwrap();
        merged
    }
}

fn characters() -> impl Iterator<Item = char> {
    (' '..='~').chain(['\n'])
}

/// In `text`, brackets mark the added tokens: `[<|im_end|>]`.
pub fn tokens(text: &str) -> Vec<u32> {
    let mut tokens = Vec::new();
    for (index, part) in text.split(['[', ']']).enumerate() {
        if index % 2 == 1 {
            tokens.push(characters().count() + ADDED.iter().position(|added| *added == part).unwrap());
        } else {
            tokens.extend(part.chars().map(|wanted| characters().position(|c| c == wanted).unwrap()));
        }
    }
    tokens.into_iter().map(|token| token as u32).collect()
}

fn noise(random: &mut StdRng, shape: &[usize], size: f32) -> Tensor {
    let values = (0..shape.iter().product()).map(|_: usize| random.random_range(-size..size)).collect();
    Tensor::from_vec(values, shape, &Device::Cpu).unwrap()
}

fn tokenizer(family: &str) -> Value {
    let spell = |c| match c {
        ' ' => 'Ġ',
        '\n' => 'Ċ',
        other => other,
    };
    let vocab: HashMap<_, _> = characters().map(|c| spell(c).to_string()).zip(0..).collect();
    let added = ADDED.iter().zip(vocab.len()..).map(|(content, id)| {
        json!({"id": id, "content": content, "special": content.contains('|'), "single_word": false,
               "lstrip": false, "rstrip": false, "normalized": false})
    });
    let bytes = |regex| json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": regex, "use_regex": regex});
    let words = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+";
    let steps = match family {
        "llama" => json!([{"type": "Digits", "individual_digits": true}, bytes(true)]),
        _ => {
            json!([{"type": "Split", "pattern": {"Regex": words}, "behavior": "Isolated", "invert": false}, bytes(false)])
        }
    };
    json!({
        "version": "1.0", "added_tokens": added.collect::<Vec<_>>(), "decoder": bytes(true),
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": steps},
        "model": {"type": "BPE", "vocab": vocab, "merges": []},
    })
}
