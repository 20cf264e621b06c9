"""Test accuracy of the `cnn` classifier, from scratch and from pretrained vectors, beside its targets."""

import argparse
from functools import partial
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import public_sets
import tables
from public_sets import Rows, Split
from set_options import TITLES, sample
from sklearn.metrics import accuracy_score
from sklearn.model_selection import StratifiedKFold, train_test_split
from timing import THREADS, timed

import textwren

FOLDS = 10


class Run(NamedTuple):
    set_name: str
    target: float
    pretrained: bool = False
    seeds: int = 1


# The targets on SST, TREC and MR are CNN-rand and CNN-non-static of Kim (2014). TREC's small test set needs seeds.
RUNS = {
    "sst2-phrases": Run("sst2-phrases", 82.7),
    "sst1-phrases": Run("sst1-phrases", 45.0),
    "trec": Run("trec", 91.2, seeds=3),
    "mr": Run("mr", 76.1),
    "sick": Run("sick", 82.0),
    "sst2-phrases-vectors": Run("sst2-phrases", 87.2, pretrained=True),
    "trec-vectors": Run("trec", 93.6, pretrained=True, seeds=3),
    "banking77-vectors": Run("banking77", 92.5, pretrained=True),
    "sick-vectors": Run("sick", 82.0, pretrained=True),
}


def cross_validation(split):
    """Folds over all the set's rows. A tenth of each fold's training rows is its dev set, as in Kim (2014)."""
    texts, labels = split.train.texts + split.test.texts, split.train.labels + split.test.labels
    for rest, test in StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(texts, labels):
        train, dev = train_test_split(rest, test_size=0.1, random_state=0)
        yield Split(*(Rows([texts[i] for i in part], [labels[i] for i in part]) for part in (train, dev, test)))


def measure(name, options):
    """Yield (accuracy, training seconds) for each fold and seed of a run."""
    run = RUNS[name]
    whole = Split(*(part and sample(part, options.rows) for part in public_sets.load(run.set_name, options.data)))
    vectors = options.vectors if run.pretrained else None
    for split in cross_validation(whole) if run.set_name == "mr" else [whole]:
        for seed in range(options.seed, options.seed + run.seeds):
            classifier = textwren.Classifier(model="cnn", seed=seed, threads=options.threads, vectors=vectors)
            _, seconds = timed(partial(classifier.fit, *split.train, dev=split.dev and tuple(split.dev)))
            accuracy = 100 * accuracy_score(split.test.labels, classifier.predict(split.test.texts))
            tables.progress(f"{name}, seed {seed}: {accuracy:.1f}% after {seconds:.0f} s; {classifier.held_out_}")
            yield accuracy, seconds


def table_row(name, options):
    run = RUNS[name]
    accuracies, seconds = zip(*measure(name, options), strict=True)
    cells = [
        (TITLES | {"sick": "SICK"})[run.set_name],
        f"`{options.vectors}`" if run.pretrained else "none",
        f"{mean(accuracies):.1f}",
        f"{min(accuracies):.1f} to {max(accuracies):.1f}" if len(accuracies) > 1 else "–",
        f"{run.target:.1f}",
        f"{len(seconds)}",
        f"{mean(seconds):.0f}",
    ]
    return f"| {' | '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=public_sets.DEFAULT, help="the folder that holds the sets")
    parser.add_argument("--runs", nargs="+", choices=RUNS, default=list(RUNS), help="default: all")
    parser.add_argument(
        "--vectors",
        default="sentence-transformers/all-MiniLM-L6-v2",
        help="for the -vectors runs (default: %(default)s)",
    )
    parser.add_argument("--threads", type=int, default=THREADS, help="default: %(default)s")
    parser.add_argument("--seed", type=int, default=0, help="the first seed (default: %(default)s)")
    parser.add_argument("--rows", type=int, help="use only this many rows of each part, to try the program out")
    options = parser.parse_args()
    if not options.data.is_dir():
        parser.error(f"There is no folder {options.data}. Name the one that holds the sets with --data.")

    tables.print_conditions("torch", threads=options.threads)
    print("\n### Test accuracy of `cnn`, %\n")
    print(f"TREC is a mean over seeds, and MR over {FOLDS} folds. Seconds are for one training.\n")
    print("| Set | Vectors | Accuracy | Range | Target | Trainings | Seconds |")
    print("| --- | --- | ---: | ---: | ---: | ---: | ---: |", flush=True)
    for name in options.runs:
        print(table_row(name, options), flush=True)


if __name__ == "__main__":
    main()
