"""What is imported in place of a module that git ignores."""

from __future__ import annotations

import re
import sys
from typing import Any, NoReturn

EVENT = "falter.ignored"
# Build tools write such a module, and a package imports it whether or not anything reads it.
_VERSION = re.compile(r"_*(scm_)?version_*")
_USES = (
    "getattribute repr str format bool eq ne lt le gt ge hash len iter getitem contains add radd"
)


def reason(module: str) -> str:
    return f"it needs `{module}`, which git ignores, so it stays out of the sandbox"


def stand_in(namespace: dict[str, Any]) -> None:
    module = namespace["__name__"]

    def refuse(*_: object) -> NoReturn:
        sys.audit(EVENT, module)
        raise ImportError(f"git ignores {module}", name=module)

    if not _VERSION.fullmatch(module.rpartition(".")[2]):
        refuse()
    unread = type(EVENT, (), {f"__{each}__": refuse for each in _USES.split()})()

    def look_up(name: str) -> object:
        if name == "__all__":
            refuse()
        if name.startswith("__") and "version" not in name and "commit" not in name:
            raise AttributeError(name)
        return unread

    namespace["__getattr__"] = look_up
