/** Lists the candidates below the editor, each with its verdict and its evidence. */

import * as vscode from "vscode";
import type { Candidate } from "./protocol";

export interface Row extends vscode.TreeItem {
  /** Of its candidate. */
  index: number;
  grounds?: Row[];
}

function verdictOf({ isBetter, followsHint }: Candidate): string {
  if (isBetter) return "Better";
  return followsHint ? "Follows your hint" : "Not known to be better";
}

export class CandidateList implements vscode.Disposable {
  private rows: Row[] = [];
  private readonly changed = new vscode.EventEmitter<undefined>();
  private readonly view = vscode.window.createTreeView<Row>("falter.candidates", {
    treeDataProvider: {
      onDidChangeTreeData: this.changed.event,
      getTreeItem: (row) => row,
      getChildren: (row) => (row ? row.grounds : this.rows),
      getParent: (row) => (row.grounds ? undefined : this.rows[row.index]),
    },
  });

  constructor(onSelect: (index: number) => void) {
    this.view.onDidChangeSelection(({ selection: [row] }) => row && onSelect(row.index));
  }

  /** With `label`, there is one candidate, which has no verdict. */
  async show(candidates: Candidate[], label?: string): Promise<void> {
    this.rows = candidates.map((each, index) => rowOf(each, index, label ?? verdictOf(each)));
    this.changed.fire(undefined);
    await vscode.commands.executeCommand("setContext", "falter.reviewing", candidates.length > 0);
    await vscode.commands.executeCommand("setContext", "falter.severalCandidates", !!candidates[1]);
  }

  async hide(): Promise<void> {
    // Left without this view, the panel would open a terminal.
    if (this.view.visible) await vscode.commands.executeCommand("workbench.action.closePanel");
    await this.show([]);
  }

  async select(index: number, focus = false): Promise<void> {
    const row = this.rows[index];
    if (row) await this.view.reveal(row, { select: true, focus });
  }

  dispose(): void {
    this.view.dispose();
    this.changed.dispose();
  }
}

function rowOf({ isBetter, summary, grounds }: Candidate, index: number, verdict: string): Row {
  const { Expanded, None } = vscode.TreeItemCollapsibleState;
  const label = `${verdict}. ${summary}`;
  return {
    index,
    label,
    tooltip: label,
    iconPath: new vscode.ThemeIcon(isBetter ? "pass" : "circle-large-outline"),
    contextValue: "candidate",
    collapsibleState: grounds.length ? Expanded : None,
    grounds: grounds.map((each) => ({ index, label: each, tooltip: each })),
  };
}
