"""One request, in a process that ends with it: some tests, or the trial of the isolation."""

from __future__ import annotations

import os
from importlib.util import find_spec
from typing import Any

from . import surroundings
from .session import Session


def work(request: dict[str, Any], pipe: int) -> None:
    if "trial" in request:
        exec(request["trial"], {})
        os._exit(0)
    surroundings.enter(request)
    if find_spec("pytest"):
        from .with_pytest import run
    else:
        from .with_unittest import run
    session = Session(request, pipe)
    run(session)
    session.finish()
