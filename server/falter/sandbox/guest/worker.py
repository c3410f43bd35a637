"""One request, in a process that ends with it: a whole program, or the calls of one function."""

from __future__ import annotations

import re
import signal
import sys
import sysconfig
import types
from typing import Any, Callable

from . import replay
from .attempt import CallAttempt
from .loading import Loader
from .parsing import Unrunnable
from .slicing import Slicer
from .watch import Watch

Send = Callable[[dict[str, Any]], None]
_INSTALLED = sysconfig.get_path("stdlib")
_NEVER_PRELOADED = ("this", "antigravity")  # importing them is what they do


def run_program(request: dict[str, Any], send: Send) -> None:
    module = sys.modules["program"] = types.ModuleType("program")
    signal.setitimer(signal.ITIMER_PROF, request["seconds"])  # unhandled, so it kills
    exec(compile(request["program"], "program", "exec", dont_inherit=True), vars(module))
    send({"passed": True})


def run_calls(config: dict[str, Any], request: dict[str, Any], send: Send) -> None:
    """Sends whether the function loaded, and then one outcome for each call."""
    before = set(sys.modules)
    try:
        slicer = Slicer(
            request["source"], request["line"], request["is_valid"], request["is_whole"]
        )
        watch = Watch(request["file"], slicer.lines, request["own"], config["scratch"])
        watch.last_words = lambda: send({"unrunnable": watch.verdict()[1]})
        attempts = [CallAttempt(call, slicer, watch) for call in request.get("calls", ())]
        entries = request.get("transcript", [])
        words = {word for each in entries for word in re.findall(r"\w+", each["source"])}
        loader = Loader(request["module"], slicer, watch)
        loader.load(words & slicer.bound_names() | {n for each in attempts for n in each.names})
    except Unrunnable as reason:
        send({"unrunnable": str(reason)})
        return
    send({"imported": _installed(set(sys.modules) - before, request, config["packages"])})
    watch.last_words = lambda: None
    for passes in replay.verdicts(entries, loader.namespace, watch):
        send({"kind": "value", "meets": passes})
    for attempt in attempts:
        outcome = attempt.run(loader, send)
        # A stop may leave shared state half changed, so the rest then go to a new worker.
        is_last = outcome["kind"] == "stopped" and not loader.is_renewable
        send({**outcome, "is_last": is_last})
        if is_last:
            return


def _installed(names: set[str], request: dict[str, Any], packages: list[str]) -> list[str]:
    """The packages among `names` that the server could import once for every later worker."""
    folders = (_INSTALLED, *packages, *(each for each in sys.path if each.endswith("-packages")))
    skipped = (request["module"].partition(".")[0], *_NEVER_PRELOADED)
    return sorted(
        name
        for name in names
        if name.isidentifier() and name not in skipped and not name.startswith("_")
        if str(getattr(sys.modules[name], "__file__", "")).startswith(folders)
    )
