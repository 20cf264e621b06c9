"""`textwren filter`, and `textwren predict` into a folder."""

import argparse
import os
import sys
from collections.abc import Callable
from typing import Any

from textwren.cli.console import Console, printable
from textwren.cli.flags import given
from textwren.cli.tables import print_json
from textwren.corpus.filtering import PER_MODEL, filter_corpus
from textwren.corpus.predicting import predict_corpus
from textwren.corpus.run import UnfinishedError
from textwren.errors import OptionError
from textwren.formats.detect import EXTENSIONS
from textwren.formats.plurals import several
from textwren.formats.streams import extensions
from textwren.options.declare import declared, flag
from textwren.options.filtering import ShardReadOptions
from textwren.options.predicting import PredictOptions
from textwren.options.reading import AnyReadOptions

_BAR = 40


def _number(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e9 else f"{value:.4g}"


def _duration(seconds: float) -> str:
    units = (("days", 86400), ("hours", 3600), ("minutes", 60))
    name, size = next((unit for unit in units if seconds >= 2 * unit[1]), ("seconds", 1))
    return f"{seconds / size:,.1f} {name}"


def _heading(model: dict[str, Any]) -> str:
    parts = [f"{model['model']}: {model['score']}" + (f" of {model['label']}" if model["label"] is not None else "")]
    parts += [
        f"at {word} {model[name]:g}" for name, word in (("min", "least"), ("max", "most")) if model[name] is not None
    ]
    if model["best"] is not None:
        last = model.get("last_of_the_best")
        parts.append(f"the best {model['best']:g}%" + ("" if last is None else f", which end at {last:.6g}"))
    if "unknown_word_rate" in model:
        parts.append(f"with {model['unknown_word_rate']:.1%} of words unknown")
    return printable(", ".join(parts))


def _shards(summary: dict[str, Any]) -> str:
    failed = f", and {len(summary['failed']):,} that failed" if summary["failed"] else ""
    return f"{several(summary['shards'], 'shards')}{failed}"


def _show_totals(summary: dict[str, Any]) -> None:
    block = "█" if (sys.stdout.encoding or "").lower().startswith("utf") else "#"
    for model in summary["models"]:
        print(f"{_heading(model)} ({several(model['scored'], 'rows')} scored)")
        most = max((bar["rows"] for bar in model["histogram"]), default=0)
        for bar in model["histogram"]:
            drawn = block * -(-_BAR * bar["rows"] // most)
            print(f"{_number(bar['from']):>9} to {_number(bar['to']):<9} {bar['rows']:>13,} {drawn}".rstrip())
        print()
    print(
        f"Kept {summary['kept']:,} of {several(summary['rows'], 'rows')} "
        f"({summary['kept'] / max(summary['rows'], 1):.1%}), "
        f"rejected {summary['rejected']:,}, and set aside {summary['malformed']:,} as malformed, in {_shards(summary)}."
    )


def _show_sample(sample: dict[str, Any]) -> None:
    for model in sample["models"]:
        print(f"{_heading(model)} ({model['passed_share']:.1%} pass)")
        print(f"{'quantile':>10} {model['score']:>12}")
        print("".join(f"{share:>9}% {score:>12,.6g}\n" for share, score in model["quantiles"].items()))
    print(
        f"Sampled {sample['sampled']:,} of about {sample['estimated_rows']:,} rows ({sample['bytes'] / 1e6:,.1f} MB), "
        f"and {sample['kept_share']:.1%} would be kept. Malformed rows seen: {sample['malformed_seen']:,}.\n"
        f"Projected time with --threads {sample['threads']}: about {_duration(sample['projected_seconds'])}."
    )


def _carry_out(
    function: Callable[..., dict[str, Any]], show: Callable[[Any], None], arguments: argparse.Namespace,
    console: Console, *places: Any, **options: Any,
) -> None:  # fmt: skip
    options |= {name: getattr(arguments, name, None) for name in ("threads", "device", "cluster", *PER_MODEL)}
    options = {name: value for name, value in options.items() if value is not None} | given(arguments, ShardReadOptions)
    console.announce_compiling()
    try:
        summary = function(arguments.model, *places, listener=console, **options)
    except UnfinishedError as error:
        console.clear()
        show(error.summary)
        raise
    console.clear()
    show(summary)


def run(arguments: argparse.Namespace, console: Console) -> None:
    if arguments.sample is not None:
        from textwren.corpus.sampling import sample_corpus

        show: Any = print_json if arguments.json else _show_sample
        _carry_out(sample_corpus, show, arguments, console, arguments.inputs, arguments.sample, also=arguments.also)
        return
    if arguments.output in (None, "", "-"):
        raise OptionError("Give -o FOLDER for the kept rows, or --sample N to look at the scores first.")
    show, more = print_json if arguments.json else _show_totals, {"also": arguments.also, "rejects": arguments.rejects}
    _carry_out(filter_corpus, show, arguments, console, arguments.inputs, arguments.output, **more)


def predict_shards(arguments: argparse.Namespace, console: Console) -> None:
    output = arguments.output or "-"
    names_a_file = extensions(output)[0] in EXTENSIONS and not os.path.isdir(output)
    if arguments.text or not arguments.input or output == "-" or names_a_file:
        raise OptionError("Several inputs, a pattern, a URL or --cluster write a file for each shard. Give -o FOLDER/.")
    if unused := given(arguments, AnyReadOptions).keys() - declared(ShardReadOptions).keys():
        raise OptionError(f"Shards aren't read with {flag(min(unused))}. Leave it out.")

    def show(summary: dict[str, Any]) -> None:
        console.report(f"Wrote {several(summary['rows'], 'results')} to {output}, in {_shards(summary)}.")

    inputs, options = [arguments.input, *arguments.more_inputs], given(arguments, PredictOptions)
    _carry_out(predict_corpus, show, arguments, console, inputs, output, codes=arguments.codes, **options)
