"""The table of verbs, and the results that cross the worker's pipe."""

import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pkgutil import resolve_name

import pytest

from falter.lsp.verbs import VERBS
from falter.lsp.worker.messages import REPLIES, ResultMessage
from falter.result import Result
from falter_anchors.positions import Edit, Span, encode
from tests.lsp.test_transport import NAME, PLAIN, STUB, URI, between, place, with_site
from tests.lsp.wire import Wire
from tests.models.remote.stand_in import StandIn
from tests.scripted import assessed, draft

# As `sitecustomize`, it adds a verb to the table, in the server and in its worker.
AUDIT = """
from falter.lsp.verbs import VERBS, Verb

VERBS["audit"] = Verb("sitecustomize:audit", "falter.targets:function_at", action="Audit {}")

def audit(job, function):
    from falter.result import Result
    from falter_anchors.assessment import Assessment
    from falter_anchors.findings.finding import Finding
    from falter_anchors.positions import Edit

    span = function.statements[-1]
    found = Assessment(findings=(Finding("risky-line", "warning", span, 0.5, "Audited", ()),))
    yield Result(function.name, function.span, Edit(span, span.of(job.syntax.source)), None, found)
"""


@pytest.mark.parametrize("verb", VERBS.values(), ids=VERBS)
def test_every_name_in_the_table_is_a_function(verb):
    handler = verb.handler and f"falter.lsp.commands.{verb.handler}"
    names = (verb.function, verb.target, handler, f"falter.lsp.worker.serving:{verb.driver}")
    assert all(callable(resolve_name(each)) for each in names if each)


def test_the_commands_are_announced_without_the_heavy_imports():
    code = "import sys, falter.lsp.server; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-P", "-c", code], text=True).split()
    assert "falter.lsp.verbs" in loaded
    assert not {"pydantic", "tree_sitter", "numpy", "falter_anchors"} & {*loaded}


def test_one_entry_makes_a_verb_that_marks_a_function(tmp_path, monkeypatch):
    with_site(tmp_path, AUDIT, monkeypatch)
    with closing(StandIn("llamacpp")) as server, Wire() as wire:
        announced = wire.start(PLAIN, backend="llamacpp", url=server.url)
        assert "falter.audit" in announced["executeCommandProvider"]["commands"]
        wire.open(URI, STUB.replace("pass", "return 1"))
        asked = NAME | {"range": between(place(2, 4), place(2, 4))}
        actions = wire.ask("textDocument/codeAction", asked)["result"]
        audit = next(each for each in actions if each["title"] == "Audit total")
        answer = wire.ask("workspace/executeCommand", audit)["result"]
        assert answer == {"findings": 1, "message": "total: 1 warning."}
        (found,) = wire.last("textDocument/publishDiagnostics")["diagnostics"]
        assert found["range"] == between(place(2, 4), place(2, 12))


def test_a_result_crosses_the_pipe_as_it_is():
    def crossed(result):
        return REPLIES.validate_json(ResultMessage(result=result, model="m").line()).result

    assessment = assessed(draft("return n +« 1| 2» + lost"))
    assert assessment.findings and assessment.trace.tokens
    result = Result("f", Span(0, 9), Edit(Span(1, 2), encode("'\ud83d'")), None, assessment)
    result = replace(result, candidates=(result,))
    assert crossed(result) == result
    assert crossed(replace(result, plan="half \ud83d")) == replace(result, plan="half \ufffd")
