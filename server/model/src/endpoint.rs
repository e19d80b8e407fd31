//! A model behind an OpenAI-compatible server.

use std::io::{self, BufRead, BufReader, Read};
use std::sync::LazyLock;
use std::sync::atomic::AtomicBool;
use std::time::Duration;
use std::{env, thread};

use regex::Regex;
use reqwest::blocking::{Client, Response};
use reqwest::{StatusCode, Url, header, redirect};
use serde_json::{Value, json};

use crate::error::{one_line, root_cause};
use crate::reply::after_thinking;
use crate::task::{self, Link};
use crate::{Message, ModelError, Reply, Request, Steer, estimate_tokens};

/// Servers don't state their context, and Ollama silently cuts a prompt that exceeds its default of 4,096.
const CONTEXT: u64 = 4096;
const SILENCE_SECONDS: u64 = 300;
const RETRIES: u32 = 3;
const LONGEST_WAIT: Duration = Duration::from_secs(60);
const LONGEST_STREAM: u64 = 64 << 20;
/// Fields that a reply can do without, dropped when a server rejects them by name.
const OPTIONAL: [&str; 4] = ["logprobs", "seed", "stream_options", "chat_template_kwargs"];

/// Servers read special tokens out of a message's text; a zero-width space inside one keeps it text.
static SPECIAL_TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"<(\|\w+\|>)").expect("a valid pattern"));

#[derive(Clone)]
pub(crate) struct Endpoint {
    pub context: usize,
    url: Url,
    model: Option<String>,
    key: Option<String>,
    silence: u64,
    client: Client,
}

/// The chat route, from a server's address with or without `/v1`.
pub(crate) fn parse_url(text: &str) -> Result<Url, ModelError> {
    let Some(mut url) = Url::parse(text).ok().filter(|url| ["http", "https"].contains(&url.scheme())) else {
        return Err(ModelError::Endpoint {
            url: format!("{text:?}"),
            cause: "is not an http or https URL".into(),
            remedy: "write it as in http://localhost:11434/v1",
        });
    };
    let root = url.path().trim_end_matches('/').trim_end_matches("/chat/completions");
    url.set_path(&format!("{}/chat/completions", if root.is_empty() { "/v1" } else { root }));
    Ok(url)
}

/// Without the password and the query, either of which may be a secret.
pub(crate) fn shown(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path().trim_end_matches("/chat/completions"))
}

