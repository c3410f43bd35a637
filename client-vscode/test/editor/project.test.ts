/** A new user's sitting: the server comes from the .vsix, and the project has tests. */

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { after, before } from "node:test";
import which from "which";
import { takesCuda } from "../../src/install";
import { Session } from "./launch";
import { SMALL, stepsOf } from "./steps";
import { until, Workbench } from "./workbench";

const DOUBLE = `def double(n):
    """Twice n.

    >>> double(2)
    4
    """
    return n + 3


def lost():
    return one + two  # falter: ignore[unexpected-code, crash]`;
const FILES = {
  "numbers_.py": `${DOUBLE}\n`,
  "half.py": 'def f(n: int):\n    """Return half."""\n    return n // 2\n',
  "same.py": 'def add(a, b):\n    """Return the sum of a and b."""\n    return a + b\n',
  "heal.py":
    'def area(r):\n    """Return the area of a circle.\n\n    >>> area(0)\n    77\n    """\n',
  "inline.py": 'def add(a, b):\n    """The sum of a and b."""\n    return',
};

const session = new Session();
const step = stepsOf(session);
let vs: Workbench;
let serverPath = "";

function configure(settings: Record<string, unknown>): Promise<void> {
  return session.change({ ...SMALL, serverPath, ...settings });
}

function squiggles(count: number): Promise<boolean> {
  return until(`${count} squiggles`, async () => (await vs.squiggles.count()) === count);
}

before(async () => {
  const falter = { ...SMALL, model: "HuggingFaceTB/SmolLM3-3B" };
  vs = new Workbench(await session.open({ files: FILES, falter, trusted: true, isNew: true }));
});

after(() => session.close());

step("the server is installed from the .vsix, without CUDA unless there is a card", async () => {
  assert.match(await vs.notification("Install it now?").innerText(), /about [\d.]+ GB/);
  await session.picture("install");
  await vs.press("Install it now?", "Install");
  await vs.status("ready").waitFor({ timeout: 900_000 });
  const names = readdirSync(session.environment(), { recursive: true, encoding: "utf8" });
  assert.equal(
    names.some((each) => path.basename(each).startsWith("nvidia")),
    takesCuda(),
  );
});

step("a model is downloaded only after its name and size were shown", async () => {
  await vs.editor.click();
  await vs.command("Falter: Check File or Notebook");
  assert.match(await vs.notification("will download").innerText(), /SmolLM3-3B.*6\.2 GB/);
  await session.picture("download");
  await vs.press("will download", "Not now");
  await vs.notification("Nothing was downloaded").waitFor();
  await vs.status("ready").waitFor();
});

step("after Not now, a check says that nothing was run, and offers to", async () => {
  // The usual engine would first compile its kernels for this copy of the server.
  await configure({ evidence: "execution", exact: true });
  await vs.command("Falter: Check File or Notebook");
  await vs.press("May Falter run", "Not now");
  await vs.notification("Nothing was run").waitFor();
  await vs.lens("Run the examples").waitFor();
  await session.picture("not-run");
  await vs.press("Nothing was run", "Run It");
  await vs.press("May Falter run", "Run it here");
  await vs.lens("Fails an example").waitFor();
  await vs.status("ready").waitFor();
});

step("a finding's link opens a rendered page", async () => {
  await vs.hoverOver("failed-example");
  await vs.hover.getByText("failed-example").click();
  await vs.panel.locator("h1", { hasText: "failed-example" }).waitFor();
  await session.picture("rule");
  await vs.command("View: Close All Editors in Group");
});

step("findings and dismissals are back after a reload, and after closing the file", async () => {
  await squiggles(3);
  await vs.hoverOver("`one`");
  await vs.quickFix("Dismiss this warning");
  await squiggles(2);
  // A model that cannot load shows that none is needed.
  await configure({ model: "/no/such/model" });
  await vs.page.reload();
  await vs.lens("Show 1 dismissed").waitFor();
  await squiggles(2);
  await vs.command("View: Close All Editors");
  await vs.openFile("numbers_.py");
  await vs.lens("Fails an example").waitFor();
  await squiggles(2);
  await session.picture("reloaded");
});

step("an edit of the docstring is no all-clear", async () => {
  await configure({ exact: true });
  await vs.editor.getByText("Twice").click();
  await vs.page.keyboard.type("just so ");
  await vs.lens("Changed since the check").click();
  await vs.lens("Fails an example").waitFor();
  await vs.status("ready").waitFor();
});

step("saving checks the file", async () => {
  // From here on the tests' own server works, whose kernels are compiled.
  serverPath = which.sync("falter");
  const count = session.log().split("is running as").length;
  await configure({ checkOnSave: true });
  await until("that server", () => session.log().split("is running as").length > count);
  await vs.page.keyboard.press("Control+End");
  await vs.page.keyboard.insertText("\n\ndef later():\n    return gone\n");
  await vs.page.keyboard.press("Control+s");
  await vs.hoverOver("`gone`");
  assert.match(readFileSync(path.join(session.root, "project/numbers_.py"), "utf8"), /gone/);
});

step("healing says what it did", async () => {
  await configure({ evidence: "execution", heal: true });
  await vs.openFile("heal.py");
  await vs.lens("Generate").click();
  await vs.lens("Regenerate").waitFor();
  await vs.editor.getByText("area").first().hover();
  await vs.hover.getByText(/[Hh]ealed:/).waitFor();
});

step("an inline completion carries on the line", async () => {
  await configure({ inlineCompletion: true });
  await vs.openFile("inline.py");
  await vs.page.keyboard.press("Control+End");
  await vs.page.keyboard.type(" a ");
  await vs.editor.locator(".ghost-text-decoration, .ghost-text").first().waitFor();
  await vs.page.keyboard.press("Tab");
  await until("the completion", async () => (await vs.text()).endsWith("return a + b"));
});

step("the panel opens at the answer on a value, and running it settles that", async () => {
  await configure({});
  await vs.openFile("numbers_.py");
  await vs.editor.getByText("return").first().click();
  await vs.command("Falter: Does the Model Follow This Value?");
  const answer = vs.panel.locator("main > :first-child .answer");
  await answer.getByText(/^Cannot tell\./).waitFor();
  await vs.press("Cannot tell", "Run It");
  await answer.getByText(/^(Yes|No)\./).waitFor();
  await session.picture("value");
  await vs.command("View: Close Editors in Other Groups");
});

step("stress says whether the wording is safe, and a flip opens at its answer", async () => {
  await vs.openFile("half.py");
  await vs.command("Falter: Stress the Wording of This Function");
  await vs.press("The wording may matter", "Run Them");
  await vs.notification("The wording matters").waitFor();
  await vs.hoverOver("fragile-wording");
  await session.picture("stress");
  await vs.quickFix("Why did this flip?");
  await vs.panel.locator("main > :first-child .answer").getByText("From your words").waitFor();
  await vs.command("View: Close Editors in Other Groups");
  await vs.openFile("same.py");
  await vs.command("Falter: Stress the Wording of This Function");
  await vs.notification("The wording is safe").waitFor();
});
