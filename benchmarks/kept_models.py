"""Models that take long to train are kept in build/, so that other splits and the speed can be measured later."""

import json
from pathlib import Path
from time import perf_counter, process_time

import public_sets
from tables import progress
from timing import THREADS

import textwren
from textwren.progress import Listener

FOLDER = Path(__file__).resolve().parents[1] / "build" / "kept"


class Epochs(Listener):
    def report(self, message):
        progress(message)


def add_options(parser, sets):
    parser.add_argument("--data", type=Path, default=public_sets.DEFAULT, help="the folder that holds the sets")
    parser.add_argument("--sets", nargs="+", choices=sets, default=list(sets), help="default: all")
    parser.add_argument("--split", choices=["dev", "test"], default="test", help="to score on (default: %(default)s)")
    parser.add_argument("--threads", type=int, default=THREADS, help="default: %(default)s")
    parser.add_argument("--seconds", type=float, help="the training's --max-seconds")
    parser.add_argument("--reuse", action="store_true", help=f"score the models that an earlier run left in {FOLDER}")


def trained(name, model, train, dev, options):
    """The model, and the cells that say how long it took."""
    path = FOLDER / f"{name}.wren"
    if not options.reuse:
        wall, cpu = perf_counter(), process_time()
        model.set_params(threads=options.threads, max_seconds=options.seconds).fit(*train, dev=dev, listener=Epochs())
        times = {"Minutes": (perf_counter() - wall) / 60, "CPU minutes": (process_time() - cpu) / 60}
        FOLDER.mkdir(parents=True, exist_ok=True)
        model.save(path)
        path.with_suffix(".json").write_text(json.dumps(times | {"Epochs": str(len(model.history_))}))
    return textwren.load(path, threads=options.threads), json.loads(path.with_suffix(".json").read_text())
