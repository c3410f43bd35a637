"""English words: WordNet for their senses, and LemmInflect for their forms.

`scripts/make-wordnet-table` makes `wordnet/words.csv`, the part of WordNet that is needed.
Only LemmInflect's tables are used. Its models for unknown words are pickles, and never loaded.
"""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Literal, get_args

from falter_anchors.rewording.prose import Word
from falter_anchors.rewording.vocabulary import FUNCTION_WORDS, IN_PROGRAMMING, TECHNICAL

Part = Literal["NOUN", "VERB", "ADJ", "ADV"]
_BOUND_TO_THE_WORD = ("out", "up", "in", "off", "wise", "case", "than", "into")
_RARER = ("NNS", "VBD")
_BEFORE_NO_VERB = re.compile(
    r"the|an?|each|every|any|all|no|of|in|on|by|for|with|from|its|their|this|these|given|as|at"
)
_BEFORE_VERB = re.compile(r"|to|that|which|it|should|must|will|can|then|otherwise,?|function")
_AFTER_VERB = re.compile(r"the|an?|all|each|every|it|them|its|whether|if|true|false|none|only")


@dataclass(frozen=True)
class _WordForm:
    lemma: str
    part: Part
    tag: str  # a Penn Treebank tag


@dataclass(frozen=True)
class _WordNet:
    uses: Counter[tuple[str, str]]  # in its tagged texts, by lemma and part
    synonyms: dict[tuple[str, str], list[str]]  # the lemmas whose usual sense is the same


@cache
def _wordnet() -> _WordNet:
    wordnet = _WordNet(Counter(), {})
    by_sense: dict[tuple[str, str], list[str]] = defaultdict(list)
    table = (files(__package__) / "wordnet" / "words.csv").read_text("ascii")
    for lemma, part, uses, sense in csv.reader(table.splitlines()[1:]):
        wordnet.uses[lemma, part] = int(uses)
        if sense:
            by_sense[sense, part].append(lemma)
            wordnet.synonyms[lemma, part] = by_sense[sense, part]
    return wordnet


@cache
def lemmas(word: str) -> dict[str, tuple[str, ...]]:
    from lemminflect import getAllLemmas

    return dict(getAllLemmas(word.lower()))


def _forms(lemma: str, part: Part) -> dict[str, tuple[str, ...]]:
    from lemminflect import getAllInflections

    return dict(getAllInflections(lemma, part))


def is_word(word: str) -> bool:
    return word.lower() in FUNCTION_WORDS or bool(lemmas(word))


def is_english(words: Sequence[Word]) -> bool:
    # Short words are shared by many languages, and technical ones are in no dictionary.
    long = [each.text for each in words if len(each.text) > 2 and each.text.isalpha()]
    return sum(map(is_word, long)) >= 0.6 * len(long)


def _form_of(word: Word) -> _WordForm | None:
    """The form that the word's neighbours and frequency suggest. None if in doubt."""
    text = word.text.lower()
    if text in FUNCTION_WORDS:
        return None
    possible = [
        _WordForm(lemma, part, tag)
        for part in get_args(Part)
        for lemma in lemmas(text).get(part, ())
        for tag, forms in _forms(lemma, part).items()
        if text in forms
    ]
    # A form can be several: "sum" is also listed as a plural, and "selected" as a past tense.
    possible.sort(key=lambda each: (-_wordnet().uses[each.lemma, each.part], each.tag in _RARER))
    verb = next((each for each in possible if each.part == "VERB"), None)
    other = next((each for each in possible if each.part != "VERB"), None)
    if _BEFORE_NO_VERB.fullmatch(word.before) or word.after == "of":
        return other
    if verb is None or other is None:
        return verb or other
    signs = [_BEFORE_VERB.fullmatch(word.before), _AFTER_VERB.fullmatch(word.after)]
    is_usual = possible[0] is verb or (verb.lemma, "VERB") in IN_PROGRAMMING
    return verb if all(signs) or (any(signs) and is_usual and word.after) else None


def synonyms(word: Word) -> list[str]:
    """The words that can replace this one, in its own form and case."""
    form, text = _form_of(word), word.text.lower()
    if text == "given" and word.before in ("the", "a"):
        found = ["specified", "provided", "supplied"]
    elif form is None or text == "found" or word.after in _BOUND_TO_THE_WORD:
        found = []
    else:
        spellings = (_forms(each, form.part).get(form.tag) for each in _similar_lemmas(form))
        found = [each[0] for each in spellings if each]
    if word.before in ("a", "an"):
        found = [each for each in found if (each[0] in "aeio") == (word.before == "an")]
    return [_cased(each, word.text) for each in found if each != text and each.isalpha()]


def _similar_lemmas(form: _WordForm) -> Sequence[str]:
    """The lemmas that mean the same.

    WordNet's counts come from general prose, so a sense must be the usual one of both words.
    """
    if (form.lemma, form.part) in IN_PROGRAMMING:
        return IN_PROGRAMMING[form.lemma, form.part]
    if form.lemma in TECHNICAL:
        return ()
    similar = _wordnet().synonyms.get((form.lemma, form.part), ())
    return [each for each in similar if each != form.lemma and each not in TECHNICAL]


def inflections(word: Word) -> list[str]:
    """A verb's other present forms. A change of number, degree or tense would change meaning."""
    form = _form_of(word)
    if form is None or form.part != "VERB" or form.tag not in ("VB", "VBP", "VBZ"):
        return []
    forms = _forms(form.lemma, "VERB")
    found = [forms[tag][0] for tag in ("VB", "VBZ", "VBG") if tag in forms]
    return [_cased(each, word.text) for each in found if each != word.text.lower()]


def _cased(text: str, like: str) -> str:
    return text.capitalize() if like[0].isupper() else text
