//! The three families' arithmetic, written plainly from Hugging Face's weights, to hold the engine against.

use askdf_model::Reply;
use candle_core::{D, Device, Result, Tensor};

use crate::tiny::{HEADS, KEY_HEADS, LAYERS, THETA, Tiny, tokens};

/// The engine keeps keys and values in 16 bits.
const ROUNDING: f32 = 0.03;

/// Fails unless `reply` is, token for token and in its probabilities, what follows exactly this `prompt`.
pub fn assert_follows(model: &Tiny, prompt: &str, reply: &Reply) {
    let mut so_far = tokens(prompt);
    assert_eq!(reply.prompt_tokens, so_far.len());
    assert!(!reply.tokens.is_empty());
    for (piece, log_probability) in &reply.tokens {
        let expected = next(model, &so_far).unwrap();
        let token = tokens(piece)[0] as usize;
        let best = expected.iter().copied().fold(f32::MIN, f32::max);
        assert!(best - expected[token] < ROUNDING, "{piece:?} is not the likeliest");
        assert!(
            (log_probability - expected[token]).abs() < ROUNDING,
            "{log_probability} for {}",
            expected[token]
        );
        so_far.push(token as u32);
    }
}

fn next(model: &Tiny, tokens: &[u32]) -> Result<Vec<f32>> {
    let length = tokens.len();
    let linear = |x: &Tensor, name: &str| {
        let y = x.matmul(&model.weights[&format!("{name}.weight")].t()?)?;
        model.weights.get(&format!("{name}.bias")).map_or(Ok(y.clone()), |bias| y.broadcast_add(bias))
    };
    let norm = |x: &Tensor, name: &str| match model.weights.get(&format!("{name}.weight")) {
        Some(scale) => {
            x.broadcast_div(&(x.sqr()?.mean_keepdim(D::Minus1)? + 1e-5)?.sqrt()?)?.broadcast_mul(scale)
        }
        None => Ok(x.clone()),
    };
    let future = ((Tensor::tril2(length, candle_core::DType::F32, &Device::Cpu)? - 1.0)? * 1e9)?;
    let mut x = model.weights["model.embed_tokens.weight"].embedding(&Tensor::new(tokens, &Device::Cpu)?)?;
    for layer in 0..LAYERS {
        let at = |name: &str| format!("model.layers.{layer}.{name}");
        let input = norm(&x, &at("input_layernorm"))?;
        let heads = |name: &str, count: usize| {
            let y = linear(&input, &at(&format!("self_attn.{name}_proj")))?.reshape((length, count, ()))?;
            let y = norm(&y, &at(&format!("self_attn.{name}_norm")))?.transpose(0, 1)?.contiguous()?;
            let serving: Vec<u32> = (0..HEADS).map(|head| (head * count / HEADS) as u32).collect();
            y.index_select(&Tensor::new(serving, &Device::Cpu)?, 0)
        };
        let (q, k, v) =
            (rotate(&heads("q", HEADS)?)?, rotate(&heads("k", KEY_HEADS)?)?, heads("v", KEY_HEADS)?);
        let scores = (q.matmul(&k.t()?)? / (q.dim(2)? as f64).sqrt())?.broadcast_add(&future)?;
        let mixed = log_softmax(&scores)?.exp()?.matmul(&v)?.transpose(0, 1)?.reshape((length, ()))?;
        x = (x + linear(&mixed, &at("self_attn.o_proj"))?)?;
        let input = norm(&x, &at("post_attention_layernorm"))?;
        let inner = (linear(&input, &at("mlp.gate_proj"))?.silu()? * linear(&input, &at("mlp.up_proj"))?)?;
        x = (x + linear(&inner, &at("mlp.down_proj"))?)?;
    }
    log_softmax(&linear(&norm(&x, "model.norm")?, "lm_head")?)?.get(length - 1)?.to_vec1()
}

fn rotate(x: &Tensor) -> Result<Tensor> {
    let (length, half) = (x.dim(1)?, x.dim(2)? / 2);
    let angle = |index: usize| (index / half) as f32 * THETA.powf(-((index % half) as f32) / half as f32);
    let angles = Tensor::from_iter((0..length * half).map(angle), &Device::Cpu)?.reshape((length, half))?;
    let (a, b, cos, sin) = (x.narrow(2, 0, half)?, x.narrow(2, half, half)?, angles.cos()?, angles.sin()?);
    let first = (a.broadcast_mul(&cos)? - b.broadcast_mul(&sin)?)?;
    let second = (b.broadcast_mul(&cos)? + a.broadcast_mul(&sin)?)?;
    Tensor::cat(&[first, second], 2)?.contiguous()
}

fn log_softmax(x: &Tensor) -> Result<Tensor> {
    x.broadcast_sub(&x.log_sum_exp(x.rank() - 1)?.unsqueeze(D::Minus1)?)
}
