"""Parsing speed beside spaCy's tagger and parser, on one thread each. Run parser_accuracy.py first, for the models."""

import argparse
from functools import partial
from pathlib import Path

import public_sets
import tables
from kept_models import FOLDER
from neural_peers import run_peer
from parser_accuracy import SETS
from timing import best_seconds

import textwren

REPEATS = 5
COLUMNS = {"words": "Given words", "texts": "Raw text", "calls": "One call per text"}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=public_sets.DEFAULT, help="the folder that holds the sets")
    parser.add_argument("--steps", type=int, help="train spaCy for only this many steps; its network is the same")
    options = parser.parse_args()
    train, dev, test = (
        textwren.read_treebank(options.data / SETS["sequoia"][1].format(part)) for part in ("train", "dev", "test")
    )
    job = {"folder": str(FOLDER / "spacy-sequoia"), "language": "fr", "threads": 1}
    if not Path(job["folder"], "model-best").exists():
        trees = {"train": [tree.fields() for tree in train], "dev": [tree.fields() for tree in dev]}
        run_peer("parser_spacy", job | trees | {"mode": "train", "steps": options.steps})

    sentences, texts = [tree.words for tree in test], [tree.source.text for tree in test]
    model, best = textwren.load(FOLDER / "sequoia.wren", threads=1), partial(best_seconds, repeats=REPEATS)
    theirs = run_peer(
        "parser_spacy", job | {"mode": "predict", "sentences": sentences, "texts": texts, "repeats": REPEATS}
    )
    ours = {
        "words": best(model.predict, sentences),
        "texts": best(model.predict, texts),
        "calls": best(lambda: list(map(model.predict, texts))),
    }
    words = sum(map(len, sentences))
    rows = {
        name: {title: words / each[key] for key, title in COLUMNS.items()}
        for name, each in (("textwren", ours), ("spaCy", theirs))
    }
    rows["Speed-up"] = {title: f"{theirs[key] / ours[key]:.1f}x" for key, title in COLUMNS.items()}
    tables.print_conditions("torch", threads=1)
    note = f"Sequoia's test set, the best of {REPEATS}. Best tried: {theirs['setting']}."
    tables.print_table("Tagging and parsing, words a second", rows, "{:,.0f}", note)


if __name__ == "__main__":
    main()
