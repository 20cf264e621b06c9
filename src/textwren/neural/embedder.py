"""The embedder: a vector for each token, from its word, affixes, shape, characters and pretrained vector."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from textwren.data import Texts, ranges
from textwren.neural.encoders import Windows
from textwren.neural.layers import Dropout, Layout, embed, gather, table
from textwren.neural.linear import Linear
from textwren.neural.pretrained import Pretrained
from textwren.neural.runtime import tensor
from textwren.text.lexicon import TRAITS, Entries, Lexicon
from textwren.text.tokenizer import Tokenizer
from textwren.text.words import Sentences

_CHARACTER_SIZE, _CHARACTER_WINDOWS, _CHARACTER_FILTERS = 24, (3, 5), 32
_SPREAD, _PRETRAINED_SCALE = 0.05, 0.6


class Looked(NamedTuple):
    """All that the embedder reads of some distinct words."""

    entries: Entries
    pieces: tuple[np.ndarray, np.ndarray] | None
    counts: np.ndarray | None = None
    """How often training saw each word's row."""


@dataclass
class Reader:
    """The part of an embedder that has no weights."""

    lexicon: Lexicon
    pretrained: Pretrained | None
    tuned: np.ndarray
    """The rows of the pretrained table that training may change."""

    def __post_init__(self) -> None:
        self.tuned_rows = np.zeros(len(self.pretrained.table) if self.pretrained else 0, np.int64)
        self.tuned_rows[self.tuned] = np.arange(1, len(self.tuned) + 1)

    @classmethod
    def learn(
        cls, sentences: Sentences, rows: int, tokenizer: Tokenizer, settings: dict[str, Any], kept: "Reader | None"
    ) -> tuple["Reader", Looked]:
        """From the first `rows` sentences. Also returns what it reads of the words of all of them."""
        counts = np.bincount(sentences.numbers[: sentences.offsets[rows]], minlength=len(sentences.words))
        lexicon = Lexicon.learn(
            sentences.words, counts, tokenizer, settings["min_count"] or 1, kept.lexicon if kept else None
        )
        pretrained = (
            kept.pretrained if kept else settings["vectors"] and Pretrained.open(settings["vectors"], tokenizer)
        )
        tuned = kept.tuned if kept else np.zeros(0, np.int64)
        entries, pieces, _ = cls(lexicon, pretrained, tuned).look_up(sentences.words)
        if pieces and not settings["freeze_vectors"]:
            tuned = np.append(tuned, np.setdiff1d(pieces[1][np.repeat(counts > 0, np.diff(pieces[0]))], tuned))
        return cls(lexicon, pretrained, tuned), Looked(
            entries, pieces, np.bincount(entries.words, counts)[entries.words]
        )

    def look_up(self, words: Texts) -> Looked:
        return Looked(self.lexicon.look_up(words), self.pretrained.rows(words) if self.pretrained else None)

    def state(self) -> dict[str, Any]:
        pretrained = self.pretrained and self.pretrained.state()
        return {"lexicon": self.lexicon.state(), "pretrained": pretrained, "tuned": self.tuned}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Reader":
        lexicon = Lexicon.from_state(state["lexicon"])
        return cls(lexicon, state["pretrained"] and Pretrained(state["pretrained"], lexicon.tokenizer), state["tuned"])


def _runs(offsets: np.ndarray, items: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    lengths = offsets[chosen + 1] - offsets[chosen]
    return lengths, items[ranges(offsets[chosen], lengths)]


class Embedder(nn.Module):
    """Works once for each distinct word of a batch, and not once for each token."""

    def __init__(self, reader: Reader, design: dict[str, Any]) -> None:
        super().__init__()
        self.reader, self.size, self.word_dropout = reader, design["dimensions"], design["word_dropout"]
        self.affix_dropout = design.get("affix_dropout", 0)
        sizes, joined = reader.lexicon.sizes, self.size
        self.words = table(sizes["words"], self.size, _SPREAD)
        self.traits = table(sizes["traits"], self.size, _SPREAD / 3) if design["affixes"] else None
        self.spelling = None
        if design["char_cnn"]:
            self.characters = nn.Parameter(torch.randn(sizes["characters"], _CHARACTER_SIZE) * 0.3)
            self.spelling = Windows(_CHARACTER_SIZE, _CHARACTER_WINDOWS, _CHARACTER_FILTERS, "relu")
            joined += self.spelling.size
        if reader.pretrained:
            self.changes = table(len(reader.tuned) + 1, reader.pretrained.table.shape[1], 0)
            self.dropout = Dropout(0.2)
            joined += self.changes.shape[1]
        # A layer over the joined parts, of which the word's own vector passes straight through.
        self.join = Linear(joined - self.size, self.size, bias=False) if joined > self.size else None

    def forward(self, looked: Looked, numbers: np.ndarray) -> Tensor:
        distinct, members = np.unique(numbers, return_inverse=True)
        entries, device = looked.entries, self.words.device
        rows = entries.words[distinct]
        if self.training and self.word_dropout and looked.counts is not None:
            # The unknown word is learned from known ones, and most from the rare ones that it resembles.
            chance = self.word_dropout * (1 + 4 / np.maximum(looked.counts[distinct], 1))
            rows = rows * (torch.rand(len(rows)).numpy() >= np.minimum(chance, 0.9))
        x = embed(self.words, rows)
        if self.traits is not None:
            traits = entries.traits[distinct]
            if self.training and self.affix_dropout:  # the shape, which is last, stays
                traits[:, :-1] *= torch.rand(len(traits), TRAITS - 1).numpy() >= self.affix_dropout
            x = x + embed(self.traits, traits)
        parts = []
        if self.spelling:
            lengths, characters = _runs(entries.offsets, entries.characters, distinct)
            layout = Layout(lengths, device)
            letters = gather(self.characters, characters[:, None])
            parts.append(layout.pool(self.spelling(letters, layout), "max"))
        if self.reader.pretrained and looked.pieces:
            lengths, pieces = _runs(*looked.pieces, distinct)
            vectors = tensor(self.reader.pretrained.table[pieces], device).float()
            if len(self.reader.tuned):
                changed = self.reader.tuned_rows[pieces]
                vectors = vectors + embed(self.changes, changed) * tensor(changed[:, None] > 0, device)
            parts.append(_PRETRAINED_SCALE * self.dropout(Layout(lengths, device).pool(vectors, "mean")))
        if self.join:
            x = x + self.join(torch.cat(parts, dim=1))
        return gather(x, members[:, None])
