#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reply {
    /// With the request's `start`, and without any thinking.
    pub text: String,
    /// The generated pieces of `text` with their natural-log probabilities; empty if a server gives none.
    pub tokens: Vec<(String, f32)>,
    pub prompt_tokens: usize,
    /// How many of those an embedded model on a CPU had read before this request.
    pub reused: usize,
    /// How many tokens were generated, thinking included.
    pub generated: usize,
    /// The reply ran into `max_tokens`.
    pub cut: bool,
}

/// What to do about the latest token of a reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Steer {
    GoOn,
    Stop,
    /// An embedded model offers its next choices in that token's place. An endpoint just goes on.
    Refuse,
}

impl From<bool> for Steer {
    fn from(goes_on: bool) -> Steer {
        if goes_on { Steer::GoOn } else { Steer::Stop }
    }
}

const THINK: &str = "<think>";
const THOUGHT: &str = "</think>";

impl Reply {
    pub(crate) fn without_thinking(mut self) -> Reply {
        let generated: String = self.tokens.iter().map(|(piece, _)| piece.as_str()).collect();
        let mut hidden = generated.len() - after_thinking(&generated).len();
        self.tokens.retain(|(piece, _)| {
            let keep = hidden == 0 || piece.len() > hidden;
            hidden = hidden.saturating_sub(piece.len());
            keep
        });
        self.text = after_thinking(&self.text).into();
        self
    }
}

/// What a reply, finished or not, says after the thinking block that it may open with.
pub(crate) fn after_thinking(text: &str) -> &str {
    let opening = text.trim_start();
    if opening.starts_with(THINK) {
        opening.split_once(THOUGHT).map_or("", |(_, rest)| rest.trim_start())
    } else {
        text
    }
}
