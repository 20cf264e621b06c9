"""Every task and model through the command, a Python batch, one call per text and the server, in two scripts."""

import argparse
import contextlib
import http.client
import json
import tempfile
import threading
from pathlib import Path

import public_sets
import tables
from timing import THREADS, best_seconds, timed
from whole_process import run_textwren
from width_inputs import MODELS, SCRIPTS, model_path, texts

import textwren
from textwren.server import create_app
from textwren.server.listening import http_server, open_port

CALLS, SECONDS, MOST = 40, 0.1, 20_000


@contextlib.contextmanager
def serving(model):
    """A function that sends one text to a real server, which runs on a thread of this process."""
    listener, server = open_port("127.0.0.1", 0), http_server(create_app(model))
    (thread := threading.Thread(target=server.run, args=([listener],))).start()
    connection = http.client.HTTPConnection(*listener.getsockname())

    def ask(text):
        connection.request(
            "POST", "/predict", json.dumps({"text": text}).encode(), {"Content-Type": "application/json"}
        )
        response = connection.getresponse()
        assert response.read() and response.status == 200

    try:
        yield ask
    finally:
        server.should_exit = True
        connection.close()
        thread.join()


def in_python(path, pool, threads):
    """The usual size is what takes a model about a tenth of a second. Also returns that size."""
    model, few = textwren.load(path, threads=threads), pool[:CALLS]
    size = int(min(MOST, max(20, SECONDS * 200 / best_seconds(model.predict, pool[:200], repeats=1))))
    usual, large = best_seconds(model.predict, pool[:size], repeats=2), timed(model.predict, pool[: 10 * size])[1]
    with serving(model) as ask:
        served = best_seconds(lambda: list(map(ask, few)), repeats=1)
    return size, {
        "Batch, texts a second": f"{10 * size / large:,.0f}",
        "10x the texts takes": f"{large / usual:.0f}x",
        "One call, µs": f"{1e6 * best_seconds(lambda: list(map(model.predict, few)), repeats=2) / CALLS:,.0f}",
        "Server, µs": f"{1e6 * served / CALLS:,.0f}",
    }


def by_command(path, pool, options, folder):
    (source := folder / "in.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in pool))
    command = ["predict", path, "--threads", options.threads, "-o", folder / "out.jsonl"]
    small, large = run_textwren(*command, "--text", pool[0]), run_textwren(*command, source)
    cells = {"Start, s": f"{small.seconds:.1f}"}
    if path.stem.rpartition(" ")[0] in options.cold:
        with tempfile.TemporaryDirectory() as cache:
            cells["First ever start, s"] = (
                f"{run_textwren(*command, '--text', pool[0], NUMBA_CACHE_DIR=cache).seconds:.1f}"
            )
    return cells | {
        "Texts": f"{len(pool):,}",
        "Command, s": f"{large.seconds:.1f}",
        "Peak MB": f"{large.peak_bytes / 1e6:.0f}",
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=public_sets.DEFAULT, help="the folder that holds the sets")
    parser.add_argument(
        "--models", nargs="+", choices=MODELS, default=list(MODELS), metavar="NAME", help="default: all"
    )
    parser.add_argument(
        "--cold",
        nargs="*",
        choices=MODELS,
        default=list(MODELS),
        metavar="NAME",
        help="those to time with nothing compiled yet (default: all)",
    )
    parser.add_argument(
        "--commands",
        nargs="*",
        choices=SCRIPTS,
        default=SCRIPTS,
        help="the scripts in which to time the command (default: both)",
    )
    parser.add_argument("--threads", type=int, default=THREADS, help="default: %(default)s")
    options = parser.parse_args()
    tables.print_conditions("torch", threads=options.threads)
    for script in SCRIPTS:
        pool, rows = texts(script, options.data, 10 * MOST), {}
        for name in options.models:
            size, rows[name] = in_python(path := model_path(name, script, options.data), pool, options.threads)
            if script in options.commands:
                with tempfile.TemporaryDirectory() as folder:
                    rows[name] |= by_command(path, pool[: 10 * size], options, Path(folder))
            tables.progress(f"{script}, {name}: {rows[name]}")
        tables.print_table(script, rows)


if __name__ == "__main__":
    main()
