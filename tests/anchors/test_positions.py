"""Properties of the path from a model's tokens to an editor's ranges."""

import re
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from falter_anchors.positions import Lines
from falter_anchors.trace import Trace
from falter_anchors.trace.draft import make_draft
from tests.scripted import assessed, step, task_of

CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
encodings = st.sampled_from(list(CODECS))
odd_text = st.text("aé漢😀 \t\f\u2028\x85", max_size=6)


def client_text(text, start, end, encoding):
    """What an editor shows in a range, worked out without Falter's code."""
    codec, unit = CODECS[encoding]
    lines = re.findall(r"[^\r\n]*(?:\r\n|\r|\n|$)", text)

    def index(line, column):
        return len("".join(lines[:line])) + len(
            lines[line].encode(codec)[: column * unit].decode(codec)
        )

    return text[index(*start) : index(*end)]


@given(st.text("aé漢😀\f\u2028\r\n", max_size=30), encodings, st.data())
def test_offsets_and_positions_agree_with_a_client(text, encoding, data):
    cut = data.draw(st.integers(0, len(text)))
    cut -= text[max(cut - 1, 0) : cut + 1] == "\r\n" and cut > 0
    lines, offset = Lines(text.encode(), encoding), len(text[:cut].encode())
    assert client_text(text, (0, 0), lines.position(offset), encoding) == text[:cut]
    assert lines.offset(*lines.position(offset)) == offset


def test_positions_past_the_end_or_inside_a_character_are_clamped():
    lines = Lines("😀\r\nb".encode(), "utf-16")
    assert [lines.offset(0, 1), lines.offset(0, 99), lines.offset(9, 0)] == [0, 4, 7]
    assert [lines.position(2), lines.position(5)] == [(0, 0), (0, 2)]


@given(
    odd_text,
    st.text("aé漢😀", max_size=4),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["\t", "  ", "    "]),
    encodings,
    st.data(),
)
def test_tokens_and_findings_land_on_their_own_text(note, word, newline, unit, encoding, data):
    source = f"# {note}\nclass A:\n{unit}def f(self):\n{unit * 2}pass\n".replace("\n", newline)
    inner = unit.expandtabs(4) * 2 + "    "
    output = f'if self:\n{inner}return "{word}" + missing名'.encode()
    cuts = sorted(data.draw(st.sets(st.integers(1, len(output) - 1))) | {0, len(output)})
    steps = tuple(step((output[a:b], 0.99)) for a, b in pairwise(cuts))
    draft = make_draft(task_of(source), Trace(steps, "end"))
    text, lines = draft.source.decode(), Lines(draft.source, encoding)

    def shown(span):
        return client_text(text, *map(lines.position, span), encoding)

    assert f'{newline}{unit * 3}return "{word}"' in text
    (finding,) = assessed(draft).findings
    assert shown(finding.span) == "missing名"
    assert len(draft.tokens) == len(steps)
    for token in draft.tokens:
        own, seen = (
            b"".join(t.split()) for t in (token.step.chosen.text, shown(token.span).encode())
        )
        assert own in seen
        assert len(seen) <= len(own) + 6  # only the rest of a split character, at each end


FRAGMENTS = [
    *(
        b"if",
        b" n",
        b":",
        b"\n",
        b"\n    ",
        b"\n        ",
        b"\t",
        b"(",
        b")",
        b"[",
        b'"',
        b'"""',
        b"#",
        b"\\",
    ),
    *(
        b"return",
        b" =",
        b" 1",
        b",",
        b"```",
        b"\xf0\x9f",
        b"\x98\x80",
        b"\r",
        b"def g",
        b" lambda",
        b" ",
    ),
]


@given(
    st.lists(
        st.tuples(*[st.sampled_from(FRAGMENTS)] * 2, st.integers(0, 7)), min_size=1, max_size=25
    ),
    st.sampled_from(["end", "length"]),
)
def test_any_output_leaves_the_rest_of_the_file_alone(pairs, stop):
    before, after = 'x = "😀"\r\ndef f(n):\r\n    """Doc."""', "\r\n\r\ny = 2\r\n"
    steps = tuple(step((a, 0.999)) if sure else step((a, 0.5), (b, 0.45)) for a, b, sure in pairs)
    draft = make_draft(task_of(f"{before}\r\n    pass{after}"), Trace(steps, stop))
    text = draft.source.decode()
    assert text.startswith(before) and text.endswith(after)
    assert not re.search(r"\r(?!\n)|(?<!\r)\n", text)
    if not draft.is_empty:
        for finding in assessed(draft).findings:
            assert (
                len(before.encode()) - 30 < finding.span.start < finding.span.end <= draft.span.end
            )
