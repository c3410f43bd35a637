/** What a user sees and does in VS Code. The only file that knows its markup. */

import { setTimeout } from "node:timers/promises";
import type { FrameLocator, Locator, Page } from "playwright-core";

export const PATIENCE = 60; // seconds
const EDITOR = ".editor-instance > .monaco-editor";
const DECORATED = ".view-line [class*=TextEditorDecorationType]";

interface Frame {
  draft: string;
  text: string;
  status: string;
}

/** Polls until `probe` gives something truthy. */
export async function until<T>(
  what: string,
  probe: () => T | Promise<T>,
  seconds = PATIENCE,
): Promise<NonNullable<T>> {
  const deadline = Date.now() + seconds * 1000;
  for (;;) {
    const value = await probe();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what}.`);
    await setTimeout(100);
  }
}

export class Workbench {
  readonly editor: Locator;
  readonly squiggles: Locator;
  readonly hover: Locator;
  readonly diff: Locator;
  /** The rows of the list of versions. */
  readonly versions: Locator;
  /** A webview is a frame in a frame. */
  readonly panel: FrameLocator;

  constructor(readonly page: Page) {
    this.editor = page.locator(EDITOR);
    this.squiggles = this.editor.locator(".squiggly-error, .squiggly-warning, .squiggly-info");
    this.hover = this.editor.locator(".monaco-hover:not(.hidden)").filter({ hasText: /\w/ });
    this.diff = page.locator(".editor-instance .monaco-diff-editor");
    this.versions = page.locator(".part.panel .customview-tree .monaco-list-row");
    this.panel = page.frameLocator("iframe.webview").frameLocator("#active-frame");
  }

  status(state: string): Locator {
    return this.page
      .locator(".statusbar-item", { hasText: `Falter: ${state}` })
      .filter({ visible: true })
      .first();
  }

  lens(title: string): Locator {
    return this.editor
      .locator(".codelens-decoration a")
      .getByText(new RegExp(`^${title}`))
      .first();
  }

  notification(text: string | RegExp): Locator {
    return this.page.locator(".notification-toast", { hasText: text });
  }

  /** Presses a button of the notification with this text. */
  async press(text: string, name: string): Promise<void> {
    await this.notification(text).last().getByRole("button", { name, exact: true }).click();
  }

  /** Presses a key every 80 ms, until `done`. Resolves to the number of keys. */
  async typeUntil(done: Promise<unknown>): Promise<number> {
    let [count, isDone] = [0, false];
    const ended = done.finally(() => (isDone = true));
    ended.catch(() => {});
    for (; !isDone; count++) await this.page.keyboard.press("7", { delay: 80 });
    await ended;
    return count;
  }

  titleButton(name: string): Locator {
    return this.page.locator(".editor-actions").getByRole("button", { name });
  }

  async command(title: string): Promise<void> {
    await this.page.keyboard.press("F1");
    await this.page.locator(".quick-input-box input").fill(`>${title}`);
    await this.page
      .locator(".quick-input-list .monaco-list-row", { hasText: title })
      .first()
      .click();
  }

  /** One click opens a preview tab, which the next file replaces. */
  async openFile(name: string, clickCount = 2): Promise<void> {
    const files = this.page.locator(".explorer-folders-view");
    await files.getByText(name, { exact: true }).click({ clickCount });
    await this.page.locator(".tab.active", { hasText: name }).waitFor();
  }

  /** The status bar's words for the cursor. */
  cursor(words: string): Locator {
    return this.page.locator(".statusbar-item", { hasText: words });
  }

  async trust(): Promise<void> {
    await this.command("Workspaces: Manage Workspace Trust");
    await this.page
      .locator(".workspace-trust-editor")
      .getByRole("button", { name: "Trust", exact: true })
      .click();
    await this.page.locator(".workspace-trust-editor.trusted").waitFor();
    // A tab or a modal, depending on the version.
    await this.page
      .getByRole("button", { name: /^Close/ })
      .and(
        this.page.locator(
          ".monaco-modal-editor-block *, .tab.active[aria-label^='Workspace Trust'] *",
        ),
      )
      .first()
      .click();
  }

  /** The visible lines, without blank ones at the end. */
  async text(editor = this.editor): Promise<string> {
    const lines = await editor
      .locator(".view-lines:not(.line-delete) > .view-line")
      .evaluateAll((rows) =>
        rows
          .sort((a, b) => parseFloat(a.style.top) - parseFloat(b.style.top))
          .map((row) => row.textContent),
      );
    return lines.join("\n").replaceAll("\u00a0", " ").trimEnd();
  }

  candidate(): Promise<string> {
    return this.text(this.diff.locator(".editor.modified"));
  }

  /** The code being streamed, as the browser draws it. */
  async draft(): Promise<string> {
    const contents = await this.editor
      .locator(DECORATED)
      .evaluateAll((spans) => spans.map((span) => getComputedStyle(span, "::after").content));
    return (contents.find((content) => content.includes("\u258f")) ?? "").replaceAll("\\a ", "\n");
  }

  /** How many pixels lie between the cursor and the left edge of the draft. */
  gapToDraft(): Promise<number> {
    return this.editor.evaluate((editor, selector) => {
      const styles = [...editor.querySelectorAll(selector)].map((e) =>
        getComputedStyle(e, "::after"),
      );
      const draft = styles.find(({ content }) => content.includes("\u258f"));
      const cursor = editor.querySelector<HTMLElement>(".cursors-layer .cursor");
      return parseFloat(draft?.left ?? "0") - (cursor?.offsetLeft ?? 0);
    }, DECORATED);
  }

  /** Watches from inside the page, since a fast model is done between two looks from outside. */
  async record(): Promise<() => Promise<Frame[]>> {
    const recording = await this.editor.evaluateHandle((editor, selector) => {
      const frames: Frame[] = [];
      const timer = setInterval(() => {
        const spans = [...editor.querySelectorAll(selector)];
        frames.push({
          draft: spans.map((span) => getComputedStyle(span, "::after").content).join(""),
          text: editor.querySelector(".view-lines")?.textContent ?? "",
          status: document.querySelector(".statusbar")?.textContent ?? "",
        });
      }, 25);
      return { frames, timer };
    }, DECORATED);
    return async () => {
      const seen = await recording.evaluate(({ frames, timer }) => (clearInterval(timer), frames));
      return seen.map((frame) => ({ ...frame, draft: frame.draft.replaceAll("\\a ", "\n") }));
    };
  }

  tinted(): Promise<number> {
    return this.editor
      .locator(".view-overlays [class*=TextEditorDecorationType]")
      .evaluateAll(
        (boxes) =>
          boxes.filter((box) => getComputedStyle(box).backgroundColor.includes("255, 110, 0"))
            .length,
      );
  }

  /** Rests the mouse on each squiggle in turn, until one's hover has these words. */
  async hoverOver(code: string): Promise<void> {
    await until(`a hover with ${code}`, async () => {
      for (const squiggle of await this.squiggles.all()) {
        const box = await squiggle.boundingBox();
        if (!box) continue;
        await this.page.mouse.move(0, 0);
        await this.hover.waitFor({ state: "hidden" });
        await this.page.mouse.move(box.x + 4, box.y + box.height / 2, { steps: 2 });
        await this.hover.locator(".markdown-hover:not(:has-text('Loading...'))").first().waitFor();
        if ((await this.hover.innerText()).includes(code)) return true;
      }
      return false;
    });
  }

  /** Chooses a quick fix for the warning under the mouse. */
  async quickFix(title: string): Promise<void> {
    await this.page.mouse.down();
    await this.page.mouse.up();
    // The light bulb's own request would cancel an earlier one from the keyboard.
    await this.editor
      .locator(".lightBulbWidget, .codicon-gutter-lightbulb")
      .filter({ visible: true })
      .waitFor();
    await this.page.keyboard.press("Control+.");
    const row = this.page.locator(".action-widget .monaco-list-row", { hasText: title }).first();
    await row.waitFor();
    // The menu ignores the mouse until it has moved.
    await row.hover({ force: true });
    await row.click();
  }
}
