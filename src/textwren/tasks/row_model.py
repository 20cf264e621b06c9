"""What the tasks share whose inputs are whole texts or the rows of a matrix."""

import zlib
from collections.abc import Callable
from typing import Any

import numpy as np

from textwren.data import Texts
from textwren.errors import DataError
from textwren.tasks.inputs import as_inputs, chunks, count, packed
from textwren.tasks.model import Model
from textwren.text.tokenizer import Tokenizer
from textwren.threads import thread_map
from textwren.training.learner import Problem


class RowModel(Model):
    def _groups(self, problem: Problem) -> tuple[np.ndarray, np.ndarray]:
        groups = _duplicates(problem.inputs, problem.settings["threads"])
        return groups, np.zeros(len(groups), np.int8) if problem.targets is None else problem.targets.strata()

    def _map(self, function: Callable[[Any], Any], values: Any) -> list[Any]:
        """Apply a function of packed inputs to runs of them, on the threads if they are many."""
        self._check_fitted()
        inputs, width = values if isinstance(values, Texts) else as_inputs(values), self._scorer.width
        if not count(inputs):
            return []
        given = None if isinstance(inputs, list | Texts) else inputs.shape[1]
        if given != width:
            kinds = [f"a matrix of {columns} columns" if columns else "texts" for columns in (width, given)]
            raise DataError(f"This model was trained on {kinds[0]}, and was given {kinds[1]}.")
        if width:
            return [function(inputs[start : start + 4096]) for start in range(0, count(inputs), 4096)]
        runs = chunks(inputs)
        return list(thread_map(lambda run: function(packed(run)), runs, self._threads_for(runs)))

    def _each(self, function: Callable[[Any], list[Any]], values: Any) -> list[Any]:
        """`_map`, with an item for each input. A bare string is one input."""
        return [item for part in self._map(function, [values] if isinstance(values, str) else values) for item in part]


def joined_inputs(parts: list[Any]) -> Any:
    inputs = [part.texts for part in parts]
    if len({None if isinstance(each, Texts) else each.shape[1] for each in inputs}) > 1:
        raise DataError("The dev inputs must be of the same kind and width as the training inputs.")
    if len(inputs) == 1 or isinstance(inputs[0], Texts):
        return inputs[0] if len(inputs) == 1 else Texts.join(inputs)
    from scipy import sparse

    stacked = sparse.vstack(list(map(sparse.csr_array, inputs)), format="csr")
    return stacked.toarray() if isinstance(inputs[0], np.ndarray) else stacked


def _duplicates(inputs: Any, threads: int) -> np.ndarray:
    """A number for each row, the same for duplicates. Letter case and spacing don't tell texts apart."""
    if isinstance(inputs, Texts):
        return np.concatenate(list(thread_map(Tokenizer().fingerprints, chunks(inputs), threads)))
    if isinstance(inputs, np.ndarray):
        return np.array([zlib.crc32(row.tobytes()) for row in inputs])
    return inputs @ np.random.default_rng(0).random(inputs.shape[1])
