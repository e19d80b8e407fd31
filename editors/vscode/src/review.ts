// Shows a program, read-only, and asks whether it may run.

import { CancellationTokenSource, type Disposable, TabInputText, Uri, window, workspace } from "vscode";

import { plain } from "./messages";
import type { Review } from "./protocol";

const SCHEME = "askdf-review";

export class Reviews implements Disposable {
  private readonly waiting = new Map<string, { review: Review; withdrawal: CancellationTokenSource }>();
  private count = 0;
  private last: Promise<unknown> = Promise.resolve();
  private readonly provider = workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent: (uri) => this.waiting.get(uri.path)?.review.program,
  });

  /** One at a time, so that a reply is always about the program in view. */
  ask(review: Review): Promise<boolean> {
    const uri = Uri.from({ scheme: SCHEME, path: `/${++this.count}/review.py` });
    const withdrawal = new CancellationTokenSource();
    this.waiting.set(uri.path, { review, withdrawal });
    const reply = this.last.then(
      () => !withdrawal.token.isCancellationRequested && prompt(uri, review, withdrawal),
    );
    this.last = reply.catch(() => false).finally(() => this.waiting.delete(uri.path));
    return reply;
  }

  /** Takes back the question of a job that has ended, or of all jobs. */
  withdraw(job?: number): void {
    for (const { review, withdrawal } of this.waiting.values()) {
      if (job === undefined || review.job === job) {
        withdrawal.cancel();
      }
    }
  }

  dispose(): void {
    this.provider.dispose();
  }
}

async function prompt(uri: Uri, review: Review, withdrawal: CancellationTokenSource): Promise<boolean> {
  await window.showTextDocument(uri, { preview: false });
  const options = { title: plain(review.message), placeHolder: review.question, ignoreFocusOut: true };
  const choice = await window.showQuickPick(["Don't run", "Run it"], options, withdrawal.token);
  const tabs = window.tabGroups.all.flatMap((group) => group.tabs);
  await window.tabGroups.close(
    tabs.filter(({ input }) => input instanceof TabInputText && input.uri.scheme === SCHEME),
  );
  return choice === "Run it";
}
