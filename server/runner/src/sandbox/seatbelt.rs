//! macOS: a Seatbelt profile, which each fork applies with `sandbox_init`.

use std::path::PathBuf;

use serde_json::json;

use super::Policy;

const PROFILE: &str = r#"(version 1)
(deny default)
(allow file-read-metadata)
(allow file-read* (subpath "/usr/lib") (subpath "/System/Library"))
(allow sysctl-read (sysctl-name-prefix "hw."))
(allow signal (target self))
"#;

pub fn describe() -> Result<String, String> {
    if cfg!(target_os = "macos") {
        Ok("Seatbelt and resource limits (untested)".into())
    } else {
        Err("askdf has one for Linux and macOS only".into())
    }
}

pub fn policy(readable: &[PathBuf]) -> Result<Policy, String> {
    describe()?;
    let mut profile = PROFILE.to_owned();
    for path in readable {
        let quoted = path.to_string_lossy().replace('\\', "\\\\").replace('"', "\\\"");
        profile += &format!("(allow file-read* (subpath \"{quoted}\"))\n");
    }
    Ok(Policy { rules: json!({ "seatbelt": profile }), descriptor: None })
}
