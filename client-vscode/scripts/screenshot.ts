/**
 * Goes through the walkthrough in real VS Code, and takes docs/images/hover.png. Each screen also
 * goes to test-results/, in a light and a dark theme. An argument names another model.
 */

import path from "node:path";
import { Session } from "../test/editor/launch";
import { until, Workbench } from "../test/editor/workbench";

const OUTPUT = path.resolve(__dirname, "../../docs/images/hover.png");
const THEMES = { light: "Default Light Modern", dark: "Default Dark Modern" };
const EDITOR = {
  "breadcrumbs.enabled": false,
  "editor.hover.above": false,
  "editor.occurrencesHighlight": "off",
  "editor.renderLineHighlight": "none",
  "window.autoDetectColorScheme": true,
  "workbench.preferredLightColorTheme": THEMES.light,
  "workbench.preferredDarkColorTheme": THEMES.dark,
};

async function walk(session: Session, vs: Workbench): Promise<void> {
  const look = async (name: string) => {
    for (const colorScheme of ["light", "dark"] as const) {
      await vs.page.emulateMedia({ colorScheme });
      await vs.page
        .locator(`.monaco-workbench.${colorScheme === "dark" ? "vs-dark" : "vs"}`)
        .waitFor();
      await vs.page.waitForTimeout(700);
      await session.picture(`walk-${name}-${colorScheme}`);
    }
  };
  const lens = (title: string) => until(title, () => vs.lens(title).isVisible(), 900);

  await vs.status("ready").waitFor();
  await vs.command("View: Close All Editors");
  await vs.command("View: Toggle Primary Side Bar Visibility");
  await vs.command("Welcome: Open Walkthrough");
  await vs.page.locator(".quick-input-list").getByText("Get started with Falter").click();
  await vs.page.getByText("Find the doubtful line").first().click();
  await vs.page.getByRole("button", { name: "Open the Example" }).click();
  await lens("Generate");
  await look("start");
  await vs.command("View: Close Editors in Other Groups");

  await vs.editor.getByText("return").first().click();
  await vs.page.keyboard.press("Control+Alt+k");
  await lens("Run the tests");
  await vs.hoverOver("unexpected-code");
  await look("doubt");
  await vs.page.mouse.move(0, 0);
  await vs.lens("Run the tests").click();
  await vs.notification("May Falter run").waitFor();
  await look("consent");
  await vs.press("May Falter run", "Run it here");
  await lens("1 note, passes");
  await vs.hoverOver("open-question");
  await vs.hover.getByText("Quick Fix...").waitFor();
  await look("question");
  await crop(vs);
  await vs.quickFix("change to");
  await vs.notification("Added a test").waitFor();
  await vs.page.locator(".tab", { hasText: /^loans\.py/ }).click();
  await look("repaired");

  await vs.lens("Generate").click();
  await lens("Stop");
  await look("writing");
  await lens("Run the tests");
  await vs.editor.getByText("owes").click();
  await vs.page.keyboard.press("Control+Alt+r");
  const offered = vs.versions.first().or(vs.notification("give a hint"));
  await offered.waitFor({ timeout: 900_000 });
  await look("versions");
  if (await vs.diff.isVisible()) await vs.command("Falter: Discard Regeneration");
  await vs.diff.waitFor({ state: "hidden" });
  await vs.command("View: Focus First Editor Group");
  await vs.command("Falter: Stress the Wording of This Function");
  await vs.notification("Stressed").waitFor({ timeout: 900_000 });
  await look("stress");
  await vs.command("Falter: Show Trace");
  await vs.panel.locator(".main").waitFor();
  await look("trace");
}

/** The function with its lens and the hover, for the README. */
async function crop(vs: Workbench): Promise<void> {
  const [editor, lens, hover] = await Promise.all(
    [vs.editor, vs.lens("1 note"), vs.hover].map(async (part) => (await part.boundingBox())!),
  );
  const [x, y] = [editor!.x, lens!.y - 3];
  const [width, height] = [hover!.x + hover!.width - x + 24, hover!.y + hover!.height - y + 1];
  await vs.page.screenshot({ path: OUTPUT, clip: { x, y, width: Math.max(width, 860), height } });
}

async function main(model?: string): Promise<void> {
  const session = new Session();
  try {
    const falter = { model, threads: 1 }; // the browser needs a core too
    const files = { "empty.py": "" };
    const page = await session.open({ files, falter, editor: EDITOR, trusted: true, scale: 2 });
    await walk(session, new Workbench(page));
  } catch (error) {
    await session.picture("failure");
    throw error;
  } finally {
    await session.close();
  }
}

void main(process.argv[2]);
