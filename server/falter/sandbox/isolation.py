"""The command that starts a program under the operating system's isolation."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from falter.sandbox import seccomp

_LINUX_LIBRARIES = ("/usr/lib", "/usr/lib64", "/usr/local/lib", "/lib", "/lib64", "/nix/store")
_LINUX_DATA = ("/etc/ld.so.cache", "/usr/share/zoneinfo")
_MAC_SYSTEM = ("/usr/lib", "/usr/share", "/System/Library", "/System/Volumes/Preboot/Cryptexes")
_HOMEBREW = ("/opt/homebrew/Cellar", "/usr/local/Cellar")
_SEATBELT = "/usr/bin/sandbox-exec"
_SCRATCH_BYTES = 1 << 24


@dataclass(frozen=True)
class Launch:
    command: list[str]
    scratch: Path  # as the program sees it
    worker_filter: bytes = b""
    descriptors: tuple[int, ...] = ()  # to pass on, and then close


def why_missing() -> str | None:
    if sys.platform == "darwin":
        return None if Path(_SEATBELT).exists() else f"{_SEATBELT} is missing, so code is not run."
    if sys.platform != "linux":
        return "Falter can isolate code only on Linux and macOS. On Windows, run it under WSL 2."
    if not seccomp.is_supported():
        return "Falter can isolate code only on x86-64 and arm64 processors."
    if shutil.which("bwrap") is None:
        return (
            "Code is run only under bubblewrap, which is missing. Install the bubblewrap package."
        )
    return None


def remedy() -> str:
    if sys.platform == "darwin":
        return "Run Falter outside any other sandbox, or on Linux."
    return "Use bubblewrap 0.7 or later, and allow it unprivileged user namespaces."


@cache
def name() -> str:
    if why_missing():
        return "none"
    if sys.platform == "darwin":
        return "Seatbelt"
    try:
        done = subprocess.run(["bwrap", "--version"], capture_output=True, text=True, timeout=10)
    except (OSError, subprocess.TimeoutExpired):
        return "bubblewrap"
    return done.stdout.strip() or "bubblewrap"


def launch(program: Sequence[str], readable: Sequence[Path], spare: Path) -> Launch:
    """`spare` is an empty folder, for a system that cannot make its own scratch folder."""
    if sys.platform == "darwin":
        return Launch([_SEATBELT, "-p", seatbelt_profile(readable, spare), *program], spare)
    return _bubblewrap(program, readable)


def seatbelt_profile(readable: Sequence[Path], scratch: Path) -> str:
    def under(*paths: Path | str) -> str:
        return " ".join(f"(subpath {json.dumps(str(each), ensure_ascii=False)})" for each in paths)

    return f"""(version 1)
(deny default)
(allow process-fork sysctl-read file-read-metadata)
(deny sysctl-read (sysctl-name-prefix "kern.proc"))
(allow process-exec {under(*readable)})
(allow file-read* file-map-executable {under(*readable, *_MAC_SYSTEM, *_HOMEBREW)})
(allow file-read* (literal "/") (literal "/dev/urandom"))
(allow file-read* file-write-data (literal "/dev/null"))
(allow file-read* file-write* {under(scratch)})"""


def _bubblewrap(program: Sequence[str], readable: Sequence[Path]) -> Launch:
    scratch = "/falter-scratch"
    rules, writer = os.pipe()
    os.write(writer, seccomp.for_everything())
    os.close(writer)
    command = [str(shutil.which("bwrap")), "--unshare-all", "--die-with-parent", "--new-session"]
    command += ["--as-pid-1", "--cap-drop", "ALL", "--hostname", "sandbox", "--seccomp", str(rules)]
    for path in (*_LINUX_LIBRARIES, *_LINUX_DATA, *map(str, readable)):
        command += ["--ro-bind-try", path, path]
    for device in ("/dev/null", "/dev/urandom"):
        command += ["--dev-bind", device, device]
    command += ["--size", str(_SCRATCH_BYTES), "--tmpfs", scratch, "--chdir", scratch]
    command += ["--remount-ro", "/", *program]
    return Launch(command, Path(scratch), seccomp.for_workers(), (rules,))
