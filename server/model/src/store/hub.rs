//! Downloads into the standard Hugging Face cache.
//!
//! `hf-hub` only finds files there: its own downloader has no time-out, cancel or checksum.

use std::cell::OnceCell;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use hf_hub::{Cache, CacheRepo};
use reqwest::blocking::{Client, RequestBuilder, Response};
use reqwest::{Method, StatusCode, header, redirect};

use super::files::{self, cache_dir, create_parent, digest, is_digest, variable};
use crate::convert::{self, Checkpoint};
use crate::error::root_cause;
use crate::task::Link;
use crate::{ModelError, Progress};

/// Attempts in a row that may bring no new byte.
const PATIENCE: u32 = 3;
const RESUME: &str = "check the connection and run it again to resume";

pub(super) struct Repo {
    id: String,
    /// For asking about a file, and for getting it.
    clients: OnceCell<[Client; 2]>,
}

struct Remote {
    commit: String,
    etag: String,
    size: u64,
}

/// Safe as one part of a path or a URL.
pub(crate) fn is_plain_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
}

impl Repo {
    pub fn new(id: &str) -> Repo {
        Repo { id: id.into(), clients: OnceCell::new() }
    }

    /// The models whose download askdf began, and so may delete.
    pub fn downloaded() -> Vec<String> {
        let receipts = files::children(&cache_dir().join("downloads"));
        receipts.iter().filter_map(|receipt| fs::read_to_string(receipt).ok()).collect()
    }

    /// Nothing, if another program put the repository in the cache.
    pub fn own_files(&self) -> Vec<PathBuf> {
        if self.receipt().exists() { vec![self.folder(), self.receipt()] } else { Vec::new() }
    }

    pub fn cached(&self, file: &str) -> Option<PathBuf> {
        self.cache().get(file)
    }

    /// Gets what a model in safetensors form needs, and returns its folder.
    pub fn checkpoint(&self, link: &Link<Progress>) -> Result<PathBuf, ModelError> {
        let config = self.require(convert::CONFIG, link)?;
        let folder = config.parent().expect("a cached file is in a snapshot").to_owned();
        // Before gigabytes are spent on it.
        Checkpoint::check_family(&folder)?;
        self.require(convert::TOKENIZER, link)?;
        self.require(convert::TOKENIZER_CONFIG, link)?;
        if Checkpoint::chat_template(&folder).is_none() {
            self.get(convert::TEMPLATE, link)?;
        }
        if self.cached(convert::INDEX).is_some() || self.get(convert::WEIGHTS, link)?.is_none() {
            self.require(convert::INDEX, link)?;
            for shard in Checkpoint::shard_names(&folder)? {
                self.require(&shard, link)?;
            }
        }
        Ok(folder)
    }

    pub fn require(&self, file: &str, link: &Link<Progress>) -> Result<PathBuf, ModelError> {
        self.get(file, link)?.ok_or_else(|| {
            self.error(
                format!("the hub has no {file} under that name"),
                "check the spelling, and name a GGUF model as owner/name/file.gguf",
            )
        })
    }

    /// None if the repository has no such file.
    fn get(&self, file: &str, link: &Link<Progress>) -> Result<Option<PathBuf>, ModelError> {
        let cached = self.cached(file);
        if cached.as_deref().is_some_and(is_sound) {
            return Ok(cached);
        }
        let offline = |value: String| ["1", "on", "yes", "true"].contains(&value.to_lowercase().as_str());
        if variable("HF_HUB_OFFLINE").is_some_and(offline) {
            let state = if cached.is_some() { "is damaged" } else { "is not cached" };
            return Err(self
                .error(format!("{file} {state} and HF_HUB_OFFLINE is set"), "unset it and run this again"));
        }
        // Staying on the cached commit keeps the files of one model from coming from different revisions.
        let pinned =
            fs::read_to_string(self.folder().join("refs/main")).ok().filter(|commit| is_plain_name(commit));
        let Some(remote) = self.describe(file, pinned.as_deref().unwrap_or("main"))? else { return Ok(None) };
        let folder = self.folder();
        let locks = hub_cache().join(".locks").join(self.folder_name());
        let _turn = files::lock(&locks.join(format!("{}.lock", remote.etag)), link)?;
        if !folder.exists() {
            let name = if file.ends_with(".gguf") { format!("{}/{file}", self.id) } else { self.id.clone() };
            let receipt = self.receipt();
            create_parent(&receipt).and_then(|()| fs::write(&receipt, name)).map_err(writing(&receipt))?;
        }
        let blob = folder.join("blobs").join(&remote.etag);
        let pointer = folder.join("snapshots").join(&remote.commit).join(file);
        if !matches_remote(&blob, file, &remote) {
            self.download(file, &remote, &blob, link)?;
        }
        let target = Path::new("../../blobs").join(&remote.etag);
        if fs::read_link(&pointer).ok().as_ref() != Some(&target) {
            _ = fs::remove_file(&pointer);
            create_parent(&pointer)
                .and_then(|()| std::os::unix::fs::symlink(target, &pointer))
                .map_err(writing(&pointer))?;
        }
        if pinned.as_ref() != Some(&remote.commit) {
            self.cache().create_ref(&remote.commit).map_err(writing(&folder))?;
        }
        Ok(Some(pointer))
    }

