// Notifications, questions and progress.

import { type OutputChannel, ProgressLocation, window } from "vscode";
import {
  type LanguageClient,
  type Middleware,
  ShowMessageRequest,
  WorkDoneProgressCancelNotification,
} from "vscode-languageclient/node";

/** Running an edited program is over before a notification could be read. */
const QUIET_MILLISECONDS = 500;

/** VS Code makes a live link of `[text](command:...)`. The server does the same for its own messages. */
export function plain(text: string): string {
  return text.replaceAll("](", "] (");
}

export async function showFailure(what: string, error: unknown, log: OutputChannel): Promise<void> {
  const cause = error instanceof Error ? error.message : String(error);
  if (await window.showErrorMessage(plain(`${what} ${cause}`), "Show Log")) {
    log.show();
  }
}

/** Makes the server's questions modal, because a job waits for the reply and a notification hides itself. */
export function handleQuestions(client: LanguageClient): void {
  client.onRequest(ShowMessageRequest.type, async ({ message, actions = [] }) => {
    const buttons = actions.map((action, index) => ({
      ...action,
      isCloseAffordance: index > 0 && index === actions.length - 1,
    }));
    const chosen = await window.showInformationMessage(message, { modal: true }, ...buttons);
    return actions.find((action) => action.title === chosen?.title) ?? null;
  });
}

interface Task {
  message: string;
  percentage?: number;
  redraw?: () => void;
  end: () => void;
}

/** Shows progress as a notification, the only kind that has a bar and a cancel button. */
export class Progress {
  private readonly tasks = new Map<number | string, Task>();

  middleware(client: () => LanguageClient): NonNullable<Middleware["handleWorkDoneProgress"]> {
    return (token, update, next) => {
      if (update.kind === "begin") {
        this.begin(
          token,
          update.title,
          () => void client().sendNotification(WorkDoneProgressCancelNotification.type, { token }),
        );
      }
      const task = this.tasks.get(token);
      if (update.kind === "end") {
        task?.end();
        this.tasks.delete(token);
        next(token, update);
      } else if (task) {
        task.message = update.message ?? task.message;
        task.percentage = update.percentage;
        task.redraw?.();
      }
    };
  }

  clear(): void {
    this.tasks.forEach((task) => task.end());
    this.tasks.clear();
  }

  private begin(token: number | string, title: string, cancel: () => void): void {
    const options = { location: ProgressLocation.Notification, title, cancellable: true };
    const show = (): void =>
      void window.withProgress(options, (progress, cancellation) => {
        cancellation.onCancellationRequested(cancel);
        let shown = 0;
        task.redraw = () => {
          const { message, percentage } = task;
          if ((percentage ?? 0) < shown) {
            // A bar cannot go back, so the next file or stage gets a new notification.
            task.end();
            showSoon();
          } else {
            progress.report({ message, increment: percentage && percentage - shown });
            shown = percentage ?? 0;
          }
        };
        task.redraw();
        return new Promise<void>((resolve) => (task.end = resolve));
      });
    const showSoon = (): void => {
      const timer = setTimeout(show, QUIET_MILLISECONDS);
      task.redraw = undefined;
      task.end = () => clearTimeout(timer);
    };
    const task: Task = { message: "", end: () => undefined };
    showSoon();
    this.tasks.set(token, task);
  }
}
