/** Has a finding's link open its page rendered, where the file's own link would show Markdown. */

import * as vscode from "vscode";

const pages = new Map<string, vscode.Uri>();

export function linkToPreview({ code }: vscode.Diagnostic): void {
  if (typeof code !== "object" || code.target.scheme !== "file") return;
  pages.set(String(code.value), code.target);
  const query = JSON.stringify([code.value]);
  code.target = vscode.Uri.from({ scheme: "command", path: "falter.showRule", query });
}

export async function showRule(code: unknown): Promise<void> {
  const page = pages.get(String(code));
  if (page) await vscode.commands.executeCommand("markdown.showPreviewToSide", page);
}
