"""Findings of code that the real analyser has looked at."""

from falter.evidence.resolving import with_facts
from falter_anchors.evidence import Evidence
from tests.facts.shop import CART
from tests.jobs import job_on
from tests.scripted import body, find_all


def found_in(code, keyword="def"):
    """Each finding's code, marked text and message, and the last line after each of its fixes."""
    source = f'{CART}\n\n{keyword} f(cart: Cart):\n    """Doc."""\n'
    draft = body(code, source, "")
    return [
        (
            each.code,
            each.span.of(draft.source).decode(),
            each.message,
            *(fix.edit.apply(draft.source).decode().splitlines()[-1].strip() for fix in each.fixes),
        )
        for each in find_all(draft, with_facts(job_on(source, None), draft, Evidence()))
    ]
