"""`textwren similar`."""

import argparse

from textwren.cli.console import Console
from textwren.cli.models import load_model
from textwren.cli.records import open_records
from textwren.formats.streams import check_output
from textwren.tasks.loading import as_word_vectors


def run(arguments: argparse.Namespace, console: Console) -> None:
    check_output(arguments.output, [arguments.model])
    check_output(arguments.plot, [arguments.model], "--plot")
    vectors = as_word_vectors(load_model(arguments.model, arguments, console, encoding=arguments.encoding))
    options = {"plus": arguments.plus, "minus": arguments.minus, "top": arguments.top}
    found = vectors.similar(arguments.words, **options)
    if arguments.plot:
        from textwren.report.neighbours import plot_neighbours

        plot_neighbours(vectors, arguments.words, arguments.plot, **options)
        console.report(f"Wrote {arguments.plot}.")
    with open_records(arguments.output) as writer:
        for query, nearest in zip(arguments.words, found, strict=True):
            writer.write([{"query": query, "word": word, "similarity": round(cosine, 4)} for word, cosine in nearest])
    if arguments.output:
        console.report(f"Wrote {arguments.output}.")
