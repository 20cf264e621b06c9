"""The tagger's scores on the public sets beside its targets, and what it loses from gold tokens to raw text."""

import argparse
import json
import tempfile
from functools import partial
from pathlib import Path

import tables
import tagger_sets
from tagger_raw_text import raw_text_scores
from tagger_sets import TITLES, TREEBANKS
from timing import THREADS, timed

import textwren

KEPT = Path(__file__).resolve().parents[1] / "build" / "tagger"
# 88.7 is SENNA's figure.
TARGETS = {
    "conll2003": 86.0,
    "conll2003-vectors": 88.7,
    "wnut17-vectors": 33.0,
    "conll2000": 93.7,
    "litbank": 68.0,
    "ewt": 95.7,
    "sequoia": 97.8,
}
RUNS = [name + ending for name in TITLES for ending in ("", "-vectors")]


def fit(train, dev, **settings):
    """A tagger trained on the files, and the seconds of `fit`."""
    data, dev_data = textwren.read_tagged(train), dev and textwren.read_tagged(dev)
    return timed(partial(textwren.Tagger(**settings).fit, data, dev=dev_data))


def kept_path(name, model, threads, seed, vectors=None):
    return KEPT / f"{name}-{model}-{Path(vectors or 'scratch').name}-threads{threads}-seed{seed}.wren"


def keep(tagger, seconds, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    tagger.save(path)
    path.with_suffix(".json").write_text(json.dumps({"seconds": seconds}))


def files(name, options, folder):
    """The training, dev and scored files. A set with no dev part is scored on the last tenth of its training part."""
    train, dev, scored = (tagger_sets.path(name, part, options.data) for part in ("train", "dev", options.split))
    if not scored:
        sentences = ["\n".join(block) + "\n\n" for block in tagger_sets.blocks(train)]
        train, scored, cut = folder / "train.conll", folder / "dev.conll", len(sentences) * 9 // 10
        train.write_text("".join(sentences[:cut]), encoding="utf-8")
        scored.write_text("".join(sentences[cut:]), encoding="utf-8")
    return train, dev, scored


def measure(run, options):
    """The cells of a run's row, and its figures on raw text if it has any."""
    name, _, pretrained = run.partition("-")
    settings = {"model": options.model, "threads": options.threads, "seed": options.seed}
    settings |= {"vectors": options.vectors} if pretrained else {}
    with tempfile.TemporaryDirectory() as folder:
        train, dev, scored = files(name, options, Path(folder))
        tagger, seconds = fit(train, dev, **settings)
        if options.keep:
            keep(tagger, seconds, kept_path(name, **settings))
        metric = "accuracy" if name in TREEBANKS else "f1"
        score = 100 * tagger.evaluate(textwren.read_tagged(scored))[metric]
    cells = [
        TITLES[name],
        f"`{options.vectors}`" if pretrained else "none",
        "UPOS accuracy" if name in TREEBANKS else "F1",
        f"{score:.2f}",
        f"{TARGETS[run]:.1f}" if run in TARGETS and options.split == "test" else "–",
        f"{seconds:.0f}",
    ]
    if name not in TREEBANKS:
        return cells, {}
    words, tags = (100 * f1 for f1 in raw_text_scores(tagger, scored))
    figures = {"Gold tokens": score, "Raw text": tags, "Loss": score - tags, "Words found, F1": words}
    return cells, {TITLES[name] + (" with vectors" if pretrained else ""): figures}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=tagger_sets.DEFAULT, help="the folder that holds the sets")
    parser.add_argument("--runs", nargs="+", choices=RUNS, default=list(TARGETS), help="default: those with a target")
    parser.add_argument("--model", default="cnn", help="default: %(default)s")
    parser.add_argument(
        "--vectors", default="build/vectors/en_core_web_lg.bin", help="for the -vectors runs (default: %(default)s)"
    )
    parser.add_argument("--split", choices=["dev", "test"], default="test", help="to score on (default: %(default)s)")
    parser.add_argument("--threads", type=int, default=THREADS, help="default: %(default)s")
    parser.add_argument("--seed", type=int, default=0, help="default: %(default)s")
    parser.add_argument("--keep", action="store_true", help="save each model and its training time in build/tagger")
    options = parser.parse_args()
    if not options.data.is_dir():
        parser.error(f"There is no folder {options.data}. Name the one that holds the sets with --data.")

    tables.print_conditions("torch", threads=options.threads)
    print(f"\n### Scores of `{options.model}` on the {options.split} sets, %\n")
    print("| Set | Vectors | Measure | Score | Target | Training seconds |")
    print("| --- | --- | --- | ---: | ---: | ---: |", flush=True)
    raw_text = {}
    for run in options.runs:
        cells, figures = measure(run, options)
        print(f"| {' | '.join(cells)} |", flush=True)
        raw_text |= figures
    note = "On raw text: F1 over the words of the `# text` lines, aligned by their characters."
    tables.print_table("UPOS from gold tokens and from raw text, %", raw_text, "{:.2f}", note)


if __name__ == "__main__":
    main()
