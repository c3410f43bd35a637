"""Seeded rewordings of a task that keep its meaning. docs/research/stress.md lists them."""

import random
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice

from falter_anchors.positions import Edit, decode, encode
from falter_anchors.rewording import lexicon, spelling
from falter_anchors.rewording.changes import Operator, Perturbation, WordChange
from falter_anchors.rewording.paraphrase import Description
from falter_anchors.rewording.prose import Docstring, Word
from falter_anchors.rewording.renaming import parameters, renamings
from falter_anchors.syntax.definitions import Definition
from falter_anchors.syntax.names import Names
from falter_anchors.syntax.tree import Syntax

RATE = 0.1  # of the words that an operator can change, and at least one
_ROUNDS = 12
# Those that a person would also write come first.
ORDER: tuple[Operator, ...] = (
    *("synonym", "paraphrase", "rename", "number", "inflection", "insert", "swap", "key", "case"),
)
_IN_ANY_LANGUAGE: dict[Operator, Callable[[Word], list[str]]] = {
    "case": spelling.flipped_cases,
    "swap": spelling.swapped_letters,
    "key": spelling.neighbouring_keys,
}
_IN_ENGLISH: dict[Operator, Callable[[Word], list[str]]] = {
    "insert": lambda word: [f"{word.text} ({each.lower()})" for each in lexicon.synonyms(word)],
    "synonym": lexicon.synonyms,
    "inflection": lexicon.inflections,
    "number": spelling.respelled,
}
_LACKS: dict[Operator, str] = {
    **dict.fromkeys(_IN_ANY_LANGUAGE, "no word of the docstring can take a typing slip"),
    **dict.fromkeys(("insert", "synonym"), "no word of the docstring has a safe synonym"),
    "inflection": "the docstring has no verb to inflect",
    "number": "the docstring has no number to respell",
    "paraphrase": "the docstring does not open with a sentence of 4 to 50 words",
    "rename": "no parameter can be renamed safely",
}


class Perturber:
    def __init__(self, syntax: Syntax, function: Definition, seed: int) -> None:
        self._syntax, self._function, self._seed = syntax, function, seed
        self._options: dict[Operator, list[list[WordChange]]] = {}
        self.docstring = None
        if function.docstring:
            known = map(decode, Names(syntax).known_at(syntax.node_at(function.name_span.start)))
            # A name such as `list` or `sum` is far more often a word.
            names = {each for each in known if not lexicon.is_word(each) or each in self._imported}
            names |= set(parameters(syntax, function))
            self.docstring = Docstring.at(syntax.source, function.docstring, function.name, names)

    @cached_property
    def _imported(self) -> set[str]:
        imports = b" ".join(map(self._syntax.text, self._syntax.roles("structure")["import"]))
        return set(decode(imports).replace(",", " ").split()) - {"from", "import", "as"}

    @cached_property
    def is_english(self) -> bool:
        return bool(self.docstring and lexicon.is_english(self.docstring.words))

    @cached_property
    def description(self) -> Description | None:
        """The sentence for a model to paraphrase."""
        return Description.of(self.docstring) if self.docstring and self.is_english else None

    def why_not(self, operator: Operator) -> str | None:
        if self.description if operator == "paraphrase" else self._options_of(operator):
            return None
        if operator == "rename":
            return _LACKS[operator]
        if self.docstring is None:
            return "there is no docstring"
        if not self.docstring.words:
            return "the docstring has no prose"
        if not self.is_english and operator not in _IN_ANY_LANGUAGE:
            return "the docstring does not seem to be in English"
        return _LACKS[operator]

    def perturb(self, operator: Operator, attempt: int = 0) -> Perturbation | None:
        """Draws a perturbation by any operator but the paraphrase, which takes a model."""
        options = self._options_of(operator)
        if not options:
            return None
        # The seed does not depend on where in the file the function is.
        chance = random.Random(f"{self._seed} {attempt} {operator} {self._function.name}")
        chosen = chance.sample(range(len(options)), max(round(RATE * len(options)), 1))
        return Perturbation(operator, tuple(chance.choice(options[n]) for n in sorted(chosen)))

    def distinct(self, operators: tuple[Operator, ...] = ORDER) -> Iterator[Perturbation]:
        """Yields one perturbation by each operator in turn, and then goes round again."""
        seen = set()
        for attempt in range(_ROUNDS):
            for operator in operators:
                found = self.perturb(operator, attempt)
                if found and found.replacements not in seen:
                    seen.add(found.replacements)
                    yield found

    def some(self, count: int, operators: tuple[Operator, ...] = ORDER) -> list[Perturbation]:
        return list(islice(self.distinct(operators), count))

    def _options_of(self, operator: Operator) -> list[list[WordChange]]:
        """For each word that the operator can change, the ways to do so."""
        if operator not in self._options:
            if operator == "rename":
                found = [[each] for each in renamings(self._syntax, self._function, self.docstring)]
            else:
                ways = (_IN_ANY_LANGUAGE | (_IN_ENGLISH if self.is_english else {})).get(operator)
                found = [
                    [WordChange(word.text, new, (Edit(word.span, encode(new)),)) for new in news]
                    for word in (self.docstring.words if self.docstring else ())
                    if ways and (news := ways(word))
                ]
            self._options[operator] = found
        return self._options[operator]
