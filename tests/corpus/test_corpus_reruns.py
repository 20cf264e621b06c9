import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from textwren import Classifier, OptionError, filter_corpus
from textwren.corpus import storage


def run(output="kept", inputs="crawl", **options):
    return filter_corpus("topics.wren", inputs, output, **{"label": "card", "threads": 1} | options)


def written(folder):
    return {path: path.stat().st_mtime_ns for path in Path(folder).rglob("*.jsonl")}


@pytest.mark.parametrize("options", [{}, {"best": 30}])
def test_a_run_that_stops_at_any_rename_is_finished_by_the_next(write_corpus, contents, monkeypatch, options):
    write_corpus(["a.jsonl", "en/b.jsonl"], 20)
    with open("crawl/a.jsonl", "a") as file:
        file.write("oops\n")
    renames, rename = [], storage.rename

    def stopping(source, target):
        if len(renames) == last:
            raise KeyboardInterrupt
        renames.append(rename(source, target))

    monkeypatch.setattr(storage, "rename", stopping)
    last = None
    summary = run("whole", rejects="whole-rest", **options)
    for stop in range(len(renames)):
        last = None
        run(rejects="rest", label="travel")
        last, renames[:] = stop, []
        with pytest.raises(KeyboardInterrupt):
            run(rejects="rest", **options)
        last = None
        assert run(rejects="rest", **options) | {"reused": 0} == summary
        assert (contents("kept"), contents("rest")) == (contents("whole"), contents("whole-rest"))
        shutil.rmtree("kept/.textwren/scores", ignore_errors=True)


KILLED = """
import os, signal, textwren
from textwren.corpus import storage
rename = storage.rename
def dying(source, target):
    if target.endswith("c.jsonl"):
        os.kill(os.getpid(), signal.SIGKILL)
    rename(source, target)
storage.rename = dying
textwren.filter_corpus("lm.wren", "crawl", "kept", max=25, threads=2)
"""


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_after_kill_9_only_what_is_missing_is_done(write_corpus, contents):
    write_corpus(["a.jsonl", "b.jsonl"])
    write_corpus(["c.jsonl"], 50)
    # The pipes close only when the forked workers have ended too.
    assert subprocess.run([sys.executable, "-c", KILLED], capture_output=True, timeout=120).returncode == -9
    before = written("kept")
    assert 1 <= len(before) <= 2 and list(Path("kept").rglob("*.part"))
    again, whole = (filter_corpus("lm.wren", "crawl", folder, max=25, threads=1) for folder in ("kept", "whole"))
    assert again == whole | {"reused": len(before)} and contents("kept") == contents("whole")
    assert before.items() <= written("kept").items() and not list(Path("kept").rglob("*.part"))


def edit_in_place():
    path = Path("crawl/a.jsonl")
    status = path.stat()
    path.write_bytes(path.read_bytes().replace(b"card", b"rain").replace(b"pin", b"sun"))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.mark.parametrize(
    ("change", "options", "reused"),
    [
        (lambda: None, {}, 3),
        (lambda: None, {"min": 0.0}, 0),
        (lambda: None, {"label": "travel"}, 0),
        (lambda: None, {"best": 5}, 0),
        (lambda: None, {"inputs": "crawl/en"}, 0),
        (lambda: Classifier().fit(["hotel", "card"] * 3, ["card", "b"] * 3).save("topics.wren"), {}, 0),
        (edit_in_place, {}, 2),
        (lambda: shutil.rmtree("crawl/en"), {}, 1),
        (lambda: os.unlink("kept/a.jsonl"), {}, 2),
        (lambda: os.truncate("kept/a.jsonl", 10), {}, 2),
    ],
)
def test_a_rerun_equals_a_fresh_run(write_corpus, contents, change, options, reused):
    write_corpus(rows=30)
    run()
    Path("kept/mine.jsonl").write_bytes(b"mine")
    change()
    assert run(**options) == run("fresh", **options) | {"reused": reused}
    assert contents("kept") == contents("fresh") | {"mine.jsonl": b"mine"}


def test_a_model_in_memory_is_known_by_its_weights(models, toy, write_corpus):
    write_corpus(rows=5)
    other = Classifier().fit(*toy(30, seed=9))
    reused = [filter_corpus(each, "crawl", "kept", label="card")["reused"] for each in (models.topics, other, other)]
    assert reused == [0, 0, 3]


def test_another_percentage_uses_the_same_scores(write_corpus):
    write_corpus(rows=30)
    run(best=10)
    keys = {path: path.stat().st_mtime_ns for path in Path("kept").rglob("*.keys")}
    assert run(best=50)["kept"] == 45 and len(keys) == 3
    assert keys == {path: path.stat().st_mtime_ns for path in keys}


def test_users_files_are_never_lost(write_corpus, contents):
    write_corpus(rows=30)
    Path("mine").mkdir()
    Path("mine/a.jsonl").write_text("mine")
    with pytest.raises(OptionError, match="didn't write it"):
        run("mine")
    assert os.listdir("mine") == ["a.jsonl"]
    run()
    with pytest.raises(OptionError, match="is an input"):
        run(inputs="kept/en")
    Path("kept/a.jsonl").write_text("edited")
    os.unlink("crawl/a.jsonl")
    run()
    assert contents("kept")["a.jsonl"] == b"edited" and len(contents("kept")) == 3


@pytest.mark.parametrize("inputs", ["crawl", "crawl/**/*.jsonl", "crawl/*"])
def test_outputs_inside_the_input_are_not_read(write_corpus, inputs):
    write_corpus(rows=30)
    totals = [
        run(folder, inputs, rejects="crawl/rest")["rows"] for folder in ("crawl/kept", "crawl/kept", "crawl/more")
    ]
    assert totals == [90, 90, 90]
