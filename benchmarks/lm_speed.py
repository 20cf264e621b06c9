"""Building, opening and querying a 5-gram model of the large corpus, beside KenLM."""

import argparse
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import kenlm
import kenlm_peer
import lm_corpora
import public_sets
from tables import print_conditions, print_table, progress
from timing import THREADS, best_seconds, timed
from whole_process import run_textwren

import textwren

ORDER = 5
COPIES = 10
MEMORY = "2G"
WARM_UP_LINES = 20_000
DOCUMENT_WORDS = 1000
SHORT_WORDS = range(5, 16)
SHORT_LINES = 10_000
REPEATS = 2
MB = 1e6


class Builds:
    """The models that the parts share. Each is built once, when its run is first asked for."""

    def __init__(self, train, test, folder):
        self.train, self.test, self.folder = train, public_sets.lines(test), folder
        self.wren, self.arpa, self.binary = (folder / f"large.{ending}" for ending in ("wren", "arpa", "binary"))

    @cached_property
    def ours(self):
        progress("Running textwren train lm")
        return train_ours(self.train, self.wren)

    @cached_property
    def lmplz(self):
        progress("Running lmplz")
        return kenlm_peer.lmplz(self.train, self.arpa, ORDER)

    @cached_property
    def build_binary(self):
        _ = self.lmplz
        progress("Running build_binary")
        return kenlm_peer.build_binary(self.arpa, self.binary)


def train_ours(text, model, *settings):
    return run_textwren("train", "lm", text, "--order", ORDER, "--threads", THREADS, *settings, "-o", model)


def warm_up(builds, parts):
    """Compile our kernels and import the task's modules on a small model, so that no timing includes that."""
    text, model, arpa = (builds.folder / f"small.{ending}" for ending in ("txt", "wren", "arpa"))
    with open(builds.train, "rb") as file:
        text.write_bytes(b"".join(islice(file, WARM_UP_LINES)))
    train_ours(text, model)
    textwren.load(model).logprob(builds.test[0])
    if "arpa" in parts:
        run_textwren("convert", model, "-o", arpa)
        run_textwren("convert", arpa, "-o", builds.folder / "small-converted.wren")


def costs(path, *runs):
    """The cells for `runs`, one after the other, that end in the file `path`."""
    return {
        "Seconds": f"{sum(run.seconds for run in runs):.1f}",
        "Peak MB": f"{max(run.peak_bytes for run in runs) / MB:,.0f}",
        "File MB": f"{path.stat().st_size / MB:,.0f}",
    }


def print_build(builds):
    ours, lmplz, binary = builds.ours, builds.lmplz, builds.build_binary
    model, opening = timed(partial(textwren.load, builds.wren, threads=THREADS))
    peer, peer_opening = timed(kenlm.Model, str(builds.binary))
    our_cells = {
        "Speed-up": f"{(lmplz.seconds + binary.seconds) / ours.seconds:.1f}x",
        "Seconds to open": f"{opening:.3f}",
        "Test perplexity": f"{model.perplexity(builds.test):.3f}",
    }
    peer_cells = {
        "Seconds to open": f"{peer_opening:.3f}",
        "Test perplexity": f"{kenlm_peer.perplexity(peer, builds.test):.3f}",
    }
    rows = {
        "textwren": costs(builds.wren, ours) | our_cells,
        "KenLM, both steps": costs(builds.binary, lmplz, binary) | peer_cells,
        f"`lmplz -o {ORDER} -S 1G`": costs(builds.arpa, lmplz),
        "`build_binary`": costs(builds.binary, binary),
    }
    note = "Whole processes, run once. Opening is timed after the imports, with the file in the page cache."
    print_table(f"From the large corpus to a model ready to query, order {ORDER}", rows, note=note)


