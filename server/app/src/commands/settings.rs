//! `askdf settings`.

use anyhow::Result;
use askdf_answer::{Setting, Settings};
use askdf_runner::visible;
use serde_json::{Value, json};

use super::Context;
use crate::args::Report;
use crate::terminal::render::{aligned, heading};

pub(super) fn settings(context: &Context, args: &Report) -> Result<bool> {
    let values = json!(args.settings.resolve()?);
    let declared = Settings::declared().into_iter();
    if args.json {
        let with_value = |setting: Setting| {
            let mut object = json!(setting);
            object["value"] = values[setting.name].clone();
            object
        };
        context.out.line(declared.map(with_value).collect::<Value>())?;
        return Ok(true);
    }
    let row = |setting: Setting| {
        let value = match &values[setting.name] {
            Value::Null => String::new(),
            Value::String(text) => visible(text),
            other => other.to_string(),
        };
        [setting.name.into(), value, setting.help.into()]
    };
    context.out.line(aligned(
        [heading(["setting", "value", "meaning"])].into_iter().chain(declared.map(row)).collect(),
    ))?;
    if let Some(file) = Settings::file() {
        context.out.line(format!("\nYour settings file is {}.", visible(&file.display().to_string())))?;
    }
    Ok(true)
}
