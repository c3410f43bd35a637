"""Ways to vary a word problem. Each gives None where it cannot be sure of the answer."""

import random
import re
from collections.abc import Iterator
from fractions import Fraction

from falter.studies.shared.calculations import Calculation, evaluate, operands

# Names that are common in GSM8K, go with one set of pronouns, and are not also ordinary words.
_MEN = """Aaron Adam Aiden Albert Andrew Andy Anthony Arnold Ben Benny Billy Bob Bobby Boris Brandon
Brian Bruce Carl Carlos Craig Daniel David Fred Gabriel Gary George Gerald Greg Harry Henry Jack
Jake James Jason Jeff Jeremy Jerry Jim Jimmy Joe John Johnny Jon Jonathan Joseph Josh Juan Kyle
Larry Leo Liam Lloyd Luke Marcus Mark Martin Matthew Michael Mike Nate Nick Patrick Paul Pedro Peter
Raymond Richard Robert Roger Russell Ryan Sean Seth Stanley Stephen Steve Ted Theo Thomas Tim
Timothy Tobias Tom Tommy Tony Vince Walter Zack"""
_WOMEN = """Alice Amy Andrea Angela Anna Anne Ava Beatrice Becky Betty Brianna Brittany Carla Carly
Carol Caroline Carrie Christina Cindy Claire Clara Dora Elise Ella Ellen Emily Emma Erica Erin Greta
Gretchen Hannah Heather Jane Janet Jen Jenna Jennifer Jenny Jessica Jill Judy Julia Julie Karen Kate
Lauren Leila Lisa Lori Madeline Maggie Marcy Maria Marilyn Marissa Martha Mary Melanie Melissa Mia
Monica Nancy Naomi Sally Samantha Sandra Sara Sarah Sheila Sophia Sophie Sue Susan Suzanne Tanya
Tasha Tatiana Wendy"""
_PEOPLE = (_MEN.split(), _WOMEN.split())

_UNITS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
fifteen sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SPELLED = _UNITS.split() + [
    tens + (f"-{unit}" if unit != "zero" else "")
    for tens in _TENS.split()
    for unit in _UNITS.split()[:10]
]
_DIGITS = r"(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?|\.\d+"
_NUMBER = re.compile(_DIGITS)
# Not part of a time, a fraction, a range, an ordinal, a percentage or a compound.
_COUNT = re.compile(r"(?<![^\s$])(\d{1,3}(?:,\d{3})+|\d+)(?=[.,?]?(?:\s|$))(?! ?\d+/| ?%| percent)")
_CLOCK = re.compile(r"\s*(?:[ap]\.?m\b|o.clock)", re.I)
_SCALE = r"\s*(?:hundred|thousand|million|billion)"
_DOLLARS = re.compile(rf"\$({_DIGITS})(?=[.,?]?(?:\s|$))(?!{_SCALE})( dollars?)?")
_PERCENT = re.compile(r"(?<=\d) ?%")
_AFTER_ARTICLE = re.compile(r"\b(?:an?|the|\d+) \$?$", re.I)
_BOUNDED = re.compile(r" (?:days|hours|months|weeks|minutes|nights)\b")
# Numbers that a calculation may take from a word, and not from the digits.
_IMPLIED = {
    r"half|halv|twice|double|both|pair|couple|round.trip|every other|second": (2, 0.5),
    r"thrice|triple|third": (3,),
    r"quarter|quadruple|fourth": (4, 0.25, 25),
    r"fifth|weekday|nickel": (5,),
    r"week": (7, 4, 52),
    r"decade|tenth|dime": (10,),
    r"dozen|month|year|annual|inch": (12,),
    r"yard": (3,),
    r"hour|minute": (60, 24),
    r"month": (30,),
    r"year": (365,),
    r"%|percent|cent": (100, 0.01),
}
_ATTEMPTS = 200


def swap_names(text: str, chance: random.Random) -> str | None:
    """Gives each person another name that takes the same pronouns."""
    if re.search(r"\b(?:names?|letters?|initials?)\b", text):
        return None  # the answer may hang on the spelling
    words = set(re.findall(r"[A-Z][a-z]+", text))
    swaps: dict[str, str] = {}
    for names in _PEOPLE:
        present = [name for name in names if name in words]
        free = [name for name in names if name not in words and not name.endswith("s")]
        swaps |= zip(present, chance.sample(free, min(len(present), len(free))), strict=False)

    def swap(word: re.Match[str]) -> str:
        if word[1] not in swaps:
            return word[0]
        return swaps[word[1]] + (f"{word[2]}s" if word[2] else "")  # James' becomes Tom's

    changed = re.sub(r"\b([A-Z][a-z]+)\b(?:(?<=s)(['\u2019])(?=\s))?", swap, text)
    return changed if changed != text else None


