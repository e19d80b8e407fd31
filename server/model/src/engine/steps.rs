//! Drives mistral.rs one token at a time.
//!
//! A logits processor hands each step to us and waits for the token to go on with. That gives a seed for each
//! request, true probabilities, and a stop without a wasted pass, none of which the library's sampler does.

use std::cell::OnceCell;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use candle_core::{Device, Tensor};
use mistralrs_core::{MistralRs, NormalRequest, Request, RequestMessage, Response, SamplingParams};
use rayon::{ThreadPool, ThreadPoolBuilder};
use tokio::sync::mpsc as responses;

use crate::ModelError;

/// Sequences that all start from one prompt. Dropping this ends them and waits for the library to let go.
pub(super) struct Sequences {
    steps: Receiver<Step>,
    /// Dropping a stream is what ends its sequence.
    streams: Vec<Option<responses::Receiver<Response>>>,
}

/// The library stands still until this is answered or dropped.
pub(super) struct Step {
    pub sequence: usize,
    pub logits: Tensor,
    token: Sender<u32>,
}

#[derive(Clone, Copy)]
pub(super) struct Plan {
    pub count: usize,
    /// A sequence that reaches this many tokens enters the library's prefix cache; one that is ended does not.
    pub length: Option<usize>,
    /// Any token that is whole text. The library notices a dropped stream only when it has text to send.
    pub filler: u32,
    pub on_cpu: bool,
}

impl Sequences {
    pub fn start(library: &MistralRs, prompt: &[u32], plan: Plan) -> Result<Sequences, ModelError> {
        let requests = library.get_sender(None).map_err(ModelError::engine)?;
        let (outbox, steps) = mpsc::channel();
        let mut streams = Vec::new();
        for sequence in 0..plan.count {
            let (response, stream) = responses::channel(16);
            let outbox = outbox.clone();
            let hand_over = move |logits: &Tensor, _: &[u32]| {
                if plan.on_cpu {
                    join_thread_pool();
                }
                let (token, answer) = mpsc::channel();
                _ = outbox.send(Step { sequence, logits: logits.clone(), token });
                only(answer.recv().unwrap_or(plan.filler))
            };
            let sampling =
                SamplingParams { temperature: Some(0.0), max_len: plan.length, ..SamplingParams::neutral() };
            let tokens = RequestMessage::CompletionTokens(prompt.to_vec());
            let request = NormalRequest {
                is_streaming: true,
                logits_processors: Some(vec![Arc::new(hand_over)]),
                ..NormalRequest::new_simple(tokens, sampling, response, library.next_request_id(), None, None)
            };
            requests.blocking_send(Request::Normal(Box::new(request))).map_err(ModelError::engine)?;
            streams.push(Some(stream));
        }
        Ok(Sequences { steps, streams })
    }

    /// None once every sequence has ended.
    pub fn step(&mut self) -> Result<Option<Step>, ModelError> {
        loop {
            let step = self.steps.recv().ok();
            for stream in self.streams.iter_mut().flatten() {
                while let Ok(response) = stream.try_recv() {
                    match response {
                        Response::InternalError(error) | Response::ValidationError(error) => {
                            return Err(ModelError::engine(error));
                        }
                        Response::CompletionModelError(message, _) => {
                            return Err(ModelError::engine(message));
                        }
                        _ => {}
                    }
                }
            }
            // A sequence that is ended at its first token is still given a second.
            if step.as_ref().is_none_or(|step| self.streams[step.sequence].is_some()) {
                return Ok(step);
            }
        }
    }

    /// For a sequence that cannot have ended yet.
    pub fn expect_step(&mut self) -> Result<Step, ModelError> {
        self.step()?.ok_or_else(|| ModelError::engine("the library stopped"))
    }

    pub fn end(&mut self, step: Step) {
        self.streams[step.sequence] = None;
    }
}

impl Drop for Sequences {
    fn drop(&mut self) {
        self.streams.clear();
        self.steps.iter().for_each(drop);
    }
}

impl Step {
    pub fn go_on(self, token: u32) {
        _ = self.token.send(token);
    }
}

/// Logits that leave the library's sampler no choice, and no more to search than it needs.
fn only(token: u32) -> candle_core::Result<Tensor> {
    let mut logits = vec![0f32; token as usize + 1];
    logits[token as usize] = 1.0;
    Tensor::from_vec(logits, token as usize + 1, &Device::Cpu)
}

/// Makes the library's own thread one of the workers that share each matrix product.
///
/// From outside a pool it would wake the workers and fall asleep itself, some 200 times a token.
fn join_thread_pool() {
    /// A product is cut into no more parts than this.
    const MOST_THREADS: usize = 16;
    thread_local!(static POOL: OnceCell<Option<ThreadPool>> = const { OnceCell::new() });
    let build = || {
        let mut pool = ThreadPoolBuilder::new().use_current_thread();
        if std::env::var_os("RAYON_NUM_THREADS").is_none() {
            pool = pool.num_threads(thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS));
        }
        pool.build().ok()
    };
    POOL.with(|pool| _ = pool.get_or_init(build));
}