impl Endpoint {
    pub fn new(url: &Url, model: Option<String>) -> Result<Endpoint, ModelError> {
        let silence = number("ASKDF_ENDPOINT_TIMEOUT", SILENCE_SECONDS)?;
        // A prompt holds cells of the table, so it goes to the configured server and nowhere else.
        let mut client = Client::builder().redirect(redirect::Policy::none());
        if matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]")) {
            client = client.no_proxy();
        }
        let client = client.connect_timeout(Duration::from_secs(10)).timeout(Duration::from_secs(silence));
        Ok(Endpoint {
            context: number("ASKDF_ENDPOINT_CONTEXT", CONTEXT)? as usize,
            url: url.clone(),
            model,
            key: env::var("ASKDF_API_KEY")
                .ok()
                .map(|key| key.trim().into())
                .filter(|key: &String| !key.is_empty()),
            silence,
            client: client.build().map_err(ModelError::engine)?,
        })
    }

    pub fn sample(
        &self,
        request: &Request,
        seeds: &[u64],
        on_text: &mut dyn FnMut(&str) -> Steer,
        cancel: &AtomicBool,
    ) -> Result<Vec<Reply>, ModelError> {
        let (endpoint, request, seeds) = (self.clone(), request.clone(), seeds.to_vec());
        task::attend(&mut |text: String| on_text(&text), cancel, move |link| {
            let (endpoint, request) = (&endpoint, &request);
            thread::scope(|scope| {
                let start = |&seed: &u64| scope.spawn(move || endpoint.generate(request, seed, link));
                let running: Vec<_> = seeds.iter().map(start).collect();
                running.into_iter().map(|one| one.join().expect("a request does not panic")).collect()
            })
        })
    }

    fn generate(&self, request: &Request, seed: u64, link: &Link<String>) -> Result<Reply, ModelError> {
        let defuse = |message: &Message| Message {
            content: SPECIAL_TOKEN.replace_all(&message.content, "<\u{200b}$1").into(),
            ..*message
        };
        let mut body = json!({
            "messages": request.messages.iter().map(defuse).collect::<Vec<_>>(),
            "max_tokens": request.max_tokens,
            "temperature": request.temperature,
            // Some servers hold a seed in 32 signed bits.
            "seed": seed % (1 << 31),
            "logprobs": true,
            "stream": true,
            "stream_options": {"include_usage": true},
            "chat_template_kwargs": {"enable_thinking": false},
        });
        if let Some(model) = &self.model {
            body["model"] = json!(model);
        }
        let mut reply = self.receive(self.send(body, link)?, link)?;
        if reply.prompt_tokens == 0 {
            reply.prompt_tokens =
                request.messages.iter().map(|message| estimate_tokens(&message.content)).sum();
        }
        Ok(reply.without_thinking())
    }

    fn send(&self, mut body: Value, link: &Link<String>) -> Result<Response, ModelError> {
        let mut retries = 0;
        loop {
            link.check()?;
            let mut post = self.client.post(self.url.clone()).json(&body);
            if let Some(key) = &self.key {
                post = post.bearer_auth(key);
            }
            let response = post.send().map_err(|error| match error.is_timeout() && !error.is_connect() {
                true => self.silent(),
                false => self.error(
                    format!("cannot be reached ({})", root_cause(error.without_url())),
                    "start the server, or correct `--endpoint`",
                ),
            })?;
            let status = response.status();
            if status.is_success() {
                return Ok(response);
            }
            let asked =
                response.headers().get(header::RETRY_AFTER).and_then(|v| v.to_str().ok()?.parse().ok());
            let wait = Duration::from_secs(asked.unwrap_or(1 << retries));
            let mut said = String::new();
            _ = response.take(1 << 16).read_to_string(&mut said);
            let said = serde_json::from_str(&said).ok().and_then(|json| complaint(&json)).unwrap_or(said);
            let fields = body.as_object_mut().expect("the body is an object");
            let mut drop_named =
                || OPTIONAL.iter().any(|name| said.contains(name) && fields.remove(*name).is_some());
            match status.as_u16() {
                400 | 422 if drop_named() => {}
                429 | 502 | 503 if retries < RETRIES && wait <= LONGEST_WAIT => {
                    retries += 1;
                    link.sleep(wait)?;
                }
                _ => return Err(self.refused(status, &said)),
            }
        }
    }

    fn receive(&self, response: Response, link: &Link<String>) -> Result<Reply, ModelError> {
        let mut reply = Reply::default();
        let (mut began, mut finished) = (false, false);
        for line in BufReader::new(response.take(LONGEST_STREAM)).lines() {
            link.check()?;
            let line = match line {
                Ok(line) => line,
                Err(error) if !finished && timed_out(&error) => return Err(self.silent()),
                Err(_) => break,
            };
            let Some(data) = line.strip_prefix("data:").map(str::trim) else { continue };
            began = true;
            let Ok(event) = serde_json::from_str::<Value>(data) else {
                finished |= data == "[DONE]";
                break;
            };
            if let Some(said) = complaint(&event) {
                return Err(self.error(format!("failed in mid-reply ({said})"), "see the server's log"));
            }
            let choice = &event["choices"][0];
            let reason = choice["finish_reason"].as_str().filter(|reason| !reason.is_empty());
            let refusal = choice["delta"]["refusal"].as_str().is_some_and(|words| !words.is_empty());
            if refusal || reason == Some("content_filter") {
                return Err(
                    self.error("declined to answer".into(), "reword the question, or use another model")
                );
            }
            finished |= reason.is_some();
            reply.cut |= reason == Some("length");
            if let Some(piece) = choice["delta"]["content"].as_str().filter(|piece| !piece.is_empty()) {
                reply.text = (reply.text + piece).replace("<\u{200b}|", "<|");
                reply.generated += 1;
                let scored = |token: &Value| {
                    Some((token["token"].as_str()?.into(), token["logprob"].as_f64()? as f32))
                };
                reply.tokens.extend(
                    choice["logprobs"]["content"].as_array().into_iter().flatten().filter_map(scored),
                );
                if link.tell(after_thinking(&reply.text).into())? == Steer::Stop {
                    return Ok(reply);
                }
            }
            let count = |name| event["usage"][name].as_u64().map(|count| count as usize);
            reply.prompt_tokens = count("prompt_tokens").unwrap_or(reply.prompt_tokens);
            reply.generated = count("completion_tokens").unwrap_or(reply.generated);
        }
        match (began, finished) {
            (_, true) => Ok(reply),
            (true, false) => {
                Err(self.error("broke off in mid-reply".into(), "try again, or see the server's log"))
            }
            (false, false) => Err(self.error("sent no stream of text".into(), CHECK_ADDRESS)),
        }
    }

    fn refused(&self, status: StatusCode, said: &str) -> ModelError {
        let remedy = match status.as_u16() {
            401 | 403 => "put a valid key in ASKDF_API_KEY",
            429 => "wait for its rate limit to pass, then try again",
            300..=399 | 405 => CHECK_ADDRESS,
            400..=499 => "check `--endpoint`, and that `--model` names a model that it serves",
            _ => "try again, or see the server's log",
        };
        let said = if said.trim().is_empty() { String::new() } else { format!(" ({said})") };
        self.error(format!("answered {status}{said}"), remedy)
    }

    fn silent(&self) -> ModelError {
        self.error(
            format!("was silent for {} s", self.silence),
            "check the server, or raise ASKDF_ENDPOINT_TIMEOUT",
        )
    }

    fn error(&self, cause: String, remedy: &'static str) -> ModelError {
        // Some servers quote the key that they reject.
        let cause = self.key.as_ref().map_or(cause.clone(), |key| cause.replace(key, "***"));
        ModelError::Endpoint { url: shown(&self.url), cause: one_line(&cause), remedy }
    }
}

const CHECK_ADDRESS: &str =
    "give `--endpoint` the address of an OpenAI-compatible API, which usually ends in /v1";

/// The message of an error object, in the forms that OpenAI, Ollama and vLLM use.
fn complaint(json: &Value) -> Option<String> {
    [&json["error"]["message"], &json["error"], &json["message"]]
        .iter()
        .find_map(|v| v.as_str())
        .map(String::from)
}

fn timed_out(error: &io::Error) -> bool {
    let inner = error.get_ref().and_then(|inner| inner.downcast_ref::<reqwest::Error>());
    error.kind() == io::ErrorKind::TimedOut || inner.is_some_and(reqwest::Error::is_timeout)
}

fn number(name: &'static str, default: u64) -> Result<u64, ModelError> {
    let Some(value) = env::var(name).ok().filter(|value| !value.is_empty()) else { return Ok(default) };
    value
        .parse::<u32>()
        .ok()
        .filter(|number| *number > 0)
        .map(u64::from)
        .ok_or(ModelError::Variable { name, value })
}
