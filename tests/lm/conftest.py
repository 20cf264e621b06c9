import random

import pytest

from textwren import LanguageModel


@pytest.fixture(scope="session")
def zipf():
    """Makes lines of words whose frequencies fall as in real text, and that depend on the word before."""

    def make(count=300, words=60, seed=0):
        chance, weights, lines = random.Random(seed), [(rank + 1) ** -1.5 for rank in range(words)], []
        for _ in range(count):
            line = [0]
            for rank in chance.choices(range(words), weights, k=chance.randrange(9)):
                line.append((rank + line[-1] % 3) % words)
            lines.append(" ".join(f"w{word}" for word in line[1:]))
        return lines

    return make


@pytest.fixture(scope="session")
def animals():
    names, verbs = ["dog", "cat", "horse", "bird"], ["eating", "running", "sleeping"]
    lines = [f"the {name} is {verb}{end}" for name in names for verb in verbs for end in ("", "", " now", " again")]
    return lines * 3 + [f"the rare{number} is sleeping" for number in range(40)]


@pytest.fixture(scope="session")
def trigrams(animals):
    return LanguageModel(order=3, threads=1).fit(animals)
