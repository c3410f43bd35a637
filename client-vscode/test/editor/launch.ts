/** Runs real VS Code (code-server in Chromium) with the packaged extension, in a throwaway folder. */

import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import os from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { type Browser, chromium, type Page } from "playwright-core";
import which from "which";
import { PATIENCE, until } from "./workbench";

const VSIX = path.resolve(__dirname, "../../falter.vsix");

const SMALL_MODEL = "models--HuggingFaceTB--SmolLM2-135M-Instruct";
const CACHES = [
  "from falter.cache import cache_folder",
  "from huggingface_hub.constants import HF_HUB_CACHE",
  "print(cache_folder(), HF_HUB_CACHE, sep='\\n')",
].join("; ");

const QUIET = {
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "extensions.ignoreRecommendations": true,
  "files.autoSave": "off",
  "git.enabled": false,
  "security.workspace.trust.startupPrompt": "never",
  "remote.autoForwardPorts": false,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
  "workbench.welcomePage.walkthroughs.openOnInstall": false,
};

export interface Options {
  /** The project's files, by relative path. The first is opened. */
  files: Record<string, string>;
  /** The user's settings for Falter. */
  falter: Record<string, unknown>;
  editor?: Record<string, unknown>;
  trusted: boolean;
  /** As on a new machine: no server on PATH, and only the small model downloaded. */
  isNew?: boolean;
  scale?: number;
}

export class Session {
  readonly root = mkdtempSync(path.join(os.tmpdir(), "falter-"));
  /** First on PATH. It notes each start of the server, then becomes the real one. */
  readonly shim = path.join(this.root, "bin", "falter");
  private server?: ChildProcess;
  private browser?: Browser;
  private page?: Page;

  async open(options: Options): Promise<Page> {
    const [codeServer, browser, falter] = [tool("code-server"), tool("chromium"), tool("falter")];
    if (!existsSync(VSIX)) throw new Error("falter.vsix is missing. Run npm run package first.");
    for (const [name, text] of Object.entries(options.files)) this.write(`project/${name}`, text);
    this.write("data/User/settings.json", JSON.stringify({ ...QUIET, ...options.editor }));
    this.configure(options.falter);
    this.write("starts", "");
    const note = `[ "$1" = serve ] && echo "$$ $FALTER_API_KEY" >> '${this.root}/starts'`;
    const python = path.join(path.dirname(falter), "python");
    // The extension tries this name first, whatever the version behind it.
    if (options.isNew) this.link("bin/python3.13", realpathSync(python));
    else this.write("bin/falter", `#!/bin/sh\n${note}\nexec '${falter}' "$@"\n`, 0o755);
    const [cache = "", hub = ""] = execFileSync(python, ["-c", CACHES], { encoding: "utf8" }).split(
      "\n",
    );
    for (const name of ["weights", "kernels"]) this.link(`cache/${name}`, path.join(cache, name));
    this.link(`hub/${SMALL_MODEL}`, path.join(hub, SMALL_MODEL));
    const searched = (process.env.PATH ?? "").split(path.delimiter);

    const password = randomUUID();
    const env = {
      ...process.env,
      // code-server needs a newer Node.js than the extension, and conda-forge puts one beside it.
      PATH: [
        path.dirname(this.shim),
        path.dirname(realpathSync(codeServer)),
        ...searched.filter((each) => !existsSync(path.join(each, "falter"))),
      ].join(path.delimiter),
      FALTER_API_KEY: "",
      PIP_COMPILE: "0", // which would be most of an install
      FALTER_CACHE: path.join(this.root, "cache"),
      HF_HUB_CACHE: options.isNew ? path.join(this.root, "hub") : hub,
      PASSWORD: password,
      EXTENSIONS_GALLERY: "{}",
      VSCODE_CLI: "1", // keeps this PATH instead of the login shell's
      XDG_DATA_HOME: path.join(this.root, "share"),
    };
    const folders = [
      `--config=${this.root}/config.yaml`,
      `--user-data-dir=${this.root}/data`,
      `--extensions-dir=${this.root}/extensions`,
    ];
    execFileSync(codeServer, [...folders, `--install-extension=${VSIX}`], { env, stdio: "pipe" });
    const flags = [
      "--bind-addr=127.0.0.1:0",
      "--disable-telemetry",
      "--disable-update-check",
      "--disable-proxy",
    ];
    if (options.trusted) flags.push("--disable-workspace-trust");
    this.server = spawn(codeServer, [...folders, ...flags], {
      env,
      detached: true,
      stdio: ["ignore", "pipe", "ignore"],
    });
    const address = await addressOf(this.server);

    this.browser = await chromium.launch({
      executablePath: browser,
      args: ["--disable-gpu", "--disable-quic"],
    });
    const page = await this.browser.newPage({
      viewport: { width: 1200, height: 720 },
      deviceScaleFactor: options.scale,
      reducedMotion: "reduce",
    });
    page.setDefaultTimeout(PATIENCE * 1000);
    await page.request.post(`${address}login`, { form: { password } });
    const folder = path.join(this.root, "project");
    const file = `vscode-remote://${new URL(address).host}${folder}/${Object.keys(options.files)[0]}`;
    const query = new URLSearchParams({ folder, payload: JSON.stringify([["openFile", file]]) });
    await page.goto(`${address}?${query.toString()}`);
    return (this.page = page);
  }