    fn describe(&self, file: &str, revision: &str) -> Result<Option<Remote>, ModelError> {
        let response =
            self.request(Method::HEAD, file, revision)?.send().map_err(|error| self.broken(error))?;
        if response.status() == StatusCode::NOT_FOUND {
            return Ok(None);
        }
        let response = self.accepted(response)?;
        let field = |names: &[&str]| {
            let value = names.iter().find_map(|name| response.headers().get(*name))?.to_str().ok()?;
            Some(value.trim_start_matches("W/").trim_matches('"').to_owned())
                .filter(|value| is_plain_name(value))
        };
        let remote = || {
            Some(Remote {
                commit: field(&["x-repo-commit"])?,
                etag: field(&["x-linked-etag", "etag"])?,
                size: field(&["x-linked-size", "content-length"])?.parse().ok()?,
            })
        };
        let strange = || {
            self.error("the server does not answer as a hub does".into(), "check HF_ENDPOINT and any proxy")
        };
        remote().map(Some).ok_or_else(strange)
    }

    fn download(
        &self,
        file: &str,
        remote: &Remote,
        blob: &Path,
        link: &Link<Progress>,
    ) -> Result<(), ModelError> {
        let part = blob.with_file_name(format!("{}.incomplete", remote.etag));
        let open = || File::options().create(true).append(true).open(&part);
        let mut out = create_parent(&part).and_then(|()| open()).map_err(writing(&part))?;
        let (mut furthest, mut failures) = (files::size(&part), 0);
        while files::size(&part) < remote.size {
            let failure = match self.transfer(file, remote, &mut out, &part, link) {
                Ok(()) => self.error("the connection ended early".into(), RESUME),
                Err(error @ ModelError::Download { .. }) => error,
                Err(error) => return Err(error),
            };
            let reached = files::size(&part);
            failures = if reached > furthest { 0 } else { failures + 1 };
            furthest = furthest.max(reached);
            if failures == PATIENCE && reached < remote.size {
                return Err(failure);
            }
            link.sleep(Duration::from_millis(500) * failures)?;
        }
        if !matches_remote(&part, file, remote) {
            _ = fs::remove_file(&part);
            return Err(self.error(format!("{file} arrived damaged"), "run this again"));
        }
        out.sync_all().and_then(|()| fs::rename(&part, blob)).map_err(writing(blob))
    }

    /// Appends to the partial file for as long as one connection lasts.
    fn transfer(
        &self,
        file: &str,
        remote: &Remote,
        out: &mut File,
        part: &Path,
        link: &Link<Progress>,
    ) -> Result<(), ModelError> {
        let mut done = files::size(part);
        let mut request = self.request(Method::GET, file, &remote.commit)?;
        if done > 0 {
            request = request.header(header::RANGE, format!("bytes={done}-"));
        }
        let response = self.accepted(request.send().map_err(|error| self.broken(error))?)?;
        if response.status() != StatusCode::PARTIAL_CONTENT {
            out.set_len(0).map_err(writing(part))?;
            done = 0;
        }
        let mut body = response.take(remote.size - done);
        let mut buffer = vec![0; 1 << 18];
        let mut next_report = done;
        loop {
            if done >= next_report.min(remote.size) {
                link.tell(Progress::Download {
                    name: format!("{}/{file}", self.id),
                    done,
                    total: remote.size,
                })?;
                next_report = done + (1 << 20);
            }
            link.check()?;
            let count = body.read(&mut buffer).map_err(|error| self.broken(error))?;
            if count == 0 {
                return Ok(());
            }
            out.write_all(&buffer[..count]).map_err(writing(part))?;
            done += count as u64;
        }
    }

