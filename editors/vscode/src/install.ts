// Installs askdf into a Python environment of the extension's own.

import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import { type CancellationToken, type OutputChannel, ProgressLocation, window } from "vscode";

import { findProgram } from "./locate";
import { showFailure } from "./messages";

const KNOWN_FAILURES: [RegExp, string][] = [
  [/ensurepip/, "This Python cannot make environments; install python3-venv."],
  [/requires a different Python/, "askdf needs Python 3.10 or later; put one on PATH as python3."],
  [
    /not a supported wheel/,
    "That wheel is for another system; choose the one for this machine, or a source folder.",
  ],
  [
    /Cargo, the Rust package manager|requires rustc/,
    "Building askdf needs a current Rust; get it from https://rustup.rs.",
  ],
  [/No space left/, "The disk is full; free some space."],
  [/NewConnectionError|ProxyError/, "pip cannot reach its package index; check the network."],
];

/** Resolves to whether askdf is now in `folder`. */
export async function install(folder: string, log: OutputChannel): Promise<boolean> {
  const source = await window.showInputBox({
    title: "Install askdf",
    prompt: "The path of an askdf wheel or source folder, or a git+ URL. Building from source needs Rust.",
    ignoreFocusOut: true,
    // A bare name would install whatever a package index holds under it.
    validateInput: (text) =>
      text.startsWith("git+") || (isAbsolute(text) && existsSync(text))
        ? undefined
        : "Give an absolute path that exists, or a URL that starts with git+.",
  });
  if (!source) {
    return false;
  }
  const options = { location: ProgressLocation.Notification, title: "Installing askdf", cancellable: true };
  return window.withProgress(options, async (progress, cancel) => {
    try {
      const python = findProgram("python3");
      if (!python) {
        throw new Error("Python is missing; get 3.10 or later from https://www.python.org/downloads.");
      }
      progress.report({ message: "making a Python environment" });
      await run(python, ["venv", folder], log, cancel);
      progress.report({ message: "running pip" });
      await run(join(folder, "bin", "python"), ["pip", "install", "--force-reinstall", source], log, cancel);
      return true;
    } catch (error) {
      if (!cancel.isCancellationRequested) {
        void showFailure("askdf was not installed.", error, log);
      }
      return false;
    }
  });
}

function run(python: string, module: string[], log: OutputChannel, cancel: CancellationToken): Promise<void> {
  return new Promise((resolve, reject) => {
    // In its own process group, so that cancelling also stops the compiler that pip starts.
    const child = spawn(python, ["-I", "-m", ...module], {
      cwd: homedir(),
      detached: true,
      stdio: ["ignore", "pipe", "pipe"],
    });
    const stop = cancel.onCancellationRequested(() => child.pid && process.kill(-child.pid));
    let output = "";
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding("utf8").on("data", (text: string) => {
        output += text;
        log.append(text);
      });
    }
    child.on("error", reject).on("close", (status) => {
      stop.dispose();
      if (status === 0) {
        resolve();
      } else {
        reject(new Error(explain(output)));
      }
    });
  });
}

function explain(output: string): string {
  const lines = output.trim().split("\n");
  const known = KNOWN_FAILURES.find(([pattern]) => pattern.test(output));
  return known?.[1] ?? lines.findLast((line) => /^\s*error/i.test(line)) ?? lines.at(-1) ?? "";
}
