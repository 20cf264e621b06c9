"""Translation at beam 5, beside Hugging Face's `generate`. Run seq2seq_accuracy.py first, for the model."""

import argparse
from pathlib import Path

import public_sets
import tables
from kept_models import FOLDER
from neural_peers import run_peer
from seq2seq_sets import multi30k
from timing import THREADS, best_seconds

import textwren
from textwren.text.subwords import marked

REPEATS, CALLS = 2, 50


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=public_sets.DEFAULT, help="the folder that holds the sets")
    parser.add_argument("--threads", type=int, default=THREADS, help="default: %(default)s")
    options = parser.parse_args()
    model, sources = textwren.load(FOLDER / "multi30k.wren", threads=options.threads), multi30k("test", options.data)[0]
    ours = {
        "batch": best_seconds(model.predict, sources, repeats=REPEATS),
        "calls": best_seconds(lambda: list(map(model.predict, sources[:CALLS])), repeats=REPEATS),
        "parameters": model.info()["parameters"],
    }
    given, written = (
        model._scorer.subwords.encode(list(map(marked, each))) for each in (sources, model.predict(sources))
    )
    job = {"pairs": [(source, len(output) + 1) for source, output in zip(given, written, strict=True)]}
    job |= (
        model._scorer.network.design
        | model._scorer.facts()
        | {"threads": options.threads, "repeats": REPEATS, "calls": CALLS}
    )
    theirs = run_peer("generate", job)
    rows = {
        name: {
            "Parameters": f"{each['parameters']:,}",
            "A batch, sentences a second": len(sources) / each["batch"],
            "One call, ms": 1000 * each["calls"] / CALLS,
        }
        for name, each in (("textwren", ours), ("`generate`", theirs))
    }
    rows["Speed-up"] = dict(
        zip(list(rows["textwren"])[1:], (f"{theirs[key] / ours[key]:.1f}x" for key in ("batch", "calls")), strict=True)
    )
    tables.print_conditions("torch", threads=options.threads)
    note = f"Multi30k's test set, the best of {REPEATS}. Only our times include tokenizing. {theirs['setting']}."
    tables.print_table("Translation at beam 5", rows, "{:.1f}", note)


if __name__ == "__main__":
    main()
