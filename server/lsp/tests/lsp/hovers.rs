//! Hovers over every file in `hovers/`: each column of a table, and each `‸` in a notebook.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use askdf_answer::Settings;
use askdf_lsp::{Text, serve_on};
use askdf_table::{ReadOptions, Source, Table};
use serde_json::{Value, json};
use tower_lsp_server::ls_types::{Position, Uri};

const CURSOR: char = '‸';

#[test]
fn hovers() {
    insta::glob!("hovers/*", |path| {
        let marked = fs::read_to_string(path).unwrap();
        // A marked notebook isn't Python, so its name ends in `.txt`.
        let path = Path::new(path.to_str().unwrap().trim_end_matches(".txt"));
        let text = Text::new(marked.replace(CURSOR, ""));
        let offsets = if marked.contains(CURSOR) { cursors(&marked) } else { headers(path, &text) };
        let positions: Vec<Position> = offsets.iter().map(|&offset| text.position(offset)).collect();
        let shown = offsets.iter().zip(hover_at(path, text.as_str(), &positions)).map(|(&offset, hover)| {
            let line = text.line(text.line_of(offset));
            let (before, after) = (&text.as_str()[line.start..offset], &text.as_str()[offset..line.end]);
            format!("{}{CURSOR}{}\n{hover}\n", before.escape_debug(), after.escape_debug())
                .replace("\\'", "'")
        });
        insta::assert_snapshot!(shown.collect::<Vec<_>>().join("\n"));
    });
}

fn cursors(marked: &str) -> Vec<usize> {
    marked.match_indices(CURSOR).enumerate().map(|(count, (at, _))| at - count * CURSOR.len_utf8()).collect()
}

fn headers(path: &Path, text: &Text) -> Vec<usize> {
    let table = Table::read(Source::Path(path.into()), &ReadOptions::default()).unwrap();
    let spans = (0..table.names().len()).map(|column| table.header_span(text.as_str(), column).unwrap());
    spans.map(|(line, bytes)| text.line(line).start + bytes.start).collect()
}

/// There is no Python at the path given to the server, so a hover that ran anything would fail.
fn hover_at(path: &Path, text: &str, positions: &[Position]) -> Vec<String> {
    let uri = Uri::from_file_path(path).unwrap();
    let capabilities = json!({"textDocument": {"hover": {"contentFormat": ["markdown"]}}});
    let document = json!({"uri": uri, "languageId": "", "version": 1, "text": text});
    let mut messages = vec![
        json!({"id": "start", "method": "initialize", "params": {"capabilities": capabilities}}),
        json!({"method": "textDocument/didOpen", "params": {"textDocument": document}}),
    ];
    messages.extend(positions.iter().enumerate().map(|(id, position)| {
        let params = json!({"textDocument": {"uri": uri}, "position": position});
        json!({"id": id, "method": "textDocument/hover", "params": params})
    }));
    let mut input = String::new();
    for mut message in messages {
        message["jsonrpc"] = "2.0".into();
        input += &format!("Content-Length: {}\r\n\r\n{message}", message.to_string().len());
    }

    let (mut replies, output) = io::pipe().unwrap();
    serve_on(input.as_bytes(), output, PathBuf::from("no-python"), Settings::default());
    let mut written = String::new();
    replies.read_to_string(&mut written).unwrap();
    let bodies = written.split("Content-Length: ").filter_map(|frame| frame.split_once("\r\n\r\n"));
    let replies = bodies.map(|(_, body)| serde_json::from_str::<Value>(body).unwrap());
    let hovers = replies.filter(|reply| reply["id"].is_number() && reply["method"].is_null());
    let hovers: Vec<String> = hovers
        .map(|reply| reply["result"]["contents"]["value"].as_str().unwrap_or("(nothing)").into())
        .collect();
    assert_eq!(hovers.len(), positions.len());
    hovers
}
