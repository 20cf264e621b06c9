"""The networks of classifiers and regressors: one row of scores for a text, a pair or a row of numbers."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from textwren.data import Texts, ranges
from textwren.errors import DataError
from textwren.neural.embedder import Embedder, Looked, Reader
from textwren.neural.encoders import Recurrent, Unchanged, Windows
from textwren.neural.layers import Dropout, FeedForward, Layout
from textwren.neural.runtime import tensor
from textwren.text.bag_of_words import BagOfWords
from textwren.text.pairs import split_pairs
from textwren.text.tokenizer import Tokenizer
from textwren.text.words import Sentences
from textwren.training.columns import Standardizer

MOST_TOKENS = 500_000


class Prepared(NamedTuple):
    """Texts as a network reads them. A pair is two sentences, whose tokens are marked by what the other side has."""

    sentences: Sentences
    marks: np.ndarray | None
    looked: Looked | None = None

    @classmethod
    def of(cls, texts: Texts, tokenizer: Tokenizer, pair: bool) -> "Prepared":
        marks = []

        def tokenize(chunk: Texts) -> Any:
            if not pair:
                return tokenizer.tokenize(chunk)
            tokens, shared, shared_with_next = split_pairs(chunk, tokenizer)
            second = np.repeat(np.arange(2 * len(chunk)) % 2, np.diff(tokens.offsets))
            marks.append(3 * second + shared + (shared & shared_with_next))
            return tokens

        sentences = Sentences.of(texts, map(tokenize, texts.chunks(1 << 20)))
        if (longest := np.diff(sentences.offsets).max()) > MOST_TOKENS:
            raise DataError(f"A text has {longest:,} tokens, and a network's limit is {MOST_TOKENS:,}. Split it up.")
        return cls(sentences, np.concatenate(marks) if pair else None)

    def sentence_rows(self, rows: np.ndarray) -> np.ndarray:
        return rows if self.marks is None else (2 * rows[:, None] + np.arange(2)).ravel()

    def lengths(self) -> np.ndarray:
        return np.diff(self.sentences.offsets[:: 1 if self.marks is None else 2])


class TextNetwork(nn.Module):
    def __init__(self, reader: Reader, design: dict[str, Any]) -> None:
        super().__init__()
        self.embedder = Embedder(reader, design)
        size, model, self.pooling = self.embedder.size, design["model"], design["pooling"]
        self.edges = nn.Parameter(torch.randn(2, size) * 0.1)
        self.marks = nn.Parameter(torch.randn(6, size) * 0.1) if design["pair"] else None
        self.encoder: Any = Unchanged(size)
        if model == "cnn":
            self.encoder = Windows(size, design["windows"], design["width"], design["activation"])
        elif model == "lstm":
            self.encoder = Recurrent(size, design["width"])
        self.input_dropout = Dropout(design["input_dropout"])
        self.dropout = Dropout(design["dropout"] * (model != "mlp"))  # the mlp's pooled vector is its input
        pooled = self.encoder.size * (4 if design["pair"] else 1)
        self.hidden = FeedForward(pooled, design["hidden"], design["activation"], design["dropout"])
        self.output = nn.Linear(self.hidden.size, design["outputs"])

    def embed(self, texts: Prepared, rows: np.ndarray) -> Tensor:
        positions = texts.sentences.positions(texts.sentence_rows(rows))
        x = self.embedder(texts.looked, texts.sentences.numbers[positions])
        if self.marks is not None and texts.marks is not None:
            x = x + self.marks.index_select(0, tensor(texts.marks[positions], x.device))
        return x

    def forward(self, texts: Prepared, rows: np.ndarray, embedded: Tensor | None = None) -> Tensor:
        x = self.input_dropout(self.embed(texts, rows) if embedded is None else embedded)
        lengths = texts.sentences.lengths(texts.sentence_rows(rows))
        # Each sentence lies between a begin and an end vector, so that none is empty and filters see its edges.
        layout = Layout(lengths + 2, x.device)
        sources = np.ones(layout.size, np.int64)
        sources[layout.offsets[:-1]] = 0
        sources[ranges(layout.offsets[:-1] + 1, lengths)] = np.arange(len(x)) + 2
        x = torch.cat([self.edges, x]).index_select(0, tensor(sources, x.device))
        x = layout.pool(self.encoder(x, layout), self.pooling)
        if self.marks is not None:
            first, second = x[0::2], x[1::2]
            x = torch.cat([first, second, (first - second).abs(), first * second], dim=1)
        return self.output(self.hidden(self.dropout(x)))


class MatrixNetwork(nn.Module):
    """Takes rows that have been standardised, or bags of words."""

    def __init__(self, design: dict[str, Any]) -> None:
        super().__init__()
        self.input_dropout = Dropout(design["input_dropout"])
        self.hidden = FeedForward(design["columns"], design["hidden"], design["activation"], design["dropout"])
        self.output = nn.Linear(self.hidden.size, design["outputs"])

    def forward(self, matrix: Any, rows: np.ndarray) -> Tensor:
        return self.scores(dense_rows(matrix, rows, self.output.weight.device))

    def scores(self, x: Tensor) -> Tensor:
        return self.output(self.hidden(self.input_dropout(x)))


def dense_rows(matrix: Any, rows: np.ndarray, device: torch.device) -> Tensor:
    dense = matrix[rows] if isinstance(matrix, np.ndarray) else matrix[rows].toarray()
    return tensor(dense.astype(np.float32, copy=False), device)


def column_reader(state: dict[str, Any], columns: int, of_words: bool) -> Any:
    """The saved maker of a network's matrix, from texts or from numbers."""
    if not of_words:
        return Standardizer.from_state(state, columns)
    if len((reader := BagOfWords.from_state(state)).words) != columns:
        raise ValueError("its columns don't fit its network")
    return reader
