// The status bar item: model and device, or what is wrong.

import { type Disposable, StatusBarAlignment, ThemeColor, window } from "vscode";

import type { Status } from "./protocol";

export class StatusItem implements Disposable {
  private readonly item = window.createStatusBarItem("askdf", StatusBarAlignment.Right);

  constructor() {
    this.item.name = "askdf";
    this.item.text = "$(table) askdf";
  }

  ready({ model, device }: Status): void {
    // `$(name)` would be drawn as an icon.
    const words = [model.split("/").at(-1), device ?? "not loaded"].join(" · ").replaceAll("$(", "\\$(");
    this.item.text = `$(table) askdf: ${words}`;
    this.item.tooltip = `Model: ${model}\nDevice: ${device ?? "none until the first question"}`;
    this.item.backgroundColor = undefined;
    this.item.command = {
      title: "Settings",
      command: "workbench.action.openSettings",
      arguments: ["@ext:askdf.askdf"],
    };
  }

  trouble(words: string, remedy: string, command: string): void {
    this.item.text = `$(warning) askdf: ${words}`;
    this.item.tooltip = remedy;
    this.item.backgroundColor = new ThemeColor("statusBarItem.warningBackground");
    this.item.command = command;
  }

  setVisible(visible: boolean): void {
    if (visible) {
      this.item.show();
    } else {
      this.item.hide();
    }
  }

  dispose(): void {
    this.item.dispose();
  }
}