    fn request(&self, method: Method, file: &str, revision: &str) -> Result<RequestBuilder, ModelError> {
        if self.clients.get().is_none() {
            // The hub describes a large file in its redirect to the storage host, so stop there.
            let within_hub = redirect::Policy::custom(|hop| {
                let same_host = hop.url().origin() == hop.previous()[0].origin();
                if same_host && hop.previous().len() < 10 { hop.follow() } else { hop.stop() }
            });
            let seconds = variable("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|value| value.parse::<u32>().ok());
            let timeout = Duration::from_secs(seconds.unwrap_or(30).into());
            let client = |policy| {
                Client::builder().timeout(timeout).redirect(policy).build().map_err(|e| self.broken(e))
            };
            _ = self.clients.set([client(within_hub)?, client(redirect::Policy::default())?]);
        }
        let client = &self.clients.get().expect("set above")[usize::from(method == Method::GET)];
        let hub = variable("HF_ENDPOINT").unwrap_or("https://huggingface.co".into());
        let url = format!("{}/{}/resolve/{revision}/{file}", hub.trim_end_matches('/'), self.id);
        let request = client.request(method, url).header(header::ACCEPT_ENCODING, "identity");
        Ok(match token() {
            Some(token) => request.bearer_auth(token),
            None => request,
        })
    }

    fn accepted(&self, response: Response) -> Result<Response, ModelError> {
        let remedy = match response.status().as_u16() {
            ..=399 => return Ok(response),
            401 | 403 => "check the name, and set HF_TOKEN if the model is private or gated",
            _ => "try again later",
        };
        Err(self.error(format!("the hub answered {}", response.status()), remedy))
    }

    fn broken(&self, error: impl Into<anyhow::Error>) -> ModelError {
        self.error(root_cause(error), RESUME)
    }

    fn error(&self, cause: String, remedy: &'static str) -> ModelError {
        ModelError::Download { model: self.id.clone(), cause, remedy }
    }

    fn cache(&self) -> CacheRepo {
        Cache::new(hub_cache()).model(self.id.clone())
    }

    fn folder_name(&self) -> String {
        hf_hub::Repo::model(self.id.clone()).folder_name()
    }

    fn folder(&self) -> PathBuf {
        hub_cache().join(self.folder_name())
    }

    fn receipt(&self) -> PathBuf {
        cache_dir().join("downloads").join(files::digest_of(self.folder().as_os_str().as_encoded_bytes()))
    }
}

/// The hub names a large file's blob after its SHA-256.
fn is_sound(pointer: &Path) -> bool {
    let blob = pointer.canonicalize().unwrap_or_default();
    has_content(pointer, &pointer.to_string_lossy(), &blob.file_name().unwrap_or_default().to_string_lossy())
}

fn matches_remote(path: &Path, file: &str, remote: &Remote) -> bool {
    path.is_file() && files::size(path) == remote.size && has_content(path, file, &remote.etag)
}

fn has_content(path: &Path, file: &str, etag: &str) -> bool {
    if is_digest(etag) {
        digest(path).is_ok_and(|digest| digest == etag)
    } else {
        !file.ends_with(".json") || convert::read_json(path).is_ok()
    }
}

fn writing(path: &Path) -> impl Fn(io::Error) -> ModelError {
    |error| ModelError::write(path, error)
}

fn home() -> PathBuf {
    let caches = || {
        variable("XDG_CACHE_HOME").map_or(dirs::home_dir().unwrap_or_default().join(".cache"), PathBuf::from)
    };
    variable("HF_HOME").map_or_else(|| caches().join("huggingface"), PathBuf::from)
}

fn hub_cache() -> PathBuf {
    variable("HF_HUB_CACHE").map_or_else(|| home().join("hub"), PathBuf::from)
}

fn token() -> Option<String> {
    let saved =
        || fs::read_to_string(variable("HF_TOKEN_PATH").map_or(home().join("token"), PathBuf::from)).ok();
    variable("HF_TOKEN").or_else(saved).map(|token| token.trim().to_owned()).filter(|token| !token.is_empty())
}
