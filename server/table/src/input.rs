//! Where a table's bytes come from, and their decoding.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, WINDOWS_1250, WINDOWS_1254};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use crate::limits::Limits;
use crate::note::excerpt;
use crate::sheet::Sheet;
use crate::{Note, ReadOptions, TableError};

#[derive(Debug, Clone)]
pub enum Source {
    Path(PathBuf),
    /// An editor's unsaved text.
    Buffer {
        path: PathBuf,
        text: Arc<str>,
    },
    /// A whole file in any format, such as standard input.
    Bytes {
        name: String,
        bytes: Vec<u8>,
    },
    /// A pandas or polars frame, as the bytes of an Arrow IPC file.
    Arrow(Vec<u8>),
}

/// Whether a file is named like a table.
pub fn is_table(path: &Path) -> bool {
    const ENDINGS: [&str; 13] = [
        "csv", "tsv", "tab", "psv", "jsonl", "ndjson", "parquet", "arrow", "feather", "xlsx", "xlsm", "xls",
        "ods",
    ];
    ENDINGS.contains(&ending(&path.to_string_lossy()).as_str())
}

/// The extension in lower case, looking past `.gz`.
fn ending(name: &str) -> String {
    let name = name.to_lowercase();
    let name = name.strip_suffix(".gz").unwrap_or(&name);
    name.rsplit_once('.').map_or("", |(_, ending)| ending).to_owned()
}

/// A source that can be read more than once.
pub(crate) struct Input {
    pub name: String,
    /// The first bytes, after any decompression.
    pub start: Vec<u8>,
    content: Content,
    size: u64,
    gzipped: bool,
}

enum Content {
    File(PathBuf),
    Bytes(Vec<u8>),
    Text(Arc<str>),
}

impl Input {
    pub fn open(source: Source) -> Result<Input, TableError> {
        let name_of =
            |path: &Path| path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned();
        let (name, size, content) = match source {
            Source::Buffer { path, text } => (name_of(&path), text.len() as u64, Content::Text(text)),
            Source::Bytes { name, bytes } => (name, bytes.len() as u64, Content::Bytes(bytes)),
            Source::Arrow(bytes) => ("DataFrame".to_owned(), bytes.len() as u64, Content::Bytes(bytes)),
            Source::Path(path) => {
                let shown = path.display().to_string();
                let failed = |source: io::Error| match source.kind() {
                    io::ErrorKind::NotFound => TableError::Missing(shown.clone()),
                    _ => TableError::Io { name: shown.clone(), source },
                };
                let metadata = fs::metadata(&path).map_err(failed)?;
                if metadata.is_dir() {
                    return Err(TableError::Folder(shown));
                } else if metadata.is_file() {
                    (name_of(&path), metadata.len(), Content::File(path))
                } else {
                    // A pipe can be read only once.
                    let bytes = drain(File::open(&path).map_err(failed)?, &shown)?;
                    (name_of(&path), bytes.len() as u64, Content::Bytes(bytes))
                }
            }
        };
        Limits::new(&name).file(size)?;
        let mut input = Input { name, start: Vec::new(), content, size, gzipped: false };
        input.start = input.first_bytes()?;
        if input.start.starts_with(&[0x1f, 0x8b]) {
            input.gzipped = true;
            input.start = input.first_bytes()?;
        }
        Ok(input)
    }

    pub fn ending(&self) -> String {
        ending(&self.name)
    }

    /// The file, where it can be read in place.
    pub fn file(&self) -> Result<Option<File>, TableError> {
        match &self.content {
            Content::File(path) if !self.gzipped => {
                File::open(path).map(Some).map_err(|error| self.failed(error))
            }
            _ => Ok(None),
        }
    }

    pub fn bytes(&self) -> Result<Cow<'_, [u8]>, TableError> {
        match &self.content {
            Content::Bytes(bytes) if !self.gzipped => Ok(bytes.into()),
            _ => Ok(drain(self.reader()?, &self.name)?.into()),
        }
    }

    /// Gives `read` the text. Bytes that aren't UTF-8 can come at any depth, so meeting them starts it again.
    pub fn read_text(
        &self,
        options: &ReadOptions,
        read: impl Fn(&mut Chunks) -> Result<Sheet, TableError>,
    ) -> Result<Sheet, TableError> {
        let unknown =
            |label| format!("{} is not a known encoding; try \"utf-8\" or \"windows-1252\".", excerpt(label));
        let given = match (&self.content, options.encoding.as_deref()) {
            (Content::Text(_), _) | (_, None) => None,
            (_, Some(label)) => {
                Some(encoding_named(label).ok_or_else(|| TableError::Option(unknown(label)))?)
            }
        };
        let mut encoding =
            Encoding::for_bom(&self.start).map(|(marked, _)| marked).or(given).unwrap_or(UTF_8);
        if encoding.is_ascii_compatible() && is_binary(&self.start, options.separator.as_deref()) {
            return Err(TableError::Binary(self.name.clone()));
        }
        let mut chunks = self.chunks(encoding)?;
        let mut result = read(&mut chunks);
        if let (Some(bytes), None) = (chunks.undecodable, given) {
            encoding = likeliest_encoding(&bytes);
            result = read(&mut self.chunks(encoding)?);
        }
        let mut sheet = result?;
        if encoding != UTF_8 && given.is_none() {
            let label = encoding.name().to_lowercase();
            sheet.report.notes.insert(
                0,
                Note::guess(format!("The file is read as {label}; set encoding if its letters look wrong."))
                    .at(0),
            );
            sheet.report.guesses.encoding = Some(label);
        }
        Ok(sheet)
    }

    fn chunks(&self, encoding: &'static Encoding) -> Result<Chunks<'_>, TableError> {
        let reader = DecodeReaderBytesBuilder::new()
            .encoding((encoding != UTF_8).then_some(encoding))
            .utf8_passthru(true)
            .strip_bom(true)
            .build(self.reader()?);
        Ok(Chunks::new(&self.name, Box::new(reader), if self.gzipped { 0 } else { self.size }))
    }

    fn reader(&self) -> Result<Box<dyn Read + '_>, TableError> {
        let raw: Box<dyn Read> = match &self.content {
            Content::File(path) => Box::new(File::open(path).map_err(|error| self.failed(error))?),
            Content::Bytes(bytes) => Box::new(bytes.as_slice()),
            Content::Text(text) => Box::new(text.as_bytes()),
        };
        Ok(if self.gzipped { Box::new(MultiGzDecoder::new(raw)) } else { raw })
    }

    fn first_bytes(&self) -> Result<Vec<u8>, TableError> {
        drain(self.reader()?.take(4096), &self.name)
    }

    fn failed(&self, source: io::Error) -> TableError {
        TableError::Io { name: self.name.clone(), source }
    }
}

