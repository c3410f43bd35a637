/** Installs the bundled wheel in a virtual environment that only the extension uses. */

import { existsSync } from "node:fs";
import { readdir, rm } from "node:fs/promises";
import path from "node:path";
import { environmentFolder, environmentProgram, type Host, onPath, run } from "./programs";
import { type Python, whyPipFailed } from "./failures";
import { messageOf } from "./text";

export const TORCH = "2.13.0";
// On Linux the usual build of PyTorch brings CUDA's libraries. Its makers keep the other one here.
const CPU_INDEX = "https://download.pytorch.org/whl/cpu";
const PIP = ["pip", "install", "--no-input", "--disable-pip-version-check", "--progress-bar=off"];
// Named versions come first, because PyTorch lags behind the newest Python.
const PYTHONS = ["python3.13", "python3.12", "python3.11", "python3", "python", "py"];
// The processor is that of the Python build, which may run under emulation.
const DESCRIBE = [
  "import platform, sys, sysconfig",
  "print(*sys.version_info[:2], sep='.')",
  "print(f'darwin-{platform.machine()}' if sys.platform == 'darwin' else sysconfig.get_platform())",
].join("; ");

/** Whether the install takes CUDA's libraries: on Linux, or in WSL, with an NVIDIA driver. */
export function takesCuda(): boolean {
  const signs = ["/proc/driver/nvidia/version", "/usr/lib/wsl/lib/libcuda.so"];
  return process.platform === "linux" && signs.some((each) => existsSync(each));
}

export async function installServer(
  host: Host,
  wheelFolder: string,
  signal: AbortSignal,
  report: (step: string) => void,
  withCuda = takesCuda(),
): Promise<void> {
  const wheel = await findWheel(wheelFolder);
  const python = await findPython(host);
  signal.throwIfAborted();
  const folder = environmentFolder(host);

  const step = async (failure: (output: string) => string, program: string, args: string[]) => {
    const output: string[] = [];
    host.log(`Running ${program} ${args.join(" ")}`);
    try {
      await run(host, program, ["-I", "-m", ...args], signal, (line) => {
        host.log(line);
        output.push(line);
        const progress = /^(Collecting [\w.-]+|Downloading .*|Installing collected packages)/;
        const match = progress.exec(line);
        if (match) report(match[0]);
      });
    } catch (error) {
      await rm(folder, { recursive: true, force: true, maxRetries: 3 });
      signal.throwIfAborted();
      const reason = failure(output.join("\n"));
      throw new Error(`${reason} The last output: ${messageOf(error)}`, { cause: error });
    }
  };

  report("Creating a Python environment");
  await step(
    () => "Could not create a Python environment. On Debian and Ubuntu, install python3-venv.",
    python.program,
    ["venv", "--clear", folder],
  );
  const own = environmentProgram(host, "python");
  const failed = (output: string) =>
    `Could not install Falter's server. ${whyPipFailed(output, python)}`;
  if (python.platform.startsWith("linux") && !withCuda) {
    report("Installing PyTorch, without CUDA");
    const torch = [...PIP, "--no-deps", `torch==${TORCH}+cpu`];
    // A mirror that the user has set up may have it, and may be all that can be reached.
    await run(host, own, ["-I", "-m", ...torch], signal, host.log).catch(() =>
      step(failed, own, [...torch, "--index-url", CPU_INDEX]),
    );
  }
  // By path, never by name: on a package index, that name is not this project.
  await step(failed, own, [...PIP, wheel]);
}

async function findWheel(folder: string): Promise<string> {
  const names = await readdir(folder).catch(() => []);
  const wheel = names.find((name) => name.endsWith(".whl"));
  if (wheel) return path.join(folder, wheel);
  throw new Error("This build of the extension has no server in it. Run npm run package.");
}

async function findPython(host: Host): Promise<Python> {
  for (const name of PYTHONS) {
    const python = await onPath(host, name);
    if (!python) continue;
    try {
      const args = ["-I", "-c", DESCRIBE];
      const signal = AbortSignal.timeout(15_000);
      const [version = "", platform = ""] = await run(host, python, args, signal);
      host.log(`${python} is Python ${version} for ${platform}`);
      const [major, minor = 0] = version.split(".").map(Number);
      if (major === 3 && minor >= 11) return { program: python, version, platform };
    } catch (error) {
      host.log(`${python} does not run (${messageOf(error)})`);
    }
  }
  throw new Error("Falter needs Python 3.11 or newer on PATH. Install it, then restart VS Code.");
}
