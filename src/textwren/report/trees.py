"""Pictures of trees: in characters for a terminal, and as SVG."""

import re
from collections.abc import Iterator
from html import escape
from typing import Any

from rich.cells import cell_len, set_cell_size

from textwren.formats.streams import StrPath, writing
from textwren.tasks.treebank import flattened
from textwren.trees import ConstituencyTree, DependencyTree

_UP, _DOWN, _LEFT, _RIGHT = 1, 2, 4, 8
_JOINTS = " │││─╯╮┤─╰╭├─┴┬┼"
_UNDRAWABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_LETTER, _GAP, _STOREY, _MARGIN = 8.4, 18, 28, 14
_ACCENT = "#c4631f"


def _plain(value: Any) -> str:
    return "" if value is None else _UNDRAWABLE.sub(" ", str(value))


def _heights(spans: list[tuple[int, int]]) -> list[int]:
    """Each span stands one above the highest of the narrower ones that it overlaps. Of equals, the first is higher."""
    skyline, heights = [0] * max((end for _, end in spans), default=0), [0] * len(spans)
    for number in sorted(range(len(spans)), key=lambda number: (spans[number][1] - spans[number][0], -number)):
        start, end = spans[number]
        heights[number] = max(skyline[start:end], default=0) + 1
        skyline[start:end] = [heights[number]] * (end - start)
    return heights


def _arcs(tree: DependencyTree) -> list[tuple[int, int, int]]:
    """The word, its head and the arc's height. The root is its own head, and stands above all."""
    heads = [head - 1 if head else word for word, head in enumerate(tree.heads)]
    heights = _heights([(min(pair), max(pair)) for pair in enumerate(heads)])
    top = max((height for word, height in enumerate(heights) if heads[word] != word), default=0) + 1
    return [(word, head, top if head == word else heights[word]) for word, head in enumerate(heads)]


def _arc_rows(tree: DependencyTree) -> list[str]:
    arcs = _arcs(tree)
    grid = [[0] * (2 * max(height for _, _, height in arcs)) for _ in arcs]
    for word, head, height in arcs:
        column, (top, bottom) = len(grid[0]) - 2 * height, sorted((word, head))
        for row in range(top, bottom + 1):
            grid[row][column] |= _UP * (row > top) | _DOWN * (row < bottom) | _RIGHT * (row in (top, bottom))
        for row in (top, bottom):
            grid[row][column + 1 :] = [joint | _LEFT | _RIGHT for joint in grid[row][column + 1 :]]
    return ["".join(_JOINTS[joint] for joint in row) + "▸" for row in grid]


def _phrase_rows(tree: ConstituencyTree) -> list[str]:
    """A phrase's label stands on the row of its first word, and a line runs down from it to its last child."""
    rows, pending = [], tree.constituents[::-1]
    above: list[list[Any]] = []  # for each open phrase: its end, its label's width, and where its latest child ends
    for word in range(len(tree.words)):
        above = [phrase for phrase in above if phrase[0] > word]
        row = "".join(" " * width + ("│ " if child_end < end else "  ") for end, width, child_end in above[:-1])
        is_first = False
        while True:
            _, end, label = pending.pop() if pending and pending[-1][0] == word else (word, word + 1, None)
            if above:
                above[-1][2], is_last = end, end == above[-1][0]
                row += "┬─"[is_last] + "─" if is_first else " " * above[-1][1] + "├╰"[is_last] + "─"
            if label is None:
                break
            row, is_first = f"{row}{_plain(label)}─", True
            above.append([end, cell_len(_plain(label)) + 1, word])
        rows.append(row)
    return rows


def tree_text(tree: Any) -> str:
    """A picture in characters, with a row for each word."""
    is_arcs = isinstance(tree, DependencyTree)
    columns = [tree.words, tree.tags or [None] * len(tree.words), *([tree.labels] if is_arcs else [])]
    cells = [list(map(_plain, column)) for column in columns]
    if is_arcs:
        widths = [max(map(cell_len, column)) for column in cells]
        cells = [[set_cell_size(cell, width) for cell in column] for column, width in zip(cells, widths, strict=True)]
    rows = zip(_arc_rows(tree) if is_arcs else _phrase_rows(tree), *cells, strict=True)
    return "\n".join(f"{start} {'  '.join(row)}".rstrip() for start, *row in rows)


