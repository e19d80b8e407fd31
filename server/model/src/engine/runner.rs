//! One loaded model: reads prompts in pieces that can be interrupted and reused, and generates.

use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::{Duration, Instant};

use candle_core::Tensor;
use mistralrs_core::{DefaultSchedulerMethod, MistralRs, MistralRsBuilder, SchedulerConfig};

use super::chat::Chat;
use super::load::SharedPipeline;
use super::prefixes::{self, Match, Prefixes};
use super::steps::{Plan, Sequences};
use super::writer::Writer;
use crate::ModelError;
use crate::reply::after_thinking;
use crate::task::Link;

/// How long the CPU may go on after a cancel. Each piece also costs about two tokens' time.
const PIECE_TIME: Duration = Duration::from_secs(1);
/// One token alone is summed in another order, and the reply must not depend on where the pieces fell.
const SHORTEST: usize = 2;
const SMALLEST_PIECE: usize = 24;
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
    piece: usize,
    asked: VecDeque<Vec<u32>>,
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
        let builder = MistralRsBuilder::new(pipeline, scheduler, false, None);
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
        })
    }

    pub fn warm(&mut self, prefix: &[u32], link: &Link<String>) -> Result<(), ModelError> {
        if !self.on_cpu {
            return self.read_on_gpu(prefix);
        }
        self.make_room(prefix)?;
        self.read(prefix, prefix.len(), 0, link)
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
        // The library cannot go on from a prompt that it has cached whole; it would read all of it again, in one go.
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
            Some(earlier) => self.read(prompt, earlier.saturating_sub(SHORTEST), 0, link)?,
            None if writers.len() > 1 => self.read(prompt, last, 0, link)?,
            // A question is seldom asked twice, so it is not stored.
            None => self.read(prompt, last, 2, link)?,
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
            if let Some(found) = filled.take() {
                self.prefixes.hollow_match(found)?;
            }
            let writer = &mut writers[step.sequence];
            let (token, log_probability) = writer.pick(&step.logits)?;
            if !self.ends.contains(&token) {
                writer.write(token, log_probability, &self.chat)?;
                let verdict = link.tell(after_thinking(&writer.reply.text).into());
                cancelled |= verdict.is_err();
                if verdict.unwrap_or(false) {
                    writer.reply.cut = writer.reply.generated >= max_tokens;
                    if !writer.reply.cut {
                        step.go_on(token);
                        continue;
                    }
                }
            }
            sequences.end(step);
            unfinished -= 1;
        }
        drop(sequences);
        if self.on_cpu {
            prefixes::hollow(&(self.buffers)()?)?;
        }
        if cancelled { Err(ModelError::Cancelled) } else { Ok(()) }
    }

    /// Stores the rows of `prompt` up to `end`, or to within `spare` pieces of it.
    fn read(
        &mut self,
        prompt: &[u32],
        end: usize,
        spare: usize,
        link: &Link<String>,
    ) -> Result<(), ModelError> {
        loop {
            link.check()?;
            let held = self.held(prompt);
            if end.saturating_sub(held) < SHORTEST.max(spare * SMALLEST_PIECE + spare * 8) {
                return Ok(());
            }
            // Stop short where a piece could reach the question, so that the next question finds little to redo.
            let reach = end - spare * SMALLEST_PIECE / 2;
            let stop = if reach - held <= self.piece + self.piece / 4 { reach } else { held + self.piece };
            let began = Instant::now();
            self.read_piece(&prompt[..stop], prompt.get(stop).copied())?;
            let rate = (stop - held) as f64 / began.elapsed().as_secs_f64();
            self.piece = ((rate * PIECE_TIME.as_secs_f64()) as usize).max(SMALLEST_PIECE);
        }
    }

    fn read_piece(&mut self, piece: &[u32], next: Option<u32>) -> Result<(), ModelError> {
        let filler = self.fillers[usize::from(next == Some(self.fillers[0]))];
        let parent = self.fill(piece)?;
        // Asked for one token, the library would generate two all the same and cache the request twice.
        let mut sequence = self.start(piece, 1, Some(2))?;
        let first = sequence.expect_step()?;
        if let Some(found) = parent {
            self.prefixes.hollow_match(found)?;
        }
        first.go_on(filler);
        let second = sequence.expect_step()?;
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

    fn fill(&self, prompt: &[u32]) -> Result<Option<Match>, ModelError> {
        let found = self.prefixes.find(prompt);
        found.map(|found| self.prefixes.fill(found)).transpose()?;
        Ok(found)
    }

    fn start(&self, prompt: &[u32], count: usize, length: Option<usize>) -> Result<Sequences, ModelError> {
        Sequences::start(
            &self.library,
            prompt,
            Plan { count, length, filler: self.fillers[0], on_cpu: self.on_cpu },
        )
    }
}
