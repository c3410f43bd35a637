/** Runs the commands that the user waits for. Escape stops them, and their file stays open. */

import * as vscode from "vscode";
import { uriKey } from "./editors";
import type { Execute } from "./protocol";

export function awaited(execute: Execute): Execute {
  let running = 0;
  const count = (change: number) => {
    running += change;
    void vscode.commands.executeCommand("setContext", "falter.working", running > 0);
  };
  return async <T>(command: string, argument: object) => {
    count(1);
    try {
      // A preview tab would close with the next click on another file.
      const active = vscode.window.activeTextEditor?.document.uri.toString();
      if ("uri" in argument && uriKey(String(argument.uri)) === active) {
        void vscode.commands.executeCommand("workbench.action.keepEditor");
      }
      return await execute<T>(command, argument);
    } finally {
      count(-1);
    }
  };
}
