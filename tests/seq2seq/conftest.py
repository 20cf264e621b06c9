import random

import pytest

import textwren

GERMAN = {
    "one": "eins",
    "two": "zwei",
    "three": "drei",
    "red": "rot",
    "blue": "blau",
    "cats": "Katzen",
    "dogs": "Hunde",
}


@pytest.fixture(scope="session")
def pairs():
    """Makes sources and targets. Each has a name of its own, which only copying can get right."""

    def make(count=400, seed=0):
        chance, sources, targets = random.Random(seed), [], []
        for _ in range(count):
            words = [chance.choice(each) for each in (["one", "two", "three"], ["red", "blue"], ["cats", "dogs"])]
            name = "".join(chance.choice("bdklmnst") + chance.choice("aeiou") for _ in range(2)).title()
            sources.append(f"{name} has {' '.join(words)}.")
            targets.append(f'{" ".join(GERMAN[word] for word in reversed(words))} von "{name}"')
        return sources, targets

    return make


@pytest.fixture(scope="session")
def translator(pairs):
    options = {"dimensions": 48, "layers": 1, "epochs": 14, "dropout": 0.05, "learning_rate": 0.01, "pieces": 90}
    return textwren.Seq2Seq(threads=1, **options).fit(*pairs(), dev=pairs(10, 1))
