from types import SimpleNamespace

import pytest

from falter.calibration.rows import RowFile, all_at_once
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
