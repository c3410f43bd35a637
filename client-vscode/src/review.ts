/**
 * Shows other versions of a function as a diff, and applies the one that the user accepts.
 * They come after a wait, in which the user may be typing, so nothing here takes the focus.
 */

import path from "node:path";
import * as vscode from "vscode";
import { CandidateList, type Row } from "./candidates";
import { editorOf } from "./editors";
import { Following } from "./following";
import { SUFFIXES } from "./languages";
import type { Candidate, Execute, Preview, Target } from "./protocol";
import { Queue } from "./queue";
import { withoutLinks } from "./text";

const SCHEME = "falter-preview";

interface Choice {
  target: Target;
  document: vscode.TextDocument;
  original: string;
  candidates: Candidate[];
  index: number;
  /** Keeps URIs apart, because VS Code caches a virtual document's text. */
  serial: number;
}

export class Review implements vscode.Disposable {
  private choice?: Choice;
  /** Of the latest regeneration, for a hint. */
  private place?: Following<Target>;
  private serial = 0;
  /** Each diff closes the others, so two must not open at once. */
  private readonly diffs = new Queue();
  private readonly list = new CandidateList((index) => void this.select(index));
  private readonly texts = vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent: (uri) => this.textOf(uri),
  });

  constructor(private readonly execute: Execute) {}

  async regenerate(target: Target): Promise<void> {
    this.place?.dispose();
    this.place = new Following(target);
    const preview = await this.execute<Preview>("falter.regenerate", { ...target, preview: true });
    if (!preview) return;
    if (preview.candidates.length > 0) {
      await this.begin(target, preview, target.opening ? "The model's version" : undefined);
      return;
    }
    const message = preview.message ?? "The model found no other way to write this.";
    void vscode.window
      .showInformationMessage(withoutLinks(message), "Give a Hint...")
      .then((chosen) => (chosen ? this.withHint() : undefined));
  }

  /** Shows code that could not go into its file, which may have been closed since. */
  async unplaced(target: Target): Promise<void> {
    // If the file has gone, the server says where the code is.
    await vscode.window
      .showTextDocument(vscode.Uri.parse(target.uri), { preview: false })
      .then(undefined, () => {});
    const preview = await this.execute<Preview>("falter.review", target);
    if (preview) await this.begin(target, preview, "Not in your file yet");
  }

  async withHint(target = this.place?.target): Promise<void> {
    const prompt = "What should the model do differently?";
    const hint = target && (await vscode.window.showInputBox({ title: "Falter: Hint", prompt }));
    if (!target || !hint) return;
    await this.close();
    await this.regenerate({ uri: target.uri, position: target.position, hint });
  }

  /** Moves the focus to the list. */
  async compare(): Promise<void> {
    if (this.choice) await this.list.select(this.choice.index, true);
  }

  async next(): Promise<void> {
    if (this.choice)
      await this.list.select((this.choice.index + 1) % this.choice.candidates.length);
  }

  /** A button in the list gives its row, and one in the diff gives that side's URI. */
  async apply(from?: Partial<Row>): Promise<void> {
    const choice = this.choice;
    await this.close();
    if (!choice) return;
    // With the file in front, the next undo takes the regeneration back.
    await vscode.window.showTextDocument(
      choice.document,
      editorOf(choice.document.uri)?.viewColumn,
    );
    await this.execute("falter.apply", {
      uri: choice.document.uri.toString(),
      id: choice.candidates[from?.index ?? choice.index]?.id,
    });
  }

  async discard(): Promise<void> {
    const target = this.choice?.target;
    await this.close();
    if (target?.id !== undefined) await this.execute("falter.discard", target);
  }

  async close(): Promise<void> {
    this.choice = undefined;
    await this.list.hide();
    await this.diffs.add(() => closeDiffs());
  }

  private async begin(target: Target, { candidates }: Preview, label?: string): Promise<void> {
    const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(target.uri));
    const original = document.getText();
    const serial = ++this.serial;
    const choice = (this.choice = { target, document, original, candidates, index: 0, serial });
    await vscode.commands.executeCommand("setContext", "falter.takesHint", target.id === undefined);
    await this.list.show(candidates, label);
    await this.show(choice);
    await this.list.select(0);
  }

  private async select(index: number): Promise<void> {
    const choice = this.choice;
    if (!choice || (choice.index === index && diffTabs().length > 0)) return;
    choice.index = index;
    await this.show(choice);
  }

  private show(choice: Choice): Promise<void> {
    return this.diffs.add(async () => {
      if (this.choice !== choice) return;
      const name = path.posix.basename(choice.document.uri.path);
      const title = `${name}: version ${choice.index + 1} of ${choice.candidates.length}`;
      const [before, after] = [sideUri(choice, "original"), sideUri(choice, choice.index)];
      const { line } = choice.candidates[choice.index]!.range.start;
      await vscode.commands.executeCommand("vscode.diff", before, after, title, {
        preview: false,
        preserveFocus: true,
        viewColumn: diffTabs()[0]?.group.viewColumn ?? vscode.ViewColumn.Beside,
        selection: new vscode.Range(line, 0, line, 0),
      });
      await closeDiffs(after);
    });
  }

  private textOf(uri: vscode.Uri): string | undefined {
    const [serial, side] = uri.query.split("-");
    if (this.choice?.serial !== Number(serial)) return undefined;
    return side === "original" ? this.choice.original : this.choice.candidates[Number(side)]?.text;
  }

  dispose(): void {
    vscode.Disposable.from(this.texts, this.list).dispose();
    this.place?.dispose();
  }
}

function sideUri(choice: Choice, side: number | "original"): vscode.Uri {
  const name = path.posix.parse(choice.document.uri.path).name;
  return vscode.Uri.from({
    scheme: SCHEME,
    path: `/${name}${SUFFIXES[choice.document.languageId] ?? ""}`,
    query: `${choice.serial}-${side}`,
  });
}

function diffTabs(except?: vscode.Uri): vscode.Tab[] {
  return vscode.window.tabGroups.all
    .flatMap((group) => group.tabs)
    .filter(
      ({ input }) =>
        input instanceof vscode.TabInputTextDiff &&
        input.modified.scheme === SCHEME &&
        input.modified.query !== except?.query,
    );
}

async function closeDiffs(except?: vscode.Uri): Promise<void> {
  const tabs = diffTabs(except);
  if (tabs.length) await vscode.window.tabGroups.close(tabs, except !== undefined);
}
