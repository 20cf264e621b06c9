"""The `linear` tagger beside CRFsuite and the default one beside spaCy's entity recognizer, on one thread each."""

import argparse
import json
import random
import tempfile
from functools import partial
from pathlib import Path

import conlleval
import tagger_crfsuite
import tagger_sets
from neural_peers import run_peer
from neural_timing import count_words, seconds_a_call, words_a_second
from tables import print_conditions, print_table, progress
from tagger_accuracy import KEPT, fit, keep, kept_path
from tagger_sets import PARTS, TITLES, TREEBANKS
from timing import best_seconds, timed
from whole_process import best_run

import textwren

LINEAR_SETS = ["conll2003", "wnut17", "ewt", "sequoia"]
SETTINGS = {"threads": 1, "seed": 0}
SINGLE_CALLS = 500
COPIES = 20


def score(name, truth, predicted):
    """Accuracy for a treebank, or else conlleval's F1, in percent."""
    sentences = [list(zip(*pair, strict=True)) for pair in zip(truth, predicted, strict=True)]
    if name in TREEBANKS:
        return 100 * sum(gold == tag for pairs in sentences for gold, tag in pairs) / sum(map(len, sentences))
    lines = (line for pairs in sentences for line in [*(f"word {gold} {tag}" for gold, tag in pairs), ""])
    return 100 * conlleval.evaluate(lines)["overall"]["chunks"]["evals"]["f1"]


def figures(name, test, predicted, training_seconds, prediction_seconds):
    return {
        "Score, %": f"{score(name, test.tags, predicted):.1f}",
        "Training seconds": training_seconds,
        "Words a second": sum(map(len, test.sentences)) / prediction_seconds,
    }


def measure(name, test, predict, training_seconds, repeats):
    seconds = best_seconds(predict, test.sentences, repeats=repeats)
    return figures(name, test, predict(test.sentences), training_seconds, seconds)


def compared(own, peer):
    """The two rows, ready to print."""
    speed_ups = {
        "Training speed-up": f"{peer['Training seconds'] / own['Training seconds']:.1f}x",
        "Prediction speed-up": f"{own['Words a second'] / peer['Words a second']:.1f}x",
    }
    return [row | {"Training seconds": f"{row['Training seconds']:.1f}"} for row in (own | speed_ups, peer)]


def as_texts(sentences):
    """The sentences as raw texts, and a sample of those for single calls."""
    texts = [" ".join(words) for words in sentences]
    return texts, random.Random(0).sample(texts, SINGLE_CALLS)


def other_interfaces(tagger, sentences, folder, repeats):
    texts, singles = as_texts(sentences)
    model, source, result = folder / "tagger.wren", folder / "texts.jsonl", folder / "tagged.jsonl"
    tagger.save(model)
    row = {
        "A batch, words a second": words_a_second(tagger.spans, texts, repeats),
        "One call per text, µs": 1e6 * seconds_a_call(lambda text: tagger.spans([text]), singles, repeats),
    }
    for copies in (1, COPIES):
        source.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts) * copies)
        run = best_run("predict", model, source, "-o", result, "--threads", 1, repeats=2)
        row[f"The command on {copies * count_words(texts):,} words, seconds"] = f"{run.seconds:.2f}"
    return row | {"Its peak memory, MB": run.peak_bytes / 1e6}


def against_crfsuite(options, folder):
    """Print the comparison, and return the rows for the table on raw text."""
    rows, raw_text = {}, {}
    for name in options.sets:
        train, dev, test = (tagger_sets.load(name, part, options.data) for part in PARTS)
        make = partial(textwren.Tagger, model="linear", **SETTINGS)
        # A small fit first, so that compiling the kernels is not timed.
        make().fit(train.sentences[:200], train.tags[:200], dev=tuple(dev))
        tagger, seconds = timed(partial(make().fit, *train, dev=tuple(dev)))
        own = measure(name, test, tagger.predict, seconds, options.repeats)
        crf, seconds = timed(tagger_crfsuite.train, *train, folder / f"{name}.crfsuite")
        peer = measure(name, test, partial(tagger_crfsuite.predict, crf), seconds, options.repeats)
        progress(f"{name}: {own}; CRFsuite: {peer}")
        rows[f"{TITLES[name]}, textwren"], rows[f"{TITLES[name]}, CRFsuite"] = compared(own, peer)
        if name == "conll2003":
            raw_text["textwren `linear`"] = other_interfaces(tagger, test.sentences, folder, options.repeats)
    note = (
        "F1 for entities and accuracy for UPOS, on the test sets' gold tokens. Times include feature extraction; "
        f"prediction is the best of {options.repeats}. CRFsuite runs 100 iterations of L-BFGS and uses no dev set."
    )
    print_table("`linear` against CRFsuite", rows, "{:,.0f}", note)
    return raw_text


