// Which files askdf serves. Names decide, because other extensions give tables many language ids.

import { Uri, window } from "vscode";

const TEXT = ["csv", "tsv", "tab", "psv", "jsonl", "ndjson"];
const BINARY = ["parquet", "arrow", "feather", "xlsx", "xlsm", "xls", "ods", "gz"];

const inBothCases = (endings: string[]): string[] =>
  endings.flatMap((ending) => [ending, ending.toUpperCase()]);

export const TABLE_ENDINGS = inBothCases([...TEXT, ...BINARY]);

/** The documents whose text the server gets. It reads other tables from the disk. */
export const SELECTOR = [{ scheme: "file", pattern: `**/*.{ask.py,${inBothCases(TEXT).join(",")}}` }];

export function isServed(uri: Uri | undefined): uri is Uri {
  return (
    uri?.scheme === "file" && ["ask.py", ...TABLE_ENDINGS].some((ending) => uri.path.endsWith(`.${ending}`))
  );
}

/** Also known for a binary file, and for one too large for extensions to see. */
export function activeFile(): Uri | undefined {
  const input = window.tabGroups.activeTabGroup.activeTab?.input as { uri?: unknown } | undefined;
  return input?.uri instanceof Uri ? input.uri : window.activeTextEditor?.document.uri;
}

/** The server and VS Code may escape one path differently. */
export function isSame(uri: Uri, other: string): boolean {
  return uri.toString() === Uri.parse(other).toString();
}
