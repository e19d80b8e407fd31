//! The protocol's handlers. None of them waits for anything.

use std::sync::Arc;
use std::time::Duration;

use askdf_program::notebook::is_notebook;
use askdf_table::is_table;
use serde_json::{Value, json};
use tower_lsp_server::LanguageServer;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::*;

use crate::commands::{self, Action};
use crate::documents::{Document, modified, path_of, real_path};
use crate::editor::Abilities;
use crate::extensions::InitializationOptions;
use crate::records::Basis;
use crate::server::Server;
use crate::{features, jobs};

/// Files that are checked out together get nearly the same time, in any order.
const SAME_CHECKOUT: Duration = Duration::from_secs(5);

pub struct Backend(pub Arc<Server>);

impl Backend {
    pub async fn cancel_progress(&self, params: WorkDoneProgressCancelParams) {
        if let Some(job) = jobs::id_of(&params.token) {
            self.0.jobs.cancel(Some(job));
        }
    }

    fn at<T>(
        &self,
        place: TextDocumentPositionParams,
        feature: impl FnOnce(&Server, &Document, usize) -> Option<T>,
    ) -> Result<Option<T>> {
        let document = self.0.documents.by_uri(&place.text_document.uri);
        Ok(document.and_then(|document| feature(&self.0, &document, document.text.offset(place.position))))
    }

    fn in_notebook<T>(&self, uri: &Uri, feature: impl FnOnce(&Server, &Document) -> T) -> Result<Option<T>> {
        let notebook = self.0.documents.by_uri(uri).filter(|document| document.is_notebook());
        Ok(notebook.map(|document| feature(&self.0, &document)))
    }

    fn add_folders(&self, uris: impl Iterator<Item = Uri>) {
        self.0.folders.lock().extend(uris.filter_map(|uri| path_of(&uri)).map(|path| real_path(&path)));
    }

    /// A table that was saved after its notebook may have changed under the notebook's answers.
    fn basis_at_opening(&self, notebook: &Document) -> Basis {
        let table = self.0.reading(notebook).ok().and_then(|reading| modified(&reading.path));
        match (table, notebook.synced) {
            (Some(table), Some(notebook)) if table > notebook + SAME_CHECKOUT => Basis::Outdated,
            _ => Basis::AtOpening,
        }
    }
}

fn capabilities() -> ServerCapabilities {
    let capabilities = json!({
        "textDocumentSync": {"openClose": true, "change": TextDocumentSyncKind::INCREMENTAL, "save": true},
        "hoverProvider": true,
        "completionProvider": {"triggerCharacters": ["'", "\"", "["]},
        "definitionProvider": true,
        "referencesProvider": true,
        "documentSymbolProvider": true,
        "codeActionProvider": true,
        "codeLensProvider": {},
        "inlayHintProvider": true,
        "executeCommandProvider": {"commands": Action::ALL.map(Action::command)},
        "workspace": {"workspaceFolders": {"supported": true, "changeNotifications": true}},
    });
    serde_json::from_value(capabilities).expect("these are valid capabilities")
}

impl LanguageServer for Backend {
    async fn initialize(&self, params: InitializeParams) -> Result<InitializeResult> {
        let is_helix = params.client_info.is_some_and(|client| client.name == "helix");
        let given =
            params.initialization_options.filter(|options| !options.is_null() && *options != json!([]));
        let options: InitializationOptions =
            serde_json::from_value(given.unwrap_or(json!({}))).map_err(|error| {
                Error::invalid_params(format!("The initialization options are wrong ({error})."))
            })?;
        let mut abilities = Abilities::new(&params.capabilities, options.trusted, options.extensions);
        // Helix shows documents without saying that it can.
        abilities.show_document |= is_helix;
        self.0.editor.introduce(abilities);
        self.0.configure(&options.settings);
        #[expect(deprecated, reason = "some editors send only the root")]
        let root = params.root_uri;
        self.add_folders(params.workspace_folders.into_iter().flatten().map(|folder| folder.uri).chain(root));

        let server_info =
            ServerInfo { name: "askdf".into(), version: Some(env!("CARGO_PKG_VERSION").into()) };
        Ok(InitializeResult {
            capabilities: capabilities(),
            server_info: Some(server_info),
            ..Default::default()
        })
    }

