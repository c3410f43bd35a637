"""English words: WordNet for their senses, and LemmInflect for their forms.

Only LemmInflect's tables are used. Its models for unknown words are pickles, and never loaded.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distribution
from typing import Literal

from falter_anchors.rewording.prose import Word
from falter_anchors.rewording.vocabulary import FUNCTION_WORDS, IN_PROGRAMMING, TECHNICAL

Part = Literal["NOUN", "VERB", "ADJ", "ADV"]
_PARTS: dict[str, Part] = {"1": "NOUN", "2": "VERB", "3": "ADJ", "4": "ADV", "5": "ADJ"}
_SENSE = re.compile(r"^([a-z]+)%(\d)\S+ (\d+) \d+ ([1-9]\d*)\s*$", re.MULTILINE)
_DOMINANT = 0.7  # of a word's uses in WordNet's tagged texts
_FEWEST_USES = 3
_BOUND_TO_THE_WORD = ("out", "up", "in", "off", "wise", "case", "than", "into")
_RARER = ("NNS", "VBD")
_BEFORE_NO_VERB = re.compile(
    r"the|an?|each|every|any|all|no|of|in|on|by|for|with|from|its|their|this|these|given|as|at"
)
_BEFORE_VERB = re.compile(r"|to|that|which|it|should|must|will|can|then|otherwise,?|function")
_AFTER_VERB = re.compile(r"the|an?|all|each|every|it|them|its|whether|if|true|false|none|only")


@dataclass(frozen=True)
class Reading:
    lemma: str
    part: Part
    tag: str  # the form, as a Penn Treebank tag


@dataclass(frozen=True)
class _WordNet:
    senses: dict[tuple[str, Part], dict[str, int]]  # how often each was seen
    members: dict[tuple[str, Part], list[str]]  # of each sense

    def uses(self, lemma: str, part: Part) -> int:
        return sum(self.senses.get((lemma, part), {}).values())

    def usual_sense(self, lemma: str, part: Part) -> str | None:
        least = max(_DOMINANT * self.uses(lemma, part), _FEWEST_USES)
        return next((s for s, n in self.senses.get((lemma, part), {}).items() if n >= least), None)


@cache
def _wordnet() -> _WordNet:
    # The package's own reader takes seconds to load every gloss. This one index is enough.
    index = distribution("wn").locate_file("wn/data/wordnet-3.0/index.sense").read_text()
    wordnet = _WordNet(defaultdict(dict), defaultdict(list))
    for lemma, kind, sense, count in _SENSE.findall(index):
        wordnet.senses[lemma, _PARTS[kind]][sense] = int(count)
        wordnet.members[sense, _PARTS[kind]].append(lemma)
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


def read(word: Word) -> Reading | None:
    """The part of speech that its neighbours and its frequency suggest. None if in doubt."""
    text = word.text.lower()
    if text in FUNCTION_WORDS:
        return None
    readings = [
        Reading(lemma, part, tag)
        for part in dict.fromkeys(_PARTS.values())
        for lemma in lemmas(text).get(part, ())
        for tag, forms in _forms(lemma, part).items()
        if text in forms
    ]
    # A form can be several: "sum" is also listed as a plural, and "selected" as a past tense.
    readings.sort(key=lambda each: (-_wordnet().uses(each.lemma, each.part), each.tag in _RARER))
    verb = next((each for each in readings if each.part == "VERB"), None)
    other = next((each for each in readings if each.part != "VERB"), None)
    if _BEFORE_NO_VERB.fullmatch(word.before) or word.after == "of":
        return other
    if verb is None or other is None:
        return verb or other
    signs = [_BEFORE_VERB.fullmatch(word.before), _AFTER_VERB.fullmatch(word.after)]
    is_usual = readings[0] is verb or (verb.lemma, "VERB") in IN_PROGRAMMING
    return verb if all(signs) or (any(signs) and is_usual and word.after) else None


def synonyms(word: Word) -> list[str]:
    """In the word's own form and case."""
    reading, text = read(word), word.text.lower()
    if text == "given" and word.before in ("the", "a"):
        found = ["specified", "provided", "supplied"]
    elif reading is None or text == "found" or word.after in _BOUND_TO_THE_WORD:
        found = []
    else:
        forms = (_forms(e, reading.part).get(reading.tag, ()) for e in _like(reading))
        found = [each[0] for each in forms if each]
    if word.before in ("a", "an"):
        found = [each for each in found if (each[0] in "aeio") == (word.before == "an")]
    return [_cased(each, word.text) for each in found if each != text and each.isalpha()]


def _like(reading: Reading) -> Sequence[str]:
    """WordNet's counts come from general prose, so a sense must be the usual one of both words."""
    lemma, part, wordnet = reading.lemma, reading.part, _wordnet()
    if (lemma, part) in IN_PROGRAMMING:
        return IN_PROGRAMMING[lemma, part]
    if lemma in TECHNICAL or not (sense := wordnet.usual_sense(lemma, part)):
        return ()
    members = [each for each in wordnet.members[sense, part] if each not in {lemma, *TECHNICAL}]
    return [each for each in members if wordnet.usual_sense(each, part) == sense]


def inflections(word: Word) -> list[str]:
    """Only a verb's present forms: number, degree and tense all say something."""
    reading = read(word)
    if reading is None or reading.part != "VERB" or reading.tag not in ("VB", "VBP", "VBZ"):
        return []
    forms = _forms(reading.lemma, "VERB")
    found = [forms[tag][0] for tag in ("VB", "VBZ", "VBG") if tag in forms]
    return [_cased(each, word.text) for each in found if each != word.text.lower()]


def _cased(text: str, like: str) -> str:
    return text.capitalize() if like[0].isupper() else text
