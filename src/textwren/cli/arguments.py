"""Each command's grammar. Most options come from the same dataclasses that Python callers use."""

import argparse
from typing import Any, NoReturn

from textwren.cli.flags import add_options, number_list
from textwren.cli.tasks import TASKS, Task
from textwren.options.declare import declared
from textwren.options.filtering import ClusterOptions, CutOffOptions, ShardReadOptions
from textwren.options.language import MEMORY_HELP, GenerateOptions, PreparationOptions, RerankOptions
from textwren.options.predicting import PredictOptions
from textwren.options.reading import AnyReadOptions, InputReadOptions, LabelledReadOptions, ReadOptions
from textwren.options.seq2seq import DecodingOptions
from textwren.options.serving import ServeOptions
from textwren.options.training import RunOptions
from textwren.options.vectors import VECTOR_FORMATS
from textwren.version import __version__

_PREPARATION = PreparationOptions, "for language models from other toolkits"
_ENCODING: dict[str, Any] = {"default": "utf-8", "metavar": "NAME", "help": declared(ReadOptions)["encoding"].help}
_DECODING = DecodingOptions, "for sequence-to-sequence models"


class _Parser(argparse.ArgumentParser):
    _is_mixing = False

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        """Options may stand between a command's files. argparse allows that only where there are no subcommands."""
        if self._subparsers or self._is_mixing or "--" in (args or ()):  # older Pythons lose it in mixing
            return super().parse_known_args(args, namespace)
        self._is_mixing = True
        try:
            return self.parse_known_intermixed_args(args, namespace)
        finally:
            self._is_mixing = False

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"textwren: {message}. See `{self.prog} --help`.\n")


def _command(commands: Any, name: str, summary: str, usage: str, example: str) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = commands.add_parser(
        name, help=summary, usage=f"%(prog)s {usage} [options]", allow_abbrev=False,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )  # fmt: skip
    parser.description = f"{summary[0].upper()}{summary[1:]}. For example:\n\n  {parser.prog} {example}"
    return parser


def _finish(parser: argparse.ArgumentParser, *groups: tuple[type, str]) -> None:
    for options, title in groups:
        add_options(parser, options, title)
    parser.add_argument("-q", "--quiet", action="store_true", help="show no progress; notices still appear")


def _add_task(tasks: Any, name: str, task: Task, tuning: bool) -> None:
    summary = f"{'tune a model' if tuning else 'learn'} to {task.summary}"
    parser = _command(tasks, name, summary, "DATA -o MODEL", task.example + f" --grid {task.grid}" * tuning)
    listed: Any = {"action": "append"} if task.files == "?" else {}
    parser.add_argument("data", metavar="DATA", nargs=task.files, help=f"{task.data}; - is standard input", **listed)
    parser.add_argument(
        "-o", "--output", metavar="MODEL", help="the model file to write (default: DATA's name with .wren)"
    )
    if tuning:
        parser.add_argument(
            "--grid", action="append", default=[], metavar="OPTION=A,B",
            help="values to try for an option; can be repeated. A list inside a value takes +: hidden=64,64+32",
        )  # fmt: skip
        parser.add_argument("--folds", type=int, default=5, metavar="K", help="the number of folds (default: 5)")
        parser.set_defaults(suspects=None)
        if task.reading is LabelledReadOptions:
            parser.add_argument("--suspects", metavar="FILE", help="write the rows whose labels are most likely wrong")
    else:
        parser.add_argument(
            "--dev", metavar="FILE", nargs=task.dev_files, help="data to score and tune on, in place of held-out rows"
        )
    title = "for every model" if len(declared(task.options)["model"].choices) > 1 else "the model and its training"
    _finish(parser, (task.reading, "reading the data"), (task.options, title))


def _add_predict(commands: Any) -> None:
    parser = _command(
        commands, "predict", "run a model on texts", "MODEL [INPUT]", "tickets.wren inbox.jsonl -o out.jsonl"
    )
    parser.add_argument("model", metavar="MODEL", help="a model file")
    parser.add_argument("input", metavar="INPUT", nargs="?", help="a table, or a text a line (default: standard input)")
    parser.add_argument("more_inputs", nargs="*", default=[], help=argparse.SUPPRESS)  # a pattern, after the shell
    parser.add_argument("--text", action="append", help="a text to predict, in place of a file; can be repeated")
    parser.add_argument(
        "-o", "--output", metavar="FILE",
        help="the file to write, in the format of its extension; or FOLDER/, for each file of a folder or pattern",
    )  # fmt: skip
    add_options(parser, ClusterOptions, "")
    parser.add_argument("--codes", action="store_true", help="also give an autoencoder's code for each input")
    _finish(
        parser, (PredictOptions, ""), (RunOptions, ""), (InputReadOptions, "reading the input"), _DECODING, _PREPARATION
    )


