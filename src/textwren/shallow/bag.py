"""`bag`: the average of a text's word, n-gram and subword embeddings, under a linear output."""

import math
import time
from typing import Any

import numpy as np

from textwren.data import Rows, frozen
from textwren.kernel.compile import kernel
from textwren.kernel.lanes import LANES, load, prefetch, spread, store, total
from textwren.kernel.rows import add_row, sum_rows
from textwren.shallow.losses import LOGISTIC, SQUARED, row_loss
from textwren.shallow.recipes import choose_features
from textwren.shallow.sparse_scorer import SparseScorer
from textwren.text.features import Features
from textwren.text.ngrams import AVERAGE, PRESENCE
from textwren.threads import thread_map
from textwren.training.learner import Problem, Scorer
from textwren.training.loop import EpochLearner, Run
from textwren.training.targets import ONE_OF, REAL

_MOST_WEIGHTS = 1 << 26
_BLOCK_ROWS, _WINDOW_ROWS = 64, 1 << 18
_RATE, _OUTPUT_RATE = 1.5, 0.5
_SUBWORD_WEIGHT = 0.2


@kernel
def _visit(
    x: Rows, order: np.ndarray, targets: Rows, weights: np.ndarray, loss: int, joint: bool, layers: Any, rate: float,
    out: np.ndarray,
) -> float:  # fmt: skip
    """Score the rows into `out` or, if that is empty, learn from them and return the sum of their losses.

    Each embedding's step shrinks with the gradients that it has seen (AdaGrad), so no step can be large, and no
    schedule has to fit the data. Threads share the layers with no locks.
    """
    embeddings, output, bias, embedding_sums, output_sums = layers
    outputs, size = output.shape
    hidden, back = np.empty(size, np.float32), np.empty(size, np.float32)
    scores, slopes, losses = np.empty(outputs), np.empty(2 * outputs), 0.0
    for position in range(len(order)):
        row, ahead = order[position], order[min(position + 1, len(order) - 1)]
        start, end = x.offsets[row], x.offsets[row + 1]
        for j in range(x.offsets[ahead], min(x.offsets[ahead + 1], x.offsets[ahead] + 64)):
            prefetch(embeddings, x.columns[np.uint64(j)] * size)
            prefetch(embedding_sums, x.columns[np.uint64(j)])
        sum_rows(embeddings, x, row, hidden, np.int64(0))
        back[:] = 0
        for k in range(outputs):
            sums = spread(0)
            for d in range(0, size, LANES):
                sums += load(output, k * size + d) * load(hidden, d)
            scores[k] = total(sums) + bias[k]
        if len(out):
            for k in range(outputs):
                out[position, k] = scores[k]
            continue
        losses += weights[row] * row_loss(loss, joint, 1.0, scores, targets, row, slopes)
        for k in range(outputs):
            slope = np.float32(slopes[k] * weights[row])
            if abs(slope) < 1e-3:
                continue
            output_sums[k] += slope * slope
            step = -_OUTPUT_RATE * slope / math.sqrt(output_sums[k])
            bias[k] += step
            for d in range(0, size, LANES):
                store(back, d, load(back, d) + load(output, k * size + d) * spread(slope))
                store(output, k * size + d, load(output, k * size + d) + load(hidden, d) * spread(step))
        square = np.float32(0)
        for d in range(size):
            square += back[d] * back[d]
        if square == 0:
            continue
        for j in range(start, end):
            column, value = x.columns[np.uint64(j)], x.values[np.uint64(j)]
            seen = embedding_sums[column] + square * value * value
            embedding_sums[column] = seen
            step = -rate * value / math.sqrt(seen + np.float32(2) * value * value + np.float32(1e-30))
            add_row(embeddings, column * size, back, np.int64(0), size, step)
    return losses


class BagScorer(Scorer):
    """Keeps the embeddings, so that training can go on, and predicts from their product with the output layer."""

    def __init__(self, features: Features, embeddings: np.ndarray, output: np.ndarray, bias: np.ndarray) -> None:
        self.features, self.embeddings, self.output, self.bias = features, embeddings, output, bias
        weights = np.einsum("fd,kd->fk", embeddings, output, optimize=True)
        self.folded = SparseScorer.of(features.extractor, features.lengths, weights, bias)
        self.outputs = self.folded.outputs

    def scores(self, inputs: Any) -> np.ndarray:
        return self.folded.scores(inputs)

    def best(self, text: str, boundary: float) -> int:
        return self.folded.best(text, boundary)

    def evidence(self, inputs: Any, directions: np.ndarray) -> Any:
        return self.folded.evidence(inputs, directions)

    def facts(self) -> dict[str, Any]:
        return {**self.folded.facts(), "dimensions": self.output.shape[1]}

    def state(self) -> dict[str, Any]:
        layers = {"embeddings": self.embeddings, "output": self.output, "bias": self.bias}
        return {"kind": "bag", "features": self.features.state(), **layers}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "BagScorer":
        return cls(Features.from_state(state["features"]), state["embeddings"], state["output"], state["bias"])


