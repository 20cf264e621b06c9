"""Accuracy, calibration, training time and file size of the classifiers, beside their peers."""

import argparse
from functools import partial
from statistics import mean

import numpy as np
from classifier_systems import TEXTWREN_MODELS, is_multi_label, run_fasttext, run_scikit_learn, run_textwren
from set_options import TITLES, add_set_options, chosen_sets
from sklearn.metrics import accuracy_score, f1_score
from sklearn.preprocessing import MultiLabelBinarizer
from tables import print_conditions, print_table, progress
from threadpoolctl import threadpool_limits
from timing import THREADS

FASTTEXT = "fastText, tuned"
BINS = 15
# With fewer test rows, the bins are too thin for the calibration error to mean much.
CALIBRATION_ROWS = 1000


def calibration_error(confidence, correct):
    """The gap between confidence and accuracy in equal-width bins, weighted by the rows in each."""
    bins = np.minimum((confidence * BINS).astype(int), BINS - 1)
    return np.abs(np.bincount(bins, weights=confidence - correct)).sum() / len(correct)


def measure(run, split):
    outcome, truth = run(split), split.test.labels
    figures = {"seconds": outcome.seconds, "megabytes": outcome.file_bytes / 1e6}
    if is_multi_label(split):
        binarize = MultiLabelBinarizer().fit(split.train.labels + truth).transform
        return figures | {
            "f1": f1_score(binarize(truth), binarize(outcome.predicted), average="macro", zero_division=0)
        }
    figures["accuracy"] = 100 * accuracy_score(truth, outcome.predicted)
    if outcome.confidence is not None and len(truth) >= CALIBRATION_ROWS:
        figures["ece"] = calibration_error(outcome.confidence, np.equal(truth, outcome.predicted))
    return figures


def print_results(results):
    def table(figure):
        rows = {
            system: {title: figures[figure] for title, figures in sets.items() if figure in figures}
            for system, sets in results.items()
        }
        return {system: row for system, row in rows.items() if row}

    accuracy, seconds = table("accuracy"), table("seconds")
    peers = [row for system, row in accuracy.items() if system not in TEXTWREN_MODELS]
    if len(peers) > 1:
        accuracy["Best peer on each set"] = {title: max(row[title] for row in peers) for title in peers[0]}
    print_table(
        "Test accuracy, %", {name: row | {"Mean": mean(row.values())} for name, row in accuracy.items()}, "{:.1f}"
    )
    print_table(
        "Multi-label macro F1",
        table("f1"),
        "{:.3f}",
        "Each peer gets the one threshold that is best on the dev set. textwren sees only the training set.",
    )
    print_table(
        "Expected calibration error",
        table("ece"),
        "{:.3f}",
        f"{BINS} bins, on the sets with {CALIBRATION_ROWS:,} test rows or more.",
    )
    print_table(
        "Training seconds",
        seconds,
        "{:.2f}",
        "One run each. textwren starts from raw text; preparing and shuffling fastText's file is not timed.",
    )
    if FASTTEXT in seconds:
        speedups = {
            system: {title: seconds[FASTTEXT][title] / own for title, own in seconds[system].items()}
            for system in TEXTWREN_MODELS
        }
        print_table("Training speed, as a multiple of tuned fastText's", speedups, "{:.1f}x")
    print_table("Model file, MB", table("megabytes"), "{:.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_set_options(parser, default=["sst2", "trec", "banking77", "imdb", "20news", "goemotions"])
    parser.add_argument("--scikit-learn", action="store_true", help="add the two LinearSVC peers, which take minutes")
    parser.add_argument("--no-fasttext", action="store_true", help="leave fastText out")
    options = parser.parse_args()

    systems = {name: partial(run_textwren, **settings) for name, settings in TEXTWREN_MODELS.items()}
    if not options.no_fasttext:
        systems[FASTTEXT] = run_fasttext
    if options.scikit_learn:
        systems["scikit-learn, words"] = partial(run_scikit_learn, characters=False)
        systems["scikit-learn, words and characters"] = partial(run_scikit_learn, characters=True)

    print_conditions("fasttext-community", "scikit-learn")
    results = {system: {} for system in systems}
    with threadpool_limits(THREADS):
        for name, split in chosen_sets(options):
            for system, run in systems.items():
                results[system][TITLES[name]] = figures = measure(run, split)
                progress(f"{name}, {system}: " + ", ".join(f"{key} {value:.3f}" for key, value in figures.items()))
    print_results(results)


if __name__ == "__main__":
    main()