def print_scale(builds):
    rows, seconds = {}, {}
    model = builds.folder / "scale.wren"
    for copies, text in {1: builds.train, COPIES: lm_corpora.enlarged(builds.train, COPIES)}.items():
        progress(f"Running textwren train lm on {text.name}")
        run = train_ours(text, model, "--memory", MEMORY)
        seconds[copies] = run.seconds
        rows[f"{copies}x"] = {"Text MB": f"{text.stat().st_size / MB:,.0f}"} | costs(model, run)
        rows[f"{copies}x"]["Time against 1x"] = f"{run.seconds / seconds[1]:.1f}x"
        model.unlink()
    note = "Each added copy has its words exchanged within frequency bands, so that it brings n-grams of its own."
    print_table(f"A growing corpus, with `--memory {MEMORY}`", rows, note=note, corner="Corpus")


def documents(lines):
    words = " ".join(lines).split()
    return [" ".join(words[start : start + DOCUMENT_WORDS]) for start in range(0, len(words), DOCUMENT_WORDS)]


def one_by_one(score, texts):
    return list(map(score, texts))


def print_score(builds):
    _ = builds.ours, builds.build_binary
    print_scoring(builds.wren, builds.binary, builds.test)


def print_scoring(ours, binary, lines):
    long = documents(lines)
    short = [line for line in lines if len(line.split()) in SHORT_WORDS][:SHORT_LINES]
    words = sum(len(line.split()) for line in lines)

    def measure(batch, single):
        calls = [best_seconds(one_by_one, single, texts, repeats=REPEATS) / len(texts) for texts in (long, short)]
        return best_seconds(batch, lines, repeats=REPEATS), *calls

    score = kenlm.Model(str(binary)).score
    peer = measure(partial(one_by_one, score), score)
    seconds = {"`kenlm.Model.score`": peer}
    for title, threads in {"textwren, one thread": 1, "textwren, two threads": 2}.items():
        logprob = textwren.load(ours, threads=threads).logprob
        seconds[title] = measure(logprob, logprob)
    rows = {
        title: {
            "Million words a second": f"{words / batch / 1e6:.1f}",
            "Speed-up": f"{peer[0] / batch:.1f}x",
            "Long document, µs": f"{1e6 * long_call:,.0f}",
            "Speed-up on it": f"{peer[1] / long_call:.1f}x",
            "Short line, µs": f"{1e6 * short_call:.1f}",
        }
        for title, (batch, long_call, short_call) in seconds.items()
    }
    note = (
        f"The {words:,} words of the test lines, then one call for each document of {DOCUMENT_WORDS:,} words and for "
        f"each line of {SHORT_WORDS[0]} to {SHORT_WORDS[-1]}. The best of {REPEATS} runs."
    )
    print_table("Scoring from Python", rows, note=note)


def print_arpa(builds):
    binary, converted = builds.build_binary, builds.folder / "converted.wren"
    progress("Running textwren convert")
    ours = run_textwren("convert", builds.arpa, "-o", converted)
    rows = {
        "`textwren convert`": costs(converted, ours) | {"Speed-up": f"{binary.seconds / ours.seconds:.1f}x"},
        "`build_binary`": costs(builds.binary, binary),
    }
    models = textwren.load(converted, threads=THREADS), kenlm.Model(str(builds.binary))
    perplexities = models[0].perplexity(builds.test), kenlm_peer.perplexity(models[1], builds.test)
    for row, perplexity in zip(rows.values(), perplexities, strict=True):
        row["Test perplexity"] = f"{perplexity:.3f}"
    note = f"The {builds.arpa.stat().st_size / MB:,.0f} MB that `lmplz` wrote. Whole processes, run once."
    print_table("Reading ARPA", rows, note=note)


PARTS = {"build": print_build, "scale": print_scale, "score": print_score, "arpa": print_arpa}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=public_sets.DEFAULT, help="the folder that holds the sets")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS), help="default: all")
    options = parser.parse_args()

    train, test = lm_corpora.large(options.data)
    print_conditions("kenlm")
    # The models take gigabytes, and the system's temporary folder may be held in memory.
    with TemporaryDirectory(dir=train.parent) as folder:
        builds = Builds(train, test, Path(folder))
        warm_up(builds, options.parts)
        for part in options.parts:
            PARTS[part](builds)


if __name__ == "__main__":
    main()
