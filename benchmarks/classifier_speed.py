"""Prediction speed of the classifiers beside two fastText builds: in batches, text by text, and as a whole process."""

import argparse
import json
from collections import defaultdict
from functools import partial
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import fasttext
import fasttext_new
import fasttext_peer
from classifier_systems import TEXTWREN_MODELS
from set_options import TITLES, add_set_options, chosen_sets
from tables import print_conditions, print_table, progress
from timing import THREADS, best_seconds
from whole_process import best_run

import textwren

SINGLE_CALLS = 3000


def workload(split, megabytes):
    """That many megabytes of texts: the unseen ones first, and none again until all have been used."""
    texts, size = [], 0
    for text in cycle([text for part in (split.test, split.dev, split.train) if part for text in part.texts]):
        texts.append(text)
        size += len(text.encode())
        if size >= megabytes * 1e6:
            return texts, size / 1e6


def predictors(name, split, texts, folder):
    """Yield (system, its input, batch function, one-text function), loading each model only when its turn comes."""
    for number, (system, settings) in enumerate(TEXTWREN_MODELS.items()):
        path = folder / f"{number}.wren"
        textwren.Classifier(threads=THREADS, **settings).fit(*split.train).save(path)
        model = textwren.load(path, threads=THREADS)
        yield system, texts, model.predict, model.predict

    path, prepared = fasttext_peer.cached_model(name, *split.train), fasttext_peer.prepare(texts)
    model = fasttext.load_model(path)
    yield "`fasttext-community`", prepared, model.predict, model.predict
    model = fasttext_new.load_model(path)
    yield "`fasttext-new`", prepared, partial(model.predict_batch, threads=THREADS), model.predict


def call_on_each(predict, texts):
    for text in texts:
        predict(text)


def whole_process_rows(title, model, texts, folder):
    """`textwren predict` on the texts and on ten times as many: its peak memory should not grow."""
    source, result = folder / "input.jsonl", folder / "output.jsonl"
    lines = "".join(json.dumps({"id": i, "text": text}, ensure_ascii=False) + "\n" for i, text in enumerate(texts))
    for copies in (1, 10):
        source.write_bytes(lines.encode() * copies)
        run = best_run("predict", model, source, "-o", result, "--threads", THREADS, repeats=2)
        megabytes = source.stat().st_size / 1e6
        figures = {"File, MB": megabytes, "Seconds": run.seconds, "MB/s": megabytes / run.seconds}
        yield f"{title}, {copies}x", figures | {"Peak memory, MB": run.peak_bytes / 1e6}


def with_speedups(table, best, speedup):
    """Add a row for each textwren model: how many times as fast it is as the better peer in each column."""
    peers = [row for system, row in table.items() if system not in TEXTWREN_MODELS]
    return table | {
        f"{system} against the faster build": {
            title: f"{speedup(own, best(row[title] for row in peers)):.1f}x" for title, own in table[system].items()
        }
        for system in TEXTWREN_MODELS
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_set_options(parser, default=["sst2", "imdb", "banking77"], choices=[n for n in TITLES if n != "goemotions"])
    parser.add_argument("--megabytes", type=float, default=10, help="text in a batch (default: %(default)s)")
    parser.add_argument("--repeats", type=int, default=5, help="runs to take the best of (default: %(default)s)")
    options = parser.parse_args()
    best = partial(best_seconds, repeats=options.repeats)

    print_conditions("fasttext-community", "fasttext-new")
    batches, calls, processes = defaultdict(dict), defaultdict(dict), {}
    for name, split in chosen_sets(options):
        texts, megabytes = workload(split, options.megabytes)
        title = f"{TITLES[name]} ({megabytes * 1e6 / len(texts):,.0f} bytes, {len(set(split.train.labels))} labels)"
        with TemporaryDirectory() as temporary:
            folder = Path(temporary)
            for system, given, predict_batch, predict_one in predictors(name, split, texts, folder):
                few = given[:SINGLE_CALLS]
                batches[system][title] = megabytes / best(predict_batch, given)
                calls[system][title] = 1e6 * best(call_on_each, predict_one, few) / len(few)
                progress(f"{name}, {system}: {batches[system][title]:.1f} MB/s, {calls[system][title]:.1f} µs a call")
            processes.update(whole_process_rows(TITLES[name], folder / "0.wren", texts, folder))

    print_table(
        "Batch prediction, MB of raw text a second",
        with_speedups(batches, max, lambda own, peer: own / peer),
        "{:.1f}",
        f"A list of {options.megabytes:g} MB of texts, best of {options.repeats}; smaller sets are repeated. "
        "Columns give a text's mean length. Both fastText builds run the same tuned model, on text prepared "
        "beforehand; `fasttext-community` predicts on one thread only.",
    )
    print_table("One call per text, µs", with_speedups(calls, min, lambda own, peer: peer / own), "{:.1f}")
    print_table(
        "`textwren predict`, JSON Lines to JSON Lines",
        processes,
        "{:.1f}",
        "The default model, as a whole process, start-up included.",
        corner="Input",
    )


if __name__ == "__main__":
    main()
