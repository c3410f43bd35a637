from falter.studies.facts import measure_facts
from tests.facts.shop import CART


def test_it_counts_accused_functions_and_found_inventions(tmp_path):
    (tmp_path / "sound.py").write_text("def f(text: str):\n    return text.split(sep='a')\n")
    (tmp_path / "wrong.py").write_text(CART + "\n\ndef g():\n    return Cart()\n")
    figures, _, listed = measure_facts([tmp_path], 10)
    _, name, accused, _, keywords, *_ = figures.splitlines()[-1].split("|")
    assert (name.strip(), accused.split()[0], keywords.split()[0]) == ("All", "1/5", "1/1")
    assert listed == f"- {tmp_path.name}/wrong.py:14: argument `Cart()` of `Cart`"
