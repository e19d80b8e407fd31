use sha2::{Digest, Sha256};

fn main() -> std::io::Result<()> {
    let weights = "../../models/builtin/adapter_model.safetensors";
    println!("cargo::rerun-if-changed={weights}");
    println!("cargo::rustc-env=WEIGHTS_SHA256={:x}", Sha256::digest(std::fs::read(weights)?));
    Ok(())
}
