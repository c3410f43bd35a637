import codecs

import pytest

from falter import targets
from falter.errors import FalterError
from falter.evidence.job import Job
from falter.models.backend import Monitor
from falter.project.source_file import SourceFile
from falter.result import final
from falter.settings import Settings
from falter.verbs.generate import generate
from falter.verbs.regenerate import regenerate
from falter_anchors.syntax.mistakes import first_error
from falter_anchors.syntax.recovery import parse
from tests.polyglot import SAMPLES, named


@pytest.mark.parametrize("key", ["js", "ts", "go", "rust", "java"])
def test_a_model_fills_a_stub(engine, key):
    sample = SAMPLES[key]
    source = sample.of(sample.function(sample.placeholder))
    syntax = sample.read(source)
    job = Job(engine, Settings(evidence="trace", max_tokens=24), Monitor(), syntax)
    task = targets.require_task(syntax, source.index("total"))
    written = final(generate(job, task))
    filled = parse(written.edit.apply(syntax.source), sample.language)
    assert first_error(filled.source, sample.language, True) is None
    assert not named(filled, "total").is_stub
    assert written.assessment.lines
    assert not written.calibrated


def test_a_model_writes_the_rest_again_and_compares(engine):
    sample = SAMPLES["js"]
    source = "// The larger of two numbers.\nfunction larger(a, b) {\n  return a + b;\n}\n"
    syntax, settings = sample.read(source), Settings(evidence="agreement", max_tokens=16)
    task = targets.require_rest(syntax, source.index("return"))
    candidates = final(regenerate(Job(engine, settings, Monitor(), syntax), task)).candidates
    assert candidates
    for each in candidates:
        new = each.edit.apply(syntax.source)
        assert new != syntax.source
        assert first_error(new, sample.language, True) is None


@pytest.mark.parametrize("mark", [b"", codecs.BOM_UTF8])
def test_a_file_keeps_its_byte_order_mark(tmp_path, mark):
    (path := tmp_path / "a.js").write_bytes(mark + "// é\n".encode())
    file = SourceFile.read(path)
    file.write(file.source + b"go()\n")
    assert (file.language.title, file.source) == ("JavaScript", "// é\n".encode())
    assert path.read_bytes() == mark + "// é\ngo()\n".encode()


def test_a_coding_line_is_pythons_alone(tmp_path):
    for name in ("script", "a.rs"):
        (tmp_path / name).write_bytes("#![coding: latin-1]\n# é\n".encode("latin-1"))
    assert SourceFile.read(tmp_path / "script").language.title == "Python"
    with pytest.raises(FalterError, match=r"is not UTF-8 text\. Save it as UTF-8\.$"):
        SourceFile.read(tmp_path / "a.rs")
