"""Training `kneser-ney`, `interpolated`, `add-k` and `mle`."""

import numpy as np

from textwren.errors import OptionError
from textwren.memory import budget
from textwren.shallow.counts.estimation import Estimation
from textwren.shallow.counts.smoothing import Smoothing
from textwren.shallow.counts.table import NgramTable
from textwren.text.word_list import BEGIN
from textwren.training.learner import Learner, Problem
from textwren.training.splits import Fold


class CountLearner(Learner):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.words, self.corpus = problem.inputs
        self.kind, self.order, weights = self.settings["model"], self.settings["order"], self.settings["weights"]
        self.memory = budget(self.settings["memory"])
        prune = self.settings["prune"] or [0]
        if prune[0] or prune != sorted(prune) or len(prune) > self.order:
            raise OptionError(
                "--prune takes a count for each order, from 0 for words and never falling, such as 0,0,1. "
                "To leave out rare words, use --min-count."
            )
        self.prune = [0, *prune] + prune[-1:] * (self.order - len(prune))
        self.needs_held_out = self.kind == "interpolated" and not weights
        self.weights = np.full(self.order + 1, 1 / (self.order + 1))
        if weights:
            if len(weights) not in (self.order, self.order + 1) or abs(sum(weights) - 1) > 1e-3:
                raise OptionError(
                    f"--weights takes {self.order} numbers that sum to 1, from words up to {self.order}-grams. "
                    "One more before them is for the uniform distribution, which gives unknown words a chance."
                )
            self.weights = np.array([0, *weights][-self.order - 1 :], float)
        self._final: NgramTable | None = None

    def _smoothing(self, frequencies: np.ndarray, kind: str, is_final: bool) -> Smoothing:
        if kind == "kneser-ney":
            smoothing, failed = Smoothing.kneser_ney(frequencies)
            if failed and is_final:  # and not once for each fold
                self.problem.listener.notice(
                    f"The text is too small or too regular to estimate Kneser-Ney discounts for order "
                    f"{', '.join(map(str, failed))}, so 0.5, 1 and 1.5 are used there."
                )
            return smoothing
        smoothing = Smoothing.plain(self.order, self.settings["k"] * (len(self.words) - 1) if kind == "add-k" else 0)
        if kind == "interpolated":
            # Where a context is unseen, the orders below it share its weight in proportion to their own.
            sums = np.cumsum(self.weights)
            smoothing.shares[:] = np.divide(self.weights, sums, out=np.ones(len(sums)), where=sums > 0)
        return smoothing

    def _estimate(self, rows: np.ndarray, kind: str) -> NgramTable:
        threads, listener = self.settings["threads"], self.problem.listener
        estimation = Estimation(self.words, self.prune, kind == "kneser-ney", self.memory, threads, listener)
        is_final = len(rows) == self.problem.training_rows
        return estimation.run(self.corpus, rows, lambda frequencies: self._smoothing(frequencies, kind, is_final))

    def _fit_weights(self, folds: list[Fold]) -> None:
        """EM. A word comes from the highest order whose context was seen, or is passed down, and so on to order 0."""
        chances, usable = [], []
        for fold in folds:
            table, ids = self._estimate(fold.train, "mle"), self.corpus.take(fold.held).ids
            reach, words = np.roll(table.matches(ids)[1], 1), ids != BEGIN
            orders = [table.logprobs(ids, n) for n in range(1, self.order + 1)]
            chances.append(10.0 ** np.array([np.full(len(ids), -np.log10(len(self.words) - 1)), *orders])[:, words])
            usable.append((np.arange(self.order + 1)[:, None] <= reach + 1)[:, words])
        chance, seen = np.hstack(chances), np.hstack(usable)
        shares = np.append(1.0, np.full(self.order, 0.5))
        for _ in range(200):
            taken = shares[:, None] * seen
            passed = np.cumprod(np.vstack([np.ones(taken.shape[1]), 1 - taken[:0:-1]]), axis=0)[::-1]
            credit = chance * taken * passed
            credit /= credit.sum(axis=0)
            reached = (np.cumsum(credit, axis=0) * seen).sum(axis=1)
            before, shares = shares, (credit.sum(axis=1) + 0.5) / (reached + 1)
            shares[0] = 1
            if abs(shares - before).max() < 1e-4:
                break
        self.weights = shares * np.append(np.cumprod(1 - shares[:0:-1])[::-1], 1)

    def validate(self, folds: list[Fold]) -> list[np.ndarray]:
        if self.needs_held_out:
            self._fit_weights(folds)
        outputs = []
        for fold in folds:
            table, lines = self._estimate(fold.train, self.kind), self.corpus.take(fold.held)
            outputs.append(table.logprobs(lines.ids))
            self._final = table if len(fold.train) == self.problem.training_rows else None
        return outputs

    def finish(self) -> NgramTable:
        if self.kind == "interpolated":
            self.problem.history.append({"weights": self.weights.tolist()})
            shown = ", ".join(f"{weight:.3f}" for weight in self.weights)
            self.problem.listener.report(f"Weights, from the uniform distribution up to {self.order}-grams: {shown}")
        return self._final or self._estimate(np.arange(self.problem.training_rows), self.kind)
