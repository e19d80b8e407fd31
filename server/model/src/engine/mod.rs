//! A model that runs in this process, on mistral.rs.

mod chat;
mod load;
mod memory;
mod prefixes;
mod runner;
mod steps;
mod writer;

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Context;

use crate::convert::Header;
use crate::hardware::gpu_in_use;
use crate::store::Weights;
use crate::task::{self, Link};
use crate::{Device, Message, ModelError, Reply, Request, Steer, estimate_tokens};
use chat::{Chat, Template};
use runner::Runner;
use writer::Writer;

pub(crate) struct Embedded {
    pub context: usize,
    pub device: Device,
    chat: Arc<Chat>,
    loaded: Arc<Mutex<Loaded>>,
}

struct Loaded {
    weights: Weights,
    hardware: candle_core::Device,
    chat: Arc<Chat>,
    room: usize,
    /// None after a failure, which may have left the library in any state.
    runner: Option<Runner>,
}

impl Embedded {
    pub fn load(weights: Weights) -> Result<Embedded, ModelError> {
        let (path, pre_tokenizer) = match &weights {
            Weights::Gguf(file) => (file.clone(), Header::read(file)?.pre_tokenizer()),
            Weights::Safetensors(checkpoint) => (checkpoint.folder.clone(), None),
        };
        let gpu = gpu_in_use().and_then(|gpu| Some((gpu, mistralrs::best_device(false).ok()?)));
        let (device, hardware) = match gpu {
            Some((gpu, hardware)) => (Device::Gpu(gpu.name.clone()), hardware),
            None => (Device::Cpu, candle_core::Device::Cpu),
        };
        let pipeline =
            load::pipeline(&weights, &hardware).map_err(|error| match ModelError::engine(&error) {
                ModelError::GpuMemory => ModelError::GpuMemory,
                _ => ModelError::unusable(&path, error),
            })?;
        let model = pipeline.blocking_lock();
        let chat = || {
            let settings = model.get_chat_template().context("it has no chat template")?;
            let text = settings.chat_template.as_ref().and_then(|template| template.0.clone().left());
            let text = text.context("it has no chat template")?;
            let template = Template { text, bos: settings.bos_tok(), eos: settings.eos_tok() };
            Chat::new(model.tokenizer().context("it has no tokenizer")?, pre_tokenizer, template)
        };
        let chat = Arc::new(chat().map_err(|error| ModelError::unusable(&path, error))?);
        let context = load::context(&*model, &weights);
        drop(model);
        let runner = Some(Runner::new(pipeline, chat.clone(), context)?);
        memory::give_back();
        let loaded = Loaded { weights, hardware, chat: chat.clone(), room: context, runner };
        Ok(Embedded { context, device, chat, loaded: Arc::new(Mutex::new(loaded)) })
    }

    pub fn count_tokens(&self, text: &str) -> usize {
        self.chat.encode(text).map_or_else(|_| estimate_tokens(text), |tokens| tokens.len())
    }

    pub fn warm(&self, messages: &[Message], cancel: &AtomicBool) -> Result<(), ModelError> {
        let prefix = self.chat.prefix(messages).map_err(ModelError::engine)?;
        self.space_after(&prefix)?;
        self.run(&mut |_| Steer::GoOn, cancel, move |runner, link| runner.warm(&prefix, link))
    }

    pub fn sample(
        &self,
        request: &Request,
        seeds: &[u64],
        on_text: &mut dyn FnMut(&str) -> Steer,
        cancel: &AtomicBool,
    ) -> Result<Vec<Reply>, ModelError> {
        let prompt = self.chat.prompt(&request.messages, &request.start).map_err(ModelError::engine)?;
        let max_tokens = request.max_tokens.min(self.space_after(&prompt)?);
        let mut writers: Vec<_> =
            seeds.iter().map(|&seed| Writer::new(request, seed, prompt.len())).collect();
        self.run(on_text, cancel, move |runner, link| {
            runner.generate(&prompt, &mut writers, max_tokens, link)?;
            Ok(writers.into_iter().map(|writer| writer.reply.without_thinking()).collect())
        })
    }

    fn space_after(&self, prompt: &[u32]) -> Result<usize, ModelError> {
        let too_long = ModelError::TooLong { tokens: prompt.len(), context: self.context };
        self.context.checked_sub(prompt.len()).filter(|space| *space > 0).ok_or(too_long)
    }

    fn run<T: Send + 'static>(
        &self,
        on_text: &mut dyn FnMut(&str) -> Steer,
        cancel: &AtomicBool,
        work: impl FnOnce(&mut Runner, &Link<String>) -> Result<T, ModelError> + Send + 'static,
    ) -> Result<T, ModelError> {
        let loaded = self.loaded.clone();
        task::attend(&mut |text: String| on_text(&text), cancel, move |link| {
            let mut loaded = loaded.lock().unwrap_or_else(PoisonError::into_inner);
            link.check()?;
            let mut runner = match loaded.runner.take() {
                Some(runner) => runner,
                None => {
                    let pipeline =
                        load::pipeline(&loaded.weights, &loaded.hardware).map_err(ModelError::engine)?;
                    Runner::new(pipeline, loaded.chat.clone(), loaded.room)?
                }
            };
            let outcome = work(&mut runner, link);
            if matches!(outcome, Ok(_) | Err(ModelError::Cancelled)) {
                loaded.runner = Some(runner);
            }
            outcome
        })
    }
}
