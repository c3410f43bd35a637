import pytest

from falter_anchors.evidence import Evidence, ReadingEvidence
from falter_anchors.risk.estimate import estimate_risk
from falter_anchors.risk.fix_sites import risks_by_row
from tests.scripted_reading import ALERT, read

CODE = "m = n {} 1\nif xs and xs[0] == 'a' or m > len(xs):\n    m = 0\nreturn m"


@pytest.mark.parametrize(("operator", "riskiest"), [("+", 1), ("«+|-»", 0)])
def test_the_form_orders_the_lines_unless_reading_found_something(operator, riskiest):
    draft, evidence = read(CODE.format(operator)), Evidence(reading=ReadingEvidence(()))
    risk = estimate_risk(draft, evidence, ALERT, "balanced")
    risks = [*risks_by_row(risk).values()]
    assert risks.index(max(risks)) == riskiest and sum(risks) == pytest.approx(risk.function)
