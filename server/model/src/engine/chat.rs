//! From a conversation to tokens and back. Only the chat template can produce a special token.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, anyhow};
use minijinja::{Environment, ErrorKind, context};
use regex::{Captures, Regex};
use tokenizers::{
    Model, Normalizer, OffsetReferential, OffsetType, PreTokenizedString, PreTokenizer, PreTokenizerWrapper,
    Tokenizer,
};

use crate::Message;

/// Brackets the number that stands in for a message's text while the template is rendered.
const SLOT: char = '\u{e000}';

pub(super) struct Template {
    pub text: String,
    pub bos: Option<String>,
    pub eos: Option<String>,
}

pub(super) struct Chat {
    tokenizer: Arc<Tokenizer>,
    pre_tokenizer: Option<PreTokenizerWrapper>,
    templates: Environment<'static>,
    special: HashMap<String, u32>,
    special_pattern: Regex,
    slot_pattern: Regex,
}

impl Chat {
    pub fn new(
        tokenizer: Arc<Tokenizer>,
        pre_tokenizer: Option<PreTokenizerWrapper>,
        template: Template,
    ) -> anyhow::Result<Chat> {
        let added = tokenizer.get_added_tokens_decoder().into_iter();
        let special: HashMap<_, _> = added.map(|(id, token)| (token.content, id)).collect();
        let mut spellings: Vec<_> = special.keys().map(|text| regex::escape(text)).collect();
        spellings.sort_by_key(|text| usize::MAX - text.len());
        // The last choice matches nothing, for a tokenizer that has no special tokens.
        spellings.push(r"[^\s\S]".into());

        let mut templates = Environment::new();
        templates.set_trim_blocks(true);
        templates.set_lstrip_blocks(true);
        templates.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
        templates.add_function("raise_exception", |message: String| -> Result<String, minijinja::Error> {
            Err(minijinja::Error::new(ErrorKind::InvalidOperation, message))
        });
        templates.add_global("bos_token", template.bos.unwrap_or_default());
        templates.add_global("eos_token", template.eos.unwrap_or_default());
        templates.add_template_owned("chat", template.text).context("its chat template is not valid")?;
        Ok(Chat {
            pre_tokenizer: pre_tokenizer.or_else(|| tokenizer.get_pre_tokenizer().cloned()),
            tokenizer,
            templates,
            special,
            special_pattern: Regex::new(&spellings.join("|"))?,
            slot_pattern: Regex::new(&format!("{SLOT}([0-9]+){SLOT}"))?,
        })
    }

    /// The whole prompt, up to and including `start` of the reply.
    pub fn prompt(&self, messages: &[Message], start: &str) -> anyhow::Result<Vec<u32>> {
        self.fill(&self.frame(messages)?, messages, start)
    }

    /// The start of any prompt whose last message goes on from this one's.
    pub fn prefix(&self, messages: &[Message]) -> anyhow::Result<Vec<u32>> {
        let frame = self.frame(messages)?;
        self.fill(&frame[..frame.rfind(SLOT).map_or(0, |at| at + SLOT.len_utf8())], messages, "")
    }

    /// The tokens of plain text, in which nothing is special.
    pub fn encode(&self, text: &str) -> anyhow::Result<Vec<u32>> {
        let split = || -> tokenizers::Result<PreTokenizedString> {
            let mut words = PreTokenizedString::from(text);
            if let Some(normalizer) = self.tokenizer.get_normalizer() {
                words.normalize(|text| normalizer.normalize(text))?;
            }
            if let Some(pre_tokenizer) = &self.pre_tokenizer {
                pre_tokenizer.pre_tokenize(&mut words)?;
            }
            words.tokenize(|word| self.tokenizer.get_model().tokenize(word.get()))?;
            Ok(words)
        };
        let words = split().map_err(|error| anyhow!(error))?;
        let words = words.get_splits(OffsetReferential::Normalized, OffsetType::Byte);
        Ok(words.iter().flat_map(|(_, _, tokens)| tokens.iter().flatten()).map(|token| token.id).collect())
    }

    pub fn decode(&self, tokens: &[u32]) -> anyhow::Result<String> {
        self.tokenizer.decode(tokens, false).map_err(|error| anyhow!(error))
    }

    pub fn token(&self, spelling: &str) -> Option<u32> {
        self.tokenizer.token_to_id(spelling)
    }

    /// The template's own text, with a slot for each message.
    fn frame(&self, messages: &[Message]) -> anyhow::Result<String> {
        let slot = |(index, message): (usize, &Message)| Message {
            content: format!("{SLOT}{index}{SLOT}"),
            ..*message
        };
        let messages: Vec<_> = messages.iter().enumerate().map(slot).collect();
        let values = context! { messages, add_generation_prompt => true, enable_thinking => false };
        Ok(self.templates.get_template("chat")?.render(values)?)
    }

    fn fill(&self, frame: &str, messages: &[Message], tail: &str) -> anyhow::Result<Vec<u32>> {
        let content = |slot: &Captures| {
            let message = slot[1].parse().ok().and_then(|index: usize| messages.get(index));
            message.map_or("", |message| message.content.as_str())
        };
        // Text between special tokens is encoded in one piece, as it was in training.
        let encode =
            |part: &str, tail: &str| self.encode(&(self.slot_pattern.replace_all(part, content) + tail));
        let mut tokens = Vec::new();
        let mut done = 0;
        for found in self.special_pattern.find_iter(frame) {
            tokens.extend(encode(&frame[done..found.start()], "")?);
            tokens.push(self.special[found.as_str()]);
            done = found.end();
        }
        tokens.extend(encode(&frame[done..], tail)?);
        Ok(tokens)
    }
}
