import pytest

from falter.project.notebook import Frame, as_part, is_python, opening, without_magics
from falter_anchors.positions import Span
from falter_anchors.syntax.mistakes import first_error
from falter_anchors.syntax.names import names_of
from falter_anchors.syntax.python.language import NOTEBOOK
from falter_anchors.syntax.recovery import parse


@pytest.mark.parametrize(
    "cell",
    [
        "%matplotlib inline\nimport os",
        "%%time\nx = 1",
        "%time x = f()",
        "%time for x in y: pass",
        "%timeit -n 3 f(a,\n    b)\nx = 1",
        "await f()",
        "!echo it's (odd\n!pip install a \\\n  b\nx = 1",
        "if x:\n    !ls\n    %cd ..\n",
        "files = !ls\na, b.c = %sx ls",
        "len?\nos.path.join??\n?len\nos.*dir*?",
        "pip install -U numpy",
        "cd ..",
        "ls -l",
        "  x = 1\n  y = 2",
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_what_ipython_runs_is_valid_and_keeps_its_offsets(cell, ending):
    cell = cell.replace("\n", ending).encode()
    code = without_magics(cell)
    assert first_error(opening(cell) + code, NOTEBOOK, True) is None
    assert [*map(len, code.splitlines())] == [*map(len, cell.splitlines())]


@pytest.mark.parametrize(
    "cell",
    [
        "x = (a\n%b)\ny = (a\n!= b)",
        'text = """\n!ls\n%cd\n"""\nz = a \\\n  %b',
        "# why?\nx = 1  # why?",
        "run = 1\ntime += 1\nload (x)\nenv , b = c\nrun  = 2",
        "def f(x)\n    return x",
    ],
)
def test_python_stays_as_it_is(cell):
    assert without_magics(cell.encode()) == cell.encode()


def test_a_cell_for_another_program_is_left_out():
    cell = b"\n%%bash\nfor a in b; do :; done"
    assert not is_python(cell) and as_part(cell).isspace()


@pytest.mark.parametrize(
    ("above", "is_known"),
    [
        (b"%time x = 1", True),
        (b"x = !ls", True),
        (b"%run other.py", True),
        (b"%%capture x\nprint()", True),
        (b"%ls\nrun = 1", False),
    ],
)
def test_names_that_magics_bring_are_known(above, is_known):
    source = Frame.of([above], []).around(b"x")
    undefined = names_of(parse(source)).undefined(Span(len(source) - 1, len(source)))
    assert bool(undefined) != is_known
