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
    "corpus.filtering": ["filter_corpus"],
    "corpus.predicting": ["predict_corpus"],
    "corpus.sampling": ["sample_corpus"],
    "report.neighbours": ["plot_neighbours"],
    "report.page": ["write_report"],
    "report.trees": ["draw_trees", "tree_svg", "tree_text"],
    "tasks.autoencoder": ["Autoencoder"],
    "tasks.classifier": ["Classifier"],
    "tasks.comparison": ["compare"],
    "tasks.examples": ["read_examples"],
    "tasks.language_files": ["mix"],
    "tasks.language_model": ["LanguageModel"],
    "tasks.lines": ["read_lines"],
    "tasks.loading": ["load"],
    "tasks.parallel": ["read_parallel"],
    "tasks.parser": ["Parser"],
    "tasks.regressor": ["Regressor"],
    "tasks.seq2seq": ["Seq2Seq"],
    "tasks.tagged": ["read_tagged"],
    "tasks.tagger": ["Span", "Tagger"],
    "tasks.treebank": ["read_treebank", "write_trees"],
    "tasks.tuning": ["tune"],
    "tasks.word_vectors": ["WordVectors"],
    "trees": ["ConstituencyTree", "DependencyTree"],
}


def __getattr__(name: str) -> Any:
    module = next((module for module, names in _MODULES.items() if name in names), None)
    if module is None:
        raise AttributeError(f"module 'textwren' has no attribute {name!r}")
    value = globals()[name] = getattr(importlib.import_module(f"textwren.{module}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
