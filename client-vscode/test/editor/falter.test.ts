/** One sitting in real VS Code with a real model. Each test starts where the one before ended. */

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { after, before } from "node:test";
import { Session } from "./launch";
import { SMALL, stepsOf } from "./steps";
import { until, Workbench } from "./workbench";

const SETTINGS = { ...SMALL, profile: path.resolve(__dirname, "../../../tests/wary.json") };
// The model is split almost evenly over whether capitals count, which gives a spike.
const STUB = `def count_vowels(text):
    """Count the vowels in text, using a loop."""
    pass

LIMIT = 10`;
const CHECKED = `function wrap(text) {
  const tag = "</script><h2>loose</h2>";
  return text + tag + text.lenght;
}`;
const cell = (source: string) => ({ cell_type: "code", source, metadata: {}, outputs: [] });
// The wary profile doubts every function, and that would show once the name is defined.
const SCALE = `def scale(n):  # falter: ignore[unexpected-code, risky-line]
    return n * RATE + lost`;
const NOTEBOOK = {
  nbformat: 4,
  nbformat_minor: 2,
  metadata: { language_info: { name: "python" } },
  cells: [cell("%matplotlib inline\nRATE = 2"), cell(SCALE)],
};
const CLONED_SETTINGS = {
  "falter.serverPath": "/no/such/falter",
  "falter.model": "/no/such/model",
};

const session = new Session();
const step = stepsOf(session);
let vs: Workbench;
let generated: string;

before(async () => {
  const files = {
    "stats.py": `${STUB}\n`,
    "preview.py": `${STUB}\n`,
    "wrap.js": `${CHECKED}\n`,
    "cells.ipynb": JSON.stringify(NOTEBOOK),
    ".vscode/settings.json": JSON.stringify(CLONED_SETTINGS),
  };
  vs = new Workbench(await session.open({ files, falter: SETTINGS, trusted: false }));
});

after(() => session.close());

function shows(text: string): Promise<boolean> {
  return until(`the editor to show\n${text}\n`, async () => (await vs.text()) === text);
}

async function undoAll(): Promise<void> {
  await vs.editor.click();
  await until("the stub", async () => {
    if ((await vs.text()) === STUB) return true;
    await vs.page.keyboard.press("Control+z");
    return false;
  });
}

/** Starts work, and presses Escape once the lens has these words. */
async function escapes(start: () => Promise<void>, words: string): Promise<void> {
  const count = () => session.log().match(/falter\.\w+: .*cancel/gi)?.length ?? 0;
  const before = count();
  await start();
  await vs.lens(`Stop \\(${words}`).waitFor();
  await vs.page.keyboard.press("Escape");
  await until("the cancellation", () => count() > before);
  await vs.status("ready").waitFor();
}

