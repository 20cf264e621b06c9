"""Splitting text with a SentencePiece model."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from textwren.errors import import_extra

WORD_START = "▁"


def sentencepiece() -> Any:
    return import_extra("sentencepiece", "A SentencePiece model needs the sentencepiece package", "sentencepiece")


class Pieces:
    """`model` holds the bytes of a `.model` file."""

    def __init__(self, model: np.ndarray) -> None:
        self.model, self._processor = model, sentencepiece().SentencePieceProcessor()
        try:
            self._processor.LoadFromSerializedProto(model.tobytes())
        except RuntimeError:
            raise ValueError("its SentencePiece model can't be read") from None

    def split(self, text: str) -> str:
        """The pieces, with spaces between them. Half of a surrogate pair counts as a question mark."""
        return " ".join(self._processor.encode(text.encode(errors="replace").decode(), out_type=str))

    def joined(self, pieces: Sequence[str]) -> str:
        """Starts with a space if the first piece starts a word."""
        return " " * pieces[0].startswith(WORD_START) + self._processor.decode_pieces(list(pieces)) if pieces else ""
