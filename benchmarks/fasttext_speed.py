"""The same fastText models in textwren and in two fastText builds: in batches, text by text, and opening them."""

import argparse
from functools import partial
from pathlib import Path

import fasttext
import fasttext_new
import fasttext_peer
import public_sets
from classifier_speed import call_on_each, workload
from tables import print_conditions, print_table, progress
from timing import THREADS, best_seconds, timed

import textwren

KEPT = Path(__file__).resolve().parents[1] / "build" / "fasttext"
SINGLE_CALLS = 2000


def many_labels(split, loss):
    """A model shaped like fastText's language identifier: 154 labels, 16 dimensions, character 2- to 4-grams."""
    path, data = KEPT / f"many-labels-{loss}.bin", KEPT / "many-labels.txt"
    if not path.exists():
        rows = zip(fasttext_peer.prepare(split.train.texts), split.train.labels, strict=True)
        data.write_text("".join(f"__label__{label}-{len(text) % 2} {text}\n" for text, label in rows), "utf-8")
        settings = {"dim": 16, "minn": 2, "maxn": 4, "epoch": 10, "lr": 0.5, "thread": THREADS, "verbose": 0}
        fasttext.train_supervised(str(data), loss=loss, **settings).save_model(str(path))
    return str(path)


def measure(path, texts, repeats):
    best, megabytes, few = (
        partial(best_seconds, repeats=repeats),
        len("".join(texts).encode()) / 1e6,
        texts[:SINGLE_CALLS],
    )
    systems = {
        "textwren, one thread": (partial(textwren.load, threads=1), lambda model: model.predict_proba),
        "textwren, two threads": (partial(textwren.load, threads=THREADS), lambda model: model.predict_proba),
        "`fasttext-community`, one thread": (fasttext.load_model, lambda model: model.predict),
        "`fasttext-new`, two threads": (
            fasttext_new.load_model,
            lambda model: partial(model.predict_batch, threads=THREADS),
        ),
    }
    for system, (load, batch) in systems.items():
        model, opening = timed(load, path)

        one, batch = getattr(model, "predict_proba", model.predict), batch(model)
        row = {
            "Batch, MB/s": megabytes / best(batch, texts),
            "One call, µs": 1e6 * best(call_on_each, one, few) / len(few),
            "Opening, s": opening,
        }
        progress(f"{system}: {row}")
        yield system, row


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=public_sets.DEFAULT, help="the folder that holds the sets")
    parser.add_argument("--megabytes", type=float, default=8, help="text in a batch (default: %(default)s)")
    parser.add_argument("--repeats", type=int, default=3, help="runs to take the best of (default: %(default)s)")
    options = parser.parse_args()
    print_conditions("fasttext-community", "fasttext-new")
    imdb, sst2, banking = (public_sets.load(name, options.data) for name in ("imdb", "sst2", "banking77"))
    cases = {
        "Two labels and bigrams, long texts": (fasttext_peer.cached_model("imdb", *imdb.train), imdb, 1),
        "Two labels and bigrams, short texts": (fasttext_peer.cached_model("sst2", *sst2.train), sst2, 0.5),
        "154 labels in a tree, subwords, short texts": (many_labels(banking, "hs"), banking, 0.25),
        "154 labels under a softmax, subwords, short texts": (many_labels(banking, "softmax"), banking, 0.25),
        "154 labels in a tree, subwords, long texts with many unknown words": (many_labels(banking, "hs"), imdb, 0.5),
    }
    textwren.load(many_labels(banking, "hs")).predict_proba(["to compile the kernels"])
    for title, (path, split, share) in cases.items():
        texts = fasttext_peer.prepare(workload(split, options.megabytes * share)[0])
        print_table(title, dict(measure(path, texts, options.repeats)), "{:.1f}")


if __name__ == "__main__":
    main()
