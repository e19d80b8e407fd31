// The language server's life: found, started when first needed, restarted, stopped.

import { homedir } from "node:os";
import { join } from "node:path";
import { commands, type ExtensionContext, TextEditorRevealType, ViewColumn, window, workspace } from "vscode";
import {
  DidChangeConfigurationNotification,
  ExecuteCommandRequest,
  LanguageClient,
  RevealOutputChannelOn,
  type ShowDocumentParams,
  type ShowDocumentResult,
  State,
} from "vscode-languageclient/node";

import { isSame, SELECTOR } from "./files";
import { showGrid } from "./grid";
import type { Inline } from "./inline";
import { install } from "./install";
import { findProgram, isProgram } from "./locate";
import { handleQuestions, plain, Progress, showFailure } from "./messages";
import type { Evidence, Grid, Job, Review, Status } from "./protocol";
import type { Reviews } from "./review";
import type { StatusItem } from "./status";

export interface Views {
  inline: Inline;
  reviews: Reviews;
  status: StatusItem;
}

export class Server {
  private readonly log = window.createOutputChannel("askdf", { log: true });
  private readonly progress = new Progress();
  private readonly ownEnvironment: string;
  /** Resolves to nothing if askdf is missing or did not start. */
  private client: Promise<LanguageClient | undefined> | undefined;

  constructor(
    private readonly context: ExtensionContext,
    private readonly views: Views,
  ) {
    this.ownEnvironment = join(context.globalStorageUri.fsPath, "python");
    context.subscriptions.push(this.log);
  }

  /** Stays quiet if askdf is missing: opening a table is no reason to interrupt anyone. */
  start(): Promise<LanguageClient | undefined> {
    return (this.client ??= this.launch());
  }

  /** For what the user asked for: tries again, and offers to install askdf if it is missing. */
  async require(): Promise<boolean> {
    if ((await this.start())?.isRunning() || (await this.restart())) {
      return true;
    }
    return !this.find() && this.offerInstall();
  }

  async execute(command: string, argument: object): Promise<void> {
    const client = await this.start();
    await client?.sendRequest(ExecuteCommandRequest.type, {
      command: `askdf.server.${command}`,
      arguments: [argument],
    });
  }

  async sendSettings(): Promise<void> {
    const client = await this.client;
    await client?.sendNotification(DidChangeConfigurationNotification.type, {
      settings: { askdf: this.settings() },
    });
  }

  async install(): Promise<boolean> {
    return (await install(this.ownEnvironment, this.log)) && this.restart();
  }

  async restart(): Promise<boolean> {
    const stopped = this.stop();
    this.client = stopped.then(() => this.launch());
    return (await this.client) !== undefined;
  }

  async stop(): Promise<void> {
    const client = await this.client;
    await client?.dispose().catch((error: unknown) => this.log.warn(String(error)));
  }

  private find(): string | undefined {
    const chosen = workspace.getConfiguration("askdf").inspect<string>("path")?.globalValue;
    if (chosen) {
      return [chosen].find(isProgram);
    }
    return [join(this.ownEnvironment, "bin", "askdf")].find(isProgram) ?? findProgram("askdf");
  }

  /** Only what the user set: the manifest's defaults would hide the user's own askdf settings file. */
  private settings(): object {
    const manifest = this.context.extension.packageJSON as {
      contributes: { configuration: { properties: object } };
    };
    const keys = Object.keys(manifest.contributes.configuration.properties).filter(
      (key) => key !== "askdf.path",
    );
    const settings = workspace.getConfiguration();
    return Object.fromEntries(
      keys.map((key) => [key.replace("askdf.", ""), settings.inspect(key)?.globalValue]),
    );
  }

  private async offerInstall(): Promise<boolean> {
    const chosen = workspace.getConfiguration("askdf").get<string>("path");
    const [message, ...choices] = chosen
      ? [
          `The setting askdf.path names ${chosen}, which is not the absolute path of a program; correct or clear it.`,
          "Set Path",
        ]
      : [
          "askdf was not found outside this workspace; install it, or set the path of your copy.",
          "Install",
          "Set Path",
        ];
    const choice = await window.showWarningMessage(plain(message), ...choices);
    if (choice === "Set Path") {
      await commands.executeCommand("workbench.action.openSettings", "askdf.path");
    }
    return choice === "Install" && this.install();
  }

  private async launch(): Promise<LanguageClient | undefined> {
    const command = this.find();
    if (!command) {
      this.views.status.trouble("not found", "Click to install askdf or to set its path.", "askdf.restart");
      return undefined;
    }
    const client: LanguageClient = new LanguageClient(
      "askdf",
      // Outside the workspace, so that a relative model name cannot resolve to one of its folders.
      { command, args: ["lsp"], options: { cwd: homedir() } },
      {
        documentSelector: SELECTOR,
        outputChannel: this.log,
        revealOutputChannelOn: RevealOutputChannelOn.Never,
        initializationOptions: () => ({
          settings: this.settings(),
          trusted: workspace.isTrusted,
          extensions: true,
        }),
        middleware: {
          handleWorkDoneProgress: this.progress.middleware(() => client),
          window: { showDocument: (params) => showDocument(params, client) },
        },
      },
    );
    this.listen(client);
    try {
      await client.start();
      return client;
    } catch (error) {
      void showFailure(`${command} did not start; run "askdf doctor" in a terminal.`, error, this.log);
      return undefined;
    }
  }

  private listen(client: LanguageClient): void {
    const { inline, reviews, status } = this.views;
    handleQuestions(client);
    client.onNotification("askdf/status", (update: Status) => status.ready(update));
    client.onNotification("askdf/evidence", (evidence: Evidence) => inline.showEvidence(evidence));
    client.onNotification("askdf/grid", (grid: Grid) => showGrid(grid, this.context.extensionUri));
    client.onNotification("askdf/job", (job: Job) => {
      inline.showJob(job);
      if (job.state !== "running") {
        reviews.withdraw(job.job);
      }
    });
    client.onRequest("askdf/review", (review: Review) => reviews.ask(review));
    client.onDidChangeState(({ newState }) => {
      if (newState !== State.Running && newState !== State.Starting) {
        status.trouble("stopped", "Click to start the server again.", "askdf.restart");
        this.progress.clear();
        inline.clear();
        reviews.withdraw();
      }
    });
  }
}

/** Keeps a table and its notebook side by side, each in the group that already has it. */
async function showDocument(params: ShowDocumentParams, client: LanguageClient): Promise<ShowDocumentResult> {
  const convert = client.protocol2CodeConverter;
  const visible = window.visibleTextEditors.find((editor) => isSame(editor.document.uri, params.uri));
  const selection = convert.asRange(params.selection);
  if (visible && !params.takeFocus) {
    // The user may be typing there, so its cursor stays, and so does the view of an active editor.
    if (selection && visible !== window.activeTextEditor) {
      visible.revealRange(selection, TextEditorRevealType.InCenterIfOutsideViewport);
    }
    return { success: true };
  }
  const { activeTabGroup, all } = window.tabGroups;
  const other = all.find((group) => group !== activeTabGroup)?.viewColumn ?? ViewColumn.Beside;
  try {
    await window.showTextDocument(convert.asUri(params.uri), {
      viewColumn: visible?.viewColumn ?? (activeTabGroup.activeTab ? other : ViewColumn.Active),
      preserveFocus: !params.takeFocus,
      preview: false,
      selection,
    });
    return { success: true };
  } catch {
    return { success: false };
  }
}
