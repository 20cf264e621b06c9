import functools
import random

import pytest

import textwren
from textwren import ConstituencyTree, DependencyTree

NOUNS, VERBS = ["cat", "dog", "bird", "child"], ["saw", "fed", "heard"]
SMALL = {"dimensions": 24, "epochs": 12, "threads": 1, "dropout": 0.1, "input_dropout": 0.1, "learning_rate": 0.01}


def _sentence(chance):
    """Its words, tags, arcs and phrases. With "today" and "here", arcs cross."""
    words = ["the", chance.choice(NOUNS), chance.choice(VERBS), chance.choice(["Ada", "Bo"])]
    tags, heads, labels = ["DT", "NN", "VBD", "NNP"], [2, 3, 0, 3], ["det", "nsubj", "root", "obj"]
    if chance.random() < 0.5:
        words, tags, heads, labels = (
            [*words, "today", "here"],
            [*tags, "NN", "RB"],
            [*heads, 3, 2],
            [*labels, "obl:tmod", "advmod"],
        )
    size = len(words) + 1
    phrases = [(0, size, "ROOT"), (0, size, "S"), (0, 2, "NP"), (2, size - 1, "VP"), (3, 4, "NP"), (3, 4, "NAME")]
    return [*words, "."], [*tags, "."], [*heads, 3], [*labels, "punct"], phrases


@pytest.fixture(scope="session")
def trees():
    def make(kind, count=40, seed=0):
        chance = random.Random(seed)
        made = [_sentence(chance) for _ in range(count)]
        if kind == "dependencies":
            return [DependencyTree(words, heads, labels, tags=tags) for words, tags, heads, labels, _ in made]
        return [ConstituencyTree(words, phrases, tags=tags) for words, tags, _, _, phrases in made]

    return make


@pytest.fixture(scope="session")
def trained(trees):
    @functools.cache
    def model(kind, name="lstm"):
        shape = {"width": 24} if name == "lstm" else {"layers": 3}
        return textwren.Parser(model=name, **shape, **SMALL).fit(trees(kind), dev=trees(kind, 10, 1))

    return model


@pytest.fixture(params=["dependencies", "constituents"])
def kind(request):
    return request.param
