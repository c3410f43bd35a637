import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import path from "node:path";
import { test, type TestContext } from "node:test";
import { installServer } from "../../src/install";
import { environmentFolder } from "../../src/programs";
import { makeHost, script } from "./host";

/** A Python that answers the version query, makes an environment of itself, and runs `pip`. */
function setUp(t: TestContext, version: string, pip: string, platform = "linux-x86_64") {
  const host = makeHost(t);
  const wheel = path.join(host.storage, "falter.whl");
  writeFileSync(wheel, "");
  script(
    path.join(host.searchPath, "python3"),
    `case "$3" in
      venv) mkdir -p "$5/bin" && cp "$0" "$5/bin/python" ;;
      pip) ${pip} ;;
      *) echo ${version}; echo ${platform} ;;
    esac`,
  );
  const install = (report: (step: string) => void = () => {}, stop = new AbortController()) =>
    installServer(host, host.storage, stop.signal, report, true);
  return { host, wheel, install };
}

test("pip gets the bundled wheel, outside any project, and its progress is reported", async (t) => {
  const pip = 'echo "Collecting torch>=2 (from falter)"; shift 7; echo "$1 in $PWD"';
  const { host, wheel, install } = setUp(t, "3.12", pip);
  const steps: string[] = [];
  await install((step) => steps.push(step));
  assert.deepEqual(steps, ["Creating a Python environment", "Collecting torch"]);
  assert.equal(host.lines.at(-1), `${wheel} in ${host.storage}`);
});

test("without an NVIDIA card, PyTorch comes from its makers if no mirror has it", async (t) => {
  const pip = 'shift 7; echo "asked $*"; case "$*" in *+cpu) exit 1 ;; esac';
  const { host, wheel } = setUp(t, "3.12", pip);
  await installServer(host, host.storage, new AbortController().signal, () => {}, false);
  const asked = host.lines.filter((line) => line.startsWith("asked"));
  assert.match(asked[0]!, /^asked --no-deps torch==[\d.]+\+cpu$/);
  assert.match(asked[1]!, /\+cpu --index-url https:.*\/cpu$/);
  assert.deepEqual(asked.slice(2), [`asked ${wheel}`]);
});

test("an old Python is refused", async (t) => {
  await assert.rejects(setUp(t, "3.9", "true").install(), /Python 3\.11 or newer/);
});

test("a failure gives pip's reason and leaves no environment", async (t) => {
  const { host, install } = setUp(t, "3.11", "echo No space left on device >&2; exit 1");
  await assert.rejects(install(), /disk is full.*No space left on device/);
  assert.equal(existsSync(environmentFolder(host)), false);
});

const NO_TORCH = 'echo "ERROR: No matching distribution found for torch>=2.6" >&2; exit 1';

for (const [platform, remedy] of [
  ["darwin-x86_64", /Intel Mac/],
  ["win-arm64", /WSL/],
  ["linux-riscv64", /dev container/],
] as const) {
  test(`a platform without PyTorch is named: ${platform}`, async (t) => {
    await assert.rejects(setUp(t, "3.12", NO_TORCH, platform).install(), ({ message }: Error) => {
      assert.ok(message.includes(`no suitable build of torch for Python 3.12 on ${platform}`));
      assert.match(message, remedy);
      assert.doesNotMatch(message, /network|disk/);
      return true;
    });
  });
}

test("a lost network is not blamed on the platform", async (t) => {
  const pip = `echo "WARNING: Retrying (Retry(total=0)) after ProxyError" >&2; ${NO_TORCH}`;
  await assert.rejects(setUp(t, "3.12", pip, "win-arm64").install(), /cannot reach the package/);
});

test("cancelling ends pip and leaves no environment", { timeout: 20_000 }, async (t) => {
  const { host, install } = setUp(t, "3.11", "echo Collecting torch; exec sleep 60");
  const stop = new AbortController();
  const cancelled = install((step) => step.startsWith("Collecting") && stop.abort(), stop);
  await assert.rejects(cancelled, { name: "AbortError" });
  assert.equal(existsSync(environmentFolder(host)), false);
});
