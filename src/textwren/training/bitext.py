"""The contract between `Seq2Seq` and its learner."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from textwren.data import Texts
from textwren.structure.search import Hypothesis, Stepper
from textwren.text.subwords import Subwords
from textwren.training.learner import Saved

MOST_PIECES = 1000
"""In a source or a target. Attention costs the product of their lengths."""

Guide = Callable[[Stepper, Any, np.ndarray], tuple[Stepper, Any]]
"""Changes a search. It is given the stepper, its first state, and for each source the piece that each column means."""


class Bitext(NamedTuple):
    subwords: Subwords
    sources: Texts | tuple[np.ndarray, ...]
    """Marked texts, or a matrix for each."""
    targets: Texts
    lengths: np.ndarray
    """A row for each pair: the pieces or vectors of its source, and the pieces of its target."""
    counts: np.ndarray
    """How often the training targets have each piece."""


class Transducer(Saved):
    """A trained encoder-decoder."""

    subwords: Subwords
    source_size: int | None
    """The size of a source's vectors, if it takes those and not text."""

    @abstractmethod
    def search(self, sources: list[Any], beam: int, limit: int | None, guide: Guide | None) -> list[list[Hypothesis]]:
        """From lists of pieces or from matrices. Scores are natural logarithms."""
