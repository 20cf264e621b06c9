import tempfile

import numpy as np
import pytest

from textwren import LanguageModel, TextwrenError, load
from textwren.shallow.counts import building, estimation


@pytest.fixture
def spills(monkeypatch):
    """Shrinks the steps of counting, and lists the temporary files that are opened."""
    opened, original = [], tempfile.TemporaryFile
    monkeypatch.setattr(building, "_PART_SIZE", 200)
    monkeypatch.setattr(estimation, "_CHUNK_WORDS", 500)
    monkeypatch.setattr("textwren.formats.arpa._BLOCK_BYTES", 4000)
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda *args, **more: opened.append(1) or original(*args, **more))
    for module in ("shallow.counts.learner", "tasks.language_files"):  # --memory itself can't be so small
        monkeypatch.setattr(f"textwren.{module}.budget", lambda size: size or 2**30)
    return opened


@pytest.fixture(scope="module")
def lines():
    return [" ".join(f"w{word}" for word in row) for row in np.random.default_rng(0).integers(0, 70, (700, 10))]


def assert_same(first, second):
    for name in ("unigrams", "entries", "regions"):
        np.testing.assert_array_equal(getattr(first._scorer, name), getattr(second._scorer, name))


@pytest.mark.parametrize("threads", [1, 3])
def test_counting_on_disk_gives_the_same_table(spills, lines, threads):
    roomy = LanguageModel(threads=1).fit(lines, dev=lines[:5])
    assert not spills
    assert_same(LanguageModel(threads=threads, memory=400_000).fit(lines, dev=lines[:5]), roomy)
    assert spills


@pytest.mark.parametrize("threads", [1, 3])
def test_reading_arpa_on_disk_gives_the_same_table(spills, lines, tmp_path, threads):
    model = LanguageModel(threads=1).fit(lines, dev=lines[:5])
    model.save(tmp_path / "m.arpa")
    roomy = load(tmp_path / "m.arpa", threads=1)
    assert not spills
    assert_same(load(tmp_path / "m.arpa", threads=threads, memory=600_000), roomy)
    assert spills
    np.testing.assert_allclose(roomy.logprob(lines), model.logprob(lines), atol=1e-4)


def test_too_little_for_one_part_is_refused(spills, lines):
    with pytest.raises(TextwrenError, match=r"--memory [\d.]+G or more"):
        LanguageModel(memory=1000).fit(lines)


@pytest.mark.parametrize("memory", ["1K", "lots", -1])
def test_a_senseless_size_is_refused(lines, memory):
    with pytest.raises(TextwrenError, match="--memory"):
        LanguageModel(memory=memory).fit(lines)
