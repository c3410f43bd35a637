"""Runs snippets in a real sandbox. The function under test is the one named `f`."""

from pathlib import Path
from textwrap import dedent

from falter_anchors.behaviour import Call


def run(box, source, *calls, name="f"):
    data = dedent(source).encode()
    calls = [Call(each) if isinstance(each, str) else each for each in calls]
    return box.run(data, data.index(f"def {name}(".encode()), calls)


def one(box, source, call="f()", name="f"):
    outcomes = run(box, source, call, name=name)
    assert isinstance(outcomes, list), outcomes
    return outcomes[0]


def body(box, code, expected=None):
    """The outcome of a function whose body is `code`."""
    source = "def f():\n" + "".join(f"    {line}\n" for line in code.split("\n"))
    return one(box, source, Call("f()", expected=expected))


def write(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(dedent(text))
