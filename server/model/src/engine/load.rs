//! Hands weights to mistral.rs.

use std::path::PathBuf;
use std::sync::Arc;

use candle_core::{DType, Device};
use mistralrs_core::{
    AdapterPaths, DeviceMapSetting, GGUFLoaderBuilder, GGUFSpecificConfig, IsqType, LocalModelPaths,
    ModelPaths, NormalLoaderBuilder, NormalSpecificConfig, Pipeline,
};

use crate::convert;
use crate::store::Weights;

pub(super) type SharedPipeline = Arc<tokio::sync::Mutex<dyn Pipeline + Send + Sync>>;

/// Given paths, the library opens no connection. Call this once on a thread: it keeps state in thread-locals.
pub(super) fn pipeline(weights: &Weights, device: &Device, dtype: DType) -> anyhow::Result<SharedPipeline> {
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
    let silent = true;
    loader.load_model_from_path(&paths, &dtype, device, silent, DeviceMapSetting::dummy(), quantise, None)
}
