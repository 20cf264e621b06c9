"""A KenLM probing binary as an n-gram table, queried in place."""

from typing import Any

import numpy as np

from textwren.data import frozen
from textwren.formats.kenlm_binary import broken, read_kenlm
from textwren.formats.streams import StrPath
from textwren.kernel.compile import kernel
from textwren.shallow.counts.table import BackoffModel, line_bounds, line_score
from textwren.text.kenlm_words import KenlmWords, encode_hashed
from textwren.text.word_list import WordList


@kernel
def _score_line(
    line: bytes, characters: Any, slots: Any, cost: float, unigrams: Any, entries: Any, regions: Any, numbers: Any,
    closed: bool,
) -> float:  # fmt: skip
    encoded = encode_hashed(np.frombuffer(line, np.uint8), line_bounds(line), characters, slots)
    return line_score(encoded, cost, unigrams, entries, regions, numbers, closed)


class KenlmTable(BackoffModel):
    """Its n-grams are hashes, so they can be looked up but not listed."""

    _score_line = staticmethod(_score_line)

    def __init__(
        self, words: WordList, unigrams: Any, entries: Any, regions: Any, counts: list[int], numbers: np.ndarray
    ) -> None:
        super().__init__(words, unigrams, entries, regions, counts, True, frozen(numbers))
        if (numbers.dtype, numbers.shape) != (np.uint32, (len(words),)) or not regions[..., 1].all():
            raise ValueError("its n-gram table points outside itself")
        if not (unigrams < 200).all():
            raise ValueError("its words' scores are impossible")

    @classmethod
    def open(cls, path: StrPath) -> "KenlmTable":
        file = read_kenlm(path)
        words, numbers = KenlmWords.of(file.hashes, file.spellings)
        unigrams = file.unigrams.take(numbers, axis=0)
        unigrams[:, 0] = -abs(unigrams[:, 0])
        try:
            return cls(words, unigrams, file.entries, file.regions[None], file.counts, numbers)
        except ValueError as error:
            raise broken(path, error) from None

    def state(self) -> dict[str, Any]:
        return {**super().state(), "kind": "kenlm", "numbers": self.numbers}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "KenlmTable":
        arrays = state["unigrams"], state["entries"], state["regions"]
        return cls(KenlmWords.from_state(state["words"]), *arrays, state["counts"], state["numbers"])
