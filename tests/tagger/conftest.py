import random

import pytest

PEOPLE = [["Ada"], ["Grace", "Hopper"], ["Alan", "M.", "Turing"], ["Edsger"], ["Barbara", "Liskov"]]
PLACES = [["Oslo"], ["New", "York"], ["Lima"], ["Cape", "Town"]]
FRAMES = ["PER flew to LOC .", "We met PER today .", "It rains in LOC , said PER .", "Nothing happened ."]


@pytest.fixture(scope="session")
def travels():
    """Makes lists of words and of IOB2 tags."""

    def make(count=80, seed=0):
        chance, sentences, tags = random.Random(seed), [], []
        for number in range(count):
            words, marks = [], []
            for slot in FRAMES[number % len(FRAMES)].split():
                name = chance.choice({"PER": PEOPLE, "LOC": PLACES}.get(slot, [None]))
                words += name or [slot]
                marks += [f"{'I' if place else 'B'}-{slot}" for place in range(len(name))] if name else ["O"]
            sentences.append(words)
            tags.append(marks)
        return sentences, tags

    return make
