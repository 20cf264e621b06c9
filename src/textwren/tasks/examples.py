"""Labelled examples, from a file or from Python."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from textwren.data import Texts, as_text, is_missing
from textwren.errors import DataError
from textwren.formats.streams import StrPath
from textwren.formats.table import Columns
from textwren.options.declare import checked
from textwren.options.reading import LabelledReadOptions
from textwren.progress import Listener
from textwren.tasks.inputs import as_inputs, as_list, check_paired, chunks, count, joined, notice_skipped


@dataclass
class Examples:
    """Texts (or the rows of a matrix) with their labels. `fit` and `evaluate` take one in place of two lists."""

    texts: Any
    labels: list[Any]
    weights: np.ndarray | None = None
    columns: Columns | None = None
    label_table: list[Any] | None = None
    """The columns' names, if the labels came as a matrix with a column for each."""
    pair: bool = False
    """Whether each row is two sentences, to be compared."""
    lines: np.ndarray | None = None
    """Where each row was: its line in a file, or its index in what the caller passed."""

    def __len__(self) -> int:
        return len(self.labels)


def read_examples(
    path: StrPath,
    *,
    numeric: bool = False,
    pair: bool = False,
    remembered: Columns | None = None,
    training: bool = True,
    listener: Listener | None = None,
    **options: Any,
) -> Examples:
    """Read labelled texts in any format, as `textwren train` does. Large files are kept on disk.

    `numeric` reads the labels as numbers, for a `Regressor`, and `pair` two text columns as a pair.
    The options are those of the command line:
    `text_column`, `label_column`, `label_separator`, `weight_column`, `format`, `header`, `encoding` and `sheet`.
    """
    from textwren.formats.examples import open_examples

    listener, reading = listener or Listener(), checked(LabelledReadOptions, options)
    labels: list[Any] = []
    weights: list[np.ndarray] = []
    lines: list[np.ndarray] = []
    with open_examples(
        path, reading, listener, numeric=numeric, pair=pair, remembered=remembered, training=training
    ) as reader:

        def batches() -> Iterator[Texts]:
            for batch in reader:
                labels.extend(batch.labels)
                weights.append(np.array(batch.weights or []))
                lines.append(np.array(batch.lines))
                listener.progress("Reading", len(labels))
                yield Texts.pack(joined(batch.fields))

        texts = Texts.join(batches())
    given = np.concatenate(weights) if reading.weight_column else None
    return Examples(texts, labels, given, reader.columns, pair=pair, lines=np.concatenate(lines))


def as_examples(texts: Any, labels: Any, weights: Any, listener: Listener, training: bool = True) -> Examples:
    """Check what a caller passed. Rows with no label, or in training with no text, are left out with a notice."""
    if isinstance(texts, Examples) and labels is None:
        return texts if weights is None else replace(texts, weights=_row_weights(weights, len(texts)))
    if labels is None:
        raise DataError("Give the texts and their labels, or the result of textwren.read_examples(path).")
    texts = as_list(texts, "texts") if isinstance(texts, Iterator) or getattr(texts, "ndim", 0) == 1 else texts
    pair = isinstance(texts, list | tuple) and all(type(row) is tuple and len(row) == 2 for row in texts)
    inputs, label_table = texts if isinstance(texts, Texts) else as_inputs(texts), None
    if hasattr(labels, "toarray"):
        labels = labels.toarray()
    shape: Any = getattr(labels, "shape", ())
    if len(shape) == 2 and shape[1] > 1 and np.asarray(labels).dtype.kind in "biuf":
        label_table = list(getattr(labels, "column_names", getattr(labels, "columns", range(shape[1]))))
    labels = as_list(labels, "labels")
    check_paired(count(inputs), "texts", len(labels), "labels")
    if weights is not None:
        weights = _row_weights(weights, len(labels))

    problems = {"no label": [row for row, label in enumerate(labels) if is_blank(label)]}
    if training and isinstance(inputs, list):
        problems["no text"] = [row for row, text in enumerate(map(as_text, inputs)) if not text or text.isspace()]
    for problem, rows in problems.items():
        notice_skipped(rows, problem, listener)
    if isinstance(inputs, list):
        inputs = Texts.join(map(Texts.pack, chunks(inputs)))
    kept = np.delete(np.arange(len(labels)), [row for rows in problems.values() for row in rows])
    if len(kept) < len(labels):
        inputs, labels, weights = (
            inputs[kept],
            [labels[row] for row in kept],
            None if weights is None else weights[kept],
        )
    if not labels:
        raise DataError("There is no row with both a text and a label.")
    return Examples(inputs, labels, weights, None, label_table, pair and isinstance(inputs, Texts), kept)


def _row_weights(given: Any, rows: int) -> np.ndarray:
    with contextlib.suppress(TypeError, ValueError):
        weights = np.array(as_list(given, "row weights"), np.float64)
        if weights.shape == (rows,) and (np.isfinite(weights) & (weights >= 0)).all():
            return weights
    raise DataError("Give one weight for each row, each a finite number that isn't negative.")


def is_blank(label: Any) -> bool:
    if isinstance(label, str):
        return not label.strip()
    return not isinstance(label, list | tuple | set | frozenset | dict | np.ndarray) and is_missing(label)
