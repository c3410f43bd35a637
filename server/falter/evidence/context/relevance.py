"""Guesses what the unwritten body will use, and which functions it will resemble."""

import math
from collections import Counter
from collections.abc import Mapping
from functools import cached_property

from falter.evidence.context.scene import Found, Scene
from falter_anchors.positions import readable
from falter_anchors.syntax.symbols import NAME, Symbol, names_in, stems_in

# Logistic regressions, which `falter study context --weights` fits on the corpus's fit tasks.
_USE = {
    "base": -4.0,
    "in_text": 0.7,
    "stems": 0.9,
    "title": 1.1,
    "unused": 4.2,
    "mentions": 0.3,
    "alike_use": 2.9,
    "in_tests": 1.2,
    "special": -2.1,
    "named": 0.1,
    "function": -0.3,
    "near": 0.6,
    "calls_it": -0.5,
    "member": -0.4,
    "import": -0.4,
    "inherited": -0.0,
    "given": 0.8,
    "held": 0.4,
    "in module": -0.5,
}
_LIKENESS = {
    "base": -8.6,
    "stems": 2.7,
    "title": -0.6,
    "signature": 3.3,
    "near": 0.4,
    "own_file": 0.9,
    "sibling": 0.8,
    "calls_it": -0.2,
    "size": 0.5,
}
_MOST_ALIKE = 8


def _chance(weights: Mapping[str, float], features: Mapping[str, float]) -> float:
    odds = sum(weights.get(name, 0) * value for name, value in features.items())
    return 1 / (1 + math.exp(-odds))


class Relevance:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._functions = [e for e in scene.found if e.symbol.is_function and e.symbol.body]
        counts = Counter(stem for each in self._functions for stem in each.symbol.stems)
        self._rarity = {
            stem: math.log((len(self._functions) + 2) / (count + 0.5))
            for stem, count in counts.items()
        }
        self._rarest = math.log(len(self._functions) + 2)
        self._title = stems_in(scene.name)
        source, span = scene.syntax.source, scene.span
        self._mentions = Counter(NAME.findall(readable(source[: span.start] + source[span.end :])))
        own = [each.span.start for each in scene.own.symbols if each.is_function]
        self._order = {start: number for number, start in enumerate(own)}
        self._place = sum(start < span.start for start in own)

    def share(self, stems: frozenset[str], among: frozenset[str]) -> float:
        """The share of the words that are among the others. Rare words count for more."""
        return self._mass(stems & among) / (self._mass(stems) or 1)

    def _mass(self, stems: frozenset[str]) -> float:
        return math.fsum(self._rarity.get(each, self._rarest) for each in stems)

    def _nearness(self, found: Found) -> float:
        number = None if found.path else self._order.get(found.symbol.span.start)
        return 0 if number is None else 1 / max(abs(number - self._place), 1)

    def likeness_features(self, found: Found) -> dict[str, float]:
        scene, symbol = self._scene, found.symbol
        title, own, other = (
            stems_in(symbol.name),
            names_in(scene.signature),
            names_in(symbol.signature),
        )
        both = self._mass(symbol.stems) * self._mass(scene.stems)
        return {
            "base": 1,
            "stems": self._mass(symbol.stems & scene.stems) / math.sqrt(both or 1),
            "title": len(title & self._title) / (len(title | self._title) or 1),
            "signature": len(own & other) / len(own | other),
            "near": self._nearness(found),
            "own_file": found.path is None,
            "sibling": found.path is None and bool(scene.owner) and symbol.owner == scene.owner,
            "calls_it": scene.name in symbol.uses,
            "size": math.log(len(symbol.body)),
        }

    @cached_property
    def likeness(self) -> dict[Symbol, float]:
        """For each function, the share of the body's phrases that it is expected to hold."""
        return {
            each.symbol: _chance(_LIKENESS, self.likeness_features(each))
            for each in self._functions
        }

    @cached_property
    def _used_by_alike(self) -> dict[str, float]:
        best = sorted(self.likeness.items(), key=lambda each: -each[1])[:_MOST_ALIKE]
        total, shares = sum(value**2 for _, value in best), dict[str, float]()
        for symbol, value in best:
            for name in symbol.uses:
                shares[name] = shares.get(name, 0) + value**2 / total
        return shares

    @cached_property
    def _in_tests(self) -> frozenset[str]:
        tests = (each for _, each in self._scene.test_symbols)
        return frozenset().union(*(each.uses for each in tests if self._scene.name in each.uses))

    def use_features(self, name: str, found: Found | None = None) -> dict[str, float]:
        """`found` is None for a name that is only known from an import."""
        scene, stems = self._scene, stems_in(name)
        is_declared = found is None or found.path is None or found.tie == "named"
        others = max(self._mentions[name] - is_declared, 0)
        is_unused = is_declared and not others and name not in names_in(scene.signature)
        is_private = name.startswith("_") or not found or bool(found.path) or name.isupper()
        features: dict[str, float] = {
            "base": 1,
            "in_text": name in scene.names,
            "stems": self.share(stems, scene.stems),
            "title": self.share(stems, self._title),
            "unused": is_unused and is_private and not name.endswith("__"),
            "mentions": math.log(1 + others),
            "alike_use": self._used_by_alike.get(name, 0),
            "in_tests": name in self._in_tests,
            "special": name.endswith("__"),
        }
        if found is None:
            return features | {"import": 1}
        symbol = found.symbol
        return features | {
            found.tie: 1,
            "function": symbol.is_function,
            "near": self._nearness(found),
            "calls_it": symbol.is_function and scene.name in symbol.uses,
        }

    def use(self, name: str, found: Found | None = None) -> float:
        """The chance that the body uses a name."""
        return _chance(_USE, self.use_features(name, found))
