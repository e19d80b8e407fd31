//! Writing a GGUF file, and checking one before the engine, which panics on a bad one, sees it.

use std::fs::File;
use std::io::{self, BufReader, Seek, Write};
use std::path::Path;

use anyhow::{Context, ensure};
use candle_core::quantized::QTensor;
use candle_core::quantized::gguf_file::{self, Content, TensorInfo, Value};
use tokenizers::PreTokenizerWrapper;

use super::metadata::{PRE_TOKENIZER, TUNED, pre_tokenizers};
use crate::ModelError;
use crate::error::one_line;

pub(crate) struct Gguf {
    pub(super) metadata: Vec<(String, Value)>,
    pub(super) tensors: Vec<(String, QTensor)>,
}

impl Gguf {
    pub fn write(&self, out: &mut (impl Write + Seek)) -> io::Result<()> {
        let metadata: Vec<_> = self.metadata.iter().map(|(key, value)| (key.as_str(), value)).collect();
        let tensors: Vec<_> = self.tensors.iter().map(|(name, tensor)| (name.as_str(), tensor)).collect();
        gguf_file::write(out, &metadata, &tensors).map_err(|error| match error {
            candle_core::Error::Io(error) => error,
            other => io::Error::other(other),
        })
    }
}

/// The metadata of a whole GGUF file of a family that askdf runs.
pub(crate) struct Header(Content);

impl Header {
    pub fn read(path: &Path) -> Result<Header, ModelError> {
        let read = || {
            let file = File::open(path)?;
            let size = file.metadata()?.len();
            let content =
                Content::read(&mut BufReader::new(file)).context("it is not a readable GGUF file")?;
            let end = |tensor: &TensorInfo| {
                let blocks = tensor.shape.elem_count() / tensor.ggml_dtype.block_size();
                content.tensor_data_offset + tensor.offset + (blocks * tensor.ggml_dtype.type_size()) as u64
            };
            ensure!(content.tensor_infos.values().all(|tensor| end(tensor) <= size), "it is cut short");
            Ok(Header(content))
        };
        let header = read().map_err(|error: anyhow::Error| ModelError::unusable(path, error))?;
        check_family(path, header.text("general.architecture"))?;
        if header.0.tensor_infos.contains_key("rope_freqs.weight") {
            return Err(ModelError::Unusable {
                model: path.display().to_string(),
                cause: "the embedded engine ignores the scaled positions of this GGUF file".into(),
                remedy: "name the model's hub id instead, or serve the file and pass `--endpoint`",
            });
        }
        Ok(header)
    }

    pub fn is_tuned(&self) -> bool {
        self.0.metadata.contains_key(TUNED)
    }

    /// The engine splits text as Qwen does, whatever the file says.
    pub fn pre_tokenizer(&self) -> Option<PreTokenizerWrapper> {
        let name = self.text(PRE_TOKENIZER)?;
        let (_, definition) = pre_tokenizers().into_iter().find(|(known, _)| *known == name)?;
        serde_json::from_str(&definition.to_string()).ok()
    }

    fn text(&self, key: &str) -> Option<&str> {
        self.0.metadata.get(key)?.to_string().ok().map(String::as_str)
    }
}

pub(super) fn check_family(model: &Path, family: Option<&str>) -> Result<(), ModelError> {
    if matches!(family, Some("llama" | "qwen2" | "qwen3")) {
        return Ok(());
    }
    Err(ModelError::Unusable {
        model: model.display().to_string(),
        cause: format!(
            "askdf embeds llama, qwen2 and qwen3 models, and this is {}",
            one_line(family.unwrap_or("none"))
        ),
        remedy: "serve it with Ollama, llama.cpp or vLLM and pass `--endpoint`",
    })
}
