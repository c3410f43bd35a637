"""The one table of what the server can do. It drives the commands, the worker and the status.

`initialize` announces the commands before anything heavy is imported. So the table names each
function as "module:name", and that module is imported when it is first needed.
"""

from collections.abc import Mapping
from typing import Literal, NamedTuple

State = Literal["loading", "writing", "reading", "ready", "failed"]


class Verb(NamedTuple):
    """With the defaults, the verb's findings are marked on a function, apart from other verbs'."""

    function: str = ""  # takes the job and the target, and yields results
    target: str = ""  # finds it from the syntax and an offset; without one, the offset is passed
    options: Mapping[str, object] = {}  # further arguments of `function`
    handler: str | None = "marking:mark"  # in lsp/commands; with none, there is no such command
    driver: str = "run_verb"  # in lsp/worker/serving.py; only this one uses `function`
    state: State = "writing"  # what the status says while the model works
    action: str = ""  # the title of a code action on each function, whose name stands for {}
    is_python_only: bool = False  # of that action
    origin: str = ""  # of its marks, if they take the place of another verb's
    can_stop: bool = True  # it takes a while, so a lens shows how far it has come
    reads_ahead: bool = False  # the idle model then reads the next stub


VERBS = {
    "generate": Verb(
        "falter.verbs.generate:generate",
        "falter.targets:require_task",
        handler="writing:write",
        origin="written",
        reads_ahead=True,
    ),
    "regenerate": Verb(
        "falter.verbs.regenerate:regenerate",
        "falter.targets:require_rest",
        handler="writing:write",
        origin="written",
    ),
    "goOn": Verb("falter.verbs.going_on:go_on", handler=None, origin="written"),
    "apply": Verb(handler="writing:apply", can_stop=False),
    "complete": Verb("falter.verbs.generate:complete", handler=None),
    "check": Verb(
        handler="marking:check", driver="check_functions", state="reading", origin="read"
    ),
    "recall": Verb(handler=None, driver="recall_results"),
    "finishLine": Verb("falter.verbs.check:finish_line", handler="writing:finish_line"),
    "stress": Verb(
        "falter.verbs.stress:stress",
        "falter.verbs.stress:require_function",
        options={"fills_stub": False},
        handler="marking:stress",
        action="Stress the wording of {}",
        is_python_only=True,
    ),
    "inspect": Verb(handler="inspecting:inspect", driver="inspect_value", state="reading"),
    "flip": Verb(handler=None, driver="explain_flip"),
    "report": Verb(handler="inspecting:report"),
    "locate": Verb(handler="inspecting:locate", can_stop=False),
    "fix": Verb(handler="writing:fix", can_stop=False),
    "review": Verb(handler="writing:review", can_stop=False),
    "discard": Verb(handler="writing:discard", can_stop=False),
    "dismiss": Verb(handler="marking:dismiss", can_stop=False),
    "restore": Verb(handler="marking:restore", can_stop=False),
    "cancel": Verb(handler="marking:cancel", can_stop=False),
}
