//! Measures an embedded model: `cargo run --release --workspace --example rates -- PROMPTS.jsonl COUNT [MODEL]`.
//!
//! Each line holds a `prompt` whose table comes before `Question:`. The first COUNT are answered in turn.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use anyhow::Context;
use askdf_model::{Message, Model, Request, Role, resolve};

fn main() -> anyhow::Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [prompts, count, model @ ..] = &arguments[..] else {
        anyhow::bail!("Give PROMPTS.jsonl COUNT [MODEL].")
    };
    let never = AtomicBool::new(false);
    let began = Instant::now();
    let model =
        Model::open(&resolve(model.first().map(String::as_str), None, Role::Coder)?, &mut |_| (), &never)?;
    println!("ready on {} in {:.2} s; {}", model.device(), began.elapsed().as_secs_f64(), memory());

    for line in fs::read_to_string(prompts)?.lines().take(count.parse()?) {
        let line: serde_json::Value = serde_json::from_str(line)?;
        let prompt = line["prompt"].as_str().context("a line has no prompt")?;
        let table = prompt.rsplit_once("Question:").map_or(prompt, |(table, _)| table);
        let began = Instant::now();
        model.warm(&[Message::user(table)], &never)?;
        let warming = began.elapsed().as_secs_f64();

        let request =
            Request { messages: vec![Message::user(prompt)], max_tokens: 200, ..Request::default() };
        let (began, mut times) = (Instant::now(), Vec::new());
        let mut on_text = |_: &str| {
            times.push(began.elapsed().as_secs_f64());
            true
        };
        let reply = model.generate(&request, &mut on_text, &never)?;
        let (first, last) = times.first().zip(times.last()).context("the reply is empty")?;
        println!(
            "table: {} tokens in {warming:.2} s; question: {} tokens in {first:.2} s; reply: {} tokens at {:.1} a second; {}\n{}",
            reply.reused,
            reply.prompt_tokens - reply.reused,
            reply.generated,
            (times.len() - 1) as f64 / (last - first),
            memory(),
            reply.text,
        );
    }
    cancel_a_long_prompt(&model)?;
    drop(model);
    thread::sleep(Duration::from_secs(1));
    println!("released; {}", memory());
    Ok(())
}

fn cancel_a_long_prompt(model: &Model) -> anyhow::Result<()> {
    let cancel = AtomicBool::new(false);
    let cancelled = thread::scope(|scope| {
        scope.spawn(|| model.warm(&[Message::user("1".repeat(model.context() / 2))], &cancel));
        thread::sleep(Duration::from_secs(2));
        cancel.store(true, Relaxed);
        Instant::now()
    });
    let returned = cancelled.elapsed().as_secs_f64();
    model.warm(&[Message::user("1")], &AtomicBool::new(false))?;
    println!("cancel: returned in {returned:.2} s, free in {:.2} s", cancelled.elapsed().as_secs_f64());
    Ok(())
}

/// Peak and present, where Linux reports them.
fn memory() -> String {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let lines = status.lines().filter(|line| line.starts_with("VmHWM") || line.starts_with("VmRSS"));
    lines.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
}
