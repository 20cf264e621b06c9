"""The output layer of networks that write: one table holds the words' vectors for both input and output."""

import numpy as np
import torch
from torch import Tensor, nn

from textwren.neural.layers import read_rows, table
from textwren.neural.runtime import tensor

INPUT_SCALE = 8.0
"""Vectors are short enough to give moderate scores at the output, and are lengthened for the input."""
NEVER = -1e4
_SAMPLES = 768


class WordOutput(nn.Module):
    """A word's score is its bias plus its vector's product with the network's prediction."""

    def __init__(self, words: int, size: int) -> None:
        super().__init__()
        self.words, self.bias = table(words, size, 0.04), nn.Parameter(torch.zeros(words))

    @torch.no_grad()
    def start_from(self, counts: np.ndarray) -> None:
        self.bias.copy_(torch.tensor(np.log((counts + 1) / counts.sum())))


def inclusion_chances(counts: np.ndarray, possible: np.ndarray) -> np.ndarray:
    """Each word's chance to be sampled in a step: certain for the commonest, and for all of a small vocabulary."""
    weights = (counts + 1.0) ** 0.75 * possible
    chances = weights / weights.sum()
    for _ in range(30):
        weights *= _SAMPLES / chances.sum()
        weights = np.minimum(weights, 1e9)
        chances = np.minimum(weights, 1)
    return chances.astype(np.float32)


class Sample:
    """A sampled softmax, for one step. Each sampled word stands for as many as it was unlikely to be picked."""

    def __init__(self, output: WordOutput, given: np.ndarray, wanted: np.ndarray, chances: np.ndarray) -> None:
        sampled, device = np.flatnonzero(torch.rand(len(chances)).numpy() < chances), output.words.device
        vectors, places = read_rows(output.words, np.concatenate([given, wanted, sampled]))
        parts = vectors.index_select(0, tensor(places, device)).split([len(given), len(wanted), len(sampled)])
        self.given, self._wanted, self._rivals = parts
        self._wanted_bias, self._rival_bias = (output.bias[tensor(each, device)] for each in (wanted, sampled))
        self._weights = -tensor(np.log(chances[sampled]), device)
        hits = np.flatnonzero(sampled[found := np.searchsorted(sampled[:-1], wanted)] == wanted)
        self._hits = tensor(hits, device), tensor(found[hits], device)

    def scores(self, predictions: Tensor) -> tuple[Tensor, Tensor]:
        """Of each wanted word, and of its rivals."""
        rivals = torch.addmm(self._rival_bias + self._weights, predictions, self._rivals.T).float()
        with torch.no_grad():  # the true word isn't its own rival
            rivals[self._hits] = NEVER
        return (predictions * self._wanted).sum(dim=1) + self._wanted_bias, rivals

    def mean_score(self, predictions: Tensor) -> Tensor:
        """Of the sampled words, for smoothing the labels."""
        return (predictions * self._rivals.mean(dim=0)).sum(dim=1) + self._rival_bias.mean()
