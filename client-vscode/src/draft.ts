/** Lays out half-written code as a block of CSS-generated text over the lines it will replace. */

import type { StreamParams } from "./protocol";
import { cssString } from "./text";

export interface Draft {
  rows: string[];
  /** Whether the block starts on the line after the range's start. */
  below: boolean;
}

/** `lead` is the text on the range's first line, before the range. */
export function layOut({ range, text }: Pick<StreamParams, "range" | "text">, lead: string): Draft {
  const replaced = range.end.line - range.start.line;
  // A line that keeps its text stays uncovered, so that it keeps its colours.
  const below = text.startsWith("\n") || (text === "" && lead.trim() !== "");
  const rows = `${below ? text.slice(1) : lead + text}\u258f`.split("\n");
  while (rows.length < (below ? replaced : replaced + 1)) rows.push(" ");
  return { rows, below };
}

/**
 * A decoration's `contentText` shows only one line, so the text goes in through its style.
 * The block starts at `column`.
 */
export function draftStyle({ rows, below }: Draft, tabSize: number, column: number): string {
  return [
    "none",
    `content: ${cssString(rows.join("\n"))}`,
    "position: absolute",
    `left: ${column}ch`,
    `top: ${below ? "100%" : "0"}`,
    "z-index: 10",
    "min-width: 100vw",
    "white-space: pre",
    `tab-size: ${tabSize}`,
    "pointer-events: none",
    "box-shadow: 0 0 0 1px var(--vscode-editorWidget-border), 0 3px 6px var(--vscode-widget-shadow)",
  ].join("; ");
}
