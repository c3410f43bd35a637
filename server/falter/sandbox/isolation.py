"""The command that starts a program under the operating system's isolation."""

import json
import os
import re
import shlex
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
_LINUX_PROGRAMS = ("/usr/bin", "/bin", "/usr/share", "/etc/alternatives")
_DEVICES = ("/dev/null", "/dev/urandom")
_MAC_SYSTEM = ("/usr/lib", "/usr/share", "/System/Library", "/System/Volumes/Preboot/Cryptexes")
_HOMEBREW = ("/opt/homebrew/Cellar", "/usr/local/Cellar")
_SEATBELT = "/usr/bin/sandbox-exec"
_SCRATCH = "/falter-scratch"
SCRATCH_BYTES = 1 << 24
TEST_SCRATCH_BYTES = 1 << 29  # it holds the project's files too
TEST_SOURCES = Path("/falter-sources")
_SYSTEM_PATH = "/usr/bin:/bin"
_BY_COMPLAINT = {
    r"RTM_NEW|uid.map.*(denied|not permitted)|setgroups": (
        "AppArmor blocks it, as it does on Ubuntu 24.04. Install the apparmor-profiles package, "
        "copy /usr/share/apparmor/extra-profiles/bwrap-userns-restrict to /etc/apparmor.d, and "
        "run `sudo systemctl reload apparmor`. On a throwaway CI runner, "
        "`sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0` also does it."
    ),
    r"ENOSPC|No space left": (
        "The kernel allows no more user namespaces. Raise the limit with "
        "`sudo sysctl -w user.max_user_namespaces=15000`."
    ),
    r"No permissions to creat|(namespace|unshare) failed: Operation|make / slave|pivot_root"
    r"|filesystem propagation": (
        "In a container, its security profiles block it: start the container with "
        "`--security-opt seccomp=unconfined --security-opt apparmor=unconfined`, or run Falter "
        "outside it. Elsewhere, run `sudo sysctl -w kernel.unprivileged_userns_clone=1`."
    ),
}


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


@cache
def isolation_name() -> str:
    if why_missing():
        return "none"
    if sys.platform == "darwin":
        return "Seatbelt"
    try:
        done = subprocess.run(["bwrap", "--version"], capture_output=True, text=True, timeout=10)
    except (OSError, subprocess.TimeoutExpired):
        return "bubblewrap"
    return done.stdout.strip() or "bubblewrap"


def launch(
    program: Sequence[str], readable: Sequence[Path], empty: Path, project: Path | None = None
) -> Launch:
    """How to start `program` in isolation.

    `empty` is a folder for a system that cannot make its own scratch folder. `project` stays out
    of sight even if it lies in a folder of libraries.
    """
    if sys.platform == "darwin":
        profile = seatbelt_profile(readable, empty, project)
        return Launch([_SEATBELT, "-p", profile, *program], empty)
    return _bubblewrap(program, readable, empty, project)


def seatbelt_profile(readable: Sequence[Path], scratch: Path, project: Path | None = None) -> str:
    def under(*paths: Path | str) -> str:
        return " ".join(f"(subpath {json.dumps(str(each), ensure_ascii=False)})" for each in paths)

    hiding = ""  # of two rules that match, the later one holds
    if project and _lies_in(project, (*readable, *_MAC_SYSTEM, *_HOMEBREW)):
        hiding = f"(deny file-read-data file-map-executable {under(project)})\n"
        if inside := [each for each in readable if each.is_relative_to(project)]:
            hiding += f"(allow file-read-data file-map-executable {under(*inside)})\n"
    return f"""(version 1)
(deny default)
(allow process-fork sysctl-read file-read-metadata)
(deny sysctl-read (sysctl-name-prefix "kern.proc"))
(allow process-exec {under(*readable)})
(allow file-read* file-map-executable {under(*readable, *_MAC_SYSTEM, *_HOMEBREW)})
{hiding}(allow file-read* (literal "/") (literal "/dev/urandom"))
(allow file-read* file-write-data (literal "/dev/null"))
(allow file-read* file-write* {under(scratch)})"""


