//! One loaded model: reads prompts in pieces that can be interrupted and reused, and generates.

use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::{Duration, Instant};

use candle_core::Tensor;
use mistralrs_core::{DefaultSchedulerMethod, MistralRs, MistralRsBuilder, SchedulerConfig};

use super::chat::Chat;
use super::load::SharedPipeline;
use super::memory::{self, FreedOnDrop};
use super::prefixes::{Match, Prefixes};
use super::steps::{Plan, Sequences};
use super::writer::Writer;
use crate::reply::after_thinking;
use crate::task::Link;
use crate::{ModelError, Steer};

/// How long the CPU may go on after a cancel. Each piece also costs about two tokens' time.
const PIECE_TIME: Duration = Duration::from_secs(1);
/// One token alone is summed in another order, and the reply must not depend on where the pieces fell.
const SHORTEST: usize = 2;
const SMALLEST_PIECE: usize = 24;
/// Up to this many new tokens are taken for a question, which is seldom asked twice and so is not stored.
const QUESTION: usize = 80;
/// The longest follow-on to an earlier prompt that is read in one go.
const LONGEST_FOLLOW_ON: usize = 256;
const LARGEST_BATCH: NonZeroUsize = NonZeroUsize::new(16).unwrap();

pub(super) struct Runner {
    library: Arc<MistralRs>,
    /// The keys and values of the running sequence.
    buffers: Box<dyn Fn() -> candle_core::Result<Vec<Tensor>> + Send>,
    chat: Arc<Chat>,
    ends: Vec<u32>,
    fillers: [u32; 2],
    on_cpu: bool,
    prefixes: Prefixes,
    /// How many rows `prefixes` may hold.
    room: usize,
    /// How many tokens took `PIECE_TIME` last time.
    piece: usize,
    /// The latest prompts that got a reply.
    asked: VecDeque<Vec<u32>>,
    _weights: FreedOnDrop,
}

impl Runner {
    pub fn new(pipeline: SharedPipeline, chat: Arc<Chat>, room: usize) -> Result<Runner, ModelError> {
        let model = pipeline.blocking_lock();
        let (cache, on_cpu) = (model.cache().clone(), model.device().is_cpu());
        let mut ends = model.get_metadata().eos_tok.clone();
        drop(model);
        ends.extend(chat.token("<|endoftext|>"));
        let buffers = move || {
            cache
                .normal()
                .0
                .iter()
                .flat_map(|layer| [layer.k(), layer.v()])
                .filter_map(Result::transpose)
                .collect()
        };
        let filler =
            |spelling| chat.token(spelling).ok_or_else(|| ModelError::engine("its vocabulary lacks ASCII"));
        let scheduler =
            SchedulerConfig::DefaultScheduler { method: DefaultSchedulerMethod::Fixed(LARGEST_BATCH) };
        let builder = MistralRsBuilder::new(pipeline.clone(), scheduler, false, None);
        // Outside a Tokio runtime the library skips its trial run.
        let library =
            futures::executor::block_on(builder.with_disable_eos_stop(true).with_prefix_cache_n(2).build());
        Ok(Runner {
            library,
            buffers: Box::new(buffers),
            ends,
            fillers: [filler("~")?, filler("^")?],
            chat,
            on_cpu,
            prefixes: Prefixes::default(),
            room,
            piece: SMALLEST_PIECE,
            asked: VecDeque::new(),
            _weights: FreedOnDrop(pipeline),
        })
    }

    pub fn warm(&mut self, prefix: &[u32], link: &Link<String>) -> Result<(), ModelError> {
        if !self.on_cpu {
            return self.read_on_gpu(prefix);
        }
        self.make_room(prefix)?;
        self.read(prefix, prefix.len(), link)
    }

    pub fn generate(
        &mut self,
        prompt: &[u32],
        writers: &mut [Writer],
        max_tokens: usize,
        link: &Link<String>,
    ) -> Result<(), ModelError> {
        let last = prompt.len().saturating_sub(SHORTEST);
        if !self.on_cpu {
            if writers.len() > 1 {
                self.read_on_gpu(&prompt[..last])?;
            }
            return writers
                .chunks_mut(LARGEST_BATCH.get())
                .try_for_each(|batch| self.write(prompt, batch, max_tokens, link));
        }
        self.make_room(prompt)?;
        // Given a prompt that it has cached whole, the library would read all of it again, in one go.
        if self.held(prompt) > last {
            self.forget()?;
        }
        let reused = self.held(prompt);
        writers.iter_mut().for_each(|writer| writer.reply.reused = reused);
        let follows = |earlier: &&Vec<u32>| {
            prompt.starts_with(earlier) && prompt.len() - earlier.len() <= LONGEST_FOLLOW_ON
        };
        match self.asked.iter().filter(follows).map(Vec::len).min() {
            // A retry, a vote or a repair. Caching past the earlier prompt would bring it to the state above.
            Some(earlier) => self.read(prompt, earlier.saturating_sub(SHORTEST), link)?,
            None if writers.len() == 1 && prompt.len() - reused <= QUESTION => {}
            None => self.read(prompt, last, link)?,
        }
        self.asked.truncate(15);
        self.asked.push_front(prompt.to_vec());
        // The library mixes up the sequences of a batch on a CPU.
        writers.chunks_mut(1).try_for_each(|one| self.write(prompt, one, max_tokens, link))
    }

