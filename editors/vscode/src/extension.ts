// The VS Code client. What askdf does is in the server; this finds it, takes questions and draws.

import { posix } from "node:path";
import { commands, type ExtensionContext, Uri, window, workspace } from "vscode";

import { activeFile, isServed, TABLE_ENDINGS } from "./files";
import { Inline } from "./inline";
import { Reviews } from "./review";
import { Server } from "./server";
import { StatusItem } from "./status";

/** Server commands that act on the cell under the cursor. */
const CELL_COMMANDS = ["answer", "run", "runAll", "evidence", "grid", "export"];

let running: Server | undefined;

export function activate(context: ExtensionContext): void {
  const views = { inline: new Inline(), reviews: new Reviews(), status: new StatusItem() };
  const server = (running = new Server(context, views));

  const followEditor = (): void => {
    const files = [activeFile(), ...window.visibleTextEditors.map((editor) => editor.document.uri)];
    views.status.setVisible(files.some(isServed));
    if (files.some(isServed)) {
      void server.start();
    }
  };
  const actions: Record<string, (clicked?: unknown) => unknown> = {
    ask: (clicked) => ask(server, clicked instanceof Uri ? clicked : activeFile()),
    askFile: () => ask(server, undefined),
    openNotebook: async (clicked) => {
      const uri = clicked instanceof Uri ? clicked : activeFile();
      if (isServed(uri) && (await server.require())) {
        await server.execute("openNotebook", { uri: uri.toString() });
      }
    },
    cancel: () => server.execute("cancel", {}),
    dismiss: () => views.inline.dismiss(),
    install: () => server.install(),
    restart: async () => (await server.restart()) || server.require(),
  };
  for (const command of CELL_COMMANDS) {
    actions[command] = async () => {
      const editor = window.activeTextEditor;
      if (editor && (await server.require())) {
        await server.execute(command, {
          uri: editor.document.uri.toString(),
          line: editor.selection.active.line,
        });
      }
    };
  }

  context.subscriptions.push(
    ...Object.values(views),
    ...Object.entries(actions).map(([name, action]) => commands.registerCommand(`askdf.${name}`, action)),
    window.onDidChangeVisibleTextEditors(followEditor),
    window.tabGroups.onDidChangeTabs(followEditor),
    workspace.onDidGrantWorkspaceTrust(() => server.restart()),
    workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("askdf.path")) {
        await server.restart();
      } else if (change.affectsConfiguration("askdf")) {
        await server.sendSettings();
      }
    }),
  );
  void commands.executeCommand(
    "setContext",
    "askdf.tableEndings",
    TABLE_ENDINGS.map((ending) => `.${ending}`),
  );
  followEditor();
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}

async function ask(server: Server, given: Uri | undefined): Promise<void> {
  if (!workspace.isTrusted) {
    const message = "askdf runs nothing in an untrusted workspace; trust this one to ask questions.";
    if (await window.showWarningMessage(message, "Manage Trust")) {
      await commands.executeCommand("workbench.trust.manage");
    }
    return;
  }
  const [file] = isServed(given)
    ? [given]
    : ((await window.showOpenDialog({ title: "Ask about a table", openLabel: "Ask" })) ?? []);
  if (!file || !(await server.require())) {
    return;
  }
  const uri = file.toString();
  void server.execute("warm", { uri });
  const question = await window.showInputBox({
    title: `Ask about ${posix.basename(file.path, ".ask.py")}`,
    placeHolder: "A question in your own words",
    ignoreFocusOut: true,
  });
  if (question?.trim()) {
    await server.execute("ask", { uri, question });
  }
}
