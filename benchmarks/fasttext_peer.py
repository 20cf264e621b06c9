"""Tuned fastText, given its text the way it likes it. The preparation is never timed."""

import hashlib
import random
import re
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import fasttext
from timing import THREADS, timed

TUNED = {"wordNgrams": 2, "epoch": 25, "lr": 0.5}
CACHE = Path(__file__).resolve().parents[1] / "build" / "fasttext"


def prepare(texts):
    """Lower-cased, with punctuation set apart, each on one line."""
    return [" ".join(re.findall(r"\w+|[^\w\s]", text.lower())) for text in texts]


def train(texts, labels):
    """The model and its training seconds."""
    multi_label = isinstance(labels[0], list)
    marks = (" ".join(f"__label__{label}" for label in (row if multi_label else [row])) for row in labels)
    lines = [f"{mark} {text}\n" for mark, text in zip(marks, prepare(texts), strict=True)]
    # fastText reads in file order, and some sets are grouped by label.
    random.Random(0).shuffle(lines)
    loss = "ova" if multi_label else "softmax"
    with TemporaryDirectory() as folder:
        path = Path(folder) / "train.txt"
        path.write_text("".join(lines), encoding="utf-8")
        return timed(partial(fasttext.train_supervised, str(path), loss=loss, thread=THREADS, verbose=0, **TUNED))


def cached_model(name, texts, labels):
    """The path of a model trained on these rows, kept between runs (about 800 MB each)."""
    # A few prepared texts are in the key so that a change to prepare() trains a new model.
    key = hashlib.sha256(repr((TUNED, prepare(texts[:100]), texts, labels)).encode()).hexdigest()[:12]
    path = CACHE / f"{name}-{key}.bin"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(".part")
        train(texts, labels)[0].save_model(str(unfinished))
        unfinished.replace(path)
    return str(path)
