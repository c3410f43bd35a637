from falter.report.page.listing import listing
from falter_anchors.positions import Range
from tests import scripted
from tests.recorded import recording_of


def styled(rows, style):
    return "".join(piece.text for row in rows for piece in row.pieces if style in piece.styles)


def test_syntax_doubt_and_marks_are_laid_over_unchanged_text():
    run = recording_of(scripted.body('return "a", «n|xs»', opening="")).functions[0].run
    beyond = (Range(3, 17, 99, 1), "found")
    rows = listing(run, "python", [beyond])
    assert tuple("".join(piece.text for piece in row.pieces) for row in rows) == run.lines
    styles = ("keyword", "remark", "string", "doubt-1", "found")
    assert [styled(rows, each) for each in styles] == ["defreturn", '"""Doc."""', '"a"', "n", "n"]
    assert not styled(listing(run, "a later language"), "keyword")
