import pytest

from falter.errors import FalterError
from falter.studies.quality import AnswerQuality, read_answers, write_answers


def test_kept_answers_serve_only_the_model_that_gave_them(tmp_path):
    answer = AnswerQuality(id="a", parses=True, is_whole=True, passes_quick=True, passes=False)
    write_answers(path := tmp_path / "rows.jsonl", "small", [answer])
    assert read_answers(path, "small") == {"a": answer}
    with pytest.raises(FalterError, match="no rows of large"):
        read_answers(path, "large")
    path.write_text("")
    with pytest.raises(FalterError, match="no rows of this study"):
        read_answers(path, "small")
