"""The best dependency tree: the maximum spanning arborescence with one root, in quadratic time."""

import numpy as np

from textwren.kernel.compile import helper, kernel


@helper
def _keep_better(
    weights: np.ndarray, arcs: np.ndarray, row: int, column: int, other_row: int, other_column: int
) -> None:
    if weights[other_row, other_column] > weights[row, column]:
        weights[row, column], arcs[row, column] = weights[other_row, other_column], arcs[other_row, other_column]


@kernel
def best_heads(scores: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The head of each word, the sentences end to end, counted from 0 in its sentence. The root is its own head.

    `scores[sentence, word, head]` is an arc's score, and the diagonal has the root's. This is Chu-Liu-Edmonds along a
    growing path, as Tarjan has it. The root is left out until cycles have merged all words, so there is only one.
    """
    heads, first, width = np.zeros(lengths.sum(), np.int64), 0, scores.shape[1]
    weights, arcs, gains = np.empty((width, width)), np.empty((width, width), np.int64), np.empty(width)
    # A slot, which is a row and column of the weights, holds a word or a merged cycle. These are the nodes.
    nodes, path, places = np.empty(width, np.int64), np.empty(width, np.int64), np.empty(width, np.int64)
    parents, entries = np.empty(2 * width, np.int64), np.empty(2 * width, np.int64)
    for sentence, size in enumerate(lengths):
        for word in range(size):
            nodes[word], places[word] = word, -1
            for head in range(size):
                weights[word, head], arcs[word, head] = scores[sentence, word, head], word * width + head
        count, left, top = size, size, 0
        path[0] = places[0] = 0
        while left > 1:
            slot, best = path[top], -1
            for other in range(size):
                if nodes[other] >= 0 and other != slot and (best < 0 or weights[slot, other] > weights[slot, best]):
                    best = other
            gains[slot], entries[nodes[slot]] = weights[slot, best], arcs[slot, best]
            if places[best] < 0:
                top += 1
                path[top], places[best] = best, top
                continue
            for member in path[places[best] : top + 1]:
                parents[nodes[member]], nodes[member] = count, -1
                for other in range(size):
                    weights[member, other] -= gains[member]
                    if nodes[other] >= 0:
                        _keep_better(weights, arcs, best, other, member, other)
                        _keep_better(weights, arcs, other, best, other, member)
                _keep_better(weights, arcs, best, best, member, member)
            left, top, nodes[best], count = left - (top - places[best]), places[best], count, count + 1
        if size:
            entries[count - 1], parents[count - 1] = arcs[path[0], path[0]], count
        for node in range(count - 1, -1, -1):  # an arc into a cycle replaces the one inside it that it meets
            if entries[node] >= 0:
                inner, head = divmod(entries[node], width)
                heads[first + inner] = head
                while inner != node:
                    entries[inner], inner = -1, parents[inner]
        first += size
    return heads