def _text(x: float, y: float, content: Any, is_word: bool = False) -> str:
    style = 'font-size="14" fill="currentColor"' if is_word else f'font-size="11" fill="{_ACCENT}"'
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(_plain(content))}</text>'


def _path(steps: str, fill: str = "none") -> str:
    return f'<path d="{steps}" fill="{fill}" stroke="#8a8378" stroke-linejoin="round"/>'


def _arc_shapes(tree: DependencyTree, middles: list[float]) -> Iterator[tuple[float, str]]:
    """Each shape with its height. The words' tops are at zero."""
    for word, head, height in _arcs(tree):
        x, y, way = middles[word], -height * _STOREY, 1 if word > head else -1
        start = x if head == word else middles[head] + way * (4 + 8 / height)
        bend = f"M{start:.1f} 0V{y + 8}q0 -8 {8 * way} -8H{x - 8 * way:.1f}q{8 * way} 0 {8 * way} 8"
        line = _path(f"{f'M{x:.1f} {y}' if head == word else bend}V0") + _path(f"M{x:.1f} 0l-3 -6h6z", "#8a8378")
        yield 14 - y, line + _text((x + start) / 2, y - 4, tree.labels[word])


def _phrase_shapes(tree: ConstituencyTree, middles: list[float]) -> Iterator[tuple[float, str]]:
    phrases = [each for each in tree.constituents if each[2]]
    # The nodes that have no parent yet, by their first word: where each ends, and the point above it.
    loose = {word: (word + 1, x, 0.0) for word, x in enumerate(middles)}
    for (start, end, label), height in reversed(
        list(zip(phrases, _heights([each[:2] for each in phrases]), strict=True))
    ):
        children = [loose[start]]
        while children[-1][0] < end:
            children.append(loose[children[-1][0]])
        x, y = (children[0][1] + children[-1][1]) / 2, 6.0 - height * (_STOREY + 6)
        loose[start] = end, x, y - 13
        stems = "".join(f"M{each[1]:.1f} {each[2]}V{y + 12}H{x:.1f}V{y + 4}" for each in children)
        yield 14 - y, _path(stems) + _text(x, y, label)


def tree_svg(trees: Any) -> str:
    """One picture of a tree, or of several below each other."""
    groups, right, top = [], 0.0, float(_MARGIN)
    for tree in flattened(trees):
        tags, is_arcs = tree.tags or [None] * len(tree.words), isinstance(tree, DependencyTree)
        middles, x = [], float(_MARGIN)
        for cells in zip(tree.words, tags, tree.labels if is_arcs else tags, strict=True):
            width = max(4, *(cell_len(_plain(cell)) for cell in cells)) * _LETTER + _GAP
            middles.append(x + width / 2)
            x += width
        shapes = list(_arc_shapes(tree, middles) if is_arcs else _phrase_shapes(tree, middles))
        word_row, tag_row = (16, 32) if is_arcs else (30, 12)
        top += max((height for height, _ in shapes), default=0)
        below = [_text(at, word_row, word, True) for at, word in zip(middles, tree.words, strict=True)]
        below += [_text(at, tag_row, tag) for at, tag in zip(middles, tags, strict=True)]
        groups.append(f'<g transform="translate(0 {top:.0f})">{"".join([*(each for _, each in shapes), *below])}</g>\n')
        right, top = max(right, x), top + 36 + _MARGIN
    size = f'width="{right + _MARGIN:.0f}" height="{top:.0f}" viewBox="0 0 {right + _MARGIN:.0f} {top:.0f}"'
    start = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" text-anchor="middle">'
    return f"{start}\n{''.join(groups)}</svg>\n"


def draw_trees(path: StrPath, trees: Any) -> None:
    """Save `tree_svg`."""
    with writing(path) as stream:
        stream.write(tree_svg(trees).encode())
