import pytest

from falter.evidence.failures import failed_calls, shows_no_failure
from falter.evidence.runner import VersionRunner
from falter.sandbox.box import Sandbox
from falter.verbs.repair.editing import repair_by_edit, with_imports
from falter.verbs.repair.healing import best_version
from falter.verbs.repair.ranking import behaving_differently, grounds_of, rank
from falter.verbs.repair.search import RepairVersion
from falter_anchors.risk.estimate import Risk
from falter_anchors.trace.draft import given_draft
from tests.scripted import draft

HEAD = '''def f(xs: list[int]):
    """The largest.

    >>> f([1, 5])
    5
    >>> f([2, 3, 7])
    7
    """
'''


@pytest.fixture(scope="module")
def box():
    with Sandbox() as sandbox:
        yield sandbox


def versions(box, *codes):
    ways = ["original", *["sample"] * len(codes)]
    tried = [RepairVersion(way, draft(f"{e}\n", HEAD)) for way, e in zip(ways, codes, strict=False)]
    return tried, VersionRunner(tried[0].draft, box)


def by_length(each):
    return Risk(len(each.text) / 100, False, ())


def code_of(candidates):
    return [each.draft.text.strip().decode() for each in candidates]


def test_examples_come_first_then_agreement_then_risk(box):
    codes = ["return xs[0]", "return 5", "return xs[-1]", "return sorted(xs)[-1]", "return max(xs)"]
    tried, runner = versions(box, *codes, "return (max(xs))  # the same")
    original, ranked = rank(tried, runner, by_length)
    assert code_of(ranked) == [codes[4], codes[3], codes[2], codes[1]]
    shown = behaving_differently(original, ranked)
    assert code_of(shown) == [codes[4], codes[2], codes[1]]
    differences = [grounds_of(each, original, runner, shown)[0] for each in shown]
    assert len(set(differences)) == 3 and all(each.startswith("On `f(") for each in differences)
    assert grounds_of(shown[0], original, runner)[1:3] == (
        "It passes 2 of 2 examples (now: 0).",
        "1 other version behaves the same.",
    )


def test_a_version_that_only_looks_safer_but_behaves_alike_is_not_better(box):
    tried, runner = versions(box, "return sorted(xs)[len(xs) - 1]", "return max(xs)")
    original, (other,) = rank(tried, runner, by_length)
    assert other.risk < original.risk - 0.1 and not other.is_better_than(original)


def test_a_lower_risk_and_more_agreement_are_no_evidence(box):
    codes = ["return xs[-1]", "return xs[len(xs) - 1]", "return xs[::-1][0]"]
    tried, runner = versions(box, "return sorted(xs)[len(xs) - 1]", *codes)
    original, (best, *_) = rank(tried, runner, by_length)
    assert best.alike == 2 and best.risk < original.risk - 0.1
    assert best.is_no_worse_than(original) and not best.is_better_than(original)


def test_nothing_beats_code_that_does_not_parse(box):
    tried, runner = versions(box, "return max(xs) $ 1", "return max(xs)")
    original, (other,) = rank(tried, runner, by_length)
    assert not (other.is_better_than(original) or other.is_no_worse_than(original))
    assert "does not parse" in " ".join(grounds_of(other, original, runner))


def test_nothing_beats_code_that_the_model_could_not_score():
    (scored, other), _ = versions(None, "return largest(xs)", "return xs[0]")
    unscored = RepairVersion("original", given_draft(scored.draft.task, scored.draft.text))
    for first, is_better in ((scored, True), (unscored, False)):
        original, (best,) = rank([first, other], VersionRunner(first.draft, None), by_length)
        assert best.is_better_than(original) == is_better


def test_a_version_that_breaks_a_passing_example_is_not_better(box):
    head = HEAD.replace("    7\n", "    7\n    >>> f([9, 1])\n    9\n")
    tried = [RepairVersion("sample", draft(f"return xs[{n}]\n", head)) for n in (0, -1)]
    original, (other,) = rank(tried, VersionRunner(tried[0].draft, box), by_length)
    assert len(other.failed) < len(original.failed) and not other.is_better_than(original)


def test_healing_keeps_code_that_shows_no_failure_or_has_no_sound_rival(box):
    assert best_version(*versions(box, "return xs[-1]", "return max(xs)"), by_length) is None
    assert best_version(*versions(box, "return xs[0]", "return 5"), by_length) is None
    assert best_version(
        *versions(box, "return xs[0]", "return max(xs)"), by_length
    ).shows_no_failure


def test_code_that_tests_for_an_examples_argument_is_no_repair(box):
    tried, runner = versions(box, "return 7", "return 5 if xs == [1,5] else 7")
    assert (
        failed_calls(runner, tried[1].draft) == []
        and best_version(tried, runner, by_length) is None
    )


def test_a_small_edit_is_found_by_the_examples(box):
    tried, runner = versions(box, "return min(xs)")
    assert repair_by_edit(runner, [tried[0].draft]).text.strip() == b"return max(xs)"


def test_only_a_module_of_the_standard_library_is_imported():
    mended = with_imports(draft("return math.sqrt(n)\n"))
    assert mended.text == b"\n    import math\n    return math.sqrt(n)"
    for use in ("numpy.sqrt(math.e)", "string[::-1]", "token.strip()"):
        assert with_imports(draft(f"return {use}\n")) is None
    assert with_imports(draft("return math.e\n", 'def f(): "Doc."\n')) is None


@pytest.mark.parametrize(
    "code",
    ["import missing\n    return missing.f(xs)", "import random\n    return random.random()"],
)
def test_a_version_that_cannot_be_run_has_mended_nothing(box, code):
    tried, runner = versions(box, "return xs[0]", code)
    original, (other,) = rank(tried, runner, lambda each: Risk(0.5, False, ()))
    assert best_version(tried, runner, by_length) is None and not other.is_better_than(original)


def test_a_repair_of_printed_text_alone_is_kept(box):
    head = 'def f(x):\n    """\n    >>> f(1)\n    hello 1\n    """\n'
    first, other = (draft(f'print("{word}", x)\n', head) for word in ("hi", "hello"))
    tried = [RepairVersion("original", first), RepairVersion("branch", other)]
    assert best_version(tried, VersionRunner(first, box), by_length).draft is other


def test_without_consent_nothing_is_run():
    tried, runner = versions(None, "return xs[0]")
    assert runner.behaviour(tried[0].draft) is None and shows_no_failure(runner, tried[0].draft)


def test_a_name_that_the_user_vouches_for_is_no_failure_to_mend():
    tried, runner = versions(None, "return injected(xs)  # falter: ignore", "return xs[0]")
    original, (other,) = rank(tried, runner, by_length)
    assert not other.is_better_than(original)


def test_an_example_that_passes_now_must_be_seen_to_pass(box):
    codes = "return max(xs) if xs else lost", "import absent\n    return absent.top(xs)"
    original, (other,) = rank(*versions(box, *codes), by_length)
    assert other.is_sound and not other.is_better_than(original)
