from pathlib import Path

import pytest

from falter.errors import FalterError
from tests.project.test_run import Ran
from tests.projects import commit, function, notebook, write

CELLS = [
    "## Title",
    "%matplotlib inline\nrate = 2",
    "%%bash\nfi (",
    "  x = await y",
    "pip install a",
]
F = "!ls\n" + function("f", "display(rate * missing)")


def found(ran):
    return [
        (file.cell.number, each.line, each.code)
        for file in ran.files
        for function in file.functions
        for each in function.findings
    ]


def test_a_finding_lies_in_its_cell_and_other_cells_define_names(engine):
    write({"a.ipynb": notebook(*CELLS, F), ".ipynb_checkpoints/a.ipynb": notebook(F)})
    ran = Ran(engine)
    assert found(ran) == [(6, 3, "undefined-name")] and ran.summary.files == 1
    (cell,) = ran.files
    saved = Path("a.ipynb").read_text().split("\n")
    assert cell.text == F and "rate * missing" in saved[cell.cell.file_line(3) - 1]
    assert found(Ran(None, "a.ipynb:6")) == found(Ran(None, "a.ipynb:f")) == found(ran)
    with pytest.raises(FalterError, match=r"in cell 2. Choose from f \(cell 6\)"):
        Ran(None, "a.ipynb:2")
    Ran(None, baseline="known", accepts=True)
    write({"a.ipynb": notebook(F, *CELLS)})
    Ran(engine, baseline="known", accepts=True)
    assert (
        found(Ran(None, baseline="known")) == [] and "rate * missing" in Path("known").read_text()
    )


def test_each_broken_cell_is_an_error_and_swallows_no_other(engine):
    write({"a.ipynb": notebook('rate = 1\nx = """open', F, "y = 1\n    z = 2", "def g(x)\n  x")})
    assert found(Ran(engine)) == [
        (1, 2, "syntax-error"),
        (2, 3, "undefined-name"),
        (3, 2, "syntax-error"),
        (4, 1, "syntax-error"),
    ]


def test_a_diff_takes_only_the_functions_that_changed(engine):
    commit({"a.ipynb": notebook(*CELLS, F)})
    write({"a.ipynb": notebook(F, function("g"), *CELLS)})
    assert Ran(engine, diff="HEAD").read == ["g"]


def test_what_is_no_python_is_named_as_skipped():
    write({"r.ipynb": notebook("x <- 1", language="R"), "empty.ipynb": notebook()})
    write({"a.ipynb": notebook("%%writefile b.py\n" + function("f"))})
    summary = Ran(None, "r.ipynb", "empty.ipynb", "a.ipynb").summary
    skipped = [each.path for each in (*summary.skipped, *summary.skipped_functions)]
    assert skipped == ["r.ipynb", "a.ipynb:cell 1:1"] and not summary.findings
