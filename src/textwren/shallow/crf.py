"""The linear tagger: a CRF over feature templates, learned by AdaGrad with dropout of features."""

import math
import time
from typing import Any

import numpy as np

from textwren.data import cuts, frozen, offsets_of
from textwren.kernel.compile import helper, kernel
from textwren.kernel.hashing import STEP, mix
from textwren.kernel.lanes import LANES, load, prefetch, spread, store
from textwren.kernel.rows import add_row
from textwren.structure.chain import sentence_loss, workspace
from textwren.text.templates import check_templates, default_templates, feature_keys, of_word_alone, word_columns
from textwren.text.tokenizer import Tokenizer
from textwren.text.vocabulary import Vocabulary, check_slots, find
from textwren.training.learner import Problem
from textwren.training.loop import EpochLearner, Run
from textwren.training.tagging import Marked, TagScorer

_MOST_WEIGHTS, _BLOCK_WORDS = 1 << 26, 128
_NEGLIGIBLE_ERROR, _NEGLIGIBLE_WEIGHT = 1e-3, 0.02
_LARGEST = np.iinfo(np.int16).max


def _width(tags: int) -> int:
    return -(-tags // LANES) * LANES


@helper
def _add_rows(features: np.ndarray, weights: np.ndarray, unit: float, scores: np.ndarray) -> None:
    width = weights.shape[1]
    for word in range(len(features)):
        for feature in features[min(word + 2, len(features) - 1)]:
            prefetch(weights, feature * width)
            prefetch(weights, feature * width + width - 1)
        for first in range(0, width, LANES):
            total = spread(0)
            for feature in features[word]:
                total += load(weights, feature * width + first)
            store(scores, word * width + first, total * spread(unit))


@kernel
def _scores(features: np.ndarray, weights: np.ndarray, unit: float) -> np.ndarray:
    scores = np.empty((len(features), weights.shape[1]), np.float32)
    _add_rows(features, weights, unit, scores)
    return scores


@kernel
def _add_scores(offsets: Any, numbers: Any, marks: Any, columns: Any, templates: Any, model: Any, out: Any) -> None:
    """From words to scores, a few sentences at a time, so that their keys and features never leave the cache."""
    slots, weights, unit = model
    first = 0
    for stop in range(1, len(offsets)):
        if offsets[stop] - offsets[first] < _BLOCK_WORDS and stop < len(offsets) - 1:
            continue
        start, end = offsets[first], offsets[stop]
        keys = feature_keys(offsets[first : stop + 1] - start, numbers[start:end], marks[start:end], columns, templates)
        features, first = np.empty(keys.shape, np.uint32), stop
        find(slots, keys.reshape(-1), features.reshape(-1), np.int64(0), keys.size)
        scores = _scores(features, weights, unit)
        add_row(out, start * out.shape[1], scores, np.int64(0), scores.size, 1)


@kernel
def _learn(order: Any, offsets: Any, features: Any, tags: Any, model: Any, constraints: Any, settings: Any) -> float:
    """A step for each sentence. A feature's weights share one sum of squared gradients.

    Each step also goes into `means`, by the share of the epoch that is left, which makes them the epoch's mean weights.
    """
    weights, means, squares, transitions, transition_squares = model
    rate, dropout, is_crf, seed, left, pace = settings
    size, width, state = len(transitions) - 1, weights.shape[1], mix(np.uint64(seed))
    work, loss = workspace(offsets, size), 0.0
    scores, gradient = np.zeros((len(work[0]), width), np.float32), np.zeros((len(work[0]), width), np.float32)
    kept, pairs = np.empty((len(scores), features.shape[1]), np.uint32), np.zeros((size + 1, size + 1))
    links = np.exp(transitions + constraints * 1.0) if is_crf else np.ones_like(pairs)
    for count, sentence in enumerate(order):
        start, length = offsets[sentence], offsets[sentence + 1] - offsets[sentence]
        if not length:
            continue
        for word in range(length):
            for k in range(features.shape[1]):
                state += STEP
                kept[word, k] = features[start + word, k] * (np.uint32(mix(state)) >= dropout * 2**32)
        _add_rows(kept[:length], weights, 1 / (1 - dropout), scores)
        loss += sentence_loss(scores, tags[start : start + length], links, work, gradient, pairs)
        for word in range(length):
            error = np.float32(0)
            for b in range(size):
                error += gradient[word, b] ** 2
            for feature in kept[word, : features.shape[1] * (error > _NEGLIGIBLE_ERROR**2)]:
                if feature:
                    squares[feature] += error
                    step = spread(-rate / math.sqrt(squares[feature]))
                    for first in range(0, width, LANES):
                        at = feature * width + first
                        change = step * load(gradient, word * width + first)
                        store(weights, at, load(weights, at) + change)
                        store(means, at, load(means, at) + change * spread(left - count * pace))
        if is_crf and (count % 8 == 7 or count == len(order) - 1):  # not after every sentence: exp is costly
            for a in range(size + 1):
                for b in range(size + 1):
                    slope, pairs[a, b] = pairs[a, b] * links[a, b], 0
                    transition_squares[a, b] += slope**2
                    transitions[a, b] -= rate * slope / math.sqrt(transition_squares[a, b])
                    links[a, b] = math.exp(transitions[a, b] + constraints[a, b])
    return loss


class FeatureScorer(TagScorer):
    """Weights are 16-bit multiples of `unit`. Row 0 is for unknown features."""

    def __init__(self, state: dict[str, Any]) -> None:
        self._state, self.lists, self.transitions = state, state["lists"], state["transitions"]
        self._tokenizer, self._unit = Tokenizer(**state["tokenizer"]), float(state["unit"])
        self._weights, self._slots, self._size = (
            frozen(state["weights"]),
            frozen(state["slots"]),
            len(self.transitions) - 1,
        )
        if self._weights.dtype != np.int16 or self._weights.shape[1:] != (_width(self._size),):
            raise ValueError("its weights have the wrong shape")
        if not math.isfinite(self._unit):
            raise ValueError("its weights aren't all numbers")
        check_slots(self._slots, len(self._weights))
        check_templates(templates := state["templates"])
        self._alone, self._in_context = templates[of_word_alone(templates)], templates[~of_word_alone(templates)]

    def state(self) -> dict[str, Any]:
        return self._state

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "FeatureScorer":
        return cls(state)

    def facts(self) -> dict[str, Any]:
        return {"features": len(self._weights) - 1}

    def scores(self, marked: Marked) -> np.ndarray:
        sentences, marks = marked
        columns, count = word_columns(sentences, self._tokenizer), len(sentences.words)

        def total(offsets: np.ndarray, numbers: np.ndarray, marks: np.ndarray, templates: Any, out: np.ndarray) -> Any:
            _add_scores(
                offsets, numbers, marks, columns, frozen(templates), (self._slots, self._weights, self._unit), out
            )
            return out

        if count < 100:
            templates, scores = self._state["templates"], np.zeros((len(marks), self._weights.shape[1]), np.float32)
        else:  # what depends on the word alone is added up once for each distinct word
            each, alone = np.arange(count, dtype=np.int32), np.zeros((count, self._weights.shape[1]), np.float32)
            total(
                np.append(np.arange(0, count, _BLOCK_WORDS), count),
                each,
                np.zeros((count, 0), np.uint8),
                self._alone,
                alone,
            )
            templates, scores = self._in_context, alone.take(sentences.numbers, axis=0)
        return total(sentences.offsets, sentences.numbers, marks, templates, scores)[:, : self._size]


class FeatureLearner(EpochLearner):
    default_patience, worthwhile_gain = 3, 0.0001

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        marked, (self.scheme, spans, missing, _) = problem.inputs, problem.targets
        self.offsets, self.tags = marked.sentences.offsets, self.scheme.tags(spans, missing)
        self.tokenizer, self.templates = Tokenizer(), default_templates(marked.marks.shape[1] > 0)
        columns, vocabulary = word_columns(marked.sentences, self.tokenizer), Vocabulary()
        self.features = np.empty((len(self.tags), len(self.templates)), np.uint32)
        for start, stop in cuts(self.offsets, 1 << 14):
            part, places = marked.take(np.arange(start, stop))
            keys = feature_keys(
                part.sentences.offsets, part.sentences.numbers, part.marks, columns, frozen(self.templates)
            )
            self.features[places] = vocabulary.add(keys.ravel()).reshape(keys.shape)
        # The commonest come first, to share cache lines. With very many tags, there is no room for the rarest.
        counts = np.bincount(self.features[: self.offsets[problem.training_rows]].ravel(), minlength=vocabulary.size)
        most = min((counts >= (self.settings["min_count"] or 1)).sum(), _MOST_WEIGHTS // _width(self.scheme.size))
        kept, numbers = np.argsort(-counts, kind="stable")[:most], np.zeros(vocabulary.size, np.uint32)
        numbers[kept] = np.arange(1, len(kept) + 1)
        self.keys, self.features = vocabulary.keys[kept], numbers[self.features]
        self.dropout = self.settings["dropout"]
        if self.dropout is None:  # a word's own features say more of its part of speech than of whether it is a name
            self.dropout = 0.25 if self.scheme.is_plain else 0.4
        self.least_epochs = min(30, 1 + 2000 // problem.training_rows)

    def start(self, rows: np.ndarray) -> Run:
        return _FeatureRun(self, rows)


class _FeatureRun(Run):
    def __init__(self, learner: FeatureLearner, rows: np.ndarray) -> None:
        self.learner, self.rows, self.constraints = learner, rows, learner.scheme.constraints()
        count = len(learner.keys) + 1
        self.model = {
            "weights": np.zeros((count, _width(learner.scheme.size)), np.float32),
            "means": np.zeros((count, _width(learner.scheme.size)), np.float32),
            "squares": np.full(count, 0.3, np.float32),
            "transitions": np.zeros_like(self.constraints),
            "transition_squares": np.ones_like(self.constraints),
        }

    def epoch(self, number: int, deadline: float) -> float:
        learner, settings = self.learner, self.learner.settings
        random = np.random.default_rng([settings["seed"], number])
        order, loss, words = random.permutation(self.rows), 0.0, 0
        self.model["means"][:] = self.model["weights"]
        sizes = offsets_of(np.diff(learner.offsets)[order])
        for start, stop in cuts(sizes, 1 << 16):
            steps = float(settings["learning_rate"]), float(learner.dropout), settings["head"] == "crf"
            loss += _learn(
                order[start:stop], learner.offsets, learner.features, learner.tags, tuple(self.model.values()),
                self.constraints, (*steps, int(random.integers(2**62)), 1 - start / len(order), 1 / len(order)),
            )  # fmt: skip
            words = sizes[stop]
            learner.problem.listener.progress(f"Epoch {number}", stop, len(order))
            if time.monotonic() > deadline:
                break
        return loss / max(int(words), 1)

    def outputs(self, rows: np.ndarray) -> Any:
        features = self.learner.features[self.learner.problem.inputs.sentences.positions(rows)]
        scores = _scores(features, self.model["means"], 1.0)[:, : self.learner.scheme.size]
        return {"scores": scores.copy(), "transitions": self.model["transitions"].copy()}

    def snapshot(self, to_resume: bool = False) -> dict[str, Any]:
        return {name: each.copy() for name, each in self.model.items() if to_resume or name in ("means", "transitions")}

    def restore(self, snapshot: dict[str, Any]) -> None:
        self.model |= {name: each.copy() for name, each in snapshot.items()}

    def scorer(self) -> FeatureScorer:
        learner, weights = self.learner, self.model["means"]
        sizes = np.maximum(weights.max(axis=1), -weights.min(axis=1))
        kept, unit = np.flatnonzero(sizes > _NEGLIGIBLE_WEIGHT), float(sizes.max() or 1) / _LARGEST
        vocabulary = Vocabulary(2 * len(kept))  # half of all lookups miss, and those end sooner in a sparse table
        vocabulary.add(learner.keys[kept - 1])
        return FeatureScorer({
            "kind": "tag-features", "tokenizer": learner.tokenizer.state(),
            "lists": learner.problem.inputs.marks.shape[1], "templates": learner.templates, "unit": unit,
            "slots": vocabulary.slots, "transitions": self.model["transitions"],
            "weights": np.rint(weights[np.append(0, kept)] / unit).astype(np.int16),
        })  # fmt: skip
