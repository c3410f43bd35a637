from dataclasses import replace

from falter.facts import Facts
from falter.project.places import parse_place
from falter.project.result_cache import Identity, ResultCache
from falter.result import skipped
from falter_anchors.assessment import Assessment
from tests.facts.shop import CART, SHOP, USE
from tests.projects import function, project_with, write


def are_kept(keep=None, assessment=None):
    """Whether a new check finds a result for each function. `keep` then stores one."""
    project = project_with(None)
    kept = ResultCache(project.cache, lambda settings: Identity("model", settings))
    with project.plan([parse_place("shop/use.py")], None) as plans:
        (plan,) = plans
        found = [kept.has(plan, number) for number in plan.numbers]
        for number in plan.numbers if keep else ():
            result = skipped("f", plan.outline.functions[number].span, "")
            keep(kept, plan, number, replace(result, assessment=assessment or Assessment()))
    return found


def test_a_result_is_dropped_when_another_file_changes_its_flaws():
    write(SHOP | {"shop/use.py": USE.replace("totl", "total") + function("g")})
    assert are_kept(ResultCache.put) == [False, False]
    write({"shop/cart.py": CART + "LIMIT = 3\n"})
    assert are_kept() == [True, True]
    write({"shop/cart.py": CART.replace("total", "amount")})
    assert are_kept(ResultCache.put) == [False, True]
    write({"shop/cart.py": CART.replace("total", "totals")})  # there is a fix now
    assert are_kept() == [False, True]


def test_a_result_is_dropped_when_a_declaration_that_it_uses_changes():
    use = "from shop.rates import RATE\n" + function("f", "x * RATE") + function("g")
    write(SHOP | {"shop/use.py": use, "shop/rates.py": "RATE = 2\n"})
    are_kept(ResultCache.put)
    write({"shop/rates.py": "RATE = 30\n"})
    assert are_kept() == [False, True]


def test_an_unchanged_project_needs_no_analyser(monkeypatch):
    write(SHOP)
    are_kept(ResultCache.put)
    monkeypatch.setattr(Facts, "flaws", None)
    assert are_kept() == [True]


def test_a_result_that_may_lack_a_flaw_is_not_kept():
    write(SHOP | {"shop/use.py": USE + function("g")})
    are_kept(ResultCache.put, Assessment(not_resolved="it crashed"))
    assert are_kept(ResultCache.put_remote) == [False, False]
    assert are_kept() == [False, True]
