"""A damaged model is refused with a ModelFileError, or else it runs. `.wren` files are given a right checksum.

The cases run in a process of their own, since a fault here may be a crash, a hang or a huge allocation.
"""

import faulthandler
import json
import random
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np

import textwren
from textwren.cli.info import _described
from textwren.formats.model_file import read_model, write_model
from textwren.tasks.language_files import mix

FOLDER = Path(__file__).parent
MISSING = object()
ODD = [MISSING, None, "x", "", -1, 0, 2.5, 10**9, 10**30, float("nan"), True, {}, {"a": 1}, [], [[1]], np.ones(2)]
# What once ended in a traceback is tried every time, wherever the key is found.
KNOWN = {
    "held_out": [1, {}], "method": [MISSING], "rows": [None], "model": [MISSING], "damping": ["x"], "expansion": [None],
    "layers": [10**9], "buckets": [10**9], "widest": [10**30], "stretch": [10**30], "boldness": [10**30],
    "source_size": [0], "standard": [None], "vote": [np.ones(2)], "target_kind": [np.ones(2)], "columns": [{"text": 1}],
}  # fmt: skip
SHARED = ("tokenizer", "lexicon", "extractor", "segmenter", "gazetteer", "splitter", "held_out", "settings")


def spoiled(key, value, chance):
    """For a size, an index or an array, all that could lead a kernel astray. For anything, one odd value besides."""
    if isinstance(value, np.ndarray):
        yield from (value[:-1], value[:0], value[None], value.astype(chance.choice(["f8", "i1", "?"])))
        extreme = chance.choice([np.nan, np.inf, 1e30]) if value.dtype.kind == "f" else chance.choice([1, 2**31 - 1])
        yield from (np.full(value.shape, number).astype(value.dtype) for number in (0, 99, -7, extreme))
    elif type(value) is int:
        yield from (-1, 0, 10**6)
    elif isinstance(value, list):
        yield from ([], value[:-1], value * 2)
    yield from (*KNOWN.get(key, ()), chance.choice(ODD))


def variants(tree, chance, seen, place=()):
    """The path and the value of each change, and the changed tree. A part that models share is changed only once."""
    if isinstance(tree, dict):
        if "kind" in tree:
            place = tree["kind"], tree.get("design", {}).get("model"), tree.get("features", 1) is None
        keys = chance.sample(sorted(tree), 2) if place[-1:] == ("weights",) else sorted(tree.keys() - {"history"})
    else:
        keys = range(len(tree) if len(tree) <= 5 else 1) if isinstance(tree, list) else ()
    for key in keys:
        here = (key,) if key in SHARED and isinstance(tree[key], dict) else (*place, key)
        own = [] if here in seen else [([], bad, bad) for bad in spoiled(key, tree[key], chance)]
        seen.add(here)
        for path, bad, part in [*own, *variants(tree[key], chance, seen, here)]:
            changed = tree.copy()
            changed[key] = part
            if part is MISSING:
                del changed[key]
            yield [key, *path], bad, changed


def models():
    """Names, states and inputs: the saved models, and quick kinds that they lack."""
    for path in sorted((FOLDER / "models").glob("*.wren")):
        yield path.name, read_model(path), json.loads(path.with_suffix(".json").read_text())["inputs"][:3]
    texts, matrix = ["a b c", "b a", "c c", "a x"], np.eye(4)
    yield "several labels", textwren.Classifier(threads=1).fit(texts, [[0, 1], [2]] * 2)._state(), texts
    for kind in ("linear", "knn"):
        yield f"{kind} of numbers", textwren.Classifier(model=kind, threads=1).fit(matrix, [0, 1] * 2)._state(), matrix
    counts = [textwren.LanguageModel(order=order, threads=1).fit(texts) for order in (3, 1)]
    yield "mixed counts", mix(counts, weights=[0.5, 0.5])._state(), texts
    yield "KenLM", textwren.load(FOLDER / "lm" / "kenlm" / "plain.binary")._state(), texts


def foreign(chance):
    """fastText's and KenLM's binaries are damaged in their own tests."""
    rows = b"a 1 2.5\nb -1 0\n", b"".join(word + np.float32([1, -2.1]).tobytes() for word in (b"a ", b"b "))
    arpa = b"\\data\\\nngram 1=2\nngram 2=1\n\\1-grams:\n-1 a -.5\n-1 b\n\\2-grams:\n-1 a b\n\\end\\\n"
    for data in (arpa, rows[0], b"2 2\n" + rows[0], b"2 2\n" + rows[1]):
        for at in range(len(data)):
            yield data[:at]
            yield data[:at] + chance.choice([b"", b"\n", b" ", b"\xff", b"\0", b"nan", b"9" * 17]) + data[at + 1 :]
    yield from (arpa.replace(b"2" + end, b"9" * 5000 + end) for end in (b"\n", b"=", b"-"))


def opens(path, inputs):
    try:
        model = textwren.load(path, threads=1)
    except textwren.ModelFileError:
        return False
    json.dumps([_described(name, value, "") for name, value in model.info().items() if value is not None])
    jobs = [lambda: json.dumps(model.results(inputs, **({"max_length": 5} if model.task == "seq2seq" else {})))]
    if model.task == "lm":
        jobs += [lambda: model.results(inputs, top=2, explain=True), lambda: model.logprob("a b")]
        jobs += [lambda: model.generate(max_length=3, seed=0), lambda: model.save(path.with_name("out.arpa"))]
    for job in jobs:
        with suppress(textwren.TextwrenError):
            job()
    return True


def run_all(folder):
    """Prints each case before it runs, so that the last line names the one that failed."""
    chance, seen, outcomes, path = random.Random(0), set(), [], folder / "model"

    def attempt(name, write, inputs):
        print(name, flush=True)
        path.unlink(missing_ok=True)
        write(path)
        faulthandler.dump_traceback_later(120, exit=True)  # long enough for kernels to compile
        outcomes.append(opens(path, inputs))
        return outcomes[-1]

    for name, state, inputs in models():
        assert attempt(name, lambda path, state=state: write_model(path, state), inputs)
        seen -= {("labels",), ("thresholds",)}  # these differ between models of one task
        for keys, bad, changed in variants(state, chance, seen):
            shown = f"{bad.dtype} {bad.shape} {bad.ravel()[:2].tolist()}" if isinstance(bad, np.ndarray) else repr(bad)
            attempt(f"{name} {keys} {shown:.80}", lambda path, state=changed: write_model(path, state), inputs)
    for data in foreign(chance):
        attempt(data[:200], lambda path, data=data: path.write_bytes(data), ["a b", "x"])
    print(outcomes.count(False), outcomes.count(True))


def test_a_damaged_model_is_refused_or_runs(tmp_path):
    done = subprocess.run([sys.executable, "-Wignore", __file__, tmp_path], capture_output=True, text=True)
    last = "".join(done.stdout.splitlines()[-1:])
    assert done.returncode == 0, f"{last}\n{done.stderr[-2000:]}"
    refused, ran = map(int, last.split())
    assert refused > 1000 and ran > 300


if __name__ == "__main__":
    faulthandler.enable()
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (4 << 30, 4 << 30))
    run_all(Path(sys.argv[1]))
