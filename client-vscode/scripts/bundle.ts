/** Gathers what the .vsix carries from the repository: the server's wheel, an example, the licence. */

import { execFileSync } from "node:child_process";
import { copyFileSync, cpSync, existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import os from "node:os";
import path from "node:path";
import { version } from "../package.json";
import { TORCH } from "../src/install";

const extension = path.resolve(__dirname, "..");
const root = path.dirname(extension);
const bundled = path.join(extension, "bundled");
const isWindows = process.platform === "win32";

if (!readFileSync(path.join(root, "constraints.txt"), "utf8").includes(`torch==${TORCH}`)) {
  throw new Error(
    "TORCH in src/install.ts is not the version in constraints.txt. Make them agree.",
  );
}

rmSync(bundled, { recursive: true, force: true });
const tools = mkdtempSync(path.join(os.tmpdir(), "falter-build-"));
const python = path.join(tools, isWindows ? "Scripts" : "bin", "python");
const run = (program: string, ...args: string[]) =>
  execFileSync(program, args, { cwd: extension, stdio: ["ignore", "ignore", "inherit"] });
try {
  run(process.env.PYTHON ?? (isWindows ? "py" : "python3"), "-m", "venv", tools);
  run(python, "-m", "pip", "install", "--quiet", "--quiet", "build");
  // Going through the source distribution keeps the leftovers of earlier builds out of the wheel.
  run(python, "-m", "build", "--outdir", bundled, root);
} finally {
  rmSync(tools, { recursive: true, force: true });
}
if (!existsSync(path.join(bundled, `falter-${version}-py3-none-any.whl`))) {
  throw new Error(
    `The server's version is not ${version}. Make pyproject.toml and package.json agree.`,
  );
}
cpSync(path.join(root, "examples", "library"), path.join(bundled, "library"), {
  recursive: true,
  filter: (each) => path.basename(each) !== "__pycache__",
});
copyFileSync(path.join(root, "LICENSE"), path.join(extension, "LICENSE"));