/** Does something that should start a new server, and waits until that one is ready. */
async function restartedBy(action: () => unknown): Promise<{ pid: number; key: string }> {
  const count = session.starts().length;
  await action();
  const start = await until("a new server", () => session.starts()[count]);
  await until("its answer", () => session.log().includes(`process ${start.pid}.`));
  await vs.status("ready").waitFor();
  return start;
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

step("nothing starts in an untrusted workspace", async () => {
  await vs.status("restricted").waitFor();
  assert.deepEqual(session.starts(), []);
});

step("with trust, the server on PATH starts, and not the one that the project names", async () => {
  await restartedBy(() => vs.trust());
  assert.match(session.log(), /serverPath: not set[^]*Own environment: no server[^]*PATH: using/);
});

step("the lens streams several lines over the unchanged file, then edits it", async () => {
  const frames = await vs.record();
  await vs.lens("Generate").click();
  // On a fresh machine, this downloads the model and compiles the engine's kernels.
  await vs.lens("Regenerate").waitFor({ timeout: 400_000 });
  await vs.status("ready").waitFor();
  const drafts = (await frames()).filter(({ draft }) => /\w.*\n.*\w/.test(draft));
  assert.ok(new Set(drafts.map(({ draft }) => draft)).size > 1, "The draft never grew.");
  assert.match(drafts[0]!.status, /Falter: writing/);
  assert.match(drafts[0]!.text, /\bpass/);
  generated = await vs.text();
  assert.match(generated, /^def count_vowels.*\n {4}""".*"""\n {4}\S[^]*\n\nLIMIT = 10$/);
  assert.notEqual(generated, STUB);
  assert.equal(await vs.draft(), "");
});

step("the lens gives the verdict", async () => {
  assert.match(await vs.lens("\\d warning").innerText(), /^\d warnings?/);
});

step("the heat map switches on and off", async () => {
  assert.equal(await vs.tinted(), 0);
  await vs.command("Falter: Toggle Heat Map");
  await until("tinted tokens", () => vs.tinted());
  await session.picture("heat");
  await vs.command("Falter: Toggle Heat Map");
  await until("plain tokens", async () => (await vs.tinted()) === 0);
});

step("a squiggle's hover says what else the model nearly wrote", async () => {
  await vs.hoverOver("instability-spike");
  const text = await vs.hover.innerText();
  assert.match(text, /nearly wrote `[^…]+` instead of/);
  assert.doesNotMatch(text, /anchor|spike,|Risk/);
  assert.match(text, /\d+%/);
  await session.picture("hover");
});

step("versions come beside the file with their own reasons, and typing goes on", async () => {
  await vs.quickFix("Regenerate from here");
  await vs.page.keyboard.press("Control+End");
  await vs.page.keyboard.press("ArrowLeft");
  const count = await vs.typeUntil(vs.versions.first().and(vs.page.locator(".selected")).waitFor());
  await vs.page.keyboard.type("88");
  await shows(`${generated}${"7".repeat(count)}88`);
  const reasons = await vs.versions.and(vs.page.locator("[aria-level='1']")).allInnerTexts();
  assert.equal(new Set(reasons).size, reasons.length);
  assert.match(reasons[0]!, /[Bb]etter\. (Writes|Removes)/);
  const [diff, list] = [await vs.diff.boundingBox(), await vs.versions.first().boundingBox()];
  assert.ok(diff!.y + diff!.height <= list!.y, "The list covers the diff.");
  await session.picture("versions");
  for (let left = count + 2; left > 0; left--) await vs.page.keyboard.press("Backspace");
});

step("a hint tries again, and Apply writes what the diff showed", async () => {
  await vs.command("Falter: Try Again with a Hint");
  await vs.page.getByText("What should the model do differently?").waitFor();
  await vs.page.keyboard.type("Use sum.");
  await vs.page.keyboard.press("Enter");
  await vs.diff.waitFor({ state: "hidden" });
  await vs.diff.locator(".line-insert, .line-delete").first().waitFor({ state: "attached" });
  const candidate = await vs.candidate();
  assert.notEqual(candidate, generated);
  await vs.diff.locator(".editor.modified").click();
  await vs.titleButton("Apply").click();
  await shows(candidate);
});

step("one undo takes back the regeneration, and more the generation", async () => {
  await vs.page.keyboard.press("Control+z");
  await shows(generated);
  await undoAll();
  await until("the squiggles to go", async () => (await vs.squiggles.count()) === 0);
});

step("Escape stops the loading and the writing, and leaves the file as it was", async () => {
  // The exact engine is slow enough to interrupt on any machine.
  await session.change({ ...SETTINGS, exact: true, evidence: "agreement" });
  await escapes(() => vs.lens("Generate").click(), "(load|wait)ing");
  await escapes(() => vs.lens("Generate").click(), "writing count_vowels: line");
  assert.equal(await vs.draft(), "");
  assert.equal(await vs.text(), STUB);
});

step("two clicks write once, and Escape stops the evidence and a regeneration", async () => {
  await escapes(() => vs.lens("Generate").dblclick(), "comparing");
  const written = await vs.text();
  assert.notEqual(written, STUB);
  await escapes(() => vs.lens("Regenerate").click(), "(reading|trying)");
  assert.equal(await vs.text(), written);
  assert.equal(await vs.notification(/changed since|edited/).count(), 0);
  await undoAll();
});

step("the body lands while the user types elsewhere throughout", async () => {
  await session.change({ ...SETTINGS, exact: true });
  await vs.lens("Generate").click();
  await vs.page.keyboard.press("Control+End");
  await vs.page.keyboard.press("ArrowLeft");
  const has = async (part: Promise<string>) => (await part).includes("return");
  const ended = until("the end", async () => (await has(vs.draft())) || has(vs.text()));
  await vs.typeUntil(ended.then(() => vs.page.waitForTimeout(2000)));
  await until("the body", () => has(vs.text()));
  assert.match(await vs.text(), /return[^]*\nLIMIT = 107+$/);
  await vs.status("ready").waitFor();
  await undoAll();
});

step("typing in the stub stays visible, and the code is then offered as a diff", async () => {
  await vs.lens("Generate").click();
  await until("a draft", async () => /\w/.test(await vs.draft()));
  await vs.page.keyboard.press("Control+Home");
  for (const key of ["ArrowDown", "ArrowDown", "End"]) await vs.page.keyboard.press(key);
  await vs.page.keyboard.type("  # mine");
  await until("the draft to step aside", async () => (await vs.gapToDraft()) > 0);
  await session.picture("aside");
  await vs.press("edited in the meantime", "Show the Diff");
  await vs.versions.getByText("Not in your file yet").waitFor();
  await until("the diff", async () => (await vs.candidate()).includes("return"));
  await session.picture("unplaced");
  await vs.command("Falter: Apply Regeneration");
  await until("the body", async () => (await vs.text()).includes("return"));
  await undoAll();
});

step("the body lands in a preview tab that the user has left", async () => {
  await vs.openFile("preview.py", 1);
  await vs.lens("Generate").click();
  await vs.status("writing").waitFor();
  await vs.openFile("wrap.js", 1);
  await vs.status("ready").waitFor();
  await vs.openFile("preview.py");
  await until("the body", async () => (await vs.text()).includes("return"));
  await vs.openFile("stats.py");
});

step("a changed setting reaches the running server", async () => {
  await vs.lens("Generate").waitFor();
  await session.change({ ...SETTINGS, codeLens: false });
  await vs.lens("Generate").waitFor({ state: "hidden" });
  await session.change(SETTINGS);
  await vs.lens("Generate").waitFor();
  assert.equal(session.starts().length, 1);
});

step("code is run only after an explicit yes", async () => {
  await session.change({ ...SETTINGS, evidence: "execution" });
  await vs.lens("Generate").click();
  await vs.notification("May Falter run").waitFor();
  await session.picture("consent");
  assert.equal(await vs.text(), STUB);
  await vs.notification("May Falter run").getByRole("button", { name: "Run it here" }).click();
  await vs.lens("Regenerate").waitFor();
  await vs.status("ready").waitFor();
  await vs.hoverOver("instability-spike");
  assert.match(await vs.hover.innerText(), /count_vowels\(.*this version gives/);
  await session.picture("witness");
  await vs.editor.click();
  await vs.page.keyboard.press("Control+z");
  await shows(STUB);
  await session.change(SETTINGS);
});

step("a slip gets one hint, and is no failure", async () => {
  await vs.page.keyboard.press("Control+End");
  await vs.page.keyboard.press("Control+Alt+g");
  await until("the log to have it", () => /falter\.generate: .*stub/.test(session.log()));
  await vs.notification(/stub/).first().waitFor();
  assert.equal(await vs.notification(/stub/).locator(".codicon-info").count(), 1);
  assert.equal(await vs.status("failed").count(), 0);
});

step("the keys generate, regenerate and discard in the example", async () => {
  await vs.command("Falter: Open an Example");
  await vs.editor.getByText("owes").click();
  await vs.page.keyboard.press("Control+Alt+g");
  await vs.lens("Run the tests").waitFor();
  await vs.status("ready").waitFor();
  const text = await vs.text();
  // From the last statement, since a whole body may not fit the few tokens for repair.
  await vs.page.keyboard.press("Control+End");
  await vs.page.keyboard.press("ArrowUp");
  await vs.page.keyboard.press("Control+Alt+r");
  await vs.versions.first().click();
  await vs.page.keyboard.press("Escape");
  await vs.diff.waitFor({ state: "hidden" });
  await shows(text);
});

step("JavaScript is checked, and its trace opens in a panel that keeps code as text", async () => {
  await vs.openFile("wrap.js");
  await shows(CHECKED);
  await vs.page.keyboard.press("Control+Alt+k");
  await vs.notification("Checked wrap").waitFor();
  await vs.lens("Show trace").click();
  await vs.panel.locator(".curve .cursor:not([hidden])").first().waitFor();
  assert.match(await vs.panel.locator(".main .code").innerText(), /"<\/script><h2>loose<\/h2>"/);
  assert.equal(await vs.panel.locator("h2", { hasText: "loose" }).count(), 0);
  await session.picture("panel");
});

step("a click in the panel jumps to the code, even after that has moved", async () => {
  await vs.editor.click();
  await vs.page.keyboard.press("Control+Home");
  await vs.page.keyboard.press("Enter");
  await vs.panel
    .locator('.main .code .row[data-line="3"] [data-tokens]', { hasText: "return" })
    .click();
  await vs.cursor("Ln 4, Col 3").waitFor();
  await vs.page.keyboard.press("Control+z");
  await vs.command("View: Close Editors in Other Groups");
});

step("a notebook's cells are checked together", async () => {
  await vs.openFile("cells.ipynb");
  const cells = vs.page.locator(".notebookOverlay .cell-editor-part");
  await cells.getByText("lost").click();
  await vs.command("Falter: Check File or Notebook");
  await vs.notification("Checked scale: 1 warning").waitFor();
  await cells.locator(".squiggly-error, .squiggly-warning").waitFor();
  await session.picture("notebook");
  await cells.getByText("matplotlib").click();
  await vs.page.keyboard.press("Control+End");
  await vs.page.keyboard.insertText("; lost = 1");
  await cells.locator(".squiggly-error, .squiggly-warning").waitFor({ state: "detached" });
});

step("a stored key reaches the server, and never the log", async () => {
  const start = await restartedBy(async () => {
    await vs.command("Falter: Store API Key");
    await vs.page.locator(".quick-input-box input[type=password]").fill("not-a-real-key");
    await vs.page.keyboard.press("Enter");
  });
  assert.equal(start.key, "not-a-real-key");
  assert.equal((await restartedBy(() => vs.command("Falter: Clear API Key"))).key, "");
  assert.doesNotMatch(session.log(), /not-a-real-key/);
});

step("a killed server is replaced, and only one is left running", async () => {
  const start = await restartedBy(() => process.kill(session.starts().at(-1)!.pid, "SIGKILL"));
  await vs.notification("ended unexpectedly").waitFor();
  assert.deepEqual(
    session.starts().filter(({ pid }) => isAlive(pid)),
    [start],
  );
});

step("a server of another version fails, and nothing is installed without consent", async () => {
  writeFileSync(session.shim, "#!/bin/sh\necho falter 0.0.1\n");
  await vs.command("Falter: Restart Server");
  await vs.notification("is Falter 0.0.1").getByRole("button", { name: "Install" }).waitFor();
  assert.doesNotMatch(session.log(), /-m venv|venv --clear/);
});

step("the status item opens the log", async () => {
  await vs.status("failed").click();
  await vs.page.locator(".output-view .view-line", { hasText: "0.0.1" }).first().waitFor();
});
