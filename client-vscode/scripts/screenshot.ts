/** Takes docs/images/hover.png in real VS Code. An argument names another model than the default. */

import path from "node:path";
import { Session } from "../test/editor/launch";
import { until, Workbench } from "../test/editor/workbench";

const OUTPUT = path.resolve(__dirname, "../../docs/images/hover.png");
const STUB = `def initials(name: str) -> str:
    """Return the initials, each followed by a dot.

    >>> initials("ada king lovelace")
    'A.K.L.'
    """
`;

async function main(model?: string): Promise<void> {
  const session = new Session();
  try {
    const page = await session.open({
      files: { "names.py": STUB },
      falter: { model, evidence: "execution", threads: 1 }, // the browser needs a core too
      editor: {
        "breadcrumbs.enabled": false,
        "editor.hover.above": false,
        "editor.occurrencesHighlight": "off",
        "editor.padding.top": 12,
        "editor.renderLineHighlight": "none",
        "workbench.colorTheme": "Default Dark Modern",
      },
      trusted: true,
      scale: 2,
    });
    const vs = new Workbench(page);
    await vs.lens("Generate").waitFor();
    await vs.command("View: Toggle Primary Side Bar Visibility");
    await vs.lens("Generate").click();
    await vs.notification("May Falter run").getByRole("button", { name: "Run it here" }).click();
    await until("the function", () => vs.lens("Regenerate").isVisible(), 900);
    await until("the last warning", () => vs.status("ready").isVisible(), 900);
    await vs.hoverOver("failed-example");
    await vs.hover.getByText("Quick Fix...").waitFor();

    const editor = (await vs.editor.boundingBox())!;
    const parts = [vs.hover, ...(await vs.editor.locator(".view-line > span").all())];
    const boxes = await Promise.all(parts.map(async (part) => (await part.boundingBox())!));
    const width = Math.max(...boxes.map((box) => box.x + box.width)) - editor.x + 24;
    const height = Math.max(...boxes.map((box) => box.y + box.height)) - editor.y - 2;
    await page.screenshot({ path: OUTPUT, clip: { x: editor.x, y: editor.y, width, height } });
  } finally {
    await session.close();
  }
}

void main(process.argv[2]);
