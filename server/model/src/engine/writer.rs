//! Picks the tokens of one reply.

use candle_core::Tensor;
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

use super::chat::Chat;
use crate::{ModelError, Reply, Request, Steer};

/// How many tokens are offered for one that was refused, and how much less likely than the best they may be.
const OFFERS: usize = 16;
const LEAST_ODDS: f32 = 0.001;

#[derive(Clone)]
pub(super) struct Writer {
    pub reply: Reply,
    temperature: f32,
    random: StdRng,
    tokens: Vec<u32>,
    /// Bytes of the generated text that are in the reply.
    written: usize,
    /// The log-probability of tokens that are only part of a character so far.
    pending: f32,
    /// A token was refused and nothing would do in its place, so further refusals can't be met either.
    is_astray: bool,
}

impl Writer {
    pub fn new(request: &Request, seed: u64, prompt_tokens: usize) -> Writer {
        Writer {
            reply: Reply { text: request.start.clone(), prompt_tokens, ..Reply::default() },
            temperature: request.temperature,
            random: StdRng::seed_from_u64(seed),
            tokens: Vec::new(),
            written: 0,
            pending: 0.0,
            is_astray: false,
        }
    }

    /// Adds a token that `ask` doesn't refuse, if there is one, and returns it unless the reply ends here.
    pub fn advance(
        &mut self,
        logits: &Tensor,
        ends: &[u32],
        chat: &Chat,
        ask: &mut dyn FnMut(&str) -> Steer,
    ) -> Result<Option<u32>, ModelError> {
        let (picked, log_probability) = self.pick(logits)?;
        if ends.contains(&picked) {
            return Ok(None);
        }
        let before = self.clone();
        self.write(picked, log_probability, chat)?;
        let verdict = ask(&self.reply.text);
        if verdict == Steer::Refuse && !self.is_astray {
            let scores = logits.to_vec1::<f32>()?;
            for token in likeliest(&scores).filter(|token| *token != picked && !ends.contains(token)) {
                let mut other = before.clone();
                other.write(
                    token,
                    log_probability + scores[token as usize] - scores[picked as usize],
                    chat,
                )?;
                let verdict = ask(&other.reply.text);
                if verdict != Steer::Refuse {
                    *self = other;
                    return Ok((verdict == Steer::GoOn).then_some(token));
                }
            }
            self.is_astray = true;
        }
        Ok((verdict != Steer::Stop).then_some(picked))
    }

    /// A token, with the log-probability that the model gave it before any temperature.
    fn pick(&mut self, logits: &Tensor) -> Result<(u32, f32), ModelError> {
        let likeliest = logits.argmax(0)?.to_scalar::<u32>()?;
        let logits = logits.broadcast_sub(&logits.get(likeliest as usize)?)?;
        let total = logits.exp()?.sum_all()?.to_scalar::<f32>()?;
        if !total.is_finite() {
            return Err(ModelError::engine("its output is not a number"));
        }
        let mut token = likeliest;
        if self.temperature > 0.0 {
            let weights = (&logits / f64::from(self.temperature))?.exp()?;
            let mut left = self.random.random::<f32>() * weights.sum_all()?.to_scalar::<f32>()?;
            let spend = |weight: &f32| {
                left -= weight;
                left < 0.0
            };
            token = weights.to_vec1::<f32>()?.iter().position(spend).map_or(likeliest, |index| index as u32);
        }
        Ok((token, logits.get(token as usize)?.to_scalar::<f32>()? - total.ln()))
    }

    fn write(&mut self, token: u32, log_probability: f32, chat: &Chat) -> Result<(), ModelError> {
        self.tokens.push(token);
        self.reply.generated += 1;
        self.pending += log_probability;
        let text = chat.decode(&self.tokens).map_err(ModelError::engine)?;
        if let Some(piece) = text.get(self.written..).filter(|_| !text.ends_with(char::REPLACEMENT_CHARACTER))
        {
            self.reply.text.push_str(piece);
            self.reply.tokens.push((piece.into(), std::mem::take(&mut self.pending)));
            self.written = text.len();
        }
        Ok(())
    }
}

fn likeliest(scores: &[f32]) -> impl Iterator<Item = u32> {
    let least = scores.iter().copied().fold(f32::MIN, f32::max) + LEAST_ODDS.ln();
    let mut tokens = (0..scores.len()).filter(|&token| scores[token] >= least).collect::<Vec<_>>();
    tokens.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    tokens.into_iter().take(OFFERS).map(|token| token as u32)
}