/// Tables hold little prose, and on that little the detector takes "£100" for Polish and "µm" for Chinese. So it
/// is told to expect Western Europe, except where it finds Central European or Turkish letters and no prices.
fn likeliest_encoding(bytes: &[u8]) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    let pounds =
        bytes.windows(2).any(|pair| pair[0] == 0xa3 && !pair[1].is_ascii_alphabetic() && pair[1].is_ascii());
    let eastern =
        !pounds && [WINDOWS_1250, WINDOWS_1254].contains(&detector.guess(None, Utf8Detection::Deny));
    detector.guess((!eastern).then_some(b"fr"), Utf8Detection::Deny)
}

/// Takes Python's spellings too, since the options are written in Python.
fn encoding_named(label: &str) -> Option<&'static Encoding> {
    let label = label.to_lowercase().replace('_', "-").replace("latin-", "latin").replace("-sig", "");
    Encoding::for_label_no_replacement(label.replace("16-", "16").as_bytes())
}

fn is_binary(start: &[u8], separator: Option<&str>) -> bool {
    let separator = separator.and_then(|separator| separator.bytes().next());
    let odd = |&&byte: &&u8| matches!(byte, 1..=8 | 14..=25 | 28..=31) && Some(byte) != separator;
    let zeros = start.iter().filter(|&&byte| byte == 0).count();
    let broken = str::from_utf8(start).is_err_and(|error| error.error_len().is_some());
    start.starts_with(b"%PDF-")
        || start.iter().filter(odd).count() * 25 > start.len()
        || zeros * 4 > start.len()
        || (zeros > 0 && broken)
}

fn drain(mut reader: impl Read, name: &str) -> Result<Vec<u8>, TableError> {
    let (limits, mut bytes) = (Limits::new(name), Vec::new());
    let failed = |source| TableError::Io { name: name.to_owned(), source };
    while reader.by_ref().take(16 << 20).read_to_end(&mut bytes).map_err(failed)? > 0 {
        limits.memory(bytes.len() as u64)?;
    }
    Ok(bytes)
}

/// Decoded text in pieces of whole lines, so that a file is never held whole.
pub(crate) struct Chunks<'a> {
    pub name: &'a str,
    pub limits: Limits<'a>,
    reader: Box<dyn Read + 'a>,
    rest: Vec<u8>,
    /// Buffers to use again. Fresh memory costs more than the reading itself.
    spare: Vec<Vec<u8>>,
    taken: u64,
    size: u64,
    undecodable: Option<Vec<u8>>,
}

impl<'a> Chunks<'a> {
    pub const SIZE: usize = 1 << 20;

    /// `size` is the expected number of bytes, or 0 where it is unknown.
    pub fn new(name: &'a str, reader: Box<dyn Read + 'a>, size: u64) -> Chunks<'a> {
        Chunks {
            name,
            limits: Limits::new(name),
            reader,
            rest: Vec::new(),
            spare: Vec::new(),
            taken: 0,
            size,
            undecodable: None,
        }
    }

    /// About `size` bytes, up to a line end.
    pub fn next(&mut self, size: usize) -> Result<Option<String>, TableError> {
        let mut bytes = self.spare.pop().unwrap_or_default();
        bytes.clear();
        bytes.reserve(self.rest.len() + size);
        bytes.append(&mut self.rest);
        loop {
            let read = self.reader.by_ref().take(size as u64).read_to_end(&mut bytes);
            if read.map_err(|source| TableError::Io { name: self.name.to_owned(), source })? < size {
                break;
            }
            // A CR in the last place may be the first half of a CRLF.
            let whole = bytes.strip_suffix(b"\r").unwrap_or(&bytes);
            if let Some(end) = memchr::memrchr2(b'\n', b'\r', whole) {
                self.rest = bytes.split_off(end + 1);
                break;
            }
            self.limits.row(bytes.len())?;
        }
        self.taken += bytes.len() as u64;
        self.limits.file(self.taken)?;
        match String::from_utf8(bytes) {
            Ok(text) => Ok(Some(text).filter(|text| !text.is_empty())),
            Err(error) => {
                self.undecodable = Some(error.into_bytes());
                Err(TableError::Encoding(self.name.to_owned()))
            }
        }
    }

    pub fn recycle(&mut self, chunk: String) {
        self.spare.push(chunk.into_bytes());
    }

    /// Refuses early if the rest of the file, at the rate so far, would not fit in memory.
    pub fn check_memory(&self, held: usize) -> Result<(), TableError> {
        let growth = (self.size as f64 / self.taken.max(1) as f64).max(1.0);
        self.limits.memory((held as f64 * growth) as u64)
    }
}