    async fn initialized(&self, _: InitializedParams) {
        if let Err(error) = self.0.session() {
            self.0.editor.error(error);
        }
        self.0.alarm.ring();
    }

    async fn shutdown(&self) -> Result<()> {
        self.0.jobs.cancel(None);
        Ok(())
    }

    async fn did_change_configuration(&self, params: DidChangeConfigurationParams) {
        let Some(settings) = params.settings.get("askdf") else { return };
        self.0.configure(settings);
        self.initialized(InitializedParams {}).await;
    }

    async fn did_change_workspace_folders(&self, params: DidChangeWorkspaceFoldersParams) {
        for path in params.event.removed.iter().filter_map(|folder| path_of(&folder.uri)) {
            self.0.folders.lock().remove(&real_path(&path));
        }
        self.add_folders(params.event.added.into_iter().map(|folder| folder.uri));
    }

    async fn did_open(&self, params: DidOpenTextDocumentParams) {
        let TextDocumentItem { uri, version, text, .. } = params.text_document;
        let Some(path) = path_of(&uri).filter(|path| is_notebook(path) || is_table(path)) else { return };
        let document = self.0.documents.open(Document::new(uri, path, Some(version), text));
        if document.is_notebook() {
            self.0.records.open(&document, self.basis_at_opening(&document));
        }
        self.0.alarm.ring();
    }

    async fn did_change(&self, params: DidChangeTextDocumentParams) {
        if let Some(path) = path_of(&params.text_document.uri) {
            self.0.documents.change(&path, params.text_document.version, params.content_changes);
            self.0.alarm.ring();
        }
    }

    async fn did_save(&self, params: DidSaveTextDocumentParams) {
        if let Some(path) = path_of(&params.text_document.uri).filter(|path| !is_notebook(path)) {
            self.0.documents.saved(&path);
            self.0.alarm.ring();
        }
    }

    async fn did_close(&self, params: DidCloseTextDocumentParams) {
        if let Some(path) = path_of(&params.text_document.uri) {
            self.0.documents.close(&path);
            self.0.records.close(&path);
            self.0.alarm.ring();
        }
    }

    async fn hover(&self, params: HoverParams) -> Result<Option<Hover>> {
        self.at(params.text_document_position_params, features::hover)
    }

    async fn completion(&self, params: CompletionParams) -> Result<Option<CompletionResponse>> {
        self.at(params.text_document_position, features::completion)
    }

    async fn goto_definition(&self, params: GotoDefinitionParams) -> Result<Option<GotoDefinitionResponse>> {
        self.at(params.text_document_position_params, features::definition)
    }

    async fn references(&self, params: ReferenceParams) -> Result<Option<Vec<Location>>> {
        self.at(params.text_document_position, features::references)
    }

    async fn code_action(&self, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
        let place = TextDocumentPositionParams::new(params.text_document, params.range.end);
        self.at(place, |server, document, end| {
            // The cursor is on a selection's last character, and in Helix nearly every motion selects.
            let back = usize::from(params.range.start < params.range.end);
            let offset = document.text.as_str().floor_char_boundary(end.saturating_sub(back));
            Some(features::code_actions(server, document, offset, params.context.only.as_deref()))
        })
    }

    async fn code_lens(&self, params: CodeLensParams) -> Result<Option<Vec<CodeLens>>> {
        self.in_notebook(&params.text_document.uri, features::lenses)
    }

    async fn inlay_hint(&self, params: InlayHintParams) -> Result<Option<Vec<InlayHint>>> {
        self.in_notebook(&params.text_document.uri, |server, document| {
            features::hints(server, document, params.range)
        })
    }

    async fn document_symbol(&self, params: DocumentSymbolParams) -> Result<Option<DocumentSymbolResponse>> {
        self.in_notebook(&params.text_document.uri, |_, document| features::outline(document))
    }

    async fn execute_command(&self, params: ExecuteCommandParams) -> Result<Option<Value>> {
        let (action, argument) =
            commands::parse(params).map_err(|error| Error::invalid_params(error.to_string()))?;
        let job = commands::execute(&self.0, action, argument).unwrap_or_else(|error| {
            self.0.editor.error(error);
            None
        });
        Ok(job.map(|job| json!({"job": job})))
    }
}
