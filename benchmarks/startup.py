"""How long the command takes to start: for help, for one prediction, and the first time, when it compiles."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from tables import print_conditions, print_table
from timing import THREADS
from whole_process import best_run, run_textwren

TICKETS = Path(__file__).resolve().parents[1] / "examples" / "tickets.csv"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5, help="runs to take the best of (default: %(default)s)")
    repeats = parser.parse_args().repeats

    print_conditions()
    with TemporaryDirectory() as folder:
        model = f"{folder}/tickets.wren"
        train = ("train", "classifier", TICKETS, "-o", model, "--threads", THREADS)
        predict = ("predict", model, "--text", "My parcel never came", "--threads", THREADS)
        cache = {"NUMBA_CACHE_DIR": f"{folder}/cache"}
        # The order matters: the first two runs fill the cache for the later ones.
        runs = {
            "First ever `train`, on the example tickets": run_textwren(*train, **cache),
            "First `predict` after it": run_textwren(*predict, **cache),
            "First ever `predict`, with no training before": run_textwren(*predict, NUMBA_CACHE_DIR=f"{folder}/other"),
            "Later `train`": best_run(*train, repeats=repeats, **cache),
            "Later `predict`, one text": best_run(*predict, repeats=repeats, **cache),
            "`--help`": best_run("--help", repeats=repeats, **cache),
        }

    rows = {
        name: {"Seconds": run.seconds, "Says that it compiles": "yes" if "compil" in run.notices.lower() else "no"}
        for name, run in runs.items()
    }
    note = f"Whole processes. A first ever run has an empty kernel cache; later ones are the best of {repeats}."
    print_table("Start-up", rows, "{:.2f}", note, corner="Command")


if __name__ == "__main__":
    main()
