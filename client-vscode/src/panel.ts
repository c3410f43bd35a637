/** Shows the server's page of traces and plots beside the code. A click in it jumps to the code. */

import * as vscode from "vscode";
import type { Location } from "vscode-languageclient";
import { editorOf, toRange } from "./editors";
import type { Execute, PageParams } from "./protocol";

export class Panel implements vscode.Disposable {
  private view?: vscode.WebviewPanel;
  private page?: Pick<PageParams, "id" | "uri">;

  constructor(private readonly execute: Execute) {}

  show({ id, uri, title, html }: PageParams): void {
    this.page = { id, uri };
    const view = (this.view ??= this.create());
    view.title = title;
    view.webview.html = html;
    view.reveal(view.viewColumn, true);
  }

  private create(): vscode.WebviewPanel {
    const view = vscode.window.createWebviewPanel(
      "falter.trace",
      "Falter",
      { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true },
      // The page has all that it needs inside it, and a content security policy of its own.
      { enableScripts: true, enableForms: false, enableFindWidget: true, localResourceRoots: [] },
    );
    view.webview.onDidReceiveMessage((message: unknown) => this.reveal(message));
    view.onDidDispose(() => (this.view = undefined));
    return view;
  }

  /** The page names only a position. The server knows its document, and how that has changed. */
  private async reveal(message: unknown): Promise<void> {
    const { type, line, character } = (message ?? {}) as Record<string, unknown>;
    if (type !== "reveal" || !Number.isInteger(line) || !Number.isInteger(character)) return;
    const argument = { ...this.page, position: { line, character } };
    const place = await this.execute<Location>("falter.locate", argument);
    if (!place) return;
    const shown = editorOf(vscode.Uri.parse(place.uri));
    // Not in the panel's own column, where the code would cover it.
    const { One, Two } = vscode.ViewColumn;
    await vscode.window.showTextDocument(vscode.Uri.parse(place.uri), {
      viewColumn: shown?.viewColumn ?? (this.view?.viewColumn === One ? Two : One),
      selection: toRange(place.range),
    });
  }

  dispose(): void {
    this.view?.dispose();
  }
}