def trained_default(options):
    """The default model for CoNLL-2003 and its training seconds, from a kept run if there is one."""
    path = kept_path("conll2003", "cnn", **SETTINGS)
    if "textwren" in options.retrain or not path.exists():
        train, dev = (tagger_sets.path("conll2003", part, options.data) for part in ("train", "dev"))
        keep(*fit(train, dev, model="cnn", **SETTINGS), path)
    return textwren.load(path, threads=1), json.loads(path.with_suffix(".json").read_text())["seconds"]


def trained_spacy(options):
    """The start of a job for spaCy's model and its training times, from a kept run if there is one."""
    job, record = {"threads": 1, "folder": str(KEPT / "spacy")}, KEPT / "spacy" / "training.json"
    if "spacy" in options.retrain or not record.exists():
        record.unlink(missing_ok=True)  # an interrupted run must not pass for a finished one
        parts = {part: tagger_sets.load("conll2003", part, options.data) for part in ("train", "dev")}
        record.write_text(json.dumps(run_peer("tagger_spacy", job | parts | {"mode": "train"})))
    return job, json.loads(record.read_text())


def against_spacy(options, folder):
    """Print the comparison, and return the rows for the table on raw text."""
    (tagger, seconds), (job, training) = trained_default(options), trained_spacy(options)
    test = tagger_sets.load("conll2003", "test", options.data)
    texts, singles = as_texts(test.sentences)
    job |= {"mode": "predict", "sentences": test.sentences, "texts": texts, "singles": singles}
    spacy = run_peer("tagger_spacy", job | {"repeats": options.repeats})
    own = measure("conll2003", test, tagger.predict, seconds, options.repeats)
    # Processor time, so that other work during spaCy's long run can't flatter textwren.
    peer = figures("conll2003", test, spacy["predicted"], training["cpu_seconds"], spacy["tokens"])
    note = (
        f"F1 on CoNLL-2003's test set, from gold tokens; prediction is the best of {options.repeats}. Each trains "
        f"once, until its own rule stops it; spaCy's figure is processor time, of {training['seconds']:.0f} s in all. "
        f"Best tried: {spacy['setting']}."
    )
    rows = dict(zip(["textwren `cnn`", "spaCy"], compared(own, peer), strict=True))
    print_table("The default against spaCy", rows, "{:,.0f}", note)
    return {
        "textwren `cnn`": other_interfaces(tagger, test.sentences, folder, options.repeats),
        "spaCy": {
            "A batch, words a second": count_words(texts) / spacy["texts"],
            "One call per text, µs": 1e6 * spacy["calls"] / len(singles),
        },
    }


PEERS = {"crfsuite": against_crfsuite, "spacy": against_spacy}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=tagger_sets.DEFAULT, help="the folder that holds the sets")
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS), help="default: both")
    parser.add_argument("--sets", nargs="+", choices=LINEAR_SETS, default=LINEAR_SETS, help="for CRFsuite")
    parser.add_argument(
        "--retrain",
        nargs="+",
        choices=["textwren", "spacy"],
        default=[],
        help="train these networks again, though build/tagger keeps them and their training times",
    )
    parser.add_argument("--repeats", type=int, default=3, help="runs to take the best of (default: %(default)s)")
    options = parser.parse_args()
    if not options.data.is_dir():
        parser.error(f"There is no folder {options.data}. Name the one that holds the sets with --data.")

    print_conditions("torch", "python-crfsuite", threads=1)
    raw_text = {}
    with tempfile.TemporaryDirectory() as folder:
        for peer in options.peers:
            raw_text |= PEERS[peer](options, Path(folder))
    note = (
        "CoNLL-2003's test sentences with spaces between their words. The command is `textwren predict`, from start "
        f"to exit, on JSON Lines that hold them once and {COPIES} times."
    )
    print_table("Entities from raw text", raw_text, "{:,.0f}", note)


if __name__ == "__main__":
    main()
