/** Keeps a command's place on its line, while the user takes their time over a question. */

import * as vscode from "vscode";
import { uriKey } from "./editors";
import type { Target } from "./protocol";

export class Following<T extends Partial<Target>> implements vscode.Disposable {
  readonly target: T;
  private readonly listener: vscode.Disposable;

  constructor(target: T) {
    const own = (this.target = structuredClone(target));
    const places = [own.position, own.range?.start, own.range?.end];
    this.listener = vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (!own.uri || document.uri.toString() !== uriKey(own.uri)) return;
      for (const { range, text } of contentChanges) {
        const added = text.split("\n").length - 1 - (range.end.line - range.start.line);
        for (const place of places) {
          if (place && range.end.isBeforeOrEqual(new vscode.Position(place.line, 0)))
            place.line += added;
        }
      }
    });
  }

  dispose(): void {
    this.listener.dispose();
  }
}