    fn write(
        &mut self,
        prompt: &[u32],
        writers: &mut [Writer],
        max_tokens: usize,
        link: &Link<String>,
    ) -> Result<(), ModelError> {
        link.check()?;
        let mut filled = self.fill(prompt)?;
        let mut sequences = self.start(prompt, writers.len(), None)?;
        let mut unfinished = writers.len();
        let mut cancelled = false;
        while unfinished > 0 {
            let step = sequences.expect_step()?;
            self.unfill(filled.take())?;
            let writer = &mut writers[step.sequence];
            let mut ask = |text: &str| {
                let verdict = link.tell(after_thinking(text).into());
                cancelled |= verdict.is_err();
                verdict.unwrap_or(Steer::Stop)
            };
            if let Some(token) = writer.advance(&step.logits, &self.ends, &self.chat, &mut ask)? {
                writer.reply.cut = writer.reply.generated >= max_tokens;
                if !writer.reply.cut {
                    step.go_on(token);
                    continue;
                }
            }
            sequences.end(step);
            unfinished -= 1;
        }
        drop(sequences);
        if self.on_cpu {
            self.spare_memory(prompt.len());
            self.prefixes.take_back(&(self.buffers)()?)?;
        }
        if cancelled { Err(ModelError::Cancelled) } else { Ok(()) }
    }

    /// Stores the rows of `prompt` up to `end`.
    fn read(&mut self, prompt: &[u32], end: usize, link: &Link<String>) -> Result<(), ModelError> {
        loop {
            link.check()?;
            let held = self.held(prompt);
            if end < held + SHORTEST {
                return Ok(());
            }
            // Each piece copies the buffers, which would take much of the time if large ones had short pieces.
            let piece = self.piece.max(SMALLEST_PIECE * if self.is_large(held) { 2 } else { 1 });
            let stop = if end - held <= piece + piece / 3 { end } else { held + piece };
            let began = Instant::now();
            self.read_piece(&prompt[..stop], prompt.get(stop).copied())?;
            let rate = (stop - held) as f64 / began.elapsed().as_secs_f64();
            self.piece = (rate * PIECE_TIME.as_secs_f64()) as usize;
        }
    }

    fn read_piece(&mut self, piece: &[u32], next: Option<u32>) -> Result<(), ModelError> {
        let filler = self.fillers[usize::from(next == Some(self.fillers[0]))];
        let parent = self.fill(piece)?;
        // Asked for one token, the library would generate two all the same and cache the request twice.
        let mut sequence = self.start(piece, 1, Some(2))?;
        let first = sequence.expect_step()?;
        self.unfill(parent)?;
        first.go_on(filler);
        let second = sequence.expect_step()?;
        self.spare_memory(piece.len());
        self.prefixes.add([piece, &[filler; 2]].concat(), piece.len(), parent, (self.buffers)()?)?;
        second.go_on(filler);
        sequence.step().map(drop)
    }

    /// On a GPU the library evicts by itself, and reads a prompt too fast to need interrupting.
    fn read_on_gpu(&self, prefix: &[u32]) -> Result<(), ModelError> {
        let mut sequence = self.start(prefix, 1, Some(2))?;
        while sequence.step()?.is_some() {}
        Ok(())
    }

    fn make_room(&mut self, prompt: &[u32]) -> Result<(), ModelError> {
        let held = self.held(prompt);
        let crowded = self.prefixes.rows() + prompt.len() - held > self.room;
        let usable = self.prefixes.find(prompt).is_none_or(|found| self.prefixes.has_rows(found));
        if crowded || !usable { self.forget() } else { Ok(()) }
    }

    /// The library has no call for this, but it empties its cache after a failed pass.
    fn forget(&mut self) -> Result<(), ModelError> {
        const NO_SUCH_TOKEN: u32 = u32::MAX - 1;
        let failed = self.start(&[NO_SUCH_TOKEN; 2], 1, None)?.step().is_err();
        self.prefixes = Prefixes::default();
        if failed { Ok(()) } else { Err(ModelError::engine("its cache could not be emptied")) }
    }

    fn held(&self, prompt: &[u32]) -> usize {
        self.prefixes.find(prompt).map_or(0, |found| found.length)
    }

    fn fill(&mut self, prompt: &[u32]) -> Result<Option<Match>, ModelError> {
        let found = self.prefixes.find(prompt);
        if let Some(found) = found {
            self.spare_memory(found.length);
            self.prefixes.fill(found)?;
            if self.is_large(found.length) {
                self.prefixes.lend(found);
            }
            self.spare_memory(found.length);
        }
        Ok(found)
    }

    /// Call at a request's first step, when the library has copied the entry and is about to copy it again.
    fn unfill(&self, filled: Option<Match>) -> Result<(), ModelError> {
        if let Some(found) = filled {
            self.prefixes.hollow_match(found)?;
            self.spare_memory(found.length);
        }
        Ok(())
    }

    fn spare_memory(&self, positions: usize) {
        if self.is_large(positions) {
            memory::give_back();
        }
    }

    /// Large buffers set the peak of memory, so for them it is worth spending time to save it.
    fn is_large(&self, positions: usize) -> bool {
        positions > self.room / 2
    }

    fn start(&self, prompt: &[u32], count: usize, length: Option<usize>) -> Result<Sequences, ModelError> {
        let plan = Plan { count, length, filler: self.fillers[0], on_cpu: self.on_cpu };
        Sequences::start(&self.library, prompt, plan)
    }
}