def reword_numbers(text: str) -> str | None:
    """The same numbers in other words: "5 dollars" for "$5", and "three" for "3"."""

    def spell(count: re.Match[str]) -> str:
        before = text[: count.start()]
        if before.endswith("$") or len(count[0]) > 2 or _CLOCK.match(text, count.end()):
            return count[0]
        word = _SPELLED[int(count[0])]
        return word.capitalize() if re.search(r"(?:^|[.?!]\s+)$", before) else word

    def dollars(sum_: re.Match[str]) -> str:
        is_adjective = _AFTER_ARTICLE.search(sum_.string[: sum_.start()])  # a 5 dollar bill
        return f"{sum_[1]} dollar{'' if is_adjective or sum_[1] == '1' else 's'}"

    changed = _PERCENT.sub(" percent", _DOLLARS.sub(dollars, _COUNT.sub(spell, text)))
    return changed if changed != text else None


def change_numbers(
    text: str, steps: list[Calculation], chance: random.Random
) -> tuple[str, Fraction] | None:
    """Other numbers, and the answer that the same calculations then give."""
    free = list(_free_numbers(text, steps)) if _is_traceable(text, steps) else []
    for _ in range(_ATTEMPTS if free else 0):
        new = {_value(count[0]): _near(count, chance) for count in free}
        answer = _recompute(steps, new)
        if answer is None or answer == steps[-1].result:
            continue
        for count in reversed(free):
            digits = format(int(new[_value(count[0])]), "," if "," in count[0] else "")
            text = text[: count.start()] + digits + text[count.end() :]
        return text, answer
    return None


def _value(digits: str) -> Fraction:
    return Fraction(digits.replace(",", ""))


def _stated(text: str) -> list[Fraction]:
    words = re.findall(r"[a-z]+(?:-[a-z]+)?", text.lower())
    parts = [p for word in words for p in ([word] if word in _SPELLED else word.split("-"))]
    spelled = [Fraction(_SPELLED.index(part)) for part in parts if part in _SPELLED[2:]]
    return [*map(_value, _NUMBER.findall(text)), *spelled]


def _percentages(text: str) -> set[Fraction]:
    return {_value(n) for n in re.findall(rf"({_DIGITS}) ?(?:%|percent)", text)}


def _implied(text: str) -> set[Fraction]:
    found = [
        n for words, values in _IMPLIED.items() if re.search(words, text, re.I) for n in values
    ]
    return {Fraction(str(n)) for n in found} | {n / 100 for n in _percentages(text)}


def _is_traceable(text: str, steps: list[Calculation]) -> bool:
    """Whether the calculations are the whole solution, and each operand has a known source.

    A stated number that goes unused may restate or bound the others, an operand from nowhere
    was worked out in the head, and an unused result was compared with something.
    """
    stated = set(_stated(text))
    given, results = stated | _implied(text), list[Fraction]()
    used: set[Fraction] = set()
    for step in steps:
        needed = set(operands(step.expression))
        if needed - given - set(results) or step.result in {*given, *results}:
            return False
        used |= needed
        results.append(step.result)
    used |= {n for n in _percentages(text) if n / 100 in used}
    return bool(steps) and {*stated, *results[:-1]} <= used


def _free_numbers(text: str, steps: list[Calculation]) -> Iterator[re.Match[str]]:
    stated, implied = _stated(text), _implied(text)
    uses = [n for step in steps for n in operands(step.expression)]
    for count in _COUNT.finditer(text):
        value = _value(count[0])
        is_alone = stated.count(value) == 1 and value not in implied
        # The second use of a small number may be a count of people, say.
        is_plain = value > 1 and (uses.count(value) == 1 or value > 12)
        is_year = len(count[0]) == 4 and 1800 < value < 2100
        is_fixed = is_year or _CLOCK.match(text, count.end())
        if is_alone and is_plain and not (is_fixed or _AFTER_ARTICLE.search(text[: count.start()])):
            yield count


def _near(count: re.Match[str], chance: random.Random) -> Fraction:
    """Draws a number about as large and as round, so as hard. "6 days a week" must not grow."""
    value = int(_value(count[0]))
    unit = next(u for u in (1000, 100, 10, 5, 1) if u == 1 or (value % u == 0 and value > 2 * u))
    size = value // unit
    most = size if _BOUNDED.match(count.string, count.end()) else size + max(size // 2, 2)
    others = [n for n in range(max(size // 2, 2), min(most, size + 999) + 1)[-2000:] if n != size]
    return Fraction(chance.choice(others or [size]) * unit)


def _recompute(steps: list[Calculation], new: dict[Fraction, Fraction]) -> Fraction | None:
    values = dict(new)
    for step in steps:
        result = evaluate(step.expression, values)
        if result is None or result <= 0 or result.denominator != 1:
            return None
        values[step.result] = result
    return values[steps[-1].result]
