/** Opens a copy of the example project, which the walkthrough uses. */

import { cp } from "node:fs/promises";
import path from "node:path";
import * as vscode from "vscode";

export async function openExample(context: vscode.ExtensionContext): Promise<void> {
  const folder = path.join(context.globalStorageUri.fsPath, "library");
  // A copy that is there may hold the user's own work.
  await cp(context.asAbsolutePath("bundled/library"), folder, { recursive: true, force: false });
  const file = vscode.Uri.file(path.join(folder, "loans.py"));
  // Beside the walkthrough, so that its next step can be read.
  await vscode.window.showTextDocument(file, {
    preview: false,
    viewColumn: vscode.window.activeTextEditor?.viewColumn ?? vscode.ViewColumn.Beside,
  });
}