class _ForLatestModel(argparse.Action):
    """An option of the model that was named last before it."""

    def __call__(self, parser: Any, arguments: Any, value: Any, name: str | None = None) -> None:
        options = arguments.also[-1] if arguments.also else vars(arguments)
        if options.get(self.dest) is not None:
            parser.error(f"{name} is given twice for one model. Name the next model first, with --and MODEL")
        options[self.dest] = self.const or value


def _add_filter(commands: Any) -> None:
    parser = _command(
        commands, "filter", "keep the rows of a corpus that score well", "MODEL INPUT... -o FOLDER",
        "quality.bin crawl/ --label hq --min 0.5 -o kept/",
    )  # fmt: skip
    parser.add_argument("model", metavar="MODEL", help="a classifier, regressor, language model or autoencoder")
    parser.add_argument(
        "inputs", metavar="INPUT", nargs="+", help="folders, files or patterns of JSON Lines, Parquet or text"
    )
    parser.add_argument("-o", "--output", metavar="FOLDER", help="where the kept rows go, under the input's names")
    parser.add_argument("--rejects", metavar="FOLDER", help="also write the other rows, here")
    parser.add_argument(
        "--and", dest="also", action="append", default=[], type=lambda path: {"model": path}, metavar="MODEL",
        help="another model that rows must pass; the cut-off and options that follow are its own",
    )  # fmt: skip
    parser.add_argument(
        "--sample", type=int, metavar="N", help="write nothing, and show N rows' scores and the projected time"
    )
    parser.add_argument("--json", action="store_true", help="print the counts and histograms as one JSON object")
    for options, title in ((CutOffOptions, "the cut-off"), _PREPARATION):
        add_options(parser, options, title, _ForLatestModel)
    _finish(parser, (ClusterOptions, ""), (RunOptions, ""), (ShardReadOptions, "reading the corpus"))


def _add_evaluate(commands: Any) -> None:
    parser = _command(
        commands, "evaluate", "score a model on test data, or compare several", "MODEL... DATA",
        "tickets.wren test.csv --report report.html\n  textwren evaluate tickets.wren small.wren test.csv",
    )  # fmt: skip
    parser.add_argument("model", metavar="MODEL", help="a model file; any more are compared with the first")
    parser.add_argument("data", metavar="DATA", nargs="+", help="data like that which the model learned from")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--report", metavar="FILE.html", help="also write a page with charts and the worst mistakes")
    parser.add_argument(
        "--among", type=int, metavar="N", help="score word vectors on their N commonest words (default: 300,000)"
    )
    _finish(parser, (RunOptions, ""), (AnyReadOptions, "reading the data"), _DECODING, _PREPARATION)


def _add_info(commands: Any) -> None:
    parser = _command(commands, "info", "describe a model", "MODEL", "tickets.wren")
    parser.add_argument("model", metavar="MODEL", help="a model file")
    parser.add_argument("--json", action="store_true", help="print one JSON object, with the training history")
    add_options(parser, *_PREPARATION)
    parser.set_defaults(threads=None, device=None, quiet=False)


def _add_serve(commands: Any) -> None:
    parser = _command(commands, "serve", "run a model over HTTP, with a page to try it on", "MODEL", "tickets.wren")
    parser.add_argument("model", metavar="MODEL", help="a model file")
    _finish(parser, (ServeOptions, "limits on requests"), (RunOptions, ""), _DECODING, _PREPARATION)


def _add_generate(commands: Any) -> None:
    parser = _command(
        commands, "generate", "continue a text with a language model", "MODEL", 'news.wren --prompt "The bank"'
    )
    parser.add_argument("model", metavar="MODEL", help="a language model")
    parser.add_argument("--prompt", "--text", default="", metavar="TEXT", help="the start of the text")
    _finish(parser, (GenerateOptions, ""), (RunOptions, ""), _PREPARATION)


