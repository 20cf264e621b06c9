"""The options of work on a whole corpus."""

from dataclasses import dataclass

from textwren.options.declare import declared, like, option
from textwren.options.reading import ReadOptions


@dataclass(kw_only=True)
class CutOffOptions:
    """Which rows one model lets through."""

    label: str | None = option("the label whose probability is a classifier's score", metavar="NAME")
    min: float | None = option("keep rows that score at least this (default: 0.5 for a label alone)", float)
    max: float | None = option("keep rows that score at most this, such as a perplexity", float)
    best: float | None = option(
        "keep this percentage of the whole corpus: the highest scores, or the lowest perplexities or errors",
        float, minimum=0, maximum=100, metavar="PERCENT",
    )  # fmt: skip


@dataclass(kw_only=True)
class ClusterOptions:
    cluster: str | None = option(
        "run the shards on the Dask cluster with this scheduler", metavar="ADDRESS", common=True
    )


@dataclass(kw_only=True)
class ShardReadOptions:
    text_column: list[str] | None = like(ReadOptions, "text_column", None)
    format: str | None = option("every file's format, where names don't show it", choices=("jsonl", "parquet", "text"))
    encoding: str = option(
        declared(ReadOptions)["encoding"].help.replace("utf-16", "cp1252"), default="utf-8", metavar="NAME"
    )
