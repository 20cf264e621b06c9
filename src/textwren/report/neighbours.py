"""A picture of a word's neighbourhood."""

import os
from typing import Any

import numpy as np

from textwren.errors import OptionError, import_extra
from textwren.formats.streams import StrPath, extensions, replacing
from textwren.training.word_table import unit_length


def plot_neighbours(vectors: Any, words: Any, path: StrPath, *, top: int = 20, **analogy: Any) -> None:
    """Save one or more words and their nearest, on the plane that keeps them furthest apart, as PNG, SVG or PDF."""
    if (kind := "".join(extensions(path))[1:]) not in ("png", "svg", "pdf"):
        raise OptionError(
            f"The name {os.fspath(path)} doesn't say which picture to write. End it in .png, .svg or .pdf."
        )
    figures = import_extra("matplotlib.figure", "A picture needs Matplotlib", "plots")
    asked = [words] if isinstance(words, str) else list(words)
    groups = {word: number for number, word in enumerate(asked)}
    for number, found in enumerate(vectors.similar(asked, top=top, **analogy)):
        groups = {word: number for word, _ in found} | groups
    points = unit_length(vectors[list(groups)])
    left, sizes, _ = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    plane = np.pad(left * sizes, [(0, 0), (0, 1)])[:, :2]
    axes = (figure := figures.Figure((9, 7), 130, layout="tight")).subplots()
    axes.scatter(plane[:, 0], plane[:, 1], 14, [f"C{number}" for number in groups.values()])
    axes.set_axis_off()
    for (word, number), point in zip(groups.items(), plane, strict=True):
        style: Any = {"color": f"C{number}", "weight": "bold", "size": 14} if word in asked else {"size": 10}
        label = word[:40].encode(errors="replace").decode()
        axes.annotate(label, point, (3, 3), textcoords="offset points", parse_math=False, **style)
    with replacing(path) as file:
        figure.savefig(file, format=kind)
