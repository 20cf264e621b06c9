"""What the default classifier loses when it is shrunk to a size."""

import argparse
import os
import tempfile
from pathlib import Path

from set_options import TITLES, add_set_options, chosen_sets
from tables import print_conditions, print_table, progress
from timing import THREADS

import textwren


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_set_options(parser, default=["imdb", "20news", "banking77"])
    parser.add_argument("--sizes", nargs="+", default=["2MB", "500KB", "200KB", "100KB"])
    options = parser.parse_args()

    print_conditions()
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.wren")
        for name, split in chosen_sets(options):
            model = textwren.Classifier(threads=THREADS).fit(*split.train)
            model.save(path)
            row = {"whole, MB": os.path.getsize(path) / 1e6, "whole": 100 * model.score(*split.test)}
            for size in options.sizes:
                model.shrunk(size).save(path)
                row[size] = 100 * textwren.load(path).score(*split.test)
                progress(f"{name}, {size}: {os.path.getsize(path):,} bytes, {row[size]:.2f}")
            results[TITLES[name]] = row
    print_table("Test accuracy by file size, %", results, "{:.2f}")


if __name__ == "__main__":
    main()
