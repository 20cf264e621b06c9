"""What a learner is asked to predict, in one form for every kind of label."""

from dataclasses import dataclass

import numpy as np

from textwren.data import Rows, offsets_of, ranges

ONE_OF, ANY_OF, REAL = range(3)


@dataclass
class Targets:
    """A sparse row of wanted outputs for each example.

    `ONE_OF` rows are distributions over three or more labels. `ANY_OF` rows hold the probability of each label on its
    own; two classes are one such output. `REAL` rows hold a number, scaled to mean 0 and spread 1.
    """

    kind: int
    outputs: int
    rows: Rows
    weights: np.ndarray

    @classmethod
    def single(cls, kind: int, values: np.ndarray, weights: np.ndarray) -> "Targets":
        """With one output."""
        count = len(values)
        return cls(kind, 1, Rows.build(np.arange(count + 1), np.zeros(count), values), weights)

    def __len__(self) -> int:
        return len(self.weights)

    def __getitem__(self, chosen: np.ndarray) -> "Targets":
        starts = self.rows.offsets[chosen]
        lengths = self.rows.offsets[chosen + 1] - starts
        entries = ranges(starts, lengths)
        rows = Rows.build(offsets_of(lengths), self.rows.columns[entries], self.rows.values[entries])
        return Targets(self.kind, self.outputs, rows, self.weights[chosen])

    def dense(self) -> np.ndarray:
        return self.rows.matrix(self.outputs).toarray()

    def strata(self) -> np.ndarray:
        """A number for each example, alike for examples that a split should deal out evenly."""
        offsets, columns, values = self.rows
        if self.outputs == 1:
            return self.dense()[:, 0]
        # An example goes with its rarest label.
        sizes = np.bincount(columns, values, self.outputs)
        rarity = np.argsort(np.argsort(-sizes, kind="stable")) + 1
        strata = np.zeros(len(self), np.int64)
        np.maximum.at(strata, np.repeat(np.arange(len(self)), np.diff(offsets)), rarity[columns] * (values >= 0.5))
        return strata
