/** One sitting in real VS Code with a real model. Each test starts where the one before ended. */

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { after, before, test } from "node:test";
import { Session } from "./launch";
import { until, Workbench } from "./workbench";

const SETTINGS = {
  model: "HuggingFaceTB/SmolLM2-135M-Instruct",
  threads: 1,
  repairTokens: 150,
  profile: path.resolve(__dirname, "../../../tests/wary.json"),
};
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
let vs: Workbench;
let generated: string;
let failed = false;

before(async () => {
  const files = {
    "stats.py": `${STUB}\n`,
    "wrap.js": `${CHECKED}\n`,
    "cells.ipynb": JSON.stringify(NOTEBOOK),
    ".vscode/settings.json": JSON.stringify(CLONED_SETTINGS),
  };
  vs = new Workbench(await session.open({ files, falter: SETTINGS, trusted: false }));
});

after(() => session.close());

function step(name: string, body: () => Promise<void>): void {
  test(name, async () => {
    assert.ok(!failed, "An earlier step failed.");
    try {
      await body();
    } catch (error) {
      failed = true;
      await picture("failure");
      writeFileSync("test-results/falter.log", session.log());
      throw error;
    }
  });
}

/** Kept for people to look at: no assertion can tell whether it is ugly. */
async function picture(name: string): Promise<void> {
  await vs.page.screenshot({ path: `test-results/${name}.png` });
}

function shows(text: string): Promise<boolean> {
  return until(`the editor to show\n${text}\n`, async () => (await vs.text()) === text);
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

step("the heat map switches on and off", async () => {
  assert.equal(await vs.tinted(), 0);
  await vs.command("Falter: Toggle Heat Map");
  await until("tinted tokens", () => vs.tinted());
  await picture("heat");
  await vs.command("Falter: Toggle Heat Map");
  await until("plain tokens", async () => (await vs.tinted()) === 0);
});

step("a squiggle's hover says what else the model nearly wrote", async () => {
  await vs.hoverOver("instability-spike");
  const text = await vs.hover.innerText();
  assert.match(text, /nearly wrote/);
  assert.match(text, /\d+%/);
  await picture("hover");
});

step("the quick fix lists candidates with their evidence, and takes a hint", async () => {
  await vs.quickFix("Regenerate from here");
  await vs.picker.getByText("Falter: ").waitFor();
  assert.match(await vs.picker.innerText(), /[Bb]etter[^]*It (is|takes)/);
  await picture("picker");
  await vs.picker.locator("input[type=text]").fill("Use sum.");
  await vs.picker.getByText("Try again with the hint: Use sum.").waitFor();
  await vs.page.keyboard.press("Enter");
  await vs.diff.waitFor({ state: "hidden" });
  await vs.picker.getByText("Falter: ").waitFor();
});

step("a candidate's diff stays for review, and Apply writes what it showed", async () => {
  await vs.page.keyboard.press("Enter");
  await vs.picker.waitFor({ state: "hidden" });
  await vs.diff.locator(".line-insert, .line-delete").first().waitFor({ state: "attached" });
  const candidate = await vs.candidate();
  assert.notEqual(candidate, generated);
  await picture("diff");
  await vs.titleButton("Apply").click();
  await shows(candidate);
});

step("one undo takes back the regeneration, and one more the generation", async () => {
  await vs.page.keyboard.press("Control+z");
  await shows(generated);
  await vs.page.keyboard.press("Control+z");
  await shows(STUB);
  await until("the squiggles to go", async () => (await vs.squiggles.count()) === 0);
});

step("Escape stops the writing, and leaves the file as it was", async () => {
  // The exact engine is slow enough to interrupt on any machine.
  session.configure({ ...SETTINGS, exact: true });
  await until("the new settings", () => /Settings sent: .*exact/.test(session.log()));
  await vs.lens("Generate").click();
  await until("a draft", async () => /\w.*\n.*\w/.test(await vs.draft()));
  await vs.page.keyboard.press("Escape");
  await until("the cancellation", () => /falter\.generate: .*cancel/i.test(session.log()));
  await vs.status("ready").waitFor();
  assert.equal(await vs.draft(), "");
  assert.equal(await vs.text(), STUB);
});

step("a changed setting reaches the running server", async () => {
  await vs.lens("Generate").waitFor();
  session.configure({ ...SETTINGS, codeLens: false });
  await vs.lens("Generate").waitFor({ state: "hidden" });
  session.configure(SETTINGS);
  await vs.lens("Generate").waitFor();
  assert.equal(session.starts().length, 1);
});

step("code is run only after an explicit yes", async () => {
  session.configure({ ...SETTINGS, evidence: "execution" });
  await until("the new settings", () => /Settings sent: .*evidence/.test(session.log()));
  await vs.lens("Generate").click();
  await vs.notification("May Falter run").waitFor();
  await picture("consent");
  assert.equal(await vs.text(), STUB);
  await vs.notification("May Falter run").getByRole("button", { name: "Run it here" }).click();
  await vs.lens("Regenerate").waitFor();
  await vs.status("ready").waitFor();
  await vs.hoverOver("instability-spike");
  assert.match(await vs.hover.innerText(), /count_vowels\(.*this version gives/);
  await picture("witness");
  await vs.editor.click();
  await vs.page.keyboard.press("Control+z");
  await shows(STUB);
  session.configure(SETTINGS);
});

step("a refused request is explained once", async () => {
  await vs.page.keyboard.press("Control+End");
  await vs.page.keyboard.press("Control+Alt+g");
  await until("the log to have it", () => /falter\.generate: .*stub/.test(session.log()));
  await vs.notification(/stub/).first().waitFor();
  assert.equal(await vs.notification(/stub/).count(), 1);
});

step("the keys generate, regenerate and discard in an untitled buffer", async () => {
  await vs.command("Falter: Open an Example");
  await until("the example", async () => (await vs.text()).includes(") -> "));
  await vs.page.keyboard.press("Control+Alt+g");
  await vs.lens("Regenerate").waitFor();
  await vs.status("ready").waitFor();
  const text = await vs.text();
  // From the last statement, since a whole body may not fit the few tokens for repair.
  await vs.page.keyboard.press("Control+End");
  await vs.page.keyboard.press("ArrowUp");
  await vs.page.keyboard.press("Control+Alt+r");
  await vs.picker.getByText("Falter: ").waitFor();
  await vs.page.keyboard.press("Enter");
  await vs.diff.locator(".editor.modified .monaco-editor.focused").waitFor();
  await vs.page.keyboard.press("Escape");
  await vs.diff.waitFor({ state: "hidden" });
  await shows(text);
});

step("JavaScript is checked, and its trace opens in a panel that keeps code as text", async () => {
  await vs.openFile("wrap.js");
  await shows(CHECKED);
  await vs.page.keyboard.press("Control+Alt+k");
  await vs.notification("Checked 1 function").waitFor();
  await vs.lens("Show trace").click();
  await vs.panel.locator(".curve .cursor:not([hidden])").first().waitFor();
  assert.match(await vs.panel.locator(".main .code").innerText(), /"<\/script><h2>loose<\/h2>"/);
  assert.equal(await vs.panel.locator("h2", { hasText: "loose" }).count(), 0);
  await picture("panel");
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
  await vs.notification("Checked 1 function: 1 finding").waitFor();
  await cells.locator(".squiggly-error, .squiggly-warning").waitFor();
  await picture("notebook");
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
