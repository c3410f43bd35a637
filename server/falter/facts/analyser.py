"""One `ty server`, with Falter's settings in place of the project's."""

import os
import re
import shutil
import stat
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock
from pygls.uris import to_fs_path
from ty import find_ty_bin

from falter.facts.connection import Pipe
from falter.facts.diagnostics import RULES, Diagnostic
from falter.facts.files import Modules
from falter.facts.workspace import Workspace
from falter_anchors.positions import Lines, Span

SECONDS = 20.0  # for one question, which may be the first in a large project
_PREFIX = "falter-facts-"
_CREATED, _CHANGED, _DELETED = 1, 2, 3
_KEYWORD = 14  # LSP's kind of completion
# A comment that silences ty, and the opening of a script's own settings (PEP 723).
_DIRECTIVE = re.compile(r"(?<=[#\s])(?:type|ty)(?=:\s*ignore)|(?<=# )///(?= script)")
_CAPABILITIES = {
    "general": {"positionEncodings": ["utf-8"]},
    "textDocument": {"diagnostic": {}, "publishDiagnostics": {"relatedInformation": True}},
}


class Analyser:
    """It has one text open at a time."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.modules = workspace, Modules(workspace)
        _remove_stale_homes()
        self._temporary = tempfile.TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True)
        self.home = Path(self._temporary.name).resolve()
        self._in_use = FileLock(self.home / "lock", thread_local=False)
        self._in_use.acquire()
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
        self._in_use.release()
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

    def diagnostics(self, path: Path | None, source: bytes) -> list[Diagnostic]:
        self._show(path, source)
        answer = self.pipe.ask("textDocument/diagnostic", {"textDocument": {"uri": self._uri}})
        return [self._diagnostic(each) for each in answer["items"] if "code" in each]

    def completions(self, path: Path | None, source: bytes, offset: int) -> list[str]:
        items = (self._at(path, source, offset, "completion") or {}).get("items", [])
        return [each["label"] for each in items if each.get("kind") != _KEYWORD]

    def places(
        self, path: Path | None, source: bytes, offset: int, of: str = "definition"
    ) -> list[tuple[Path, int]]:
        """Files and rows. `of` may also be "typeDefinition"."""
        return [
            (Path(to_fs_path(each["uri"]) or ""), each["range"]["start"]["line"])
            for each in self._at(path, source, offset, of) or ()
        ]

    def name_of(self, path: Path | None) -> Path:
        """The name under which the server knows a file. It checks only `.py` in its folder."""
        if path is None or self.workspace.folder is None:
            return self.home / "untitled.py"
        name = os.fsencode(path.name).decode(errors="replace")  # it takes only UTF-8
        return path.with_name(name if path.suffix in (".py", ".pyi") else f"{name}.py")

    def _show(self, path: Path | None, source: bytes) -> None:
        """Has the server take `source` for the file's text."""
        uri = self.name_of(path).as_uri()
        if (uri, source) == (self._uri, self._lines.source):
            return
        self._version += 1
        document, text = {"uri": uri, "version": self._version}, _as_sent(source)
        if uri == self._uri:
            change = {"textDocument": document, "contentChanges": [{"text": text}]}
            self.pipe.notify("textDocument/didChange", change)
        else:
            if self._uri:
                self.pipe.notify("textDocument/didClose", {"textDocument": {"uri": self._uri}})
            opened = document | {"languageId": "python", "text": text}
            self.pipe.notify("textDocument/didOpen", {"textDocument": opened})
        self._uri, self._lines = uri, Lines(source)

    def _at(self, path: Path | None, source: bytes, offset: int, question: str) -> Any:
        self._show(path, source)
        row = self._lines.line_of(offset)
        position = {"line": row, "character": offset - self._lines.span(row).start}
        params = {"textDocument": {"uri": self._uri}, "position": position}
        return self.pipe.ask(f"textDocument/{question}", params)

    def _diagnostic(self, item: Any) -> Diagnostic:
        related = item.get("relatedInformation") or ()
        notes = tuple(
            (self._span(each["location"]["range"]), each["message"])
            for each in related
            if to_fs_path(each["location"]["uri"]) == to_fs_path(self._uri)
        )
        return Diagnostic(item["code"], self._span(item["range"]), item["message"], notes)

    def _span(self, place: Any) -> Span:
        ends, last = (place["start"], place["end"]), len(self._lines) - 1
        return Span(*(self._lines.span(min(e["line"], last)).start + e["character"] for e in ends))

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
        source = {"respect-ignore-files": False, "exclude": ["!/**/*", "!/**/*/"]}
        return {"environment": environment, "src": source, "rules": dict.fromkeys(RULES, "warn")}

    def _environment(self) -> Path:
        """A virtual environment that only lists the packages, so ty looks for no other."""
        top, version = self.home / "environment", ".".join(map(str, self.workspace.version))
        packages = top / ("Lib" if os.name == "nt" else f"lib/python{version}") / "site-packages"
        packages.mkdir(parents=True)
        (top / "pyvenv.cfg").write_text(f"home = {top}\n", "utf-8")
        (packages / "all.pth").write_bytes(b"\n".join(map(os.fsencode, self.workspace.packages)))
        return top


def _as_sent(source: bytes) -> str:
    """The text with its offsets kept, as valid Unicode, and without what would instruct ty."""
    text = source.decode("utf-8", "surrogateescape").encode("utf-8", "replace").decode()
    text = "\f\f\f" + text[1:] if text.startswith("\ufeff") else text
    return _DIRECTIVE.sub(lambda found: "_" * len(found[0]), text)


def _remove_stale_homes() -> None:
    """A process that is killed cannot remove its own."""
    for settings in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/ty.toml"):
        with suppress(OSError):  # a lock that is held is one too
            status = settings.parent.lstat()
            if stat.S_ISDIR(status.st_mode) and (os.name == "nt" or status.st_uid == os.getuid()):
                FileLock(settings.with_name("lock"), timeout=0).acquire().lock.release()
                shutil.rmtree(settings.parent)
