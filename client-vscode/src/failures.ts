/** Why pip could not install the server, and what to do about it. */

export interface Python {
  program: string;
  version: string;
  /** Such as linux-x86_64, darwin-arm64 or win-amd64. */
  platform: string;
}

const NO_SPACE = /No space left on device|Disk quota exceeded|not enough space on the disk/i;
const NO_NETWORK = /Retrying \(Retry|Could not fetch URL|(Proxy|SSL|Connection|Timeout)Error/;
const NO_BUILD =
  /(?:No matching distribution found for|Failed (?:building wheel for|to build)) '?([\w.-]+)/;

const REMEDIES: Record<string, string> = {
  "darwin-x86_64":
    "On an Intel Mac, use a Linux dev container or Remote SSH. " +
    "On Apple silicon, put a Python for arm64 on PATH.",
  "win-arm64": "On Windows on Arm, open the folder in WSL, or put a Python for x64 on PATH.",
  win32: "Put a 64-bit Python on PATH.",
};

export function whyPipFailed(output: string, python: Python): string {
  if (NO_SPACE.test(output)) return "The disk is full. Free several GB, and try again.";
  // Without a network, pip too ends by saying that it found no matching distribution.
  if (NO_NETWORK.test(output)) {
    return "pip cannot reach the package index. Check the network, the proxy and its certificate.";
  }
  const missing = NO_BUILD.exec(output)?.[1];
  if (!missing) return "Falter's log has all that pip said.";
  const remedy =
    REMEDIES[python.platform] ?? "Install Python 3.13, or use a dev container with a recent Linux.";
  const target = `Python ${python.version} on ${python.platform}`;
  return `The package index has no suitable build of ${missing} for ${target}. ${remedy}`;
}
