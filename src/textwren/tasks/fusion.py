"""Bringing a language model of words into a search over subwords."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from textwren.structure.search import Stepper
from textwren.text.subwords import Subwords


class _Prefix:
    """An output so far: the language model's state after its whole words, and the pieces of the word in hand."""

    def __init__(self, fusion: "Fusion", owner: int, state: Any, pieces: list[int], is_first: bool) -> None:
        self.fusion, self.owner, self.state, self.pieces, self.is_first = fusion, owner, state, pieces, is_first
        self.may_close = bool(pieces) and fusion.subwords.spaces[1][pieces[-1]]

    @cached_property
    def closed(self) -> tuple[float, Any]:
        """The score of the word in hand if it ends here, and the state after it."""
        word = self.fusion.subwords.decode(self.pieces)
        return self.fusion.lm.step(self.state, " " * (not self.is_first) + word) if word else (0.0, self.state)

    def then(self, piece: int) -> "_Prefix":
        if self.may_close and self.fusion.subwords.spaces[0][piece]:
            return _Prefix(self.fusion, self.owner, self.closed[1], [piece], False)
        return _Prefix(self.fusion, self.owner, self.state, [*self.pieces, piece], self.is_first)


class Fusion:
    """A `Guide` that adds a word's weighted score at the step that ends the word, so any tokenizer will do."""

    _FLOOR = -30.0
    """A model that gives some words no chance mustn't leave the search with nothing."""

    def __init__(self, lm: Any, weight: float, subwords: Subwords) -> None:
        self.lm, self.weight, self.subwords = lm, weight * math.log(10), subwords

    def __call__(self, inner: Stepper, state: Any, meanings: np.ndarray) -> tuple[Stepper, Any]:
        opens = self.subwords.spaces[0][meanings]

        def scores(both: tuple[Any, list[_Prefix]]) -> np.ndarray:
            found = inner.scores(both[0])
            for row, prefix in zip(found, both[1], strict=True):
                word = self.weight * max(prefix.closed[0], self._FLOOR)
                row += opens[prefix.owner] * np.float32(word * prefix.may_close)
                row[inner.end] += word + self.weight * max(self.lm.step(prefix.closed[1], "</s>")[0], self._FLOOR)
            return found

        def advance(both: tuple[Any, list[_Prefix]], rows: np.ndarray, columns: np.ndarray) -> Any:
            kept = zip((both[1][row] for row in rows), columns, strict=True)
            return inner.advance(both[0], rows, columns), [
                each.then(int(meanings[each.owner, at])) for each, at in kept
            ]

        start = self.lm.start()
        prefixes = [_Prefix(self, owner, start, [], True) for owner in range(len(meanings))]
        return Stepper(scores, advance, inner.end), (state, prefixes)
