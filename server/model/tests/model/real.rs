//! Downloads 270 MB the first time.

use askdf_model::{Message, Request};

use crate::{generate, open, request, scratch};

#[test]
fn a_real_model_answers_and_stops_by_itself() {
    scratch();
    let model = open("HuggingFaceTB/SmolLM2-135M-Instruct").unwrap();
    let messages = vec![
        Message::user("What is the capital of Italy?"),
        Message::assistant("The capital of Italy is Rome."),
        Message::user("What is the capital of France?"),
    ];
    let reply = generate(&model, &Request { messages, max_tokens: 200, ..Request::default() });
    assert!(reply.text.contains("Paris") && !reply.cut, "{reply:?}");
    assert_eq!(reply.tokens.iter().map(|(piece, _)| piece.as_str()).collect::<String>(), reply.text);

    // Each of these characters takes several tokens.
    let start = "東京, 東京, 東京, 東京,".into();
    let echo = generate(&model, &Request { start, max_tokens: 12, ..request("Repeat this ten times: 東京") });
    assert!(echo.text.matches("東京").count() > 4 && !echo.text.contains('\u{fffd}'), "{echo:?}");
}
