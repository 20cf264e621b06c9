import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from textwren import Classifier, LanguageModel, Regressor


@pytest.fixture(scope="session")
def models(toy, tmp_path_factory):
    folder, (texts, labels) = tmp_path_factory.mktemp("models"), toy(60)
    made = {
        "topics": Classifier().fit(texts, labels),
        "lengths": Regressor().fit(texts, list(map(len, labels))),
        "lm": LanguageModel(order=2).fit(texts),
    }
    for name, model in made.items():
        model.save(folder / f"{name}.wren")
    return SimpleNamespace(**made, folder=folder)


@pytest.fixture(autouse=True)
def workplace(models, tmp_path, monkeypatch):
    """A folder with the models in it, and blocks so small that every shard has many."""
    monkeypatch.chdir(tmp_path)
    for path in models.folder.iterdir():
        Path(path.name).write_bytes(path.read_bytes())
    for module in ("line_shards", "parquet_shards"):
        monkeypatch.setattr(f"textwren.corpus.{module}.BLOCK_BYTES", 2000)


@pytest.fixture(scope="session")
def write_corpus(toy):
    """Writes shards of JSON Lines in a style that no writer of ours would keep. Gives each one's lines and texts."""

    def write(names=("a.jsonl", "en/b.jsonl", "en/c.jsonl"), rows=150):
        shards = {}
        for seed, name in enumerate(names):
            texts = [text + " é\n" * (row % 7 == 0) for row, text in enumerate(toy(rows, seed=seed + 1)[0])]
            lines = [f'{{ "id":{row}.50,"text" : {json.dumps(text)} }}\n'.encode() for row, text in enumerate(texts)]
            Path("crawl", name).parent.mkdir(parents=True, exist_ok=True)
            Path("crawl", name).write_bytes(b"".join(lines))
            shards[name] = lines, texts
        return shards

    return write


@pytest.fixture(scope="session")
def contents():
    """A folder's files, without the records of the run."""

    def read(folder):
        paths = (path for path in Path(folder).rglob("*") if path.is_file() and ".textwren" not in path.parts)
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}

    return read
