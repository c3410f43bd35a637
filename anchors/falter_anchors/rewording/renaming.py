"""Gives a parameter another name, and takes it back in the code that was written for it."""

import re

from falter_anchors.positions import Edit, Span, apply_edits, decode, encode
from falter_anchors.rewording.changes import Perturbation, WordChange
from falter_anchors.rewording.lexicon import is_word
from falter_anchors.rewording.prose import Docstring
from falter_anchors.rewording.vocabulary import ALIKE_NAMES
from falter_anchors.syntax.definitions import Definition
from falter_anchors.syntax.names import Names
from falter_anchors.syntax.tree import WORD, Syntax, span_of
from falter_anchors.trace.draft import Draft


def parameters(syntax: Syntax, function: Definition) -> list[str]:
    names = Names(syntax)
    inside = names.uses(Span(function.name_span.end, function.head.end))
    return [decode(syntax.text(each)) for each in inside if names.is_new(each)]


def renamings(
    syntax: Syntax, function: Definition, docstring: Docstring | None
) -> list[WordChange]:
    """A renaming for each parameter whose every mention can be told."""
    names, own = Names(syntax), parameters(syntax, function)
    taken = {decode(word) for word in WORD.findall(syntax.source)}
    # A parameter that hides another name would let code reach that name once it is renamed.
    outside = names.known_at(syntax.node_at(function.name_span.start)) | {b"self", b"cls"}
    whole = Span(function.name_span.end, syntax.lines.around(function.span.end).end)
    notes = [syntax.text(each) for each in syntax.roles("structure", whole)["comment"]]
    found = []
    for old in own:
        prefixed = f"given_{old}" if old.startswith("input") else f"input_{old}"
        new = next((e for e in (*ALIKE_NAMES.get(old, ()), prefixed) if e not in taken), None)
        mentions = _mentions(docstring, old, len(own) == 1) if docstring else []
        is_noted = any(encode(old) in WORD.findall(note) for note in notes)
        if new and mentions is not None and encode(old) not in outside and not is_noted:
            uses = [span_of(each) for each in names.uses(whole) if syntax.text(each) == encode(old)]
            spans = sorted([*uses, *mentions])
            found.append(WordChange(old, new, tuple(Edit(each, encode(new)) for each in spans)))
    return found


def _mentions(docstring: Docstring, name: str, is_alone: bool) -> list[Span] | None:
    """Where the docstring has the name. None if it is in an example or code, or may be prose."""
    text, spans = docstring.text, []
    for match in re.finditer(rf"(?<![\w.\\]){re.escape(name)}(th\b)?(?!\w)", text):
        start, end = match.span()
        is_quoted = text[start - 1 : start] == text[end : end + 1] == "`"
        if start in docstring.examples or match[1] or text[end : end + 1] in ("-", "'"):
            return None
        if is_quoted or start in docstring.labels:
            spans.append(docstring.span(start, end))
        elif start in docstring.inline:
            return None
        elif name not in ("a", "A", "I") and (len(name) == 1 or not is_word(name)):
            spans.append(docstring.span(start, end))
        elif not is_alone:
            return None
    return spans


def with_old_names(draft: Draft, perturbation: Perturbation) -> bytes:
    """The draft's text, as it would be under the original signature.

    The two names trade places, so that a variable which took the old name stays another one.
    """
    if perturbation.operator != "rename":
        return draft.text
    pairs = [(encode(each.old), encode(each.new)) for each in perturbation.changes]
    trade = dict(pairs) | {new: old for old, new in pairs}
    syntax, roles = draft.syntax, draft.syntax.roles("anchors", draft.span)
    names = draft.names.uses(draft.span)
    # A keyword in a call of a function that the draft holds or is must follow its parameter.
    own = [
        roles.nearest(callee, "call")
        for callee in roles["callee"]
        if syntax.text(callee) == encode(draft.task.name)
        or ((binding := draft.names.binding_of(callee)) and draft.span.holds(binding.start_byte))
    ]
    names += [
        label
        for label in syntax.roles("names")["label"]
        if roles.nearest(label, "call") in own
        and not draft.source.endswith(b".", 0, label.start_byte)
    ]
    start = draft.span.start
    return apply_edits(
        draft.text,
        (
            Edit(Span(name.start_byte - start, name.end_byte - start), trade[text])
            for name in names
            if (text := syntax.text(name)) in trade
        ),
    )
