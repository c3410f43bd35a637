"""Fetches a published project's source, and makes an environment for its tests.

None of its code runs outside isolation, not even to build it. The environment holds its
dependencies and its metadata, but not its code, which would give the answers away.
"""

import hashlib
import html
import io
import os
import re
import shutil
import subprocess
import sys
import tarfile
import venv
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

import httpx
from filelock import FileLock

from falter.calibration.projects.running import compile_tests
from falter.calibration.projects.snapshots import LEFT_OUT, Snapshot, projects_folder
from falter.errors import FalterError

Split = Literal["fit", "report"]


@dataclass(frozen=True)
class Release:
    name: str
    version: str
    sha256: str  # of the source package
    licence: str
    first_release: str
    split: Split
    requirements: tuple[str, ...]  # pinned, for it and its tests

    @property
    def key(self) -> str:
        return f"{self.name}-{self.version}"

    def snapshot(self) -> Snapshot:
        """Fetches and installs on first use."""
        folder = projects_folder() / "releases" / self.key
        snapshot = Snapshot(folder / "source", str(folder / "venv/bin/python"))
        stamp, wanted = folder / "ready", "\n".join((self.sha256, *self.requirements))
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not stamp.exists() or stamp.read_text() != wanted:
                shutil.rmtree(folder, ignore_errors=True)
                unpack(_download(self), snapshot.folder)
                _install(self, folder / "venv", snapshot.folder / "PKG-INFO")
                compile_tests(snapshot)
                stamp.write_text(wanted)
        return snapshot


def unpack(package: bytes, folder: Path) -> None:
    """Writes a source package's plain files, without the folder that holds them all."""
    with tarfile.open(fileobj=io.BytesIO(package)) as archive:
        for member in archive:
            name = member.name.partition("/")[2]
            path = (folder / name).resolve()
            is_wanted = member.isfile() and not LEFT_OUT.search(name)
            if is_wanted and folder.resolve() in path.parents:
                content = archive.extractfile(member)
                assert content
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content.read())


def _download(release: Release) -> bytes:
    """Reads pip's index, since `pip download` would run the package's build code."""
    try:
        with httpx.Client(follow_redirects=True, timeout=120) as client:
            page = client.get(f"{_index()}/{release.name}/").raise_for_status()
            link = re.search(rf'href="([^"]*)#sha256={release.sha256}"', page.text)
            if link:
                url = page.url.join(html.unescape(link[1]))
                package = client.get(url).raise_for_status().content
    except httpx.HTTPError as error:
        raise FalterError(
            f"Cannot download {release.key}: {error}. Check the network and pip's index-url."
        ) from error
    if not link or hashlib.sha256(package).hexdigest() != release.sha256:
        raise FalterError(
            f"pip's index has no source of {release.key} with the listed checksum. "
            "Set PIP_INDEX_URL to another index."
        )
    return package


@cache
def _index() -> str:
    # Only pip's help gives the index in force, whether it is configured or built in.
    found = re.search(r"--index-url <url>.*?\(default (\S+?)/?\)", _pip("download", "--help"), re.S)
    if not found:
        raise FalterError("pip does not say which index it uses. Upgrade pip.")
    return found[1]


def _install(release: Release, folder: Path, metadata: Path) -> None:
    venv.create(folder, symlinks=True)
    python = str(folder / "bin/python")
    _pip("--python", python, "install", "--only-binary=:all:", *release.requirements)
    # Many projects ask `importlib.metadata` for their own version.
    packages = next(folder.glob("lib/python3*/site-packages"))
    info = packages / f"{release.name.replace('-', '_')}-{release.version}.dist-info"
    info.mkdir()
    shutil.copy(metadata, info / "METADATA")


def _pip(*words: str) -> str:
    # With PYTHONPATH, pip would take what it finds there as installed.
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    command = [sys.executable, "-P", "-m", "pip", *words]
    done = subprocess.run(command, capture_output=True, text=True, env=env | {"COLUMNS": "1000"})
    if done.returncode:
        reason = done.stderr.strip().rpartition("\n")[2]
        raise FalterError(
            f"pip failed ({reason}). The corpus needs the network, and pip 22.3 or later in "
            "Falter's environment."
        )
    return done.stdout