  /** Changes the settings, and waits until the server has them. */
  async change(falter: Record<string, unknown>): Promise<void> {
    const count = () => this.log().split(/Settings sent|is running as/).length;
    const before = count();
    this.configure(falter);
    await until("the new settings", () => count() > before);
  }

  /** Replaces the user's settings for Falter. On a remote, machine settings have their own file. */
  private configure(falter: Record<string, unknown>): void {
    const entries = Object.entries(falter).map(([key, value]) => [`falter.${key}`, value]);
    this.write("data/Machine/settings.json", JSON.stringify(Object.fromEntries(entries)));
  }

  /** Kept for people to look at: no assertion can tell whether it is ugly. */
  async picture(name: string): Promise<void> {
    await this.page?.screenshot({ path: `test-results/${name}.png` });
  }

  /** Where the extension installs its own server. */
  environment(): string {
    return path.join(this.root, "data/User/globalStorage/falter.falter/environment");
  }

  starts(): { pid: number; key: string }[] {
    const lines = readFileSync(path.join(this.root, "starts"), "utf8").split("\n").slice(0, -1);
    return lines.map((line) => ({ pid: parseInt(line), key: line.split(" ")[1] ?? "" }));
  }

  log(): string {
    const logs = path.join(this.root, "data", "logs");
    return readdirSync(logs, { recursive: true, encoding: "utf8" })
      .filter((name) => name.endsWith("Falter.log"))
      .map((name) => readFileSync(path.join(logs, name), "utf8"))
      .join("");
  }

  async close(): Promise<void> {
    await this.browser?.close();
    if (this.server?.pid && this.server.exitCode === null) {
      // The whole group, which includes Falter's server.
      process.kill(-this.server.pid, "SIGKILL");
      await once(this.server, "exit");
    }
    rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
  }

  private link(name: string, target: string): void {
    mkdirSync(path.dirname(path.join(this.root, name)), { recursive: true });
    symlinkSync(target, path.join(this.root, name));
  }

  private write(name: string, text: string, mode?: number): void {
    const file = path.join(this.root, name);
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, text, { mode });
  }
}

function tool(name: string): string {
  const found = which.sync(name, { nothrow: true });
  if (!found)
    throw new Error(
      `${name} is not on PATH. The editor tests need code-server, chromium and falter.`,
    );
  return found;
}

function addressOf(server: ChildProcess): Promise<string> {
  return new Promise((resolve, reject) => {
    createInterface(server.stdout!).on("line", (line) => {
      const address = /listening on (http:\S+)/.exec(line)?.[1];
      if (address) resolve(address);
    });
    server.on("exit", (code) => reject(new Error(`code-server ended with status ${code}.`)));
  });
}
