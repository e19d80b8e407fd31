// A panel with a cell's full result. The page itself is in webview/.

import { writeFile } from "node:fs/promises";
import { env, Uri, ViewColumn, window } from "vscode";

import { activeFile } from "./files";
import { plain } from "./messages";
import type { Grid } from "./protocol";

/** Without it, Excel reads the file in the system's legacy encoding. */
const BYTE_ORDER_MARK = "\ufeff";

export function showGrid(grid: Grid, extension: Uri): void {
  const assets = Uri.joinPath(extension, "dist");
  const beside = activeFile();
  const panel = window.createWebviewPanel("askdf.grid", grid.title || "Result", ViewColumn.Active, {
    enableScripts: true,
    retainContextWhenHidden: true,
    localResourceRoots: [assets],
  });
  const { webview } = panel;
  const asset = (name: string): string => webview.asWebviewUri(Uri.joinPath(assets, name)).toString();
  // The result travels as a message, so none of it is ever parsed as HTML.
  webview.html = `<!DOCTYPE html>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; script-src ${webview.cspSource}; style-src ${webview.cspSource}">
    <link rel="stylesheet" href="${asset("grid.css")}">
    <script defer src="${asset("grid.js")}"></script>`;
  webview.onDidReceiveMessage(async (request: unknown) => {
    if (request === "load") {
      await webview.postMessage(grid);
    } else if (request === "copy") {
      await env.clipboard.writeText(grid.csv);
      window.setStatusBarMessage("$(check) Copied as CSV", 5000);
    } else if (request === "save") {
      await save(grid.csv, beside);
    }
  });
}

async function save(csv: string, beside: Uri | undefined): Promise<void> {
  const defaultUri = beside && Uri.joinPath(beside, "..", "result.csv");
  const target = await window.showSaveDialog({ defaultUri, filters: { CSV: ["csv"] } });
  if (!target) {
    return;
  }
  try {
    // Only ever a new file, because an existing one may be a table.
    await writeFile(target.fsPath, BYTE_ORDER_MARK + csv, { flag: "wx" });
    window.setStatusBarMessage("$(check) Saved as CSV", 5000);
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    const cause = code === "EEXIST" ? "askdf never replaces a file" : message;
    void window.showErrorMessage(
      plain(`The result was not saved (${cause}); choose another name or folder.`),
    );
  }
}
