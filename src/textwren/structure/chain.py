"""The chain CRF: partition, marginals and best path.

`transitions[a, b]` is the score of tag `b` after tag `a`, and minus infinity forbids that. Its last row and column
stand for the edges of the sentence.
"""

import math
from typing import Any

import numpy as np

from textwren.data import frozen
from textwren.kernel.compile import helper, keep_apart, kernel
from textwren.kernel.lanes import LANES, larger, load, spread, store

FREE = -1
"""In place of a tag: any will do."""
# Sums are of probabilities, scaled at every word. These floors keep them from reaching 0 or infinity.
_LEAST_SCORE, _LEAST_SHARE = -200.0, 1e-280


@kernel
def workspace(offsets: np.ndarray, tags: int) -> Any:
    """Room for the longest sentence: its emissions, forward sums and backward sums."""
    longest = 1
    for sentence in range(len(offsets) - 1):
        longest = max(longest, offsets[sentence + 1] - offsets[sentence])
    return np.empty((longest, tags)), np.empty((longest, tags)), np.empty((longest, tags))


@helper
def _forward(scores: np.ndarray, fixed: np.ndarray, fixing: bool, links: np.ndarray, work: Any) -> tuple[float, float]:
    """The log partition, and the scale of the last step."""
    keep_apart()
    emissions, alpha, _ = work
    size, total = len(links) - 1, 0.0
    for i in range(len(fixed)):
        emission, here = emissions[i], alpha[i]
        if fixing and fixed[i] != FREE:
            top = scores[i, fixed[i]]
            for b in range(size):
                emission[b] = b == fixed[i]
        else:
            top = scores[i, 0]
            for b in range(size):
                top = max(top, scores[i, b])
            for b in range(size):
                emission[b] = math.exp(max(scores[i, b] - top, _LEAST_SCORE))
        for b in range(size):
            here[b] = 0 if i else links[size, b]
        for a in range(size if i else 0):
            share = alpha[i - 1, a]
            if share:
                for b in range(size):
                    here[b] += share * links[a, b]
        scale = 0.0
        for b in range(size):
            scale += here[b] * emission[b]
        for b in range(size):
            emission[b] /= scale
            here[b] = here[b] * emission[b] * (here[b] * emission[b] > _LEAST_SHARE)
        total += top + math.log(scale)
    scale = 0.0
    for a in range(size):
        scale += alpha[len(fixed) - 1, a] * links[a, size]
    return total + math.log(scale), scale


@helper
def _backward(length: int, scale: float, links: np.ndarray, work: Any, weight: float, pairs: np.ndarray) -> None:
    """After this, `alpha * beta` is each tag's marginal. Adds to `pairs` the transitions' marginals over `links`."""
    keep_apart()
    onward, alpha, beta = work
    size = len(links) - 1
    for a in range(size):
        beta[length - 1, a] = links[a, size] / scale
        pairs[a, size] += weight * alpha[length - 1, a] / scale
    for i in range(length - 1, -1, -1):
        after = onward[i]
        for b in range(size):
            after[b] *= beta[i, b]
        for a in range(size if i else 0):
            total, share = 0.0, weight * alpha[i - 1, a]
            if share:
                for b in range(size):
                    total += links[a, b] * after[b]
                    pairs[a, b] += share * after[b]
            beta[i - 1, a] = total
    for b in range(size):
        pairs[size, b] += weight * onward[0, b]


@helper
def sentence_loss(scores: Any, gold: Any, links: Any, work: Any, gradient: Any, pairs: Any) -> float:
    """Minus the log probability of the gold tags: the log partition of all paths, less that of the paths they allow.

    `links` is `exp(transitions)`. The gradient is the difference of the two marginals: that of the scores is written
    to `gradient`, and that of the transitions, over `links`, is added to `pairs`.
    """
    _, alpha, beta = work
    loss = 0.0
    for weight in (1.0, -1.0):
        partition, scale = _forward(scores, gold, weight < 0, links, work)
        _backward(len(gold), scale, links, work, weight, pairs)
        loss += weight * partition
        for i in range(len(gold)):
            for b in range(len(links) - 1):
                gradient[i, b] = (gradient[i, b] if weight < 0 else 0) + weight * alpha[i, b] * beta[i, b]
    return loss


