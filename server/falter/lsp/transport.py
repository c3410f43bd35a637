"""JSON-RPC in which every request gets a reply, and every answer ends the wait for it.

pygls drops a message that does not fit its types, and whoever waits for it then waits for ever.
"""

import json
import logging
from typing import Any

from lsprotocol import types
from pygls import exceptions as errors
from pygls.protocol import LanguageServerProtocol

from falter.lsp.client import standard

_log = logging.getLogger(__name__)


class Json(str):
    """A value that is encoded already. Long lists are sent again at every keystroke."""


class Transport(LanguageServerProtocol):
    def structure_message(self, data: dict[str, Any]) -> dict[str, Any]:
        """Leaves each object of a message as it is, so that `handle_message` gets the whole."""
        return data

    def handle_message(self, message: Any) -> None:
        if not isinstance(message, dict):
            self.refuse(None, errors.JsonRpcInvalidRequest("A message must be an object."))
        elif "method" in message:
            self._take_call(message)
        elif "result" in message or "error" in message or self._awaits(message.get("id")):
            self._take_answer(message)
        else:
            self.refuse(message.get("id"), errors.JsonRpcInvalidRequest("There is no method."))

    def unreadable(self, method: str, params: object) -> None:
        """Hears of a notification that had to be dropped."""

    def refuse(self, number: object, error: errors.JsonRpcException) -> None:
        self._send_response(number if _is_id(number) else None, None, error.to_response_error())

    def encode(self, value: object) -> Json:
        return Json(json.dumps(value, default=self._serialize_message, check_circular=False))

    def notify_with(self, method: str, **params: object) -> None:
        self._write(self._object(jsonrpc="2.0", method=method, params=self._object(**params)))

    def _take_call(self, message: dict[str, Any]) -> None:
        method, is_request = message["method"], "id" in message
        try:
            self._admit(method, message)
            try:
                params = standard(method, message.get("params"), self._converter)
                whole = message | {"params": params, "jsonrpc": "2.0"}
                call: Any = self._converter.structure(whole, types.METHOD_TO_TYPES[method][0])
            except Exception as error:
                if not is_request:
                    self.unreadable(method, message.get("params"))
                raise errors.JsonRpcInvalidParams(
                    f"The parameters of {method} are not those that LSP defines."
                ) from error
        except errors.JsonRpcException as error:
            if is_request:
                self.refuse(message["id"], error)
            elif not isinstance(error, errors.JsonRpcMethodNotFound):
                _log.warning("Ignored %s. %s", method, error.message)
        else:
            super().handle_message(call)

    def _admit(self, method: object, message: dict[str, Any]) -> None:
        if not isinstance(method, str) or not _is_id(message.get("id", 0)):
            raise errors.JsonRpcInvalidRequest("The method or the id is of the wrong type.")
        is_known = method in {*self.fm.features, *self.fm.builtin_features, types.CANCEL_REQUEST}
        if not is_known or ("id" in message) != bool(self.get_result_type(method)):
            raise errors.JsonRpcMethodNotFound.of(method)
        if method == types.EXIT:
            return
        if self._shutdown:
            raise errors.JsonRpcInvalidRequest("The server has been shut down.")
        if self._workspace is None and method != types.INITIALIZE:
            raise errors.JsonRpcServerNotInitialized("Send initialize first.")
        if self._workspace is not None and method == types.INITIALIZE:
            raise errors.JsonRpcInvalidRequest("The server has been initialized already.")

    def _awaits(self, number: Any) -> bool:
        return _is_id(number) and number in self._result_types

    def _take_answer(self, message: dict[str, Any]) -> None:
        number: Any = message.get("id")
        if not self._awaits(number):
            return
        key = "result" if message.get("error") is None else "error"
        result = error = None
        if message.get(key) is not None:
            kind = self._result_types[number] if key == "result" else types.ResponseErrorMessage
            try:
                answer = self._converter.structure({"id": number, key: message[key]}, kind)
                result, error = getattr(answer, "result", None), getattr(answer, "error", None)
            except Exception:  # lsprotocol's hooks raise all kinds
                error = errors.JsonRpcParseError("its answer cannot be read").to_response_error()
        self._handle_response(number, result, error)

    def _send_response(self, msg_id: Any, result: Any = None, error: Any = None) -> None:
        outcome = {"result": result} if error is None else {"error": error}
        self._write(self._object(jsonrpc="2.0", id=msg_id, **outcome))

    def _object(self, **members: object) -> Json:
        pairs = (
            f'"{k}":{v if isinstance(v, Json) else self.encode(v)}' for k, v in members.items()
        )
        return Json("{" + ",".join(pairs) + "}")

    def _write(self, message: Json) -> None:
        assert self.writer
        body = message.encode()
        self.writer.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))


def _is_id(value: object) -> bool:
    return type(value) in (int, str)
