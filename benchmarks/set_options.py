"""The command-line options that choose a benchmark's data."""

import random
from pathlib import Path

import public_sets

TITLES = {
    "sst2": "SST-2",
    "trec": "TREC",
    "banking77": "Banking77",
    "imdb": "IMDB",
    "20news": "20 Newsgroups",
    "goemotions": "GoEmotions",
    "sst1": "SST-1",
    "mr": "MR",
    "sst2-phrases": "SST-2 phrases",
    "sst1-phrases": "SST-1 phrases",
}


def add_set_options(parser, default, choices=TITLES):
    parser.add_argument("--data", type=Path, default=public_sets.DEFAULT, help="the folder that holds the sets")
    parser.add_argument("--sets", nargs="+", choices=choices, default=default, help=f"default: {' '.join(default)}")
    parser.add_argument("--rows", type=int, help="use only this many rows of each part, to try the program out")


def chosen_sets(options):
    """Yield (name, split), loading one set at a time."""
    if not options.data.is_dir():
        raise SystemExit(f"There is no folder {options.data}. Name the one that holds the sets with --data.")
    for name in options.sets:
        split = public_sets.load(name, options.data)
        yield name, public_sets.Split(*(part and sample(part, options.rows) for part in split))


def sample(part, size):
    if size is None or size >= len(part.texts):
        return part
    return public_sets.rows(random.Random(0).sample(list(zip(*part, strict=True)), size))
