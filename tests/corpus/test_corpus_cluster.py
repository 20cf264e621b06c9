import os
import signal
from pathlib import Path

import pytest

from textwren import filter_corpus, predict_corpus
from textwren.cli.main import main


def test_urls_go_through_fsspec(write_corpus, contents, tmp_path):
    system, base = pytest.importorskip("fsspec").filesystem("memory"), f"memory://{tmp_path.name}"
    write_corpus()
    system.pipe({f"{base}/crawl/{name}": data for name, data in contents("crawl").items()})
    system.pipe(f"{base}/m.wren", Path("topics.wren").read_bytes())
    local = filter_corpus("topics.wren", "crawl", "kept", label="card", best=20)
    for inputs, reused in ((f"{base}/crawl/", 0), (f"{base}/crawl/**/*.jsonl", 3)):
        summary = filter_corpus(f"{base}/m.wren", inputs, f"{base}/kept", label="card", best=20)
        assert (summary["kept"], summary["reused"]) == (local["kept"], reused)
    assert {name: system.cat(f"{base}/kept/{name}") for name in contents("kept")} == contents("kept")


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_a_cluster_that_loses_a_worker_gives_the_same_output(models, write_corpus, contents, monkeypatch, tmp_path):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("textwren.corpus.line_shards.BLOCK_BYTES", 2 << 20)  # as on the workers
    write_corpus([f"{number % 2}/{number}.jsonl" for number in range(8)])

    def sabotage(folder=tmp_path):
        """Note each loading of a model, and kill the worker that first has shard 3 ready to rename."""
        from textwren.corpus import sources, storage

        load, rename = sources.load, storage.rename

        def loading(**options):
            with open(folder / "loads", "a") as file:
                file.write(f"{os.getpid()}\n")
            return load(**options)

        def dying(source, target):
            if target.endswith("3.jsonl") and not (folder / "killed").exists():
                (folder / "killed").touch()
                os.kill(os.getpid(), signal.SIGKILL)
            rename(source, target)

        sources.load, storage.rename = loading, dying

    here = "127.0.0.1"
    with (
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=2, host=here, dashboard_address=f"{here}:0",
            worker_dashboard_address=f"{here}:0", local_directory=str(tmp_path / "dask"),
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):  # fmt: skip
        client.run(sabotage)
        line = ["filter", "topics.wren", "crawl", "--label", "card", "-o"]
        assert main([*line, "there", "--cluster", cluster.scheduler_address]) == main([*line, "here"]) == 0
        assert Path("killed").exists() and contents("there") == contents("here") and len(contents("here")) == 8
        loads = Path("loads").read_text().split()
        assert len(loads) == len(set(loads)) and not list(Path("there").rglob("*.part"))

        Path("crawl/cut.jsonl").write_text('{"text": "ca')
        assert main([*line, "there", "--cluster", cluster.scheduler_address]) == 1
        for function, options in ((filter_corpus, {"best": 25}), (predict_corpus, {})):
            summary = function(models.lengths, "crawl/?/*.jsonl", "there", cluster=client, **options)
            assert summary == function(models.lengths, "crawl/?/*.jsonl", "here", **options)
            assert contents("there") == contents("here")
