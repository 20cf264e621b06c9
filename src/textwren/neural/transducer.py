"""A trained encoder-decoder, and its batched search."""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from textwren.kernel.compile import kernel
from textwren.neural.encoder_decoder import EncoderDecoder, Memory
from textwren.neural.encoders import batches_by_length
from textwren.neural.layers import Layout
from textwren.neural.linear import linear
from textwren.neural.runtime import arrays, find_device, rebuilt, tensor, torch_threads
from textwren.structure.search import Hypothesis, Stepper, beam_search
from textwren.text.subwords import Subwords
from textwren.text.word_list import BEGIN, END
from textwren.training.bitext import MOST_PIECES, Guide, Transducer

SPARE_PIECES = 10
"""An output may have these besides what its source's length allows."""
_ROWS_AT_ONCE, _PIECES_AT_ONCE = 400, 1 << 13


def source_rows(sources: Sequence[Any]) -> tuple[np.ndarray, np.ndarray]:
    """The sources' lengths, and their vectors or pieces end to end. A text gets an end mark."""
    if isinstance(sources[0], np.ndarray):
        return np.array(list(map(len, sources))), np.concatenate(sources, dtype=np.float32)
    pieces = np.fromiter(chain.from_iterable([*each, END] for each in sources), np.int64)
    return np.array([len(each) + 1 for each in sources]), pieces


def padded_pieces(pieces: np.ndarray, layout: Layout) -> np.ndarray:
    padded = np.full((len(layout.lengths), layout.lengths.max()), END)
    padded[layout.owners, layout.positions] = pieces
    return padded


@kernel
def _merge_copies(scores: np.ndarray, owners: np.ndarray, homes: np.ndarray) -> None:
    """The last columns are the source's places. Each hands its probability to its piece's one column."""
    first = scores.shape[1] - homes.shape[1]
    for row in range(len(scores)):
        for place, home in enumerate(homes[owners[row]]):
            if home != first + place:
                scores[row, home] = np.logaddexp(scores[row, home], scores[row, first + place])
                scores[row, first + place] = -np.inf


class _Rows(NamedTuple):
    owners: np.ndarray
    pieces: np.ndarray
    states: list[Tensor]
    memory: Memory
    sources: np.ndarray
    """Those that the memory holds."""


