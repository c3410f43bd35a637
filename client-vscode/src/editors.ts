/** Small conversions between the protocol's values and the editor's. */

import * as vscode from "vscode";
import type { Range } from "vscode-languageclient";

export function toRange({ start, end }: Range): vscode.Range {
  return new vscode.Range(start.line, start.character, end.line, end.character);
}

/** One URI has several spellings, such as `c:` and `c%3A`. */
export function uriKey(uri: string): string {
  return vscode.Uri.parse(uri).toString();
}

export function editorOf(uri: vscode.Uri): vscode.TextEditor | undefined {
  return vscode.window.visibleTextEditors.find(
    ({ document }) => document.uri.toString() === uri.toString(),
  );
}
