"""Prompts, risk features and the shipped profiles' risks change only with a new version.

Profiles are fitted on one wording and one meaning of each feature. If either changed unseen,
every risk would still be called calibrated, and be wrong.
"""

import json

import pytest

from falter.profiles import SHIPPED
from falter.profiles.file import FORMAT_VERSION, read_profile
from tests.golden.record import CURRENT_PROMPTS, FEATURES, digest, risks_file
from tests.golden.risks import NotRecorded, Replay, current_features, current_risks, gather_evidence

# Add a line for a new version. Never change one: users have profiles that were fitted for it.
SEALS = {
    "prompts-1.json": "f93980c2b5aa",
    "project-prompts-1.json": "63a070544485",
    "reading-prompts-2.json": "b9584a7c9a5b",
    "features-1.json": "b3a859aeb8c3",
    "reading-features-2.json": "c18ceea4d971",
}
RECORD = "run `python -m tests.golden.record`"
REFIT = f"refit the shipped profiles with scripts/fit-profiles, and {RECORD}"
FOR_PROMPTS = f"Undo the change. If it is meant: raise PROMPT_VERSION or READING_VERSION, {REFIT}."
FOR_FEATURES = (
    "Undo the change, or make it a feature with a new name, which leaves old profiles valid. "
    "If it is meant: raise the profiles' FORMAT_VERSION, or READING_VERSION for reading alone, "
    f"see that an older profile no longer counts as calibrated, {REFIT}."
)


@pytest.fixture(scope="module")
def gathered():
    try:
        return gather_evidence(Replay())
    except NotRecorded as asked:
        pytest.fail(f"The tiers ask the model for something new ({asked}). {FOR_FEATURES}", False)


def expected(path):
    assert path.exists(), f"{path.name} is missing. For a new version or profile, {RECORD}."
    return json.loads(path.read_bytes())


def changed(now, path):
    """The names of the expected rows that differ. A row that is new has changed nothing."""
    rows = expected(path).items()
    return [name for name, row in rows if now.get(name) != pytest.approx(row, abs=1e-5)]


@pytest.mark.parametrize(
    ("path", "advice"),
    [(each, FOR_PROMPTS) for each in CURRENT_PROMPTS]
    + [(each, FOR_FEATURES) for each in FEATURES.values()],
    ids=["prompts", "project prompts", "reading prompts", *FEATURES],
)
def test_a_version_is_recorded_only_once(path, advice):
    assert expected(path)
    assert path.name in SEALS, f'Add "{path.name}": "{digest(path)}" to SEALS.'
    is_intact = digest(path) == SEALS[path.name]
    assert is_intact, f"{path.name} was recorded again without a new version. Restore it. {advice}"


@pytest.mark.parametrize(("path", "current"), CURRENT_PROMPTS.items())
def test_the_prompts_are_those_of_their_version(path, current):
    now = current()
    for case, prompts in expected(path).items():
        assert now[case] == prompts, f"A prompt has changed ({case}). {FOR_PROMPTS}"


@pytest.mark.parametrize("activity", FEATURES)
def test_the_features_and_their_weighing_are_those_of_their_version(gathered, activity):
    names = changed(current_features(gathered, activity), FEATURES[activity])
    assert not names, f"These have changed: {'; '.join(names)}. {FOR_FEATURES}"


@pytest.mark.parametrize("path", sorted(SHIPPED.glob("*.json")), ids=lambda each: each.stem)
def test_a_shipped_profile_gives_the_risks_that_it_gave(gathered, path):
    assert read_profile(path).version == FORMAT_VERSION, f"With a new version, {REFIT}."
    names = changed(current_risks(gathered, path), risks_file(path))
    assert not names, f"These have changed: {'; '.join(names)}. {FOR_FEATURES}"
