//! The only way to build an edit, so that no edit can reach a table.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, anyhow, bail, ensure};
use askdf_program::notebook::is_notebook;
use tower_lsp_server::ls_types::{
    DocumentChanges, OneOf, OptionalVersionedTextDocumentIdentifier, TextDocumentEdit, Uri, WorkspaceEdit,
};

use crate::Result;
use crate::documents::{Document, Documents, file_name};

/// The path of a notebook that is no other file under another name. It need not exist yet.
#[derive(Clone, PartialEq)]
pub struct NotebookFile {
    path: PathBuf,
    uri: Uri,
}

impl NotebookFile {
    pub fn new(path: PathBuf) -> Result<NotebookFile> {
        let name = file_name(&path);
        ensure!(
            is_notebook(&path),
            "{name} is not a notebook; use this command in a file that ends in .ask.py."
        );
        let uri =
            Uri::from_file_path(&path).with_context(|| format!("{name} has no full path; save it first."))?;
        let file = NotebookFile { path, uri };
        file.check()?;
        Ok(file)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn uri(&self) -> &Uri {
        &self.uri
    }

    /// The editor's text, or else the file's; `None` if there is neither.
    pub fn read(&self, documents: &Documents) -> Result<Option<Arc<Document>>> {
        if let Some(open) = documents.get(&self.path) {
            return Ok(Some(open));
        }
        match fs::read_to_string(&self.path) {
            Ok(text) => Ok(Some(Arc::new(Document::new(self.uri.clone(), self.path.clone(), None, text)))),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => {
                bail!("Cannot read {} ({error}); move it aside and ask again.", file_name(&self.path))
            }
        }
    }

    pub fn read_existing(&self, documents: &Documents) -> Result<Arc<Document>> {
        let gone = || format!("{} no longer exists; ask again from the table.", file_name(&self.path));
        self.read(documents)?.with_context(gone)
    }

    /// Creates the file unless something of its name exists. Editors' own `CreateFile` may truncate.
    pub fn create(&self, text: &str) -> Result<()> {
        let failed = |error| {
            let name = file_name(&self.path);
            anyhow!("Cannot create {name} ({error}); copy the table to a folder that you can write to.")
        };
        let mut file = match File::create_new(&self.path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => return Ok(()),
            created => created.map_err(failed)?,
        };
        file.write_all(text.as_bytes()).inspect_err(|_| _ = fs::remove_file(&self.path)).map_err(failed)
    }

    /// The edit that gives this version of the notebook a new text.
    pub fn edit(&self, document: &Document, new: &str) -> Result<WorkspaceEdit> {
        assert_eq!(document.path, self.path);
        self.check()?;
        let text_document =
            OptionalVersionedTextDocumentIdentifier { uri: document.uri.clone(), version: document.version };
        let edit = TextDocumentEdit { text_document, edits: vec![OneOf::Left(document.text.edit_to(new))] };
        Ok(WorkspaceEdit { document_changes: Some(DocumentChanges::Edits(vec![edit])), ..Default::default() })
    }

    fn check(&self) -> Result<()> {
        let own_file = |real: PathBuf| {
            is_notebook(&real) && fs::metadata(real).is_ok_and(|file| file.is_file() && file.nlink() == 1)
        };
        ensure!(
            fs::symlink_metadata(&self.path).is_err() || self.path.canonicalize().is_ok_and(own_file),
            "{} is a link or not a plain file, so writing to it could change a table; remove it or replace it with a copy.",
            file_name(&self.path)
        );
        Ok(())
    }
}
