/** Turns the cursor into the argument of a server command. */

import * as vscode from "vscode";
import { DOCUMENTS, TITLES } from "./languages";
import type { Target } from "./protocol";

const WHERE = `Put the cursor in ${TITLES} code first.`;

export async function atCursor(act: (target: Target) => Promise<unknown>): Promise<void> {
  const editor = vscode.window.activeTextEditor ?? selectedCell();
  if (!editor || !vscode.languages.match(DOCUMENTS, editor.document)) {
    void vscode.window.showInformationMessage(WHERE);
    return;
  }
  const { active, start, end } = editor.selection;
  const plain = ({ line, character }: vscode.Position) => ({ line, character });
  await act({
    uri: editor.document.uri.toString(),
    position: plain(active),
    range: { start: plain(start), end: plain(end) },
  });
}

/** A cell can be selected without a cursor in it. Then all of it is meant. */
function selectedCell(): Pick<vscode.TextEditor, "document" | "selection"> | undefined {
  const editor = vscode.window.activeNotebookEditor;
  const [cell] = editor?.notebook.getCells(editor.selection) ?? [];
  if (!cell) return undefined;
  const selection = new vscode.Selection(cell.document.lineCount, 0, 0, 0);
  return { document: cell.document, selection };
}
