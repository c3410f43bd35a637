"""How often the model's first answer parses, and passes its tests."""

from falter.studies.corpus.building import Corpus
from falter.studies.corpus.solving import GREEDY
from falter.studies.tables import share, table


def measure_quality(corpus: Corpus) -> str:
    """Code that was cut off counts as failing."""
    parses = [corpus.drafts(each)[GREEDY].error is None for each in corpus.problems]
    labels = [
        first for each in corpus.problems if (first := corpus.labels(each).labels.get(GREEDY))
    ]
    counts = {
        "The file parses": sum(parses),
        "It parses, and was not cut off": len(labels),
        "pass@1, by the original tests": sum(each.passes_quick for each in labels),
        "pass@1, by the stricter tests too": sum(each.passes for each in labels),
    }
    rows = [[name, share(count, len(parses))] for name, count in counts.items()]
    return table(["Measure", "Result (95% interval)"], rows)
