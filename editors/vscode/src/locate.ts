// Finds programs. A workspace may come from a stranger, so nothing inside one is ever picked.

import { accessSync, constants, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join, sep } from "node:path";
import { workspace } from "vscode";

export function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return isAbsolute(path) && statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Searches PATH, then the folder that pipx and uv install into, which a desktop's PATH often lacks. */
export function findProgram(name: string): string | undefined {
  const folders = [...(process.env.PATH ?? "").split(delimiter), join(homedir(), ".local", "bin")];
  return folders.map((folder) => join(folder, name)).find((path) => isProgram(path) && !isInWorkspace(path));
}

function isInWorkspace(path: string): boolean {
  const roots = (workspace.workspaceFolders ?? []).flatMap((folder) => spellings(folder.uri.fsPath));
  const places = [...spellings(path), ...spellings(join(path, ".."))];
  return places.some((place) => roots.some((root) => join(place, sep).startsWith(join(root, sep))));
}

/** A link can lead into a workspace as well as out of one. */
function spellings(path: string): string[] {
  try {
    return [path, realpathSync(path)];
  } catch {
    return [path];
  }
}
