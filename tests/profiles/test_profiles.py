import json
from dataclasses import replace

import pytest

from falter import targets
from falter.errors import FalterError
from falter.profiles import SHIPPED, choose_profile, own_path, prompt_of, subject_of
from falter.profiles.file import read_profile, write_profile
from falter.settings import Settings
from falter.verbs.generate import generate
from tests.jobs import job_on
from tests.scripted import WARY

DEFAULT = SHIPPED / "smollm2-1.7b.json"


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("FALTER_DATA", str(tmp_path))


@pytest.mark.parametrize(
    ("activity", "sizes"),
    [
        ("generating", ["1.7B", "135M", "360M", "3B"]),
        ("reading", ["3B"]),
        ("project", ["3B"]),
    ],
)
def test_profiles_and_a_fallback_are_shipped_for_todays_prompt(activity, sizes):
    subjects = [read_profile(each).subject for each in SHIPPED.glob("*.json")]
    fitted = [each for each in subjects if each.activity == activity and each.weights]
    assert sorted(each.model.split("-")[1] for each in fitted) == sizes
    assert {each.prompt for each in fitted} == {prompt_of("chat")}
    generic = choose_profile(replace(fitted[0], weights="other"), Settings()).profile
    assert generic.subject.activity == activity and generic.probes is None


def test_a_model_is_known_by_its_weights_at_any_precision(engine, exact_engine):
    for backend in (engine, exact_engine):
        subject = replace(subject_of(backend), model="a copy in some folder")
        assert choose_profile(subject, Settings()).path.name == "smollm2-135m.json"
    for change in (
        {"weights": "other"},
        {"prompt": prompt_of("base")},
        {"quantisation": "bfloat16"},
    ):
        assert choose_profile(replace(subject, **change), Settings()).is_generic


def test_a_named_profile_for_generating_leaves_reading_to_its_own(engine):
    named = Settings(profile=str(SHIPPED / "smollm2-135m.json"))
    chosen = choose_profile(subject_of(engine, "reading"), named)
    assert chosen.path.name == "generic-reading.json"


def test_the_users_own_profile_comes_first_and_survives_a_round_trip(engine):
    subject = subject_of(engine)
    own = replace(choose_profile(subject, Settings()).profile, fitted_on="my problems")
    write_profile(own, own_path(subject))
    assert choose_profile(subject, Settings()).profile == own


def test_a_named_profile_for_other_prompts_is_used_and_not_calibrated(engine):
    named, subject = Settings(profile=str(SHIPPED / "smollm2-135m.json")), subject_of(engine)
    later = replace(subject, prompt="chat 99")
    chosen = choose_profile(later, named)
    assert chosen.path.name == "smollm2-135m.json"
    assert chosen.is_fitted_for(subject) and not chosen.is_fitted_for(later)


def test_a_profile_for_another_model_is_refused_by_name(engine):
    with pytest.raises(
        FalterError, match=r"smollm2-1.7b.json was fitted for .*1.7B.*not for .*135M"
    ):
        choose_profile(subject_of(engine), Settings(profile=str(DEFAULT)))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("}\n", "", "is damaged"),
        ("8.0", "NaN", "not a finite number"),
        ("8.0", "1e999", "not a finite number"),
        ("8.0", '"many"', "is damaged"),
        ("strongest_doubt", "crashes", "has no feature crashes"),
        ("strongest_doubt", "probe", "has no feature probe"),
        ('"quiet"', '"balanced"', "lacks a threshold for quiet"),
        ('"agreement"', '"trace"', "lacks the agreement tier"),
        ('"version": 1', '"version": 2', "Upgrade Falter"),
    ],
)
def test_a_damaged_profile_is_refused_by_name(tmp_path, old, new, message):
    (path := tmp_path / "mine.json").write_text(WARY.read_text().replace(old, new))
    with pytest.raises(FalterError, match=f"mine.json.*{message}"):
        read_profile(path)


def test_a_probe_of_the_wrong_size_is_refused_by_name(engine, tmp_path):
    stored = json.loads((SHIPPED / "smollm2-135m.json").read_text())
    stored["probes"]["line"]["weights"].pop()
    (path := tmp_path / "mine.json").write_text(json.dumps(stored))
    job = job_on('def double(n):\n    """Twice n."""\n', engine, profile=str(path))
    with pytest.raises(FalterError, match=r"mine\.json is damaged"):
        next(generate(job, targets.require_task(job.syntax, 0)))
