"""The public classification sets, as raw Python lists.

They are read without textwren, so that every system gets the same rows. Run this file to see their sizes.
"""

import csv
import gzip
import re
import tarfile
from functools import partial
from pathlib import Path
from typing import NamedTuple

DEFAULT = Path(__file__).resolve().parents[2] / "shared" / "data"


class Rows(NamedTuple):
    texts: list
    labels: list


class Split(NamedTuple):
    train: Rows
    dev: Rows | None
    test: Rows


def load(name, data=DEFAULT):
    """Read the set `name` from the folder `data`. A SICK text is a pair; a GoEmotions label is a list of names."""
    return LOADERS[name](Path(data))


def lines(path, encoding="utf-8"):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding=encoding, newline="\n") as file:
        return [line.rstrip("\r\n") for line in file]


def records(path):
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def rows(pairs):
    return Rows(*map(list, zip(*pairs, strict=True)))


def hold_out(pairs, every):
    """Split a set that comes without a test part: every `every`-th row, from the first, is the test set."""
    return Split(rows(pair for i, pair in enumerate(pairs) if i % every), None, rows(pairs[::every]))


def label_first(path, encoding="utf-8"):
    return [(text, int(label)) for label, _, text in (line.partition(" ") for line in lines(path, encoding))]


def sst2(data):
    return Split(*(rows(label_first(data / f"sst2/stsa.binary.{part}")) for part in ("train.gz", "dev", "test")))


def sst1(data):
    return Split(*(rows(label_first(data / f"sst1/stsa.fine.{part}")) for part in ("train.gz", "dev", "test.gz")))


def phrases(tree):
    """Every subtree of `(3 (2 It) (4 ...))` as (text, label), the whole sentence last."""
    words, unclosed, found = [], [], []
    # Not \S: a few words contain a no-break space.
    for label, word in re.findall(r"\((\d)|([^ ()]+)|\)", tree):
        if label:
            unclosed.append((len(words), int(label)))
        elif word:
            words.append(word)
        else:
            start, sentiment = unclosed.pop()
            found.append((" ".join(words[start:]), sentiment))
    return found


def sst_phrases(data, binary):
    """Train on the distinct phrases of the training trees; dev and test are whole sentences."""
    train, dev, test = (map(phrases, lines(data / f"sst-trees/{part}.txt.gz")) for part in ("train", "dev", "test"))
    distinct = dict(phrase for tree in train for phrase in tree)
    parts = [distinct.items(), [tree[-1] for tree in dev], [tree[-1] for tree in test]]
    if binary:
        parts = [[(text, int(label > 2)) for text, label in part if label != 2] for part in parts]
    return Split(*map(rows, parts))


def trec(data):
    train, test = (label_first(data / "trec" / name, "latin-1") for name in ("TREC.train.all.gz", "TREC.test.all"))
    return Split(rows(train), None, rows(test))


def mr(data):
    return hold_out(label_first(data / "mr/rt-polarity.all.gz", "latin-1"), every=10)


def banking77(data):
    train, test = (
        rows((row["text"], row["category"]) for row in records(data / f"banking77/{part}.csv.gz"))
        for part in ("train", "test")
    )
    return Split(train, None, test)


def imdb(data):
    reviews = records(data / "imdb/combined_movie_reviews.csv.gz")
    return hold_out([(row["text"], int(row["label"])) for row in reviews if row["source"] == "imdb"], every=5)


def newsgroups(data):
    with tarfile.open(data / "20newsgroups/20news-bydate.tar.gz") as archive:
        posts = {post.name: archive.extractfile(post).read().decode("latin-1") for post in archive if post.isfile()}
    train, test = (
        rows((posts[name], name.split("/")[-2]) for name in sorted(posts) if f"bydate-{part}/" in name)
        for part in ("train", "test")
    )
    return Split(train, None, test)


def goemotions(data):
    names = lines(data / "goemotions/labels.txt")

    def read(part):
        table = (line.split("\t") for line in lines(data / f"goemotions/{part}.tsv.gz"))
        return rows((text, [names[int(i)] for i in indices.split(",")]) for text, indices, _ in table)

    return Split(*map(read, ("train", "dev", "test")))


def sick(data):
    def read(part):
        table = (line.split("\t") for line in lines(data / f"sick/SICK_{part}")[1:])
        return rows(((first, second), judgment) for _, first, second, _, judgment in table)

    return Split(*map(read, ("train.txt.gz", "trial.txt", "test_annotated.txt.gz")))


LOADERS = {
    "sst2": sst2,
    "trec": trec,
    "banking77": banking77,
    "imdb": imdb,
    "20news": newsgroups,
    "goemotions": goemotions,
    "sst1": sst1,
    "mr": mr,
    "sick": sick,
    "sst2-phrases": partial(sst_phrases, binary=True),
    "sst1-phrases": partial(sst_phrases, binary=False),
}

if __name__ == "__main__":
    for name in LOADERS:
        print(name, *(len(part.texts) if part else "-" for part in load(name)))
