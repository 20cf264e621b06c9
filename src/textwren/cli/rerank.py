"""`textwren rerank`."""

import argparse

from textwren.cli.console import Console
from textwren.cli.flags import given
from textwren.cli.models import load_language_model
from textwren.cli.records import open_results
from textwren.errors import OptionError
from textwren.formats.nbest import read_nbest
from textwren.formats.streams import check_output, extensions, replacing
from textwren.options.declare import checked
from textwren.options.language import RerankOptions
from textwren.options.reading import ReadOptions
from textwren.tasks.lines import read_lines
from textwren.tasks.reranking import fit_weights


def run(arguments: argparse.Namespace, console: Console) -> None:
    weights, reading = given(arguments, RerankOptions), checked(ReadOptions, given(arguments, ReadOptions))
    if weights and arguments.references:
        raise OptionError("--references fits the weights, so leave out --lm-weight and --length-weight.")
    as_lines = arguments.best and arguments.output and extensions(arguments.output) == (".txt", "")
    check_output(arguments.output, [arguments.model, arguments.lists, arguments.references])
    model = load_language_model(arguments.model, arguments, console)
    lists = read_nbest(arguments.lists, reading, console)
    hypotheses = [each.hypotheses for each in lists]
    if arguments.references:
        references = read_lines(arguments.references, encoding=reading.encoding, listener=console)
        weights, before, after = fit_weights(model, hypotheses, references)
        console.notice(
            f"On these lists, --lm-weight {weights['lm_weight']:.4g} --length-weight {weights['length_weight']:.4g} "
            f"takes the word error rate from {before:.2%} to {after:.2%}."
        )
    records, results, winners = [], [], []
    for each, ranked in zip(lists, model.rerank(hypotheses, **weights), strict=True):
        winners.append(ranked[0]["text"])
        for rank, found in enumerate(ranked[: 1 if arguments.best else None], 1):
            records.append(each.records[found["index"]])
            results.append({"logprob": round(found["logprob"], 6), "total": round(found["total"], 6), "rank": rank})
    if as_lines:
        with replacing(arguments.output) as file:
            file.writelines(" ".join(line.splitlines()).encode("utf-8", "replace") + b"\n" for line in winners)
    else:
        with open_results(arguments.output, console) as write:
            write(records, results)
    if arguments.output:
        console.report(f"Wrote {arguments.output}.")