class Searcher:
    """The columns of its scores are the pieces that training's targets had, and then the places of the source."""

    def __init__(self, network: EncoderDecoder, written: np.ndarray) -> None:
        self.network, self.written, self.device = network, written, network.words.device
        self.vectors, self.bias = (each[tensor(written, self.device)] for each in (network.words, network.bias))
        self.columns = np.full(len(network.words), -1)
        self.columns[written] = np.arange(len(written))

    def __call__(self, sources: list[Any], beam: int, limit: int | None, guide: Guide | None) -> list[list[Hypothesis]]:
        lengths, found = np.array(list(map(len, sources))) + 1, [[] for _ in sources]  # type: ignore[var-annotated]
        limits = np.ceil(lengths * self.network.design["stretch"] + SPARE_PIECES).clip(1, MOST_PIECES + 1)
        limits = np.full(len(sources), limit + 1) if limit else limits
        for alike in batches_by_length(lengths, _PIECES_AT_ONCE):
            for rows in np.array_split(alike, min(len(alike), -(-len(alike) * beam // _ROWS_AT_ONCE))):
                stepper, state, meanings = self._start([sources[row] for row in rows])
                stepper, state = guide(stepper, state, meanings) if guide else (stepper, state)
                for row, meaning, own in zip(
                    rows, meanings, beam_search(stepper, state, beam, limits[rows]), strict=True
                ):
                    found[row] = [each._replace(ids=meaning[each.ids].tolist()) for each in own]
        return found

    def _start(self, sources: list[Any]) -> tuple[Stepper, _Rows, np.ndarray]:
        network, device, (lengths, given) = self.network, self.device, source_rows(sources)
        layout, count = Layout(lengths, device), len(sources)
        memory = network.encode(
            tensor(given, device) if network.intake else network.words[tensor(given, device)], layout
        )
        copied = padded_pieces(given, layout) if network.copy_keys else np.zeros((count, 0), np.int64)
        meanings = np.hstack([np.broadcast_to(self.written, (count, len(self.written))), copied])
        homes = self.columns[copied]
        for source, place in zip(*(homes < 0).nonzero(), strict=True):
            homes[source, place] = len(self.written) + (copied[source] == copied[source, place]).argmax()

        def scores(rows: _Rows) -> np.ndarray:
            beams = Layout(np.bincount(rows.owners, minlength=count)[rows.sources], device)
            predictions = network.decode(network.words[tensor(rows.pieces, device)], beams, rows.memory, rows.states)
            found = linear(predictions, self.vectors, self.bias)
            if copied.size:
                is_latest = copied[rows.owners] == rows.pieces[:, None]
                found = torch.cat([found, network.copy_scores(predictions, beams, rows.memory, is_latest)], dim=1)
            _merge_copies(logprobs := found.log_softmax(dim=1).cpu().numpy(), rows.owners, homes)
            return logprobs

        def advance(rows: _Rows, kept: np.ndarray, columns: np.ndarray) -> _Rows:
            owners, places = rows.owners[kept], tensor(kept, device)
            memory, sources = rows.memory, rows.sources
            if len(going := np.unique(owners)) < 0.7 * len(sources):  # attention needn't visit those that have ended
                memory, sources = memory.of(tensor(sources.searchsorted(going), device)), going
            states = [each.index_select(0, places) for each in rows.states]
            return _Rows(owners, meanings[owners, columns], states, memory, sources)

        states = [torch.zeros(count, 2 * network.words.shape[1], device=device) for _ in network.decoder]
        return (
            Stepper(scores, advance, int(self.columns[END])),
            _Rows(np.arange(count), np.full(count, BEGIN), states, memory, np.arange(count)),
            meanings,
        )


class NetworkTransducer(Transducer):
    threaded = True

    def __init__(self, network: EncoderDecoder, subwords: Subwords, written: np.ndarray) -> None:
        self.network, self._threads = network.eval().requires_grad_(False), 1
        self.subwords, self.written = subwords, written
        self.source_size = network.design["source_size"]

    @cached_property
    def _searcher(self) -> Searcher:
        return Searcher(self.network, self.written)

    def run_on(self, threads: int, device: str | None) -> None:
        self._threads = threads
        self.network.to(find_device(device))
        vars(self).pop("_searcher", None)

    def search(self, sources: list[Any], beam: int, limit: int | None, guide: Guide | None) -> list[list[Hypothesis]]:
        with torch.inference_mode(), torch_threads(self._threads):
            return self._searcher(sources, beam, limit, guide)

    def facts(self) -> dict[str, Any]:
        size = sum(each.numel() for each in self.network.parameters())
        return {"parameters": size, "pieces": len(self.subwords), "copies": self.network.design["copy"]}

    def state(self) -> dict[str, Any]:
        pieces = {"subwords": self.subwords.model, "written": self.written}
        return {
            "kind": "seq2seq",
            "design": self.network.design,
            **pieces,
            "weights": arrays(self.network.state_dict()),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "NetworkTransducer":
        subwords, written, design = Subwords(state["subwords"]), state["written"], state["design"]
        if (
            written.dtype != np.int64
            or written.ndim != 1
            or END not in written
            or not np.isin(written, range(len(subwords))).all()
        ):
            raise ValueError("it writes pieces that it lacks")
        if (
            not 0 <= design["stretch"] < 1e9
            or design["dimensions"] % 2
            or not (design["source_size"] is None or design["source_size"] > 0)
            or (design["copy"] and design["source_size"])
        ):
            raise ValueError("its design is impossible")
        return cls(rebuilt(lambda: EncoderDecoder(design, len(subwords)), state["weights"]), subwords, written)
