"""Teaching a decoder to copy, by now and then replacing the words that a source and its target share in both."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

_LIKE_WORDS, _MADE_UP, _SOURCE_ONLY = 0.4, 0.3, 0.4
"""The chances of each kind of replacement. The last two are for rare words, and fall for common ones."""
_FOREIGN, _ALPHABETS = 0.3, ((0xDF, 0x17F), (0xDF, 0x17F), (0x3B1, 0x45F), (0x4E00, 0x9FA0))
_COMMON, _FEWEST_ALIKE, _CONTEXTS = 5, 3, (3, 1)


def _shared(source: str, target: list[str]) -> Iterator[tuple[str, list[tuple[str, ...]]]]:
    """The longest runs of words that both sides have, each with its surroundings in the target, the widest first."""
    start, spaced = 0, f" {source} "
    while start < len(target):
        end = start
        while end < len(target) and target[end].isalnum() and f" {' '.join(target[start : end + 1])} " in spaced:
            end += 1
        if end > start:
            contexts = [(*target[max(start - size, 0) : start], "", *target[end : end + 1]) for size in _CONTEXTS]
            yield " ".join(target[start:end]), contexts
        start = max(end, start + 1)


def _replaced(text: str, run: str, new: str) -> str:
    """Only whole words are replaced."""
    return f" {text} ".replace(f" {run} ", f" {new} ").strip()


class WordSwapper:
    """A shared run becomes another that stood in the same surroundings, which teaches what kind of thing it is; or a
    made-up word, which teaches copying what was never seen. Other words of the source are made up too, since a strange
    word would otherwise always be one to copy."""

    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        self.counts: Counter[str] = Counter()
        pools: dict[tuple[str, ...], set[str]] = defaultdict(set)
        for source, target in pairs:
            self.counts.update(source.split())
            for run, contexts in _shared(source, target.split()):
                for context in contexts:
                    pools[context].add(run)
        self.alike = {context: sorted(runs) for context, runs in pools.items() if len(runs) >= _FEWEST_ALIKE}
        self.stock = [word.lower() for word in self.counts if word.isalpha() and len(word) < 30] or ["a"]
        # Common words need no copying, and two languages may share them by chance.
        self.most = max(100, self.counts.total() // 1000)

    def _made_up(self, word: str, random: np.random.Generator) -> str:
        """Digits for a number. Otherwise the start of one word and the end of another, in the same letter case."""
        if word.isdigit():
            return str(random.integers(10 ** min(len(word) + 1, 18)))
        first, second = (self.stock[place] for place in random.integers(len(self.stock), size=2))
        new = first[: random.integers(len(first)) + 1] + second[random.integers(len(second)) :]
        if random.random() < _FOREIGN:  # letters that training lacks come as bytes, which must be copied too
            alphabet = _ALPHABETS[random.integers(len(_ALPHABETS))]
            share = 0.25 if alphabet == _ALPHABETS[0] else 1
            new = "".join(chr(random.integers(*alphabet)) if random.random() < share else each for each in new[:6])
        return new.capitalize() if word.istitle() else new.upper() if word.isupper() else new

    def swapped(self, source: str, target: str, random: np.random.Generator) -> tuple[str, str]:
        words, written = source.split(), target.split()
        for run, contexts in dict(_shared(source, written)).items():
            count, draw = min(self.counts[word] for word in run.split()), random.random()
            alike = next((self.alike[each] for each in contexts if each in self.alike), None)
            if alike and draw < _LIKE_WORDS and count < self.most:
                new = alike[random.integers(len(alike))]
            elif 1 - draw < _MADE_UP * (_COMMON / max(count, _COMMON)) ** 0.5:
                new = " ".join(self._made_up(word, random) for word in run.split())
            else:
                continue
            source, target = _replaced(source, run, new), _replaced(target, run, new)
        chances = zip(words, random.random(len(words)).tolist(), strict=True)
        for word in [word for word, draw in chances if draw * self.counts[word] < _SOURCE_ONLY]:
            if word.isalpha() and word not in written and f" {word} " not in f" {target} ":
                source = _replaced(source, word, self._made_up(word, random))
        return source, target
