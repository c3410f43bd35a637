"""One statement written again, and joined to the rest of the old version."""

from types import SimpleNamespace

import pytest

from falter.models.backend import Prompt, Request
from falter.verbs.repair.splicing import Splice
from falter_anchors.risk.branching import statement_turns
from falter_anchors.trace import Trace
from tests.scripted import HEAD, draft, trace

WRITER = SimpleNamespace(request=lambda fork: Request(Prompt(""), 400, fork=fork), block_start=0)


def spliced(old, onward, source=HEAD):
    """The versions, if the model takes the one rival in `old` and would go on with `onward`."""
    base = draft(old.replace("\n", "\n    ") + "\n", source)
    (turn,) = statement_turns(base, [])
    splice = Splice(base, turn)
    steps, stop = list(splice.fork.steps), splice.request(WRITER).stop
    for step in trace(onward.replace("\n", "\n    ")).steps:
        if stop(base.task.lead + Trace(tuple(steps), "rule").text):
            break
        steps.append(step)
    versions = splice.versions(Trace(tuple(steps), "rule"))
    return [each.text.decode().replace("\n    ", "\n").strip() for each in versions]


@pytest.mark.parametrize(
    ("old", "onward", "first"),
    [
        ("a = «min|max»(xs)\n# Why.\nreturn a", "(xs)\nboom()\n", "a = max(xs)\n# Why.\nreturn a"),
        (
            "if n «<|>» 0:\n    n = 1\nreturn n",
            " 0:\n    boom()\n",
            "if n > 0:\n    n = 1\nreturn n",
        ),
        (
            "«return|if» xs[0]",
            " not xs:\n    return None\nboom()\n",
            "if not xs:\n    return None\nreturn xs[0]",
        ),
        (
            "«return|for» n",
            " x in xs:\n    n += x\n    n *= 2\nreturn n\nboom()\n",
            "for x in xs:\n    n += x\n    n *= 2\nreturn n",
        ),
        (
            "return [\n    «1|2»,\n    n,\n]",
            ",\n    boom(),\n]\n",
            "return [\n    2,\n    n,\n]",
        ),
        (
            "if xs:\n    «n|return» += 1\n    n *= 2\nreturn n",
            " 0\nboom()\n",
            "if xs:\n    return 0\nreturn n",
        ),
    ],
    ids=["statement", "head", "guard", "block", "line of a statement", "exit"],
)
def test_the_model_stops_where_the_old_version_can_go_on(old, onward, first):
    found = spliced(old, onward)
    assert found[0] == first and "boom" not in "".join(found)


def test_a_new_statement_may_also_take_the_place_of_a_whole_block():
    old = "«if|xs» n:\n    n = 1\nelse:\n    n = 2\nreturn n"
    assert spliced(old, ".sort()\nboom()\n")[-1] == "xs.sort()\nreturn n"


def test_the_files_line_ends_are_kept():
    found = spliced("a = «min|max»(xs)\nreturn a", "(xs)\nb\n", HEAD.replace("\n", "\r\n"))
    assert found == ["a = max(xs)\r\nreturn a"]
