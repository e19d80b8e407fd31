//! The adapter in `models/builtin`. In a crate of its own, its bytes are not compiled again at each edit.

pub const CONFIG: &str = include_str!("../../../models/builtin/adapter_config.json");

pub static WEIGHTS: &[u8] = include_bytes!("../../../models/builtin/adapter_model.safetensors");

/// Computed by the build, so that no start has to read the weights to learn whether they changed.
pub const WEIGHTS_SHA256: &str = env!("WEIGHTS_SHA256");
