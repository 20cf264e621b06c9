"""The language-model corpora: Penn Treebank, the large corpus, and the large corpus many times over."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from public_sets import lines
from tables import progress

LARGE = Path(__file__).resolve().parents[1] / "build" / "large"
FIRST_BAND = 32
BLOCK_WORDS = 1 << 16


def penn_treebank(data):
    """The train, dev and test lines."""
    parts = ("train", "valid", "test")
    return [[line.strip() for line in lines(data / "ptb" / f"ptb.{part}.txt.gz")] for part in parts]


def large(data):
    """The paths of the train and test files, made on first use by the program beside the folder `data`."""
    paths = LARGE / "large.train", LARGE / "large.test"
    if not all(path.exists() for path in paths):
        maker = data.resolve().parent / "make_large_corpus.py"
        if not maker.exists():
            sys.exit(f"There is no {maker}. Name the data folder beside that program with --data.")
        progress(f"Making the large corpus in {LARGE}")
        LARGE.mkdir(parents=True, exist_ok=True)
        # Moved into place when whole, so that an interrupted run leaves no short corpus to be timed later.
        with TemporaryDirectory(dir=LARGE) as folder:
            subprocess.run([sys.executable, maker, folder], check=True)
            for path in paths:
                Path(folder, path.name).replace(path)
    return paths


def word_ids(path):
    """The vocabulary, the corpus as indexes into it, and whether each word ends its line."""
    vocabulary, ids, ends = {}, [], []
    with open(path, "rb") as file:
        for words in filter(None, map(bytes.split, file)):
            ids += [vocabulary.setdefault(word, len(vocabulary)) for word in words]
            ends.append(len(ids) - 1)
    ends_line = np.zeros(len(ids), bool)
    ends_line[ends] = True
    return list(vocabulary), np.array(ids, np.int32), ends_line


def shuffle_within_bands(counts, seed):
    """A permutation of the vocabulary that exchanges words of like frequency. Each band is twice the one before."""
    by_count = np.argsort(-counts, kind="stable")
    edges = [FIRST_BAND << band for band in range((len(counts) // FIRST_BAND).bit_length())]
    random = np.random.default_rng(seed)
    permutation = np.empty_like(by_count)
    for band in np.split(by_count, edges):
        permutation[band] = random.permutation(band)
    return permutation


def write_copies(path, file, copies):
    vocabulary, ids, ends_line = word_ids(path)
    counts = np.bincount(ids)
    spellings = np.frombuffer(b" ".join(vocabulary) + b" ", np.uint8)
    sizes = np.array([len(word) + 1 for word in vocabulary])
    stops = sizes.cumsum()
    for copy in range(copies):
        permutation = shuffle_within_bands(counts, copy) if copy else np.arange(len(counts))
        for start in range(0, len(ids), BLOCK_WORDS):
            words = permutation[ids[start : start + BLOCK_WORDS]]
            places = sizes[words].cumsum()
            text = spellings[np.arange(places[-1]) + np.repeat(stops[words] - places, sizes[words])]
            text[places[ends_line[start : start + BLOCK_WORDS]] - 1] = ord("\n")
            file.write(text)


def enlarged(path, copies):
    """The path of a corpus `copies` times as long. Plain copies would add no n-grams, so their words are exchanged."""
    result = path.with_name(f"{path.name}.{copies}x")
    if not result.exists() or result.stat().st_mtime < path.stat().st_mtime:
        progress(f"Writing {result}")
        unfinished = result.with_name(f"{result.name}.part")
        with open(unfinished, "wb") as file:
            write_copies(path, file, copies)
        unfinished.replace(result)
    return result
