"""One `ty server`, with Falter's settings in place of the project's."""

import os
import tempfile
from pathlib import Path
from typing import Any

from ty import find_ty_bin

from falter.facts.connection import Pipe
from falter.facts.files import Modules
from falter.facts.workspace import Workspace
from falter_anchors.positions import Lines

SECONDS = 20.0  # for one question, which may be the first in a large project
_CREATED, _CHANGED, _DELETED = 1, 2, 3
_CAPABILITIES = {
    "general": {"positionEncodings": ["utf-8"]},
    "textDocument": {"diagnostic": {}, "publishDiagnostics": {"relatedInformation": True}},
}


class Analyser:
    """It has one text open at a time."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.modules = workspace, Modules(workspace)
        self._temporary = tempfile.TemporaryDirectory(
            prefix="falter-facts-", ignore_cleanup_errors=True
        )
        self.home = Path(self._temporary.name).resolve()
        self._uri, self._lines, self._version = "", Lines(b""), 0
        # Without PATH it finds no Python and no uv, and without the user's folders no settings.
        variables = dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"), str(self.home))
        variables |= {"TY_MAX_PARALLELISM": "1", "SYSTEMROOT": os.getenv("SYSTEMROOT", "")}
        self.pipe = Pipe([find_ty_bin(), "server"], self.home, variables)

    def start(self) -> None:
        folder = self.workspace.folder or self.home
        options = {
            "untrustedWorkspace": True,
            "configurationFile": str(self._empty_settings()),
            "configuration": self._settings(),
            "completions": {"autoImport": False},
            "showSyntaxErrors": False,
        }
        self.pipe.ask(
            "initialize",
            {
                "processId": os.getpid(),
                "capabilities": _CAPABILITIES,
                "workspaceFolders": [{"uri": folder.as_uri(), "name": "project"}],
                "initializationOptions": options,
            },
        )
        self.pipe.notify("initialized", {})

    def close(self) -> None:
        self.pipe.close()
        self._temporary.cleanup()

    def refresh(self) -> None:
        """Tells the server of the files that have changed on the disk."""
        changes = [
            {
                "uri": Path(name).as_uri(),
                "type": _DELETED if not now else _CHANGED if was else _CREATED,
            }
            for name, was, now in self.modules.refresh()
        ]
        if changes:
            self.pipe.notify("workspace/didChangeWatchedFiles", {"changes": changes})

    def show(self, path: Path | None, source: bytes) -> None:
        """Has the server take `source`, which is valid UTF-8, for the file's text."""
        uri = (path or self.home / "untitled.py").as_uri()
        if (uri, source) == (self._uri, self._lines.source):
            return
        self._version += 1
        document, text = {"uri": uri, "version": self._version}, source.decode()
        if uri == self._uri:
            change = {"textDocument": document, "contentChanges": [{"text": text}]}
            self.pipe.notify("textDocument/didChange", change)
        else:
            if self._uri:
                self.pipe.notify("textDocument/didClose", {"textDocument": {"uri": self._uri}})
            opened = document | {"languageId": "python", "text": text}
            self.pipe.notify("textDocument/didOpen", {"textDocument": opened})
        self._uri, self._lines = uri, Lines(source)

    def diagnostics(self) -> list[Any]:
        params = {"textDocument": {"uri": self._uri}}
        return list(self.pipe.ask("textDocument/diagnostic", params)["items"])

    def at(self, offset: int, question: str) -> Any:
        row = self._lines.line_of(offset)
        position = {"line": row, "character": offset - self._lines.span(row).start}
        params = {"textDocument": {"uri": self._uri}, "position": position}
        return self.pipe.ask(f"textDocument/{question}", params)

    def offset(self, position: Any) -> int:
        row = min(position["line"], len(self._lines) - 1)
        return int(self._lines.span(row).start + position["character"])

    def _empty_settings(self) -> Path:
        (file := self.home / "ty.toml").touch()
        return file

    def _settings(self) -> dict[str, object]:
        environment = {
            "python": str(self._environment()),
            "python-version": ".".join(map(str, self.workspace.version)),
            "python-platform": "all",
            "root": [str(each) for each in self.workspace.roots or [self.home]],
        }
        # A leading "!" takes back the folders that ty leaves out by default, such as `dist`.
        source = {"respect-ignore-files": False, "exclude": ["!**/*", "!**/*/"]}
        return {"environment": environment, "src": source, "rules": {"unused-coroutine": "warn"}}

    def _environment(self) -> Path:
        """A virtual environment that only lists the packages, so ty looks for no other."""
        top, version = self.home / "environment", ".".join(map(str, self.workspace.version))
        packages = top / ("Lib" if os.name == "nt" else f"lib/python{version}") / "site-packages"
        packages.mkdir(parents=True)
        (top / "pyvenv.cfg").write_text(f"home = {top}\n", "utf-8")
        (packages / "all.pth").write_bytes(b"\n".join(map(os.fsencode, self.workspace.packages)))
        return top
