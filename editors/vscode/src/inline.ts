// What is drawn over an editor without changing its text: a job's card, and the rows behind an answer.

import {
  commands,
  type DecorationOptions,
  type Disposable,
  OverviewRulerLane,
  Range,
  type TextEditor,
  TextEditorRevealType,
  TextEditorSelectionChangeKind,
  ThemeColor,
  Uri,
  window,
  workspace,
} from "vscode";

import { isSame } from "./files";
import type { Evidence, Job } from "./protocol";

const ANSWER_LINES = 12;
/** An extension cannot learn an editor's width; this fits half a laptop's screen. */
const WRAP = /\S.{0,51}(?=\s|$)|\S+/gu;
const CARD_STYLE = [
  "position: absolute; z-index: 1; left: 0; height: 100%; min-width: 100vw; padding: 0 2.5ch",
  "white-space: pre; pointer-events: none; border-left: 3px solid var(--vscode-textLink-foreground)",
  "background: color-mix(in srgb, var(--vscode-textLink-foreground) 16%, var(--vscode-editor-background))",
].join("; ");

interface Card {
  /** The card hangs under this line, or under the last one. */
  line: number | null;
  heading: string;
  lines: string[];
  footer: string;
}

export class Inline implements Disposable {
  private readonly cards = window.createTextEditorDecorationType({});
  private readonly rows = window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new ThemeColor("editor.findMatchHighlightBackground"),
    overviewRulerColor: new ThemeColor("editorOverviewRuler.findMatchForeground"),
    overviewRulerLane: OverviewRulerLane.Center,
  });
  /** Running jobs, and the last finished one if it was asked on a table. */
  private readonly jobs = new Map<number, Job & { askedAt: number }>();
  private evidence: Evidence | undefined;
  private readonly listeners = [
    window.onDidChangeVisibleTextEditors(() => this.drawAll()),
    // The card covers some rows, so it goes when the user turns to them.
    window.onDidChangeTextEditorSelection(({ textEditor, kind }) => {
      if (kind === TextEditorSelectionChangeKind.Keyboard || kind === TextEditorSelectionChangeKind.Mouse) {
        this.forget((job) => job.state !== "running" && isSame(textEditor.document.uri, job.uri));
      }
    }),
    workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (contentChanges.length > 0 && this.evidence && isSame(document.uri, this.evidence.uri)) {
        this.evidence = undefined;
        this.drawAll();
      }
      this.forget(
        (job) => contentChanges.length > 0 && job.state !== "running" && isSame(document.uri, job.uri),
      );
    }),
  ];

  showJob(job: Job): void {
    const known = this.jobs.get(job.job);
    const isOnTable = !isSame(Uri.parse(job.uri), job.notebook);
    if (!known) {
      this.forget((other) => other.state !== "running");
    }
    this.jobs.set(job.job, { ...job, askedAt: known?.askedAt ?? askedAt(editorsOf(job.uri)[0]) });
    if (job.state === "cancelled" || (job.state !== "running" && !isOnTable)) {
      this.jobs.delete(job.job);
    }
    // Follow a new cell, but never scroll an editor that the user is typing in.
    const hasNews = job.state === "done" || (job.text !== "" && !known?.text);
    const isNewCell = isOnTable || job.line === null;
    for (const editor of hasNews && isNewCell ? editorsOf(job.notebook) : []) {
      if (editor !== window.activeTextEditor || !isOnTable) {
        const line = job.line ?? editor.document.lineCount - 1;
        editor.revealRange(new Range(line, 0, line + ANSWER_LINES, 0), TextEditorRevealType.InCenter);
      }
    }
    this.drawCards();
  }

  showEvidence(evidence: Evidence): void {
    this.dismiss();
    this.evidence = evidence;
    window.setStatusBarMessage(`$(list-selection) ${evidence.message}`, 10_000);
    this.drawAll();
  }

  dismiss(): void {
    this.evidence = undefined;
    this.forget((job) => job.state !== "running");
    this.drawAll();
  }

  /** For when the server has gone, and its jobs with it. */
  clear(): void {
    this.jobs.clear();
    this.dismiss();
  }

  dispose(): void {
    [this.cards, this.rows, ...this.listeners].forEach((item) => void item.dispose());
  }

  private forget(isOver: (job: Job) => boolean): void {
    const over = [...this.jobs.values()].filter(isOver);
    if (over.length > 0) {
      over.forEach((job) => this.jobs.delete(job.job));
      this.drawCards();
    }
  }

  private drawAll(): void {
    for (const editor of window.visibleTextEditors) {
      const lines =
        this.evidence && isSame(editor.document.uri, this.evidence.uri) ? this.evidence.lines : [];
      editor.setDecorations(
        this.rows,
        lines.map(([first, end]) => new Range(first, 0, end - 1, 0)),
      );
    }
    this.drawCards();
  }

  private drawCards(): void {
    const jobs = [...this.jobs.values()];
    for (const editor of window.visibleTextEditors) {
      const { uri } = editor.document;
      const cards = jobs.flatMap((job): Card[] => {
        if (isSame(uri, job.notebook)) {
          return job.state === "running" && job.text ? [programCard(job)] : [];
        }
        return isSame(uri, job.uri) ? [answerCard(job, job.askedAt)] : [];
      });
      // Two cards under one line would cover each other, so the later one shows.
      const apart = new Map(cards.map((card) => [card.line, card]));
      editor.setDecorations(
        this.cards,
        [...apart.values()].flatMap((card) => decorations(card, editor)),
      );
    }
    const running = jobs.filter((job) => job.state === "running").length;
    void commands.executeCommand("setContext", "askdf.busy", running > 0);
    void commands.executeCommand(
      "setContext",
      "askdf.showing",
      running < jobs.length || this.evidence !== undefined,
    );
  }
}

