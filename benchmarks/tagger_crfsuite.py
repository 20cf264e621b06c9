"""python-crfsuite with the usual features: words two either side, word bigrams, shapes and affixes."""

import re
from functools import cache

import pycrfsuite

SETTINGS = {"c1": 0.05, "c2": 0.05, "max_iterations": 100, "feature.possible_transitions": True}
REPEATS = re.compile(r"(.)\1+")


def describe(word):
    """A word's lower case, its shape, and the features that need no neighbours."""
    lower = word.lower()
    kinds = "".join("X" if c.isupper() else "x" if c.islower() else "d" if c.isdigit() else c for c in word)
    shape = REPEATS.sub(r"\1", kinds)
    affixes = [affix for size in (1, 2, 3, 4) for affix in (f"p{size}={lower[:size]}", f"s{size}={lower[-size:]}")]
    return lower, shape, ["bias", f"w={lower}", f"cased={word}", f"sh={shape}", f"long={kinds}", *affixes]


def features(sentences):
    """Yield each sentence's features. Each distinct word is described once."""
    described, edge = cache(describe), [("<edge>", "<edge>", [])] * 2
    for words in sentences:
        lower, shape, own = zip(*edge, *map(described, words), *edge, strict=True)
        yield [
            [
                *own[i],
                f"w-2={lower[i - 2]}",
                f"w-1={lower[i - 1]}",
                f"w+1={lower[i + 1]}",
                f"w+2={lower[i + 2]}",
                f"b-1={lower[i - 1]} {lower[i]}",
                f"b+1={lower[i]} {lower[i + 1]}",
                f"sh-2={shape[i - 2]}",
                f"sh-1={shape[i - 1]}",
                f"sh+1={shape[i + 1]}",
                f"sh+2={shape[i + 2]}",
            ]
            for i in range(2, len(words) + 2)
        ]


def train(sentences, tags, path):
    trainer = pycrfsuite.Trainer("lbfgs", SETTINGS, verbose=False)
    for items, labels in zip(features(sentences), tags, strict=True):
        trainer.append(items, labels)
    trainer.train(str(path))
    tagger = pycrfsuite.Tagger()
    tagger.open(str(path))
    return tagger


def predict(tagger, sentences):
    return [tagger.tag(items) for items in features(sentences)]
