"""Train and run small language models on your own text, on an ordinary CPU."""

import importlib
from typing import TYPE_CHECKING, Any

from textwren.errors import DataError, ModelFileError, NotFittedError, OptionError, TextwrenError
from textwren.version import __version__

if TYPE_CHECKING:
    from textwren.corpus.filtering import filter_corpus
    from textwren.corpus.predicting import predict_corpus
    from textwren.corpus.sampling import sample_corpus
    from textwren.report.neighbours import plot_neighbours
    from textwren.report.page import write_report
    from textwren.report.trees import draw_trees, tree_svg, tree_text
    from textwren.tasks.autoencoder import Autoencoder
    from textwren.tasks.classifier import Classifier
    from textwren.tasks.comparison import compare
    from textwren.tasks.examples import read_examples
    from textwren.tasks.language_files import mix
    from textwren.tasks.language_model import LanguageModel
    from textwren.tasks.lines import read_lines
    from textwren.tasks.loading import load
    from textwren.tasks.parallel import read_parallel
    from textwren.tasks.parser import Parser
    from textwren.tasks.regressor import Regressor
    from textwren.tasks.seq2seq import Seq2Seq
    from textwren.tasks.tagged import read_tagged
    from textwren.tasks.tagger import Span, Tagger
    from textwren.tasks.treebank import read_treebank, write_trees
    from textwren.tasks.tuning import tune
    from textwren.tasks.word_vectors import WordVectors
    from textwren.trees import ConstituencyTree, DependencyTree

__all__ = [
    "Autoencoder",
    "Classifier",
    "ConstituencyTree",
    "DataError",
    "DependencyTree",
    "LanguageModel",
    "ModelFileError",
    "NotFittedError",
    "OptionError",
    "Parser",
    "Regressor",
    "Seq2Seq",
    "Span",
    "Tagger",
    "TextwrenError",
    "WordVectors",
    "__version__",
    "compare",
    "draw_trees",
    "filter_corpus",
    "load",
    "mix",
    "plot_neighbours",
    "predict_corpus",
    "read_examples",
    "read_lines",
    "read_parallel",
    "read_tagged",
    "read_treebank",
    "sample_corpus",
    "tree_svg",
    "tree_text",
    "tune",
    "write_report",
    "write_trees",
]  # fmt: skip

# Imported on first use, since NumPy and Numba take longer to load than `--help` may.
_MODULES = {
    "Classifier": "classifier", "Regressor": "regressor", "LanguageModel": "language_model", "load": "loading",
    "mix": "language_files", "read_examples": "examples", "read_lines": "lines", "tune": "tuning",
    "Tagger": "tagger", "Span": "tagger", "read_tagged": "tagged", "WordVectors": "word_vectors",
    "plot_neighbours": "report.neighbours", "Autoencoder": "autoencoder",
    "filter_corpus": "corpus.filtering", "predict_corpus": "corpus.predicting", "sample_corpus": "corpus.sampling",
    "Parser": "parser", "read_treebank": "treebank", "write_trees": "treebank", "ConstituencyTree": "treebank",
    "DependencyTree": "treebank", "draw_trees": "report.trees", "tree_svg": "report.trees", "tree_text": "report.trees",
    "Seq2Seq": "seq2seq", "read_parallel": "parallel", "compare": "comparison", "write_report": "report.page",
}  # fmt: skip


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'textwren' has no attribute {name!r}")
    module = _MODULES[name] if "." in _MODULES[name] else f"tasks.{_MODULES[name]}"
    value = globals()[name] = getattr(importlib.import_module(f"textwren.{module}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
