//! Hands weights to mistral.rs.

use std::path::PathBuf;
use std::sync::Arc;

use candle_core::Device;
use mistralrs_core::{
    AdapterPaths, DeviceMapSetting, GGUFLoaderBuilder, GGUFSpecificConfig, IsqType, LocalModelPaths,
    ModelDType, ModelPaths, NormalLoaderBuilder, NormalSpecificConfig, Pipeline,
};

use crate::convert;
use crate::store::Weights;

pub(super) type SharedPipeline = Arc<tokio::sync::Mutex<dyn Pipeline + Send + Sync>>;

/// Given paths, the library opens no connection. Call this once on a thread: it keeps state in thread-locals.
pub(super) fn pipeline(weights: &Weights, device: &Device) -> anyhow::Result<SharedPipeline> {
    let mut paths = LocalModelPaths {
        tokenizer_filename: PathBuf::new(),
        config_filename: PathBuf::new(),
        template_filename: None,
        filenames: Vec::new(),
        adapter_paths: AdapterPaths::None,
        gen_conf: None,
        preprocessor_config: None,
        processor_config: None,
        chat_template_json_filename: None,
    };
    let name = String::from("askdf");
    let (loader, quantise) = match weights {
        Weights::Gguf(file) => {
            paths.filenames.push(file.clone());
            let config = GGUFSpecificConfig::default();
            (GGUFLoaderBuilder::new(None, None, name, Vec::new(), config, false, None).build(), None)
        }
        Weights::Safetensors(checkpoint) => {
            let [template, settings] =
                [convert::TEMPLATE, convert::TOKENIZER_CONFIG].map(|f| checkpoint.folder.join(f));
            paths.template_filename = Some(if template.is_file() { template } else { settings });
            paths.tokenizer_filename = checkpoint.folder.join(convert::TOKENIZER);
            paths.config_filename = checkpoint.folder.join(convert::CONFIG);
            paths.filenames.clone_from(&checkpoint.shards);
            let config = NormalSpecificConfig::default();
            (
                NormalLoaderBuilder::new(config, None, None, Some(name), false, None).build(None)?,
                Some(IsqType::Q4K),
            )
        }
    };
    let paths: Box<dyn ModelPaths> = Box::new(paths);
    let dtype = match weights {
        _ if !device.is_cpu() => ModelDType::Auto,
        // The type of keys and values only. The library's choice, F16, makes attention nearly twice as slow.
        Weights::Gguf(_) => ModelDType::BF16,
        Weights::Safetensors(_) => ModelDType::F32,
    };
    let silent = true;
    loader.load_model_from_path(&paths, &dtype, device, silent, DeviceMapSetting::dummy(), quantise, None)
}

/// How many positions to allow. On a CPU this is what bounds memory: the library copies them during a request.
pub(super) fn context(model: &dyn Pipeline, weights: &Weights) -> usize {
    /// The library grows its buffers by this many positions, and fails if that passes the model's context.
    const BLOCK: usize = 512;
    /// Keeps the built-in model under 3 GB. Larger models get a share of their own size.
    const LEAST_BYTES: u64 = 420_000_000;
    let metadata = model.get_metadata();
    let mut positions = metadata.max_seq_len;
    if let Some(shape) = metadata.model_metadata.as_ref().filter(|_| model.device().is_cpu()) {
        let files = match weights {
            Weights::Gguf(file) => std::slice::from_ref(file),
            Weights::Safetensors(checkpoint) => &checkpoint.shards,
        };
        let size: u64 = files.iter().filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum();
        let values = shape.num_layers() * shape.num_kv_heads() * (shape.k_head_dim() + shape.v_head_dim());
        let bytes_each = values * metadata.activation_dtype.size_in_bytes();
        positions = positions.min((LEAST_BYTES.max(size / 4) as usize / bytes_each).max(4 * BLOCK));
    }
    positions / BLOCK * BLOCK
}