def _add_rerank(commands: Any) -> None:
    parser = _command(
        commands, "rerank", "order n-best lists with a language model", "MODEL LISTS", "news.wren nbest.txt --best"
    )
    parser.add_argument("model", metavar="MODEL", help="a language model")
    parser.add_argument("lists", metavar="LISTS", help="Moses n-best lines, or a table with id, text and score")
    parser.add_argument("-o", "--output", metavar="FILE", help="the file to write, in the format of its extension")
    parser.add_argument(
        "--best", action="store_true", help="write only each list's best hypothesis; to a .txt file, as plain lines"
    )
    parser.add_argument("--references", metavar="FILE", help="the right text for each list, to fit the weights on")
    _finish(parser, (RerankOptions, ""), (RunOptions, ""), (ReadOptions, "reading the lists"), _PREPARATION)


def _add_mix(commands: Any) -> None:
    parser = _command(
        commands,
        "mix",
        "mix language models into one",
        "MODEL MODEL... -o MODEL",
        "a.wren b.wren --dev dev.txt -o ab.wren",
    )
    parser.add_argument("models", metavar="MODEL", nargs="+", help="language models with the same tokenizer")
    parser.add_argument("-o", "--output", metavar="MODEL", required=True, help="the model file to write")
    parser.add_argument("--dev", metavar="FILE", help="held-out text to fit the weights on")
    parser.add_argument("--weights", type=number_list(float), metavar="X,X", help="the weights, in place of --dev")
    parser.add_argument("--encoding", **_ENCODING)
    _finish(parser, (RunOptions, ""), _PREPARATION)


def _add_similar(commands: Any) -> None:
    parser = _command(
        commands, "similar", "find a word's neighbours", "MODEL WORD...", "words.wren king --minus man --plus woman"
    )
    parser.add_argument("model", metavar="MODEL", help="word vectors, or a neural language model")
    parser.add_argument("words", metavar="WORD", nargs="+", help="the words whose neighbours to find")
    for name, verb in (("--plus", "add"), ("--minus", "take away")):
        parser.add_argument(
            name, action="append", default=[], metavar="WORD", help=f"a word to {verb}; can be repeated"
        )
    parser.add_argument("--top", type=int, default=10, metavar="K", help="how many neighbours (default: 10)")
    parser.add_argument("--plot", metavar="FILE", help="also save a picture of them, as .png, .svg or .pdf")
    parser.add_argument("-o", "--output", metavar="FILE", help="the file to write, in the format of its extension")
    parser.add_argument("--encoding", **_ENCODING)
    _finish(parser, (RunOptions, ""))


def _add_convert(commands: Any) -> None:
    parser = _command(
        commands, "convert", "write a model in another format, or a smaller one", "MODEL -o FILE",
        "news.wren -o news.arpa\n  textwren convert tickets.wren -o small.wren --max-size 2MB --data test.csv",
    )  # fmt: skip
    parser.add_argument("model", metavar="MODEL", help="a classifier, a regressor, a language model or word vectors")
    parser.add_argument(
        "-o", "--output", metavar="FILE", required=True, help="a name that ends in .wren, .arpa, .vec, .txt or .bin"
    )
    parser.add_argument("--to", metavar="NAME", help=f"the format of word vectors: {', '.join(VECTOR_FORMATS)}")
    parser.add_argument(
        "--max-size", metavar="SIZE", help="prune and round a classifier or regressor to fit a size such as 2MB"
    )
    parser.add_argument("--data", metavar="FILE", help="test data on which to report the scores before and after")
    parser.add_argument("--memory", metavar="SIZE", help=MEMORY_HELP)
    _finish(parser, (RunOptions, ""), (LabelledReadOptions, "reading the data"), _PREPARATION)


def build_parser() -> argparse.ArgumentParser:
    root = _Parser(
        prog="textwren",
        description="Train and run small language models on your own text. For example:\n\n"
        "  textwren train classifier tickets.csv -o tickets.wren\n"
        '  textwren predict tickets.wren --text "My card never came"',
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    root.add_argument("--version", action="version", version=f"textwren {__version__}")
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND", title="commands")

    for command, purpose in (
        ("train", "train a model"),
        ("tune", "compare settings by cross-validation, and train the best"),
    ):
        tasks = commands.add_parser(command, help=purpose).add_subparsers(
            dest="task", required=True, metavar="TASK", title="tasks"
        )
        for name, task in TASKS.items():
            if command == "train" or task.grid:
                _add_task(tasks, name, task, tuning=command == "tune")

    for add in (
        _add_predict, _add_filter, _add_evaluate, _add_info, _add_serve, _add_generate, _add_rerank, _add_mix,
        _add_similar, _add_convert,
    ):  # fmt: skip
        add(commands)
    return root
