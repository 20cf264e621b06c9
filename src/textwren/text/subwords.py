"""Subwords that lose nothing but the amount of white space, and that spell a word alike wherever it stands."""

import io
import re
import unicodedata
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from textwren.text.pieces import WORD_START, Pieces, sentencepiece

_JOIN, _BLOCK = "\ufdd0", "\ufdd1"  # noncharacters, which Unicode keeps for a program's own use
# Saved models depend on this list, so it can't come from Python's tables, which change.
_SYMBOL = "!-/:-@[-^`{-~¡-©«-±´¶-¸»¿،؛؟।॥\u2010-\u2027\u2030-\u205e\u20a0-\u20cf、-〃〈-】！-／：-？"
_BEFORE, _AFTER = re.compile(f"(?<=[^ {_SYMBOL}])(?=[{_SYMBOL}])"), re.compile(f"(?<=[{_SYMBOL}])(?=[^ {_SYMBOL}])")
_JOINED = re.compile(f" {_JOIN}|{_JOIN} ?")
_MOST_LEARNED_FROM, _MOST_LETTERS, _LONGEST_WORD = 300_000, 6000, 200


def marked(text: str) -> str:
    """Symbols are set apart from words, with a mark on the side that had no space.

    `"Oslo"` and `Oslo` then have the same pieces, so that one can be copied to the other.
    """
    text = unicodedata.normalize("NFC", " ".join(text.encode(errors="replace").decode().split()))
    return _AFTER.sub(f"{_JOIN} ", _BEFORE.sub(f" {_JOIN}", text.replace(WORD_START, _BLOCK)))


def unmarked(text: str) -> str:
    return " ".join(_JOINED.sub("", text).replace(_BLOCK, WORD_START).split())


class Subwords(Pieces):
    """Pieces 0 to 2 are the marks of a language model. A character that training lacked is spelled in bytes."""

    @classmethod
    def learn(cls, texts: Sequence[str], size: int) -> "Subwords":
        """Byte-pair merges of marked texts: `size` of them, or as many as the texts allow."""
        texts = texts[:: 1 + len(texts) // _MOST_LEARNED_FROM]
        lines = [" ".join(word[:_LONGEST_WORD] for word in text.split(" ")) for text in texts]
        letters, model = len(set().union(*lines)), io.BytesIO()
        sentencepiece().SentencePieceTrainer.train(
            sentence_iterator=iter(lines), model_writer=model, model_type="bpe", vocab_size=260 + letters + size,
            hard_vocab_limit=False, byte_fallback=True, character_coverage=1 if letters < _MOST_LETTERS else 0.9995,
            normalization_rule_name="identity", split_by_unicode_script=False, split_by_number=False,
            max_sentencepiece_length=48, max_sentence_length=1 << 20, num_threads=1, minloglevel=2,
        )  # fmt: skip
        return cls(np.frombuffer(model.getvalue(), np.uint8))

    def __len__(self) -> int:
        return self._processor.get_piece_size()

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        """Of marked texts."""
        return list(map(self._processor.encode, texts))

    def decode(self, ids: Sequence[int]) -> str:
        return unmarked(self._processor.decode(list(ids)))

    @cached_property
    def spaces(self) -> tuple[np.ndarray, np.ndarray]:
        """For each piece, whether it asks for a space before it, and whether it allows one after it."""
        pieces = self._processor.id_to_piece(list(range(len(self))))
        before = [piece.startswith(WORD_START) and not piece.startswith(_JOIN, 1) for piece in pieces]
        return np.array(before), np.array([not piece.endswith(_JOIN) for piece in pieces])