function editorsOf(uri: string): TextEditor[] {
  return window.visibleTextEditors.filter((editor) => isSame(editor.document.uri, uri));
}

/** The cursor's line, unless the card would then be out of sight. */
function askedAt(editor: TextEditor | undefined): number {
  const visible = editor?.visibleRanges[0];
  if (!editor || !visible) {
    return 0;
  }
  const lowest = Math.max(visible.start.line, visible.end.line - ANSWER_LINES);
  return Math.min(Math.max(editor.selection.active.line, visible.start.line), lowest);
}

function programCard(job: Job): Card {
  const heading = job.line === null ? job.question : "";
  return { line: job.line, heading, lines: job.text.trimEnd().split("\n"), footer: `${job.stage}…` };
}

function answerCard(job: Job, line: number): Card {
  if (job.state === "running") {
    return { line, heading: job.question, lines: [], footer: `${job.stage}…` };
  }
  const lines = (job.lines.length > 0 ? job.lines : [job.summary ?? ""]).flatMap(wrapped);
  const footer =
    lines.length > ANSWER_LINES ? "The rest is in the notebook. Esc hides this." : "Esc hides this.";
  return { line, heading: job.question, lines: lines.slice(0, ANSWER_LINES), footer };
}

/** Leaves the lines of an aligned table whole. */
function wrapped(line: string): string[] {
  return line.includes("  ") ? [line] : (line.match(WRAP) ?? []);
}

/** VS Code has no virtual lines, so each line of the card is an attachment that its style moves downwards. */
function decorations(card: Card, editor: TextEditor): DecorationOptions[] {
  const last = editor.document.lineCount - 1;
  const end = editor.document.lineAt(Math.min(card.line ?? last, last)).range.end;
  const looks = [
    ...wrapped(card.heading).map((text) => ({ text, color: "textLink.foreground", fontStyle: "normal" })),
    ...card.lines.map((text) => ({ text, color: "editor.foreground", fontStyle: "normal" })),
    { text: card.footer, color: "descriptionForeground", fontStyle: "italic" },
  ];
  return looks.map(({ text, color, fontStyle }, index) => ({
    range: new Range(end, end),
    renderOptions: {
      after: {
        contentText: text || " ",
        color: new ThemeColor(color),
        fontStyle,
        textDecoration: `none; top: ${index + 1}00%; ${CARD_STYLE}`,
      },
    },
  }));
}
