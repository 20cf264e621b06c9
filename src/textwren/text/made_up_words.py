"""Teaching a decoder to copy: a word that a source and its target share is now and then replaced in both."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

_CHANCE, _COMMON = 0.3, 5


def _shared(source: str, target: str) -> list[str]:
    return sorted(word for word in set(source.split()) & set(target.split()) if word.isalnum())


class WordSwapper:
    """Common words are replaced less often: they need no copying, and two languages may share them by chance."""

    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        self.counts: Counter[str] = Counter()
        words: set[str] = set()
        for source, target in pairs:
            self.counts.update(_shared(source, target))
            words.update(source.split())
        self.stock = sorted(word for word in words if word.isalpha() and len(word) < 30) or ["a"]

    def _made_up(self, word: str, random: np.random.Generator) -> str:
        """Digits for a number. Otherwise the start of one word and the end of another, in the same letter case."""
        if word.isdigit():
            return str(random.integers(10 ** min(len(word) + 1, 18)))
        first, second = (self.stock[place].lower() for place in random.integers(len(self.stock), size=2))
        new = first[: random.integers(len(first)) + 1] + second[random.integers(len(second)) :]
        return new.capitalize() if word.istitle() else new.upper() if word.isupper() else new

    def swapped(self, source: str, target: str, random: np.random.Generator) -> tuple[str, str]:
        chosen = [
            word
            for word in _shared(source, target)
            if random.random() < _CHANCE * (_COMMON / max(self.counts[word], _COMMON)) ** 0.3
        ]
        if not chosen:
            return source, target
        new = {word: self._made_up(word, random) for word in chosen}
        source, target = (" ".join(new.get(word, word) for word in each.split()) for each in (source, target))
        return source, target
