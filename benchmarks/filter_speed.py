"""`textwren filter` beside a two-process Python loop with orjson and fastText, each as a whole process.

The corpora are IMDB reviews and SST-2 sentences as JSON Lines, and are kept in build/filter between runs.
"""

import argparse
import gzip
import io
import itertools
import multiprocessing
import random
import shutil
import sys
from pathlib import Path

import orjson

FOLDER = Path(__file__).resolve().parents[1] / "build" / "filter"
SHARDS, CUT_OFF = 8, 0.5
_shared = {}


def open_shard(path, mode):
    if path.suffix == ".zst":
        import pyarrow as pa

        return io.BufferedReader(pa.input_stream(path), 1 << 20) if mode == "rb" else pa.output_stream(path)
    return gzip.open(path, mode, 4) if path.suffix == ".gz" else open(path, mode, 1 << 20)


def loop_over_shard(path):
    model, label = _shared["model"], f"__label__{_shared['label']}"
    with open_shard(path, "rb") as lines, open_shard(_shared["output"] / path.name, "wb") as kept:
        for line in lines:
            # The call under `predict`, which spares the peer a NumPy array for each row.
            ((chance, top),) = model.f.predict(orjson.loads(line)["text"].replace("\n", " ") + "\n", 1, 0.0, "strict")
            if (chance if top == label else 1 - chance) >= CUT_OFF:
                kept.write(line)


def loop(model, label, corpus, output):
    """The peer. Its two processes share the model, which is loaded before they are forked."""
    import fasttext

    Path(output).mkdir()
    _shared.update(model=fasttext.load_model(model), label=label, output=Path(output))
    with multiprocessing.get_context("fork").Pool(2) as pool:
        pool.map(loop_over_shard, sorted(Path(corpus).iterdir()), 1)


def make_corpus(name, texts, megabytes, ending, shards):
    folder = FOLDER / f"{name}-{megabytes}MB-{shards}{ending}"
    if not folder.exists():
        (unfinished := FOLDER / "unfinished").mkdir(parents=True, exist_ok=True)
        numbered = enumerate(itertools.cycle(random.Random(0).sample(texts, len(texts))))
        for shard in range(shards):
            with open_shard(unfinished / f"{shard:02}{ending}", "wb") as file:
                size = 0
                while size < megabytes * 1e6 / shards:
                    rows = ({"id": i, "url": f"https://example.org/{i}", "text": text} for i, text in numbered)
                    size += file.write(b"".join(orjson.dumps(row) + b"\n" for row in itertools.islice(rows, 100)))
        unfinished.rename(folder)
    return folder


def count_rows(folder):
    total = 0
    for path in folder.glob("*.jsonl*"):
        with open_shard(path, "rb") as file:
            total += sum(data.count(b"\n") for data in iter(lambda: file.read(1 << 22), b""))
    return total


def main():
    import public_sets
    from fasttext_peer import cached_model, prepare
    from tables import print_conditions, print_table, progress
    from timing import THREADS
    from whole_process import run_program, run_textwren

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", default=public_sets.DEFAULT, help="the folder of public sets")
    parser.add_argument("--megabytes", type=int, default=1000, help="the large corpus; the others are a tenth of it")
    parser.add_argument("--repeats", type=int, default=2, help="runs of each command, of which the fastest counts")
    arguments = parser.parse_args()
    reviews = public_sets.load("imdb", arguments.data)
    model, label = cached_model("imdb", *reviews.train), min(reviews.train.labels)
    texts = {
        "long": prepare(reviews.test.texts),
        "short": prepare(public_sets.load("sst2", arguments.data).train.texts),
    }
    large, small, output = arguments.megabytes, arguments.megabytes // 10, FOLDER / "kept"
    cut = ["--min", CUT_OFF]
    cases = {  # the texts, size, ending, shards and cut-off, and whether the loop runs too
        f"{small:,} MB": ("long", small, ".jsonl", SHARDS, cut, True),
        f"{large:,} MB": ("long", large, ".jsonl", SHARDS, cut, True),
        f"{large:,} MB in one file": ("long", large, ".jsonl", 1, cut, False),
        f"{large:,} MB, the best 10%": ("long", large, ".jsonl", SHARDS, ["--best", 10], False),
        f"{small:,} MB, as gzip": ("long", small, ".jsonl.gz", SHARDS, cut, True),
        f"{small:,} MB, as zstd": ("long", small, ".jsonl.zst", SHARDS, cut, True),
        f"{small:,} MB of single sentences": ("short", small, ".jsonl", SHARDS, cut, True),
    }

    def fastest(run, *command):
        runs = []
        for _ in range(arguments.repeats):
            shutil.rmtree(output, ignore_errors=True)
            runs.append(run(*command, output))
        return min(runs), count_rows(output)

    def ours(corpus, options):
        return fastest(run_textwren, "filter", model, corpus, "--label", label, *options, "--threads", THREADS, "-o")

    start = ours(make_corpus("long", texts["long"], 1, ".jsonl", 1), cut)[0].seconds
    rows = {}
    for title, (kind, megabytes, ending, shards, options, has_peer) in cases.items():
        progress(title)
        corpus = make_corpus(kind, texts[kind], megabytes, ending, shards)
        run, kept = ours(corpus, options)
        rows[title] = {
            "Seconds": run.seconds,
            "MB/s": megabytes / run.seconds,
            "MB/s after start-up": megabytes / (run.seconds - start) if run.seconds > 1.1 * start else None,
            "Peak MB": run.peak_bytes / 1e6,
            "Rows kept": f"{kept:,}",
        }
        if has_peer:
            peer, kept = fastest(run_program, sys.executable, __file__, "loop", model, label, corpus)
            rows[title] |= {"Loop: seconds": peer.seconds, "Loop: rows kept": f"{kept:,}"}
            rows[title]["Times faster"] = peer.seconds / run.seconds
    shutil.rmtree(output)
    print_conditions("orjson", "pyarrow")
    note = f"Sizes are unpacked. Start-up, with loading the model, takes {start:.2f} s."
    print_table("Filtering JSON Lines with a two-label bigram fastText model", rows, "{:,.1f}", note)


if __name__ == "__main__":
    loop(*sys.argv[2:]) if sys.argv[1:2] == ["loop"] else main()
