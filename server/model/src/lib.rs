//! Turns a conversation into text, with a model that runs in this process or behind an endpoint.
//!
//! Knows nothing of tables or programs. Every call blocks, and returns within moments of `cancel` being set.

mod convert;
mod endpoint;
mod engine;
mod error;
mod hardware;
mod presets;
mod reply;
mod spec;
pub mod store;
mod task;

use std::sync::atomic::AtomicBool;

use serde::{Deserialize, Serialize};

pub use error::ModelError;
pub use hardware::{Device, Gpu, Hardware, hardware};
pub use reply::{Reply, Steer};
pub use spec::{Role, Spec, Style, resolve};

use endpoint::Endpoint;
use engine::Embedded;
use spec::Origin;

/// A model that is ready to generate. Dropping it frees its memory.
///
/// Requests to an embedded model queue; those to an endpoint run at once.
pub struct Model(Backend);

enum Backend {
    Embedded(Embedded),
    Endpoint(Endpoint),
}

impl Model {
    /// Downloads, converts and loads as far as is needed. Sends nothing to an endpoint.
    pub fn open(
        spec: &Spec,
        progress: &mut dyn FnMut(Progress),
        cancel: &AtomicBool,
    ) -> Result<Model, ModelError> {
        let spec = spec.clone();
        task::report(progress, cancel, move |link| {
            Ok(Model(match &spec.origin {
                Origin::Endpoint { url, model } => Backend::Endpoint(Endpoint::new(url, model.clone())?),
                Origin::Weights(source) => {
                    let weights = store::prepare(&spec.name, source, link)?;
                    link.tell(Progress::Load)?;
                    Backend::Embedded(Embedded::load(weights)?)
                }
            }))
        })
    }

    /// How many tokens a prompt and its reply may take together.
    pub fn context(&self) -> usize {
        match &self.0 {
            Backend::Embedded(model) => model.context,
            Backend::Endpoint(model) => model.context,
        }
    }

    /// Exact for an embedded model; for an endpoint, an estimate that errs high.
    pub fn count_tokens(&self, text: &str) -> usize {
        match &self.0 {
            Backend::Embedded(model) => model.count_tokens(text),
            Backend::Endpoint(_) => estimate_tokens(text),
        }
    }

    pub fn device(&self) -> Device {
        match &self.0 {
            Backend::Embedded(model) => model.device.clone(),
            Backend::Endpoint(_) => Device::Endpoint,
        }
    }

    /// Reads the start of later prompts ahead of time. The last message is an unfinished user turn.
    ///
    /// What was read before a cancel is kept. An endpoint is sent nothing.
    pub fn warm(&self, messages: &[Message], cancel: &AtomicBool) -> Result<(), ModelError> {
        match &self.0 {
            Backend::Embedded(model) => model.warm(messages, cancel),
            Backend::Endpoint(_) => Ok(()),
        }
    }

    /// `on_text` gets the whole reply so far; returning false ends generation normally.
    pub fn generate(
        &self,
        request: &Request,
        on_text: &mut dyn FnMut(&str) -> bool,
        cancel: &AtomicBool,
    ) -> Result<Reply, ModelError> {
        Ok(self.sample_while(request, &[request.seed], &mut |text| on_text(text).into(), cancel)?.remove(0))
    }

    /// One reply for each seed: all at once on a GPU or an endpoint, in turn on a CPU.
    pub fn sample(
        &self,
        request: &Request,
        seeds: &[u64],
        cancel: &AtomicBool,
    ) -> Result<Vec<Reply>, ModelError> {
        self.sample_while(request, seeds, &mut |_| Steer::GoOn, cancel)
    }

    /// As [`Model::sample`], where `on_text` sees each reply as it grows and steers that one.
    pub fn sample_while(
        &self,
        request: &Request,
        seeds: &[u64],
        on_text: &mut dyn FnMut(&str) -> Steer,
        cancel: &AtomicBool,
    ) -> Result<Vec<Reply>, ModelError> {
        match &self.0 {
            Backend::Embedded(model) => model.sample(request, seeds, on_text, cancel),
            Backend::Endpoint(model) => model.sample(request, seeds, on_text, cancel),
        }
    }
}

/// A token count that needs no tokenizer and errs high.
pub fn estimate_tokens(text: &str) -> usize {
    // Tokenizers give digits and punctuation about a token each, and pack letters three or more to one.
    let thirds = |byte: &u8| match byte {
        b'a'..=b'z' | b'A'..=b'Z' | b' ' => 1,
        0x80.. => 2,
        _ => 3,
    };
    text.as_bytes().iter().map(thirds).sum::<usize>().div_ceil(3)
}

#[derive(Clone, Debug, PartialEq)]
pub enum Progress {
    /// Bytes of one file.
    Download {
        name: String,
        done: u64,
        total: u64,
    },
    /// Bytes of the original weights.
    Convert {
        done: u64,
        total: u64,
    },
    Load,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Request {
    pub messages: Vec<Message>,
    /// The known start of the reply. An embedded model gets it in the prompt; an endpoint writes it again.
    pub start: String,
    /// Lowered to what is left of an embedded model's context.
    pub max_tokens: usize,
    /// 0 always takes the likeliest token.
    pub temperature: f32,
    pub seed: u64,
}

/// One turn of a conversation. Special tokens spelt out in `content` stay text.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Message {
    pub role: Speaker,
    pub content: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Speaker {
    User,
    Assistant,
}

impl Message {
    pub fn user(content: impl Into<String>) -> Message {
        Message { role: Speaker::User, content: content.into() }
    }

    pub fn assistant(content: impl Into<String>) -> Message {
        Message { role: Speaker::Assistant, content: content.into() }
    }
}
