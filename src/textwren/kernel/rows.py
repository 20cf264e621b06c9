"""Sums of rows of an embedding table, and steps back into them. A table's width is a multiple of the lanes."""

from typing import Any

import numpy as np

from textwren.kernel.compile import helper
from textwren.kernel.lanes import LANES, load, spread, store


@helper
def sum_rows(table: np.ndarray, bags: Any, bag: int, out: np.ndarray, at: int) -> None:
    """Write at `out[at]` the weighted sum of the rows that one row of a sparse matrix names."""
    width = table.shape[1]
    for d in range(0, width, LANES):
        sums = spread(0)
        for j in range(bags.offsets[bag], bags.offsets[bag + 1]):
            sums += load(table, bags.columns[np.uint64(j)] * width + d) * spread(bags.values[np.uint64(j)])
        store(out, at + d, sums)


@helper
def add_row(target: np.ndarray, to: int, source: np.ndarray, at: int, width: int, factor: float) -> None:
    for d in range(0, width, LANES):
        store(target, to + d, load(target, to + d) + load(source, at + d) * spread(factor))
