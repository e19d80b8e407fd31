//! Measures the embedded model alone, for `benchmarks/answers`: `rates PROMPTS.jsonl [MODEL]`.
//!
//! Each line holds a `prompt` whose table comes before `Question:`. The figures are printed as a JSON object.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use anyhow::Context;
use askdf_model::{Message, Model, Request, Role, resolve};

const REPLY_TOKENS: usize = 32;

fn main() -> anyhow::Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [prompts, model @ ..] = &arguments[..] else { anyhow::bail!("Give PROMPTS.jsonl [MODEL].") };
    let never = AtomicBool::new(false);
    let began = Instant::now();
    let model =
        Model::open(&resolve(model.first().map(String::as_str), None, Role::Coder)?, &mut |_| (), &never)?;
    let loading = began.elapsed().as_secs_f64();

    let (mut read, mut reading, mut written, mut writing) = (0, 0.0, 0, 0.0);
    for line in fs::read_to_string(prompts)?.lines() {
        let line: serde_json::Value = serde_json::from_str(line)?;
        let prompt = line["prompt"].as_str().context("a line has no prompt")?;
        let table = prompt.rsplit_once("Question:").map_or(prompt, |(table, _)| table);
        let began = Instant::now();
        model.warm(&[Message::user(table)], &never)?;
        reading += began.elapsed().as_secs_f64();

        let request =
            Request { messages: vec![Message::user(prompt)], max_tokens: REPLY_TOKENS, ..Request::default() };
        let mut times = Vec::new();
        let mut on_text = |_: &str| {
            times.push(Instant::now());
            true
        };
        read += model.generate(&request, &mut on_text, &never)?.reused;
        let (first, last) = times.first().zip(times.last()).context("the reply is empty")?;
        written += times.len() - 1;
        writing += (*last - *first).as_secs_f64();
    }
    let (returned, freed) = cancel_a_long_prompt(&model)?;
    let figures = serde_json::json!({
        "seconds to load": loading,
        "tokens read a second": read as f64 / reading,
        "tokens written a second": written as f64 / writing,
        "seconds for a cancel to return": returned,
        "seconds for a cancel to free the cores": freed,
    });
    println!("{figures}");
    Ok(())
}

fn cancel_a_long_prompt(model: &Model) -> anyhow::Result<(f64, f64)> {
    let cancel = AtomicBool::new(false);
    let cancelled = thread::scope(|scope| {
        scope.spawn(|| model.warm(&[Message::user("1".repeat(model.context() / 2))], &cancel));
        thread::sleep(Duration::from_secs(2));
        cancel.store(true, Relaxed);
        Instant::now()
    });
    let returned = cancelled.elapsed().as_secs_f64();
    model.warm(&[Message::user("1")], &AtomicBool::new(false))?;
    Ok((returned, cancelled.elapsed().as_secs_f64()))
}
