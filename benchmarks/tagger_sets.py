"""The public tagging sets, as raw Python lists.

They are read without textwren, so that the peers don't depend on its readers. Run this file to see their sizes.
"""

from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from public_sets import DEFAULT, lines

PARTS = ("train", "dev", "test")
# Each set's title, its folder, and its files in the order of PARTS.
SETS = {
    "conll2003": ("CoNLL-2003", "conll2003", ["eng.train.gz", "eng.testa.gz", "eng.testb.gz"]),
    "wnut17": ("WNUT-17", "wnut17", ["wnut17train.conll.gz", "emerging.dev.conll", "emerging.test.annotated"]),
    "conll2000": ("CoNLL-2000", "conll2000", ["train.txt.gz", None, "test.txt.gz"]),
    "litbank": ("LitBank", "litbank", [f"{part}.data.gz" for part in PARTS]),
    "ewt": ("EWT", "ud-english-ewt", [f"en_ewt-ud-{part}.conllu.gz" for part in PARTS]),
    "sequoia": ("Sequoia", "ud-french-sequoia", [f"fr_sequoia-ud-{part}.conllu.gz" for part in PARTS]),
}
TITLES = {name: title for name, (title, _, _) in SETS.items()}
TREEBANKS = ("ewt", "sequoia")


class Tagged(NamedTuple):
    sentences: list
    tags: list


def path(name, part, data=DEFAULT):
    """The file of one part of a set, or None if the set has no such part."""
    _, folder, files = SETS[name]
    file = files[PARTS.index(part)]
    return file and Path(data) / folder / file


def blocks(file):
    return [list(block) for filled, block in groupby(lines(file), key=lambda line: bool(line.strip())) if filled]


def iob2(tags):
    """IOB1 begins most entities with I-."""
    return [
        f"B{tag[1:]}" if tag.startswith("I-") and before[1:] != tag[1:] else tag
        for before, tag in zip(["O", *tags], tags, strict=False)
    ]


def load(name, part, data=DEFAULT):
    """The words and tags of a flat set: UPOS for a treebank, or else the last column as IOB2."""
    sentences, tags = [], []
    for block in blocks(path(name, part, data)):
        if name in TREEBANKS:
            rows = [row for row in (line.split("\t") for line in block) if row[0].isdigit()]
            sentences.append([row[1] for row in rows])
            tags.append([row[3] for row in rows])
        elif not block[0].startswith("-DOCSTART-"):
            rows = [line.split() for line in block]
            sentences.append([row[0] for row in rows])
            tags.append(iob2([row[-1] for row in rows]))
    return Tagged(sentences, tags)


if __name__ == "__main__":
    for name in SETS:
        print(name, *(len(load(name, part).sentences) if path(name, part) else "-" for part in PARTS))
