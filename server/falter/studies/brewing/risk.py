"""The resolution index of a function's result, as a signal of a wrong function."""

from collections.abc import Sequence
from contextlib import suppress

import xxhash

from falter.calibration.data import Problem
from falter.calibration.digits.snippets import Snippet
from falter.calibration.digits.states import read_snippets
from falter.calibration.workers import Workers
from falter.errors import FalterError
from falter.studies.shared.added_signal import describe_gain, first_answers
from falter.verbs.inspect.asking import guess_question
from falter.verbs.inspect.brewing import Brewing
from falter.verbs.inspect.probes import ProbeWeights


def measure_gain(workers: Workers, weights: ProbeWeights, problems: Sequence[Problem]) -> str:
    """Asks what `falter inspect` would at each function's last line, without running it."""
    answers, asked = first_answers(workers, problems), {}
    for each in answers:
        last = each.draft.syntax.lines.around(each.draft.span.end).start
        with suppress(FalterError):  # such answers are counted as not measured
            question = guess_question(each.draft.syntax, last, workers.settings.seed)
            code, variable = question.asked
            name = xxhash.xxh3_64_hexdigest(code.encode())
            asked[each.problem.id] = Snippet(name, question.digit, code, {variable: 0})
    riskiness = {
        problem: -Brewing(weights.read(read.states[-1]), read.decoded).resolution_index
        for problem, read in zip(
            asked, read_snippets(workers, [*asked.values()], True), strict=True
        )
    }
    return describe_gain("the resolution index", answers, riskiness)
