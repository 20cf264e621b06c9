"""Whether pretraining pays: accuracy with 500 labelled IMDB reviews, the other training reviews being unlabelled."""

import argparse
import copy
import random
from pathlib import Path
from statistics import mean

import public_sets
import tables
import torch
from timing import THREADS, timed

import textwren

LABELLED, DEV = 500, 5000
STACK = [128, 64]


def with_random_weights(autoencoder, seed):
    """The same words, weighting, layers and activation, with the weights that a new network has."""
    untrained = copy.deepcopy(autoencoder)
    torch.manual_seed(seed)
    for layer in untrained._scorer.network.hidden.layers:
        layer.reset_parameters()
    return untrained


def autoencoder_systems(texts, threads):
    autoencoder, seconds = timed(lambda: textwren.Autoencoder(hidden=STACK, threads=threads).fit(texts))
    tables.progress(f"{autoencoder!r}: {seconds:.0f} s")
    return {
        "`mlp` from the stacked autoencoder": lambda seed: {"model": "mlp", "init": autoencoder},
        "the same from scratch": lambda seed: {"model": "mlp", "init": with_random_weights(autoencoder, seed)},
    }


def vector_systems(texts, threads):
    vectors, seconds = timed(lambda: textwren.WordVectors(threads=threads).fit(texts))
    tables.progress(f"{vectors!r}: {seconds:.0f} s")
    return {
        "`mlp` with the vectors": lambda seed: {"model": "mlp", "vectors": vectors},
    }


PRETRAINING = {"autoencoder": autoencoder_systems, "vectors": vector_systems}
PLAIN = {"`mlp`": lambda seed: {"model": "mlp"}, "`linear`": lambda seed: {}}


def draw(split, part, seed):
    """The labelled reviews of one seed, and the reviews to score on. Dev reviews are training reviews outside them."""
    reviews = random.Random(seed).sample(list(zip(*split.train, strict=True)), LABELLED + DEV)
    return public_sets.rows(reviews[:LABELLED]), split.test if part == "test" else public_sets.rows(reviews[LABELLED:])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=public_sets.DEFAULT, help="the folder that holds the sets")
    parser.add_argument("--split", choices=("dev", "test"), default="dev", help="default: %(default)s")
    parser.add_argument("--only", choices=PRETRAINING, help="default: both")
    parser.add_argument("--no-baselines", action="store_true", help="leave out the plain `mlp` and `linear`")
    parser.add_argument("--seeds", type=int, default=5, help="default: %(default)s")
    parser.add_argument("--threads", type=int, default=THREADS, help="default: %(default)s")
    parser.add_argument("--rows", type=int, help="pretrain on only this many reviews, to try the program out")
    options = parser.parse_args()
    if not options.data.is_dir():
        parser.error(f"There is no folder {options.data}. Name the one that holds the sets with --data.")

    tables.print_conditions("torch", threads=options.threads)
    split, systems, table = public_sets.load("imdb", options.data), {}, {}
    texts = random.Random(0).sample(split.train.texts, options.rows or len(split.train.texts))
    for name in [options.only] if options.only else PRETRAINING:
        systems |= PRETRAINING[name](texts, options.threads)
    for name, settings in (systems | ({} if options.no_baselines else PLAIN)).items():
        accuracies = []
        for seed in range(options.seeds):
            labelled, scored = draw(split, options.split, seed)
            classifier = textwren.Classifier(seed=seed, threads=options.threads, **settings(seed)).fit(*labelled)
            accuracies.append(100 * classifier.score(*scored))
            tables.progress(f"{name}, seed {seed}: {accuracies[-1]:.1f}%")
        table[name] = {"Mean": mean(accuracies), "Lowest": min(accuracies), "Highest": max(accuracies)}
    note = (
        f"Pretraining is done once, on {len(texts):,} training reviews. Each of {options.seeds} seeds draws "
        f"its own {LABELLED} labelled reviews and its own start."
    )
    tables.print_table(f"IMDB {options.split} accuracy with {LABELLED} labels, %", table, "{:.1f}", note)


if __name__ == "__main__":
    main()
