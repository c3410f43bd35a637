from types import SimpleNamespace

import pytest

from falter.calibration.rows import RowFile, all_at_once
from falter.calibration.tables import hardware
from falter.cli.measuring import publish
from falter.errors import FalterError

ITEMS = [SimpleNamespace(id=name) for name in ("a", "bb", "ccc")]


def test_an_interrupted_run_goes_on_from_its_rows(tmp_path):
    def interrupted(items):
        yield items[1].id, 20
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        RowFile(tmp_path / "rows", "small").part("lengths", int, ITEMS, interrupted)
    lengths = all_at_once(lambda items: [len(each.id) for each in items])
    kept = RowFile(tmp_path / "rows", "small")
    assert kept.part("lengths", int, ITEMS, lengths) == [1, 20, 3]
    assert kept.part("other", int, ITEMS, lengths) == [1, 2, 3]


def test_rows_serve_only_the_subject_that_gave_them(tmp_path):
    RowFile(path := tmp_path / "rows", "small")
    with pytest.raises(FalterError, match="rows of small, and this is large"):
        RowFile(path, "large")
    path.write_text("notes\n")
    with pytest.raises(FalterError, match="no rows of Falter's"):
        RowFile(path, "small")
    assert path.read_text() == "notes\n"
    with pytest.raises(FalterError, match="Cannot write to"):
        RowFile(tmp_path / "nowhere" / "rows", "small")


def test_a_page_names_the_machines_of_the_rows_that_it_used(tmp_path, capsys):
    ones = all_at_once(lambda items: [1] * len(items))

    def page(part, items):
        (kept := RowFile(tmp_path / "rows", "small")).part(part, int, items, ones)
        publish("Ones", "Small.", machines=kept.machines)
        return kept.machines, capsys.readouterr().out.splitlines()[-1]

    here, there = hardware(), "a Ray cluster"
    RowFile(tmp_path / "rows", "small", on_cluster=True).part("first", int, ITEMS[:1], ones)
    both = f"Small. On {here}, with some rows from {there}."
    assert page("first", ITEMS[:1]) == ({there}, both.replace("some", "all"))
    for _ in ("measured", "read back"):
        assert page("first", ITEMS) == ({here, there}, both)
        assert page("second", ITEMS) == ({here}, f"Small. On {here}.")
