from pathlib import Path

import pytest

from falter_anchors.findings import rules
from falter_anchors.findings.registry import RULES

FOLDER = Path(rules.__file__).parent
each_rule = pytest.mark.parametrize("rule", RULES.values(), ids=RULES)


def test_each_rule_is_one_module_with_its_page_and_its_test():
    names = {rule.page.stem for rule in RULES.values()}
    assert {each.stem for each in FOLDER.glob("[!_]*.py")} == names
    assert {each.stem for each in FOLDER.glob("*.md")} == names
    assert all(Path(__file__).with_name(f"test_{name}.py").exists() for name in names)


def test_no_two_rules_share_a_place_in_the_order():
    assert len({(rule.stage, rule.order) for rule in RULES.values()}) == len(RULES)


@each_rule
def test_a_page_opens_with_the_code_the_severity_and_the_meaning(rule):
    opening = f"# {rule.code} **{rule.severity.title()}.** {rule.meaning}"
    assert " ".join(rule.page.read_text("utf-8").split()).startswith(opening)


@each_rule
def test_a_rule_gives_way_only_to_rules_that_are_asked_before_it(rule):
    for other in map(RULES.__getitem__, rule.gives_way_to):
        assert other.order < rule.order if other.stage == rule.stage else other.stage == "fact"
