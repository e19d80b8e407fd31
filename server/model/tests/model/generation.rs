use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use askdf_model::{Message, Model, ModelError, Reply, Request, Steer};
use tempfile::TempDir;

use crate::tiny::Tiny;
use crate::{NEVER, generate, open, request, scratch};

fn tiny() -> (TempDir, Model) {
    let folder = scratch();
    Tiny::new("llama", 64).save(folder.path());
    let model = open(&folder).unwrap();
    (folder, model)
}

/// As many tokens as characters.
fn table(name: usize, length: usize) -> String {
    (0..)
        .flat_map(|row| format!("{name}: {}\n", row * 37).into_bytes())
        .take(length)
        .map(char::from)
        .collect()
}

fn ask(table: &str, question: &str) -> Request {
    request(&format!("{table}Question: {question}"))
}

fn repair(first: &Request) -> Request {
    let mut request = first.clone();
    request.messages.extend([Message::assistant("x = 1\n".repeat(12)), Message::user("That fails.")]);
    request
}

#[test]
fn a_table_is_read_once_for_all_its_questions() {
    let (_folder, model) = tiny();
    let table = table(1, 600);
    model.warm(&[Message::user(&table)], &NEVER).unwrap();
    for number in 0..60 {
        let request = ask(&table, &format!("{number} or more?"));
        let stopped_early =
            model.generate(&request, &mut |text| text.len() < 1 + number % 3, &NEVER).unwrap();
        assert!(stopped_early.reused > table.len() && !stopped_early.cut, "{stopped_early:?}");
        assert_eq!(stopped_early.generated, 1 + number % 3);
    }
}

#[test]
fn a_repair_and_a_retry_after_it_reuse_the_table() {
    let (_folder, model) = tiny();
    let first = ask(&table(1, 400), "Sum?");
    assert_eq!(generate(&model, &first).reused, 0);
    for request in [&repair(&first), &first, &repair(&first), &first] {
        assert!(generate(&model, request).reused > 380);
    }
}

#[test]
fn a_reply_does_not_depend_on_what_was_asked_before() {
    let (folder, model) = tiny();
    let [short, long, other] = [table(1, 200), table(1, 700), table(2, 600)];
    let requests = [
        ask(&short, "Sum?"),
        ask(&long, "Sum?"),
        ask(&short, &"Sum of all? ".repeat(9)),
        repair(&ask(&long, "Sum?")),
        ask(&long, "Sum?"),
        ask(&other, "Sum?"),
        ask(&short, "Sum?"),
        request(&format!("{}~~ and so on", &short[..100])),
        request("~".repeat(150).as_str()),
    ];
    for (index, request) in requests.iter().enumerate() {
        let content = &request.messages[0].content;
        model.warm(&[Message::user(&content[..100 - index])], &NEVER).unwrap();
        let alone = generate(&open(&folder).unwrap(), request);
        assert_eq!(Reply { reused: 0, ..generate(&model, request) }, alone, "request {index}");
    }
}

#[test]
fn old_tables_make_way_for_new_ones() {
    let (_folder, model) = tiny();
    for name in [1, 2, 3, 1] {
        let table = table(name, 800);
        assert!(generate(&model, &ask(&table, "Sum?")).reused < 50);
        assert!(generate(&model, &ask(&table, "Mean?")).reused > 750);
    }
}

#[test]
fn a_seed_fixes_a_sample_and_seeds_differ() {
    let (_folder, model) = tiny();
    let request = Request { temperature: 0.8, ..ask(&table(1, 100), "Sum?") };
    let samples = model.sample(&request, &[1, 2, 1], &NEVER).unwrap();
    assert_eq!(samples[0], samples[2]);
    assert_ne!(samples[0].text, samples[1].text);
    assert_eq!(generate(&model, &Request { seed: 2, ..request }).tokens, samples[1].tokens);
}

#[test]
fn a_refused_token_gives_way_to_the_next_choice_if_one_will_do() {
    let (_folder, model) = tiny();
    let request = ask(&table(1, 100), "Sum?");
    let free = generate(&model, &request);
    let steered = |refuses: &dyn Fn(&str) -> bool| {
        let mut steer = |text: &str| if refuses(text) { Steer::Refuse } else { Steer::GoOn };
        model.sample_while(&request, &[0], &mut steer, &NEVER).unwrap().remove(0)
    };
    let (first, likeliest) = &free.tokens[0];
    let other = steered(&|text| text == first);
    assert!(other.tokens[0].0 != *first && other.tokens[0].1 <= *likeliest);
    assert_eq!(steered(&|_| true).tokens, free.tokens);
}

#[test]
fn a_cancel_leaves_the_model_and_its_cache_usable() {
    let (_folder, model) = tiny();
    let request = ask(&table(1, 400), "Sum?");
    let whole = generate(&model, &request);
    let (cancel, mut seen) = (AtomicBool::new(false), 0);
    let mut on_text = |_: &str| {
        seen += 1;
        cancel.store(true, Relaxed);
        true
    };
    assert!(matches!(model.generate(&request, &mut on_text, &cancel), Err(ModelError::Cancelled)));
    assert_eq!(seen, 1);
    let again = generate(&model, &request);
    assert!(again.reused > 380 && again.tokens == whole.tokens);
}

#[test]
fn requests_from_many_threads_do_not_mix() {
    let (_folder, model) = tiny();
    let requests: Vec<_> = (0..4).map(|name| ask(&table(name, 150), "Sum?")).collect();
    let together = thread::scope(|scope| {
        let running: Vec<_> =
            requests.iter().map(|request| scope.spawn(|| generate(&model, request))).collect();
        running.into_iter().map(|one| one.join().unwrap().tokens).collect::<Vec<_>>()
    });
    assert_eq!(together, requests.iter().map(|request| generate(&model, request).tokens).collect::<Vec<_>>());
}

#[test]
fn the_context_bounds_prompt_and_reply_together() {
    let (_folder, model) = tiny();
    assert_eq!((model.context(), model.count_tokens("<|im_end|>")), (1024, 10));
    let frame = generate(&model, &request("")).prompt_tokens;
    for left in [1, 3] {
        let reply = generate(&model, &request(&table(1, 1024 - frame - left)));
        assert!(reply.cut && reply.generated == left, "{reply:?}");
    }
    let over = model.generate(&request(&table(1, 1024)), &mut |_| true, &NEVER);
    assert!(matches!(over, Err(ModelError::TooLong { context: 1024, .. })));
}