@kernel
def _losses(scores: Any, offsets: Any, gold: Any, links: Any, gradient: Any, pairs: Any) -> float:
    work, loss = workspace(offsets, len(links) - 1), 0.0
    for sentence in range(len(offsets) - 1):
        start, stop = offsets[sentence], offsets[sentence + 1]
        if start < stop:
            loss += sentence_loss(scores[start:stop], gold[start:stop], links, work, gradient[start:stop], pairs)
    return loss


def loss(scores: np.ndarray, offsets: np.ndarray, gold: np.ndarray, transitions: np.ndarray) -> tuple[float, Any, Any]:
    """The summed loss of some sentences, and its gradients with respect to the scores and to the transitions."""
    links = np.exp(transitions, dtype=np.float64)
    gradient, pairs = np.empty_like(scores), np.zeros_like(links)
    return _losses(scores, offsets, gold, links, gradient, pairs), gradient, (pairs * links).astype(np.float32)


@kernel
def _best_paths(scores: np.ndarray, offsets: np.ndarray, transitions: np.ndarray, path: np.ndarray) -> None:
    size, width = len(transitions) - 1, transitions.shape[1]
    best = np.empty((np.diff(offsets).max(), width), np.float32)
    for sentence in range(len(offsets) - 1):
        start, length = offsets[sentence], offsets[sentence + 1] - offsets[sentence]
        for i in range(length):
            for first in range(0, size, LANES):
                top = spread(-np.inf) if i else load(transitions, size * width + first)
                for a in range(size if i else 0):
                    top = larger(top, spread(best[i - 1, a]) + load(transitions, a * width + first))
                store(best, i * width + first, top)
            for b in range(size):
                best[i, b] += scores[start + i, b]
        # Finding each choice again on the way back is cheaper than keeping all of them.
        tag = size
        for i in range(length - 1, -1, -1):
            after, tag, highest = tag, 0, -np.inf
            for a in range(size):
                score = best[i, a] + transitions[a, after]
                if score > highest:
                    tag, highest = a, score
            path[start + i] = tag


@kernel
def _path_chances(scores: Any, offsets: Any, path: Any, links: Any, chances: Any) -> None:
    work, pairs = workspace(offsets, len(links) - 1), np.zeros_like(links)
    onward, alpha, beta = work
    for sentence in range(len(offsets) - 1):
        start, stop = offsets[sentence], offsets[sentence + 1]
        if start == stop:
            continue
        tags = path[start:stop]
        _backward(len(tags), _forward(scores[start:stop], tags, False, links, work)[1], links, work, 1.0, pairs)
        for i, tag in enumerate(tags):
            chances[0, start + i] = chances[1, start + i] = alpha[i, tag] * beta[i, tag]
            if i and beta[i - 1, tags[i - 1]]:
                chances[1, start + i] = links[tags[i - 1], tag] * onward[i, tag] / beta[i - 1, tags[i - 1]]


class Chain:
    """Decodes scores that have a row for each word and at least a column for each tag.

    `leaning` is added to the transitions in choosing a path, and not in working out probabilities.
    """

    def __init__(self, transitions: np.ndarray, leaning: Any = 0) -> None:
        self._links = np.exp(transitions, dtype=np.float64)
        self._padded = frozen(np.pad((transitions + leaning).astype(np.float32), [(0, 0), (0, LANES)]))

    def best_paths(self, scores: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        path = np.empty(len(scores), np.int32)
        _best_paths(scores, offsets, self._padded, path)
        return path

    def chances(self, scores: np.ndarray, offsets: np.ndarray, path: np.ndarray, starts: Any, ends: Any) -> np.ndarray:
        """For runs of words, the marginal probability that all of a run has the path's tags."""
        chances = np.empty((2, len(path)))  # of each tag alone, and of each tag given the one before it
        _path_chances(scores, offsets, path, self._links, chances)
        sums = np.log(np.maximum(chances[1], _LEAST_SHARE)).cumsum()
        return np.minimum(chances[0, starts] * np.exp(sums[ends - 1] - sums[starts]), 1)
