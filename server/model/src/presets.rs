//! The named sets of models in `models/presets.toml`.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::hardware::gpu_in_use;
use crate::{Role, Style};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Catalogue {
    preset: Vec<Preset>,
    model: Vec<Known>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Preset {
    pub name: String,
    pub about: String,
    coder: Vec<String>,
    reader: Vec<String>,
    selector: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Known {
    pub name: String,
    pub hub: String,
    pub style: Style,
    pub download: u64,
    #[serde(default)]
    pub builtin_adapter: bool,
    gpu_memory: Option<u64>,
}

static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../models/presets.toml")).expect("presets.toml is valid")
});

pub(crate) fn all() -> &'static [Preset] {
    &CATALOGUE.preset
}

pub(crate) fn models() -> &'static [Known] {
    &CATALOGUE.model
}

/// The model that fills `role` in the preset `name`, or the model of that name.
pub(crate) fn find(name: &str, role: Role) -> Option<&'static Known> {
    let Some(preset) = all().iter().find(|preset| preset.name == name) else { return named(name) };
    let choices = match role {
        Role::Coder => &preset.coder,
        Role::Reader => &preset.reader,
        Role::Selector => &preset.selector,
    };
    let memory = gpu_in_use().map_or(0, |gpu| gpu.memory);
    let choices = || choices.iter().filter_map(|name| named(name));
    choices().find(|model| model.fits(memory)).or(choices().next_back())
}

pub(crate) fn largest_fitting(gpu_memory: u64) -> Option<&'static Known> {
    models().iter().filter(|model| model.fits(gpu_memory)).max_by_key(|model| model.gpu_memory)
}

fn named(name: &str) -> Option<&'static Known> {
    models().iter().find(|model| model.name == name)
}

impl Known {
    fn fits(&self, gpu_memory: u64) -> bool {
        self.gpu_memory.is_some_and(|needed| needed <= gpu_memory)
    }
}
