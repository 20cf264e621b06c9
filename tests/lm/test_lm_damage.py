import subprocess
import sys

from textwren import LanguageModel
from textwren.tasks.language_files import mix

SPOIL = """
import sys, numpy as np, textwren
from textwren.formats.model_file import read_model, write_model

def spoiled(tree):
    if isinstance(tree, np.ndarray):
        yield from (tree[:-1], tree[:0], tree[None])
        yield from (np.full(tree.shape, n).astype(tree.dtype) for n in (0, 1, 99, -7))
    elif isinstance(tree, dict):
        yield from ({**tree, key: bad} for key in tree if key != "history" for bad in spoiled(tree[key]))
    elif isinstance(tree, list):
        yield from ([*tree[:i], bad, *tree[i + 1 :]] for i in range(len(tree)) for bad in spoiled(tree[i]))
        yield []
    elif type(tree) is int:
        yield from (-1, 0, 10**6)

for path in sys.argv[2:]:
    for state in spoiled(read_model(path)):
        write_model(sys.argv[1], state)
        try:
            model = textwren.load(sys.argv[1], threads=1)
            model.results(["a b c", "b x", ""], top=2, explain=True)
            model.logprob("a b")
            model.generate(max_length=3, seed=0)
            model.save(sys.argv[1] + ".arpa")
        except textwren.TextwrenError:
            continue
"""


def test_impossible_contents_under_a_right_checksum_are_refused_or_harmless(tmp_path):
    models = [LanguageModel(order=order).fit(["a b c", "b a"]) for order in (3, 1)]
    models[0].save(tmp_path / "counts")
    mix(models, weights=[0.5, 0.5]).save(tmp_path / "mixture")
    command = [sys.executable, "-c", SPOIL, tmp_path / "bad", tmp_path / "counts", tmp_path / "mixture"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr[-1500:]