def launch_for_tests(
    program: Sequence[str], readable: Sequence[Path], copy: Path, empty: Path, project: Path | None
) -> Launch:
    """As `launch`, with what a project's tests need: room, the system's programs, a loopback of
    their own, and a name for their user. The project's `copy` is at `TEST_SOURCES`."""
    # Tests often name /tmp. It can be theirs unless something must be mounted inside it.
    scratch = _SCRATCH if any(each.is_relative_to("/tmp") for each in readable) else "/tmp"
    rules = _piped(seccomp.for_tests())
    command = _confined(rules, [*map(Path, _LINUX_PROGRAMS), *readable], project)
    command += ["--ro-bind", str(copy), str(TEST_SOURCES), "--symlink", scratch, "/dev/shm"]
    files = {
        "/etc/hosts": "127.0.0.1 localhost sandbox\n",
        "/etc/passwd": f"tester:x:{os.getuid()}:{os.getgid()}::{scratch}:/bin/sh\n",
    }
    descriptors = {name: _piped(text.encode()) for name, text in files.items()}
    for name, descriptor in descriptors.items():
        command += ["--file", str(descriptor), name]
    # Tests may change a file's mode, and root owns the host's devices.
    mounts = [f"--bind -o ro {each} {each}" for each in _DEVICES if os.geteuid() == 0]
    command = _with_scratch(command, empty, scratch, TEST_SCRATCH_BYTES, mounts)
    command += ["--remount-ro", "/", *program]
    return Launch(command, Path(scratch), descriptors=(rules, *descriptors.values()))


def _bubblewrap(
    program: Sequence[str], readable: Sequence[Path], empty: Path, project: Path | None
) -> Launch:
    rules = _piped(seccomp.for_everything())
    command = _with_scratch(_confined(rules, readable, project), empty, _SCRATCH, SCRATCH_BYTES)
    command += ["--remount-ro", "/", *program]
    return Launch(command, Path(_SCRATCH), seccomp.for_workers(), (rules,))


def _piped(data: bytes) -> int:
    reader, writer = os.pipe()
    os.write(writer, data)
    os.close(writer)
    return reader


def _confined(rules: int, readable: Sequence[Path], project: Path | None) -> list[str]:
    command = [str(shutil.which("bwrap")), "--unshare-all", "--die-with-parent", "--new-session"]
    command += ["--as-pid-1", "--cap-drop", "ALL", "--hostname", "sandbox", "--seccomp", str(rules)]
    for path in (*_LINUX_LIBRARIES, *_LINUX_DATA, *map(str, readable)):
        command += ["--ro-bind-try", path, path]
    if project and _lies_in(project, (*readable, *_LINUX_LIBRARIES)):
        # Where /lib is a link to /usr/lib, each is mounted, and shows the project.
        for library in (*map(Path, _LINUX_LIBRARIES), *readable):
            if _lies_in(project, [library]):
                command += _hiding(library / project.relative_to(library.resolve()), readable)
    for device in _DEVICES:
        command += ["--dev-bind", device, device]
    return command


def _lies_in(project: Path, folders: Sequence[Path | str]) -> bool:
    return any(Path(each).resolve() in project.parents for each in folders)


def _hiding(folder: Path, readable: Sequence[Path]) -> list[str]:
    options = ["--tmpfs", str(folder)]
    for path in (str(each) for each in readable if each.is_relative_to(folder)):
        options += ["--ro-bind-try", path, path]
    return [*options, "--remount-ro", str(folder)]


def _with_scratch(
    command: list[str], empty: Path, scratch: str, size: int, mounts: Sequence[str] = ()
) -> list[str]:
    """Adds a scratch folder of bounded size. Before 0.7, bubblewrap cannot cap a tmpfs, so it is
    given a capped one. That and any other `mounts` are made in a namespace that no other process
    sees."""
    if re.match(r"bubblewrap 0\.[0-6]\.", isolation_name()):
        mounts = [*mounts, f"-t tmpfs -o size={size},nosuid,nodev tmpfs {shlex.quote(str(empty))}"]
        command = [*command, "--bind", str(empty), scratch, "--chdir", scratch]
    else:
        command = [*command, "--size", str(size), "--tmpfs", scratch, "--chdir", scratch]
    if not mounts:
        return command
    unshare, shell, mount = (
        shutil.which(each) or shutil.which(each, path=_SYSTEM_PATH) or each
        for each in ("unshare", "sh", "mount")
    )
    script = "".join(f"{shlex.quote(mount)} -n {each} && " for each in mounts) + 'exec "$@"'
    outer = [unshare, "--user", "--map-root-user", "--mount", shell, "-c", script, "sh"]
    return [
        *outer,
        *command,
        "--unshare-user",
        "--uid",
        str(os.getuid()),
        "--gid",
        str(os.getgid()),
    ]


def remedy(complaint: str) -> str:
    """What to do when the isolation does not start, by what it said."""
    if sys.platform == "darwin":
        return "Run Falter outside any other sandbox, or on Linux."
    return next(
        (text for pattern, text in _BY_COMPLAINT.items() if re.search(pattern, complaint)),
        "Use bubblewrap 0.6 or later, and allow it unprivileged user namespaces.",
    )
