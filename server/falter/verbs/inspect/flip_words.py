"""The answer about a flip, in words."""

from collections.abc import Iterator, Sequence

from falter.verbs.inspect.perturbation import Recovery
from falter.verbs.inspect.wording import layers, quoted

_CLASSES = {
    "localized": "The flip is localized: one layer's state at one token decides it.",
    "distributed": "The flip is distributed: no patch undoes it, and silencing an MLP helps no "
    "more than silencing attention.",
    "entangled": "The flip is entangled: no patch undoes it, and the MLPs carry it.",
}


def title(function: str, changes: Sequence[tuple[str, str]]) -> str:
    old, new = changes[0]
    if len(changes) > 1:
        how = f"its docstring is reworded in {len(changes)} places"
    elif old.strip() and new.strip():
        how = f"{quoted(old)} becomes {quoted(new)}"
    else:
        how = f"{quoted(new)} is added" if new.strip() else f"{quoted(old)} is dropped"
    return f"Why does {quoted(function)} change when {how}?"


def answer(lines: tuple[str, str], first: int | None, recovery: Recovery, is_whole: bool) -> str:
    original, variant = (f"writes {quoted(each)}" if each else "ends" for each in lines)
    words = f"The runs part where the original {original} and the reworded one {variant}."
    if first is not None:
        words += f" Their predictions first differ at layer {first}."
    if not (restoring := recovery.patching.restoring):
        tried = _any_of(range(len(recovery.patching.chances)))
        return f"{words} Patching in the original's state, at {tried}, does not undo that."
    back = "the whole original back" if is_whole else "that line back, but not the rest of the body"
    return f"{words} Patching in the original's state at {_any_of(restoring)} brings {back}."


def _any_of(numbers: Sequence[int]) -> str:
    return layers(numbers) if len(numbers) == 1 else f"any of {layers(numbers)}"


def notes(recovery: Recovery, amplification: float) -> Iterator[str]:
    if kind := recovery.flip_class:
        yield _CLASSES[kind]
    for name, trials in (("attention", recovery.attention), ("MLP", recovery.mlp)):
        if own := trials.restoring:
            yield f"Silencing the {name} of {_any_of(own)} brings the original line back."
        else:
            yield f"Silencing any one layer's {name} does not bring the original line back."
    yield (
        f"The distance between the runs grows at {amplification:.0%} of the layers "
        "(the Cascading Amplification Index)."
    )
    yield "The last quarter of the layers is not patched, since that only copies the next token."
