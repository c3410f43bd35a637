/**
 * Shows code while it is written. It is a decoration: edits would add undo steps, and an inline
 * suggestion could be accepted half-written.
 */

import * as vscode from "vscode";
import { draftStyle, layOut } from "./draft";
import { toRange, uriKey } from "./editors";
import type { StreamParams } from "./protocol";

const FRAME_MS = 40;
const GAP = 6; // columns, so that the next few keys stay in view

export class StreamView implements vscode.Disposable {
  private readonly drafts = new Map<string, StreamParams>();
  private readonly decoration = vscode.window.createTextEditorDecorationType({});
  /** The documents in which the user has moved the cursor, or typed, since their draft began. */
  private readonly inUse = new Set<string>();
  private readonly listeners = [
    vscode.window.onDidChangeVisibleTextEditors(() => this.paint()),
    vscode.window.onDidChangeTextEditorSelection(({ textEditor: { document } }) => {
      if (!this.drafts.has(document.uri.toString())) return;
      this.inUse.add(document.uri.toString());
      this.paint();
    }),
  ];
  private frame?: NodeJS.Timeout;

  update(params: StreamParams): void {
    if (params.done) {
      this.drafts.delete(uriKey(params.uri));
      this.inUse.delete(uriKey(params.uri));
      this.paint();
    } else {
      this.drafts.set(uriKey(params.uri), params);
      // Each paint makes a new style rule, and a GPU writes faster than anyone reads.
      this.frame ??= setTimeout(() => this.paint(), FRAME_MS);
    }
  }

  clear(): void {
    this.drafts.clear();
    this.inUse.clear();
    this.paint();
  }

  private paint(): void {
    clearTimeout(this.frame);
    this.frame = undefined;
    void vscode.commands.executeCommand("setContext", "falter.streaming", this.drafts.size > 0);
    for (const editor of vscode.window.visibleTextEditors) {
      const key = editor.document.uri.toString();
      const draft = this.drafts.get(key);
      const shown = draft ? [decorate(editor, draft, this.inUse.has(key))] : [];
      editor.setDecorations(this.decoration, shown);
    }
  }

  dispose(): void {
    clearTimeout(this.frame);
    vscode.Disposable.from(...this.listeners, this.decoration).dispose();
  }
}

function decorate(
  editor: vscode.TextEditor,
  params: StreamParams,
  isInUse: boolean,
): vscode.DecorationOptions {
  const start = editor.document.validatePosition(toRange(params.range).start);
  const lead = editor.document.lineAt(start).text.slice(0, start.character);
  const draft = layOut(params, lead);
  const first = start.line + Number(draft.below);
  const tabSize = Number(editor.options.tabSize);
  const column = isInUse ? clearOfCursor(editor, first, first + draft.rows.length, tabSize) : 0;
  const after = {
    contentText: "",
    color: new vscode.ThemeColor("editorWidget.foreground"),
    backgroundColor: new vscode.ThemeColor("editorWidget.background"),
    fontStyle: "italic",
    textDecoration: draftStyle(draft, tabSize, column),
  };
  return { range: new vscode.Range(start, start), renderOptions: { after } };
}

/** The draft covers these lines. If a cursor is among them, it steps aside, past their ends. */
function clearOfCursor(
  editor: vscode.TextEditor,
  first: number,
  end: number,
  tabSize: number,
): number {
  if (!editor.selections.some(({ active }) => first <= active.line && active.line < end)) return 0;
  const lines = editor.document.getText(new vscode.Range(first, 0, end, 0)).split("\n");
  const widths = lines.map((line) => line.replaceAll("\t", " ".repeat(tabSize)).length);
  return Math.max(...widths) + GAP;
}
