"""The pairs that `Seq2Seq` learns from, out of files or from Python."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from textwren.data import as_text, is_missing
from textwren.errors import DataError, OptionError
from textwren.formats.parallel import PICTURE_ENDINGS, Parallel, read_aligned, read_one
from textwren.formats.streams import StrPath
from textwren.formats.table import Columns
from textwren.options.declare import checked
from textwren.options.reading import ParallelReadOptions
from textwren.progress import Listener
from textwren.tasks.inputs import as_list, check_paired
from textwren.tasks.lines import as_strings


def picture_paths(names: list[str], listed_in: StrPath, folder: str | None) -> list[Any]:
    """A file's names of images count from its own folder, unless another is given."""
    base = Path(folder or os.path.dirname(listed_in))
    return [base / name.strip() if name.strip() else "" for name in names]


def read_parallel(
    *paths: StrPath, listener: Listener | None = None, remembered: Columns | None = None, **options: Any
) -> Parallel:
    """Read two files of aligned lines; or one table, file of PENMAN graphs, or COCO file of captions.

    The options are those of the command line, such as `source_column`, `target_column` and `images`.
    """
    listener, reading = listener or Listener(), checked(ParallelReadOptions, options)
    if len(paths) not in (1, 2):
        raise OptionError(f"Give one file of pairs, or one of sources and one of targets, and not {len(paths)} files.")
    data = (
        read_aligned(*paths, reading, listener)
        if len(paths) == 2
        else read_one(paths[0], reading, listener, remembered)
    )
    if not data:
        raise DataError(f"{data.name} is empty: it has no pairs.")
    names = [name.strip().lower() for name in data.sources if name.strip()]
    if reading.images or (names and all(name.endswith(PICTURE_ENDINGS) for name in names[:100])):
        data.sources = picture_paths(data.sources, paths[0], reading.images)
    return data


def _matrix(source: Any, number: int) -> np.ndarray:
    try:
        matrix = np.atleast_2d(np.asarray(source, np.float32))
    except (TypeError, ValueError):
        matrix = np.zeros(0, np.float32)
    if matrix.ndim != 2 or not matrix.size or not (np.abs(matrix) < 1e18).all():
        raise DataError(f"Source {number} must be a matrix of finite numbers, with a row for each of its vectors.")
    return matrix


def _is_numeric(source: Any) -> bool:
    if isinstance(source, list | tuple):
        return bool(source) and not isinstance(source[0], str)
    return bool(getattr(source, "ndim", 0)) and np.asarray(source).dtype.kind in "biuf"


def as_sources(values: Any) -> list[Any]:
    """Strings, paths, or matrices. A list of words is joined by spaces."""
    sources = list(values) if getattr(values, "ndim", 0) > 1 and _is_numeric(values) else as_list(values, "sources")
    if sources and _is_numeric(sources[0]):
        return [_matrix(source, number) for number, source in enumerate(sources)]
    return [each if isinstance(each, os.PathLike) else as_text(each) for each in as_strings(sources)]


def as_parallel(
    sources: Any, targets: Any, listener: Listener, remembered: Any = None, name: str = "The data"
) -> Parallel:
    if isinstance(sources, Parallel) and targets is None:
        return sources
    if isinstance(sources, os.PathLike) and isinstance(targets, os.PathLike | None):
        return read_parallel(*filter(None, (sources, targets)), listener=listener, remembered=remembered)
    if targets is None:
        raise DataError("Give the sources and their targets as two lists, or the Path of one file or of two.")
    sources, targets = as_sources(sources), as_strings(as_list(targets, "targets"))
    check_paired(len(sources), "sources", len(targets), "targets")
    targets = ["" if is_missing(each) else str(each) for each in targets]
    return Parallel(sources, targets, [f"item {number}" for number in range(len(sources))], name)
