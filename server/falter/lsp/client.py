"""What the client has declared that it can do."""

from dataclasses import dataclass
from functools import reduce
from typing import Any

from lsprotocol import types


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
