/** Lists the candidates with their verdicts and evidence. What is typed into it is a hint. */

import * as vscode from "vscode";
import type { Candidate } from "./protocol";
import { withoutIcons } from "./text";

export type Picked = { review: number } | { apply: number } | { hint: string };

interface Item extends vscode.QuickPickItem {
  index?: number;
}

export function verdictOf({ isBetter, followsHint }: Candidate): string {
  if (isBetter) return "Better";
  return followsHint ? "Follows your hint" : "Not known to be better";
}

export class Picker {
  /** Resolves to undefined if the user leaves. */
  readonly picked: Promise<Picked | undefined>;
  private readonly list = vscode.window.createQuickPick<Item>();

  constructor(candidates: Candidate[], index: number, onActive: (index: number) => void) {
    const { list } = this;
    const items = candidates.map(itemOf);
    list.title = candidates.some(({ isBetter, followsHint }) => isBetter || followsHint)
      ? "Falter: other versions"
      : "Falter: no other version is known to be better than yours";
    list.placeholder = "Choose a version to review, or type a hint to try again";
    list.ignoreFocusOut = true;
    list.items = items;
    list.activeItems = items.slice(index, index + 1);
    list.onDidChangeValue((hint) => {
      const label = `$(refresh) Try again with the hint: ${withoutIcons(hint)}`;
      list.items = hint.trim() ? [{ label, alwaysShow: true }] : items;
    });
    list.onDidChangeActive(([item]) => {
      if (item?.index !== undefined) onActive(item.index);
    });
    this.picked = new Promise<Picked | undefined>((resolve) => {
      list.onDidAccept(() => {
        const hint = list.value.trim();
        resolve(hint ? { hint } : { review: list.activeItems[0]?.index ?? index });
      });
      list.onDidTriggerItemButton(({ item }) => resolve({ apply: item.index ?? index }));
      list.onDidHide(() => resolve(undefined));
    }).finally(() => list.dispose());
    list.show();
  }

  close(): void {
    this.list.hide();
  }
}

function itemOf(candidate: Candidate, index: number): Item {
  const icon = candidate.isBetter ? "$(pass)" : "$(circle-large-outline)";
  return {
    index,
    label: `${icon} ${verdictOf(candidate)}`,
    description: withoutIcons(candidate.summary),
    // A long line is cut short, and the most telling evidence is the last.
    detail: withoutIcons(candidate.grounds.toReversed().join(" ")),
    buttons: [{ iconPath: new vscode.ThemeIcon("check"), tooltip: "Apply" }],
  };
}

export function askForHint(): Thenable<string | undefined> {
  return vscode.window.showInputBox({
    title: "Falter: Regenerate with a hint",
    prompt: "What should the model do differently?",
  });
}
