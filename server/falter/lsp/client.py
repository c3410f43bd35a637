"""What a client declares that it can do, and its messages in the form that LSP's types accept."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import TYPE_CHECKING, Any

from lsprotocol import types

if TYPE_CHECKING:
    from cattrs import Converter

_LARGEST = 2**31 - 1
_VERBATIM = ("initializationOptions", "settings", "arguments", "metadata")


@dataclass(frozen=True)
class Client:
    applies_edits: bool = False
    takes_versioned_edits: bool = False
    takes_action_literals: bool = False
    takes_related_places: bool = False
    takes_code_links: bool = False
    takes_diagnostic_versions: bool = False
    prefers_markdown: bool = False
    answers_configuration: bool = False
    refreshes_lenses: bool = False
    shows_progress: bool = False
    shows_documents: bool = False
    takes_extras: bool = False  # Falter's own notifications

    @classmethod
    def of(cls, capabilities: types.ClientCapabilities) -> "Client":
        start: Any = capabilities

        def declared(path: str) -> Any:
            return reduce(lambda at, name: getattr(at, name, None), path.split("."), start)

        versioned = declared("workspace.workspace_edit.document_changes")
        if versioned is None:  # Neovim names only these, which cannot be sent in any other way
            versioned = declared("workspace.workspace_edit.resource_operations")
        diagnostics, extras = "text_document.publish_diagnostics", capabilities.experimental
        formats = declared("text_document.hover.content_format") or ()
        return cls(
            applies_edits=bool(declared("workspace.apply_edit")),
            takes_versioned_edits=bool(versioned),
            takes_action_literals=bool(
                declared("text_document.code_action.code_action_literal_support")
            ),
            takes_related_places=bool(declared(f"{diagnostics}.related_information")),
            takes_code_links=bool(declared(f"{diagnostics}.code_description_support")),
            takes_diagnostic_versions=bool(declared(f"{diagnostics}.version_support")),
            prefers_markdown=types.MarkupKind.Markdown in formats[:1],
            answers_configuration=bool(declared("workspace.configuration")),
            refreshes_lenses=bool(declared("workspace.code_lens.refresh_support")),
            shows_progress=bool(declared("window.work_done_progress")),
            shows_documents=bool(declared("window.show_document.support")),
            takes_extras=isinstance(extras, dict) and bool(extras.get("falter")),
        )


def standard(method: str, params: Any, converter: "Converter") -> Any:
    """Rewrites the parameters that a real client has sent, so that they fit."""
    if method in (types.SHUTDOWN, types.EXIT):
        return None
    params = _tidied(params) or {}
    if method == types.INITIALIZE:
        return _start(params, converter)
    if method == types.WORKSPACE_DID_CHANGE_CONFIGURATION:
        return {"settings": None, **params}
    if method == types.TEXT_DOCUMENT_CODE_ACTION:
        # These come from other servers too, in any shape, and Falter has its own.
        return params | {"context": (params.get("context") or {}) | {"diagnostics": []}}
    if method == types.TEXT_DOCUMENT_DID_OPEN:
        return {"textDocument": {"languageId": "", "version": 0, **params["textDocument"]}}
    if method == types.TEXT_DOCUMENT_DID_CHANGE:
        return params | {"textDocument": {"version": 0, **params["textDocument"]}}
    return params


def _start(params: dict[str, Any], converter: "Converter") -> dict[str, Any]:
    def fits(part: dict[str, Any]) -> bool:
        try:
            converter.structure({"capabilities": {}, **part}, types.InitializeParams)
        except Exception:  # lsprotocol's hooks raise all kinds
            return False
        return True

    return {"capabilities": {}, **_understood(params, fits)}


def _tidied(value: Any, key: str = "") -> Any:
    """Drops nulls, and caps the huge numbers that stand for the end of a line or text."""
    if key in _VERBATIM:
        return value
    if isinstance(value, dict):
        return {k: _tidied(v, k) for k, v in value.items() if v is not None and k != "rangeLength"}
    if isinstance(value, list):
        return [*map(_tidied, value)]
    if key in ("line", "character") and isinstance(value, int | float):
        return min(max(value, 0), _LARGEST)
    if key in ("uri", "text") and not isinstance(value, str):
        raise TypeError(f"{key} must be a string")  # cattrs would make one of anything
    return value


def _understood(value: Any, fits: Callable[[Any], bool]) -> Any:
    """Drops the parts that do not fit, such as those of a newer protocol."""
    if fits(value):
        return value
    if isinstance(value, list):
        value = [each for each in value if fits([each])]
    elif isinstance(value, dict):
        parts = {k: _understood(v, _within(k, fits)) for k, v in value.items()}
        value = {k: v for k, v in parts.items() if v is not None}
    return value if fits(value) else None


def _within(key: str, fits: Callable[[Any], bool]) -> Callable[[Any], bool]:
    return lambda part: fits({key: part})