class BagLearner(EpochLearner):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        outputs, self.earlier = problem.targets.outputs, problem.init
        size = self.settings["dimensions"] or min(64, max(16, outputs))
        self.size = self.earlier.scorer.output.shape[1] if self.earlier else -(-size // LANES) * LANES
        kept = self.earlier.scorer.features if self.earlier else None
        self.features = choose_features(problem, PRESENCE, AVERAGE, _SUBWORD_WEIGHT, _MOST_WEIGHTS // self.size, kept)
        self.x = self.features.rows(problem.inputs, self.settings["threads"], problem.listener)
        # Little data needs many epochs before its held-out score means anything.
        self.least_epochs = min(self.most_epochs, -(-3000 // problem.training_rows))

    def start(self, rows: np.ndarray) -> Run:
        return _BagRun(self, rows)


class _BagRun(Run):
    def __init__(self, learner: BagLearner, rows: np.ndarray) -> None:
        self.learner, self.rows = learner, rows
        random = np.random.default_rng(learner.settings["seed"])
        count, outputs, size = len(learner.features.keys), learner.problem.targets.outputs, learner.size
        # Embeddings start at zero, so a feature that was seldom seen adds little.
        embeddings, bias = np.zeros((count, size), np.float32), np.zeros(outputs, np.float32)
        output = random.standard_normal((outputs, size), np.float32)
        output /= np.linalg.norm(output, axis=1, keepdims=True)
        if earlier := learner.earlier:
            embeddings[: len(earlier.scorer.embeddings)] = earlier.scorer.embeddings
            embeddings = learner.features.unfolded(embeddings, len(earlier.scorer.embeddings))
            output, bias = earlier.carry(earlier.scorer.output, output), earlier.carry(earlier.scorer.bias, bias)
        self.layers = embeddings, output, bias, np.zeros(count, np.float32), np.ones(outputs, np.float32)

    def _visit(self, order: np.ndarray, out: np.ndarray) -> float:
        learner, targets = self.learner, self.learner.problem.targets
        loss = SQUARED if targets.kind == REAL else LOGISTIC
        rate = np.float32(learner.settings["learning_rate"] or _RATE)
        return _visit(
            learner.x,
            frozen(order),
            targets.rows,
            targets.weights,
            loss,
            targets.kind == ONE_OF,
            self.layers,
            rate,
            out,
        )

    def _shuffled(self, random: np.random.Generator) -> np.ndarray:
        """Shuffle short runs of rows, then the rows within a window, so that rows on disk are read in runs."""
        runs = random.permutation(-(-len(self.rows) // _BLOCK_ROWS))
        order = (runs[:, None] * _BLOCK_ROWS + np.arange(_BLOCK_ROWS)).ravel()
        order = self.rows[order[order < len(self.rows)]]
        for start in range(0, len(order), _WINDOW_ROWS):
            random.shuffle(order[start : start + _WINDOW_ROWS])
        return order

    def epoch(self, number: int, deadline: float) -> float:
        problem, threads = self.learner.problem, self.learner.settings["threads"]
        order = self._shuffled(np.random.default_rng([problem.settings["seed"], number]))
        parts = np.array_split(order, threads * -(-len(self.rows) // (4096 * threads)))
        nothing, losses = np.empty((0, 0), np.float32), 0.0
        in_time = (part for index, part in enumerate(parts) if not index or time.monotonic() < deadline)
        for done, loss in enumerate(thread_map(lambda part: self._visit(part, nothing), in_time, threads), 1):
            problem.listener.progress(f"Epoch {number}", done, len(parts))
            losses += loss
        return losses / sum(map(len, parts[:done]))

    def outputs(self, rows: np.ndarray) -> np.ndarray:
        out = np.empty((len(rows), self.learner.problem.targets.outputs), np.float32)
        self._visit(np.ascontiguousarray(rows), out)
        return out

    def snapshot(self, to_resume: bool = False) -> dict[str, Any]:
        return {"layers": [layer.copy() for layer in self.layers]}

    def restore(self, snapshot: dict[str, Any]) -> None:
        for layer, saved in zip(self.layers, snapshot["layers"], strict=True):
            layer[:] = saved

    def scorer(self) -> Scorer:
        features, (embeddings, output, bias, _, _) = self.learner.features, self.layers
        folded = Features(features.extractor, features.keys, features.lengths, None)
        return BagScorer(folded, features.expansion @ embeddings, output, bias)
