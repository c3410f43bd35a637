"""A client that sends any bytes, and any JSON, to the real server."""

import json
import os
import queue
import subprocess
import sys
import threading
from itertools import count

PATIENCE = 60  # seconds


class Wire:
    def __init__(self, *words, env=None):
        command = [sys.executable, "-P", "-m", "falter", "serve", *words]
        pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
        self.process = subprocess.Popen(command, **pipes, env=os.environ | (env or {}))
        self.seen, self.answers = [], {"workspace/applyEdit": {"result": {"applied": True}}}
        self._inbox, self._ids = queue.SimpleQueue(), count(1)
        threading.Thread(target=self._read, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.stdin.close()
        try:
            self.process.wait(PATIENCE)
        finally:
            self.process.kill()

    def _read(self):
        with self.process.stdout as output:
            for header in output:
                size = int(header.removeprefix(b"Content-Length: "))  # and nothing stray
                while output.readline().strip():
                    pass
                self._inbox.put(json.loads(output.read(size)))

    def write(self, body):
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self.process.stdin.flush()

    def send(self, **message):
        self.write(json.dumps({"jsonrpc": "2.0", **message}).encode())

    def reply_to(self, number):
        while True:
            self.seen.append(message := self._inbox.get(timeout=PATIENCE))
            if "method" not in message:
                assert message["id"] == number
                return message
            if "id" in message:
                self.send(id=message["id"], **self.answers.get(message["method"], {"result": None}))

    def ask(self, method, *params):
        self.send(
            id=(number := next(self._ids)),
            method=method,
            **dict(zip(["params"], params, strict=False)),
        )
        return self.reply_to(number)

    def start(self, capabilities, **options):
        params = {"capabilities": capabilities, "initializationOptions": options}
        result = self.ask("initialize", params)["result"]
        self.send(method="initialized")
        return result["capabilities"]

    def open(self, uri, text):
        item = {"uri": uri, "languageId": "python", "version": 1, "text": text}
        self.send(method="textDocument/didOpen", params={"textDocument": item})

    def change(self, uri, *changes):
        params = {"textDocument": {"uri": uri, "version": 2}, "contentChanges": changes}
        self.send(method="textDocument/didChange", params=params)

    def command(self, name, uri, line=0):
        argument = {"uri": uri, "position": {"line": line, "character": 0}}
        params = {"command": f"falter.{name}", "arguments": [argument]}
        return self.ask("workspace/executeCommand", params)

    def last(self, method):
        return next(each["params"] for each in self.seen[::-1] if each.get("method") == method)
