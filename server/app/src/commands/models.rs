//! `askdf models`.

use anyhow::Result;
use askdf_answer::{Download, Event, Settings};
use askdf_model::store::{self, Listed};
use askdf_model::{Role, resolve};
use askdf_runner::visible;
use indicatif::DecimalBytes;

use super::Context;
use crate::args::{ModelAction, Models};
use crate::terminal::progress::announcement;
use crate::terminal::render::{aligned, heading};
use crate::terminal::{say, watch};

pub(super) fn models(context: &Context, args: &Models) -> Result<bool> {
    let named =
        |name: &Option<String>| Settings::load().map(|settings| chosen(&name.clone().or(settings.model)));
    let text = match args.action.as_ref().unwrap_or(&ModelAction::List) {
        ModelAction::List if args.json => serde_json::to_string(&store::list()?)?,
        ModelAction::List => {
            let rows = store::list()?.into_iter().map(row);
            aligned([heading(["model", "state", "on disk", "about"])].into_iter().chain(rows).collect())
        }
        ModelAction::Fetch { name } => {
            let name = named(name)?;
            fetch(&name)?;
            visible(&format!("{name} is ready, and works offline."))
        }
        ModelAction::Remove { name } => match store::remove(name)? {
            0 => visible(&format!("askdf stores nothing for {name}.")),
            bytes => visible(&format!("Removed {name}, which frees {}.", DecimalBytes(bytes))),
        },
        ModelAction::Export { out, model } => {
            let name = named(model)?;
            announce(&name)?;
            watch(|job| store::export(&name, out, &mut |step| (job.report)(Event::Model(step)), job.cancel))?;
            visible(&format!("Wrote {}.", out.display()))
        }
    };
    context.out.line(text)?;
    Ok(true)
}

pub fn chosen(model: &Option<String>) -> String {
    model.as_deref().unwrap_or(store::DEFAULT).to_owned()
}

pub fn fetch(name: &str) -> Result<()> {
    announce(name)?;
    Ok(watch(|job| store::fetch(name, &mut |step| (job.report)(Event::Model(step)), job.cancel))?)
}

fn announce(name: &str) -> Result<()> {
    let bytes = store::download_size(name)?;
    if bytes.is_some() || !resolve(Some(name), None, Role::Coder)?.is_ready() {
        say(announcement(&Download { name: name.into(), bytes }));
    }
    Ok(())
}

fn row(model: Listed) -> [String; 4] {
    let state = match model.download {
        _ if model.ready => "ready".into(),
        Some(bytes) => format!("{} to download", DecimalBytes(bytes)),
        None => "not downloaded".into(),
    };
    let stored = if model.stored == 0 { String::new() } else { DecimalBytes(model.stored).to_string() };
    [visible(&model.name), state, stored, model.about]
}
