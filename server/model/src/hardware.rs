//! What this machine and this build can run a model on.

use std::fmt;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use serde::Serialize;

use crate::presets;

/// Where a loaded model runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Device {
    Cpu,
    Gpu(String),
    Endpoint,
}

#[derive(Clone, Debug, Serialize)]
pub struct Hardware {
    /// `cpu`, `cuda` or `metal`.
    pub build: &'static str,
    /// Those in the machine, whether or not this build can use them.
    pub gpus: Vec<Gpu>,
    /// Whole sentences; empty when there is nothing to gain.
    pub advice: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Gpu {
    pub name: String,
    /// In bytes.
    pub memory: u64,
}

const BUILD: &str = if cfg!(feature = "cuda") {
    "cuda"
} else if cfg!(feature = "metal") {
    "metal"
} else {
    "cpu"
};
const APPLE_SILICON: bool = cfg!(all(target_os = "macos", target_arch = "aarch64"));

static GPUS: LazyLock<Vec<Gpu>> =
    LazyLock::new(|| if APPLE_SILICON { vec![apple_gpu()] } else { nvidia_gpus() });

pub fn hardware() -> Hardware {
    let advice = match (GPUS.first(), gpu_in_use()) {
        (Some(gpu), None) => {
            let (feature, tools) =
                if APPLE_SILICON { ("metal", "Xcode") } else { ("cuda", "the CUDA toolkit") };
            Some(format!(
                "This build leaves the {} idle; to use it, install {tools} and run `ASKDF_BUILD={feature} ./run doctor` in a checkout of askdf.",
                gpu.name
            ))
        }
        (_, Some(gpu)) => presets::largest_fitting(gpu.memory).map(|model| {
            format!(
                "{} fits the {}: try `--model large`, whose accuracy is not measured.",
                model.name, gpu.name
            )
        }),
        (None, None) if BUILD != "cpu" => {
            Some(format!("This {BUILD} build sees no GPU and runs on the CPU; check the GPU's driver."))
        }
        (None, None) => None,
    };
    Hardware { build: BUILD, gpus: GPUS.clone(), advice: advice.into_iter().collect() }
}

impl Hardware {
    /// Where an embedded model will run.
    pub fn device(&self) -> Device {
        gpu_in_use().map_or(Device::Cpu, |gpu| Device::Gpu(gpu.name.clone()))
    }
}

pub(crate) fn gpu_in_use() -> Option<&'static Gpu> {
    if BUILD == "cpu" { None } else { GPUS.first() }
}

fn nvidia_gpus() -> Vec<Gpu> {
    let query = ["--query-gpu=name,memory.total", "--format=csv,noheader,nounits"];
    let Ok(output) = Command::new("nvidia-smi").args(query).stdin(Stdio::null()).output() else {
        return Vec::new();
    };
    let parse = |line: &str| {
        let (name, mebibytes) = line.rsplit_once(',')?;
        Some(Gpu { name: name.trim().into(), memory: mebibytes.trim().parse::<u64>().ok()? << 20 })
    };
    String::from_utf8_lossy(&output.stdout).lines().filter_map(parse).collect()
}

fn apple_gpu() -> Gpu {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    // The GPU shares the machine's memory, and macOS lends it about two thirds.
    Gpu { name: "Apple GPU".into(), memory: system.total_memory() / 3 * 2 }
}

impl fmt::Display for Device {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Device::Cpu => out.write_str("CPU"),
            Device::Gpu(name) => out.write_str(name),
            Device::Endpoint => out.write_str("endpoint"),
        }
    }
}
