mod conversion;
mod generation;
mod real;
mod reference;
mod specs;
mod tiny;

use std::path::Path;
use std::sync::Once;
use std::sync::atomic::AtomicBool;

use askdf_model::{Message, Model, ModelError, Reply, Request, Role, resolve};
use tempfile::TempDir;

static NEVER: AtomicBool = AtomicBool::new(false);

/// Every test calls this first, which keeps conversions out of the developer's own cache.
fn scratch() -> TempDir {
    static CACHE: Once = Once::new();
    CACHE.call_once(|| {
        let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("model-cache");
        _ = std::fs::remove_dir_all(&cache);
        // SAFETY: the other tests wait in `call_once`, so no thread reads the environment yet.
        unsafe { std::env::set_var("ASKDF_CACHE", cache) };
    });
    TempDir::new().unwrap()
}

fn open(model: impl AsRef<Path>) -> Result<Model, ModelError> {
    Model::open(&resolve(model.as_ref().to_str(), None, Role::Coder)?, &mut |_| (), &NEVER)
}

fn request(prompt: &str) -> Request {
    Request { messages: vec![Message::user(prompt)], max_tokens: 8, ..Request::default() }
}

fn generate(model: &Model, request: &Request) -> Reply {
    model.generate(request, &mut |_| true, &NEVER).unwrap()
}
