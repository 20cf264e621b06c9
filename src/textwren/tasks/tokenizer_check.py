"""Stopping early when a model from another toolkit is given text that wasn't split as its training text was."""

from typing import Any

import numpy as np

from textwren.data import Texts, as_text
from textwren.errors import DataError
from textwren.text.pieces import WORD_START
from textwren.text.word_list import MARKS, WordList
from textwren.training.word_scorer import TOKENS, unknown_rate

# Less text than this proves nothing: any one line may be gibberish.
_CHARACTERS, _LINES, _WORDS = 100, 5, 2000
_MOST_UNKNOWN, _LEAST_WORD_STARTS = 0.9, 0.05
_OVERRIDE = "To score the text as it is, add --allow-unknown."


def _is_pieces(words: WordList) -> bool:
    spelled, sign = words.words[len(MARKS) :], WORD_START.encode()
    if not spelled.size:  # the words are only hashes
        return not words.encode(Texts.one(WORD_START)).novel.any()
    starts = spelled.offsets[:-1][np.diff(spelled.offsets) > len(sign)]
    for place, byte in enumerate(sign):
        starts = starts[spelled.buffer[starts + place] == byte]
    return len(starts) > _LEAST_WORD_STARTS * len(spelled)


class TokenizerCheck:
    """Judges each call by itself, until one has shown that the text fits the model. After that it refuses nothing."""

    def __init__(self, words: WordList) -> None:
        self.is_open, self._has_pieces = True, words.splitter.pieces is not None
        self.wants_pieces = not self._has_pieces and _is_pieces(words)

    def see(self, texts: Any, sums: list[np.ndarray]) -> None:
        """Given a call's latest texts, and the scores of all its lines so far."""
        if self.wants_pieces:
            text = "".join(map(as_text, texts))
            self.wants_pieces = WORD_START not in text
            if self.wants_pieces and len(text.strip()) >= _CHARACTERS:
                raise DataError(
                    f"This model's words are SentencePiece pieces, such as {WORD_START}the, and the text isn't split "
                    f"into them: {_unknown(np.concatenate(sums))} Give the model's tokenizer with --sentencepiece "
                    f"FILE, and for a CCNet model add --normalize datatrove. {_OVERRIDE}"
                )
        if sum(map(len, sums)) < _LINES:
            return
        lines = np.concatenate(sums)
        if lines[:, TOKENS].sum() - len(lines) < _WORDS:
            return
        if unknown_rate(lines.sum(axis=0), len(lines)) > _MOST_UNKNOWN:
            advice = "Check that --sentencepiece and --normalize are those that the model was made with"
            if not self._has_pieces:
                advice = "Split and case the text as the model's own was, perhaps with --sentencepiece or --normalize"
            raise DataError(f"The text doesn't fit this model: {_unknown(lines)} {advice}. {_OVERRIDE}")
        self.is_open = self.wants_pieces = False


def _unknown(lines: np.ndarray) -> str:
    words = int(lines[:, TOKENS].sum()) - len(lines)
    return f"{unknown_rate(lines.sum(axis=0), len(lines)):.0%} of its first {words:,} words are unknown."
