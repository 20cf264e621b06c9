"""Training and prediction speed of the `cnn` classifier on SST-2 sentences, beside spaCy's CNN and DistilBERT."""

import argparse
import random
from functools import partial
from pathlib import Path

import public_sets
import tables
from neural_peers import run_peer
from neural_timing import count_words, seconds_a_call, words_a_second
from set_options import sample
from sklearn.metrics import accuracy_score
from timing import THREADS, timed

import textwren

TITLES = {"textwren": "textwren `cnn`", "spacy": "spaCy CNN", "distilbert": "DistilBERT"}
DISTILBERT_TEXTS = 400
SINGLE_CALLS = 100


def run_textwren(job):
    make = partial(textwren.Classifier, model="cnn", seed=0, threads=job["threads"])
    (texts, labels), dev = job["train"], tuple(job["dev"])
    # A small fit first, so that importing PyTorch and compiling the kernels is not timed.
    make().fit(texts[:100], labels[:100], dev=dev)

    classifier = make()
    _, seconds = timed(partial(classifier.fit, texts, labels, dev=dev))
    scores = [entry["held_out"] for entry in classifier.history_ if "held_out" in entry]
    return {
        "training": len(scores) * count_words(texts) / seconds,
        "to_best": seconds * (scores.index(max(scores)) + 1) / len(scores),
        "seconds": seconds,
        "epochs": len(scores),
        "predicted": classifier.predict(job["test"]),
        "batch": words_a_second(classifier.predict, job["batch"], job["repeats"]),
        "call": seconds_a_call(lambda text: classifier.predict([text]), job["singles"], job["repeats"]),
    }


def run(system, job):
    if system == "textwren":
        return run_textwren(job)
    return run_peer(system, job | {"batch": job["batch"][:DISTILBERT_TEXTS]} if system == "distilbert" else job)


def print_results(results, truth, job):
    own, training, prediction = results.get("textwren"), {}, {}
    for system, figures in results.items():
        title, compared = TITLES[system], own and figures is not own
        if "training" in figures:
            training[title] = {
                "Words a second": figures["training"],
                "Seconds to the best dev score": f"{figures['to_best']:.1f}",
                "Seconds in all": f"{figures['seconds']:.1f}",
                "Epochs": figures["epochs"],
                "textwren's speed-up": f"{own['training'] / figures['training']:.1f}x" if compared else None,
                "Speed-up to the best": f"{figures['to_best'] / own['to_best']:.1f}x" if compared else None,
            }
        prediction[title] = {
            "Test accuracy, %": f"{100 * accuracy_score(truth, figures['predicted']):.1f}",
            "Words a second, in batches": figures["batch"],
            "One call per text, µs": 1e6 * figures["call"],
            "textwren's speed-up in batches": f"{own['batch'] / figures['batch']:.1f}x" if compared else None,
            "Speed-up in single calls": f"{figures['call'] / own['call']:.1f}x" if compared else None,
        }
    tables.print_table(
        "Training on SST-2 sentences",
        training,
        "{:,.0f}",
        "One run each, from raw text, with a dev score after each epoch. textwren's time to its best score is that "
        f"epoch's share of the whole. spaCy uses one core and starts no epoch after {job['spacy_seconds']:g} s.",
    )
    settings = "".join(f" Best tried: {figures['setting']}." for figures in results.values() if "setting" in figures)
    tables.print_table(
        "Prediction",
        prediction,
        "{:,.0f}",
        f"{len(job['batch']):,} sentences (at most {DISTILBERT_TEXTS} for DistilBERT), best of {job['repeats']}. "
        f"DistilBERT comes pretrained and tuned on SST-2's phrases.{settings}",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=public_sets.DEFAULT, help="the folder that holds the sets")
    parser.add_argument("--systems", nargs="+", choices=TITLES, default=list(TITLES), help="default: all")
    parser.add_argument("--threads", type=int, default=THREADS, help="default: %(default)s")
    parser.add_argument("--repeats", type=int, default=3, help="runs to take the best of (default: %(default)s)")
    parser.add_argument("--spacy-seconds", type=float, default=90, help="its training time (default: %(default)s)")
    parser.add_argument("--rows", type=int, help="use only this many rows of each part, to try the program out")
    options = parser.parse_args()
    if not options.data.is_dir():
        parser.error(f"There is no folder {options.data}. Name the one that holds the sets with --data.")

    train, dev, test = (sample(part, options.rows) for part in public_sets.load("sst2", options.data))
    # Shuffled, so that the few texts that the slow runs take are like the rest.
    texts = test.texts + dev.texts + train.texts
    random.Random(0).shuffle(texts)
    job = {"train": train, "dev": dev, "test": test.texts, "batch": texts, "singles": texts[:SINGLE_CALLS]}
    job |= {"threads": options.threads, "repeats": options.repeats, "spacy_seconds": options.spacy_seconds}

    tables.print_conditions("torch", threads=options.threads)
    results = {}
    for system in options.systems:
        results[system] = figures = run(system, job)
        tables.progress(f"{system}: {figures['batch']:,.0f} words a second, {1e6 * figures['call']:,.0f} µs a call")
    print_results(results, test.labels, job)


if __name__ == "__main__":
    main()
