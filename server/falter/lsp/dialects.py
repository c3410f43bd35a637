"""From what real clients send to what the protocol's types accept."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from lsprotocol import types

if TYPE_CHECKING:
    from cattrs import Converter

_LARGEST = 2**31 - 1
_VERBATIM = ("initializationOptions", "settings", "arguments", "metadata")


def standard(method: str, params: Any, converter: "Converter") -> Any:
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
    """Null stands for a missing field, and a huge number for the end of a line or text."""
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
    """Without the parts that do not fit, such as those of a newer protocol."""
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
