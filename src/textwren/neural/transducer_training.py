"""Training the encoder-decoder."""

import math
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from textwren.data import Texts, offsets_of
from textwren.neural.encoder_decoder import EncoderDecoder
from textwren.neural.layers import Layout
from textwren.neural.output import NEVER, Sample, inclusion_chances
from textwren.neural.runtime import tensor
from textwren.neural.trainer import NetworkLearner, batches_of_like_size
from textwren.neural.transducer import SPARE_PIECES, NetworkTransducer, Searcher, padded_pieces, source_rows
from textwren.text.swapping import WordSwapper
from textwren.text.word_list import BEGIN, END
from textwren.training.bitext import Bitext
from textwren.training.learner import Problem, Saved

_SMOOTHING = 0.1


class TransducerLearner(NetworkLearner):
    table_speed, worthwhile_gain, training_sample = 2.0, 0.001, 0

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.data: Bitext = problem.inputs
        data, settings, rows = self.data, self.settings, problem.training_rows
        (source_lengths, target_lengths), is_text = data.lengths[:rows].T, isinstance(data.sources, Texts)
        pieces, self.written = int(data.counts.sum()), np.flatnonzero(data.counts)
        # The more text there is, the larger a network it can fill, and the less that can learn it by heart.
        dimensions = settings["dimensions"] or (128 if pieces < 100_000 else 256)
        dropout = float(np.interp(math.log10(pieces), [3, 4, 4.6, 5.6, 7], [0.1, 0.15, 0.25, 0.25, 0.1]))
        self.design = {
            "dimensions": dimensions,
            "layers": settings["layers"],
            "dropout": dropout if settings["dropout"] is None else settings["dropout"],
            "copy": is_text and settings["copy"],
            "source_size": None if is_text else data.sources[0].shape[1],
            "stretch": 1.25 * max(float(((target_lengths - SPARE_PIECES / 2) / source_lengths).max()), 1),
        }
        self.adam_rate, self.halved = 0.003 if dimensions <= 128 else 0.002, dimensions > 128
        self.batch_pieces = (settings["batch_size"] or 0) * pieces / rows or int(np.clip(pieces // 80, 100, 1200))
        steps = math.ceil(pieces / self.batch_pieces)
        self.least_epochs, self.most_epochs = min(math.ceil(3000 / steps), 60), 80
        self.default_patience = int(np.clip(900 // steps, 3, 12))
        self.inclusion = inclusion_chances(data.counts, data.counts > 0)
        pairs = zip(data.sources[:rows], data.targets[:rows], strict=True)
        self.swapper = WordSwapper(pairs) if self.design["copy"] else None

    def build(self) -> nn.Module:
        network = EncoderDecoder(self.design, len(self.data.subwords))
        network.start_from(self.data.counts)
        return network

    def batches(self, rows: np.ndarray, random: np.random.Generator) -> list[Any]:
        lengths = self.data.lengths[rows].max(axis=1)
        size = self.batch_pieces * lengths.sum() / self.data.lengths[rows, 1].sum()
        return batches_of_like_size(rows, lengths, size, random, 0.05)

    def _sources(self, rows: np.ndarray) -> list[Any]:
        sources = self.data.sources
        return list(sources[rows]) if isinstance(sources, Texts) else [sources[row] for row in rows]

    def _encoded(self, sources: Any) -> list[Any]:
        return sources if self.design["source_size"] else self.data.subwords.encode(sources)

    def loss(self, network: Any, rows: np.ndarray) -> Tensor:
        """One softmax over the vocabulary and the source's places. Any way to the wanted piece counts."""
        pairs, device = list(zip(self._sources(rows), self.data.targets[rows], strict=True)), self.device
        if self.swapper:
            random = np.random.default_rng(int(torch.randint(2**62, ())))
            pairs = [self.swapper.swapped(*pair, random) for pair in pairs]
        sources, targets = zip(*pairs, strict=True)
        source_lengths, read = source_rows(self._encoded(sources))
        lengths, wanted = source_rows(self.data.subwords.encode(targets))
        source, target, given = Layout(source_lengths, device), Layout(lengths, device), np.roll(wanted, 1)
        given[given == END] = BEGIN
        sample = Sample(network, given if network.intake else np.append(given, read), wanted, self.inclusion)
        vectors, source_vectors = sample.given.split([len(given), len(sample.given) - len(given)])
        memory = network.encode(tensor(read, device) if network.intake else source_vectors, source)
        predictions = network.decode(vectors, target, memory)
        true, rivals = sample.scores(predictions)
        right = every = true.masked_fill(tensor(self.inclusion[wanted] == 0, device), NEVER)[:, None]
        if network.copy_keys:
            offered = padded_pieces(read, source)[target.owners]
            copies = network.copy_scores(predictions, target, memory, offered == given[:, None])
            differs = tensor(offered != wanted[:, None], device)
            right, every = (torch.cat([right, each], dim=1) for each in (copies.masked_fill(differs, NEVER), copies))
        total = torch.logaddexp(every.logsumexp(dim=1), rivals.logsumexp(dim=1))
        return (total - torch.lerp(right.logsumexp(dim=1), sample.mean_score(predictions), _SMOOTHING)).mean()

    def outputs(self, network: Any, rows: np.ndarray) -> Any:
        """The greedy outputs' pieces, end to end."""
        found = [
            own[0].ids for own in Searcher(network, self.written)(self._encoded(self._sources(rows)), 1, None, None)
        ]
        return {
            "offsets": offsets_of(list(map(len, found))),
            "pieces": np.fromiter(chain.from_iterable(found), np.int64),
        }

    def scorer(self, network: Any) -> Saved:
        return NetworkTransducer(network, self.data.subwords, self.written)
