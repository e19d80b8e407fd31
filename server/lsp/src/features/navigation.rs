//! The outline, and the jump from a column's name to the table's header.

use std::fs::File;
use std::io::Read;

use askdf_table::Table;
use tower_lsp_server::ls_types::{
    DocumentSymbol, DocumentSymbolResponse, GotoDefinitionResponse, Location, SymbolKind,
};

use super::header_span;
use crate::documents::Document;
use crate::server::Server;
use crate::text::Text;

/// A header lies within this many bytes of the start of a table that isn't open.
const HEAD: u64 = 256 << 10;

pub fn outline(document: &Document) -> DocumentSymbolResponse {
    let notebook = document.notebook();
    #[expect(deprecated, reason = "the struct has no default")]
    let symbols = notebook.cells.iter().map(|cell| DocumentSymbol {
        name: if cell.question.is_empty() { "(no question)".into() } else { cell.question.clone() },
        detail: notebook.answer(cell).first().map(|&line| line.to_owned()),
        kind: SymbolKind::FUNCTION,
        tags: None,
        deprecated: None,
        range: document.text.range(cell.range.clone()),
        selection_range: document.text.range(cell.title.clone()),
        children: None,
    });
    DocumentSymbolResponse::Nested(symbols.collect())
}

pub fn definition(server: &Server, document: &Document, offset: usize) -> Option<GotoDefinitionResponse> {
    let table = server.table(document).filter(|_| document.is_notebook())?;
    let column = column_at(document, &table, offset)?;
    let path = server.reading(document).ok()?.path;
    let span = |text: &Text| header_span(&table, text, column).map(|span| text.range(span));
    let range = match server.documents.table(&path) {
        Some(open) => span(&open.text)?,
        None => {
            let mut head = Vec::new();
            File::open(&path).and_then(|file| file.take(HEAD).read_to_end(&mut head)).ok()?;
            span(&Text::new(String::from_utf8_lossy(&head).trim_start_matches('\u{feff}').into()))?
        }
    };
    Some(GotoDefinitionResponse::Scalar(Location::new(server.table_uri(&path)?, range)))
}

/// The column that the code names here, or the longest name that the question spells here.
fn column_at(document: &Document, table: &Table, offset: usize) -> Option<usize> {
    let notebook = document.notebook();
    let index = notebook.cell_at(offset)?;
    let title = &notebook.cells[index].title;
    let name = if title.contains(&offset) {
        let (question, at) = (notebook.text()[title.clone()].to_ascii_lowercase(), offset - title.start);
        let is_here = |name: &&String| {
            let name = name.to_ascii_lowercase();
            question.match_indices(&name).any(|(start, _)| (start..start + name.len()).contains(&at))
        };
        table.names().iter().filter(is_here).max_by_key(|name| name.len())?
    } else {
        let (program, start) = document.program(index)?;
        program.column_at(table.names(), offset.checked_sub(start)?)?.0
    };
    table.names().iter().position(|column| column == name)
}
