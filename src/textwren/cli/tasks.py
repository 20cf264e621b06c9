"""What the command line knows of each task."""

from typing import NamedTuple

from textwren.options.autoencoding import AutoencoderOptions
from textwren.options.classifying import ClassifierOptions, RegressorOptions
from textwren.options.language import LanguageModelOptions
from textwren.options.parsing import ParserOptions
from textwren.options.reading import (
    LabelledReadOptions,
    ParallelReadOptions,
    ReadOptions,
    SourceReadOptions,
    TaggedReadOptions,
    TreebankReadOptions,
)
from textwren.options.seq2seq import Seq2SeqOptions
from textwren.options.tagging import TaggerOptions
from textwren.options.vectors import WordVectorOptions


class Task(NamedTuple):
    options: type
    reading: type
    summary: str
    data: str
    example: str
    grid: str | None
    """An example for `tune`, if the task can be tuned."""
    files: int | str = 1
    """How many files of data it takes, as argparse counts."""
    dev_files: int | str = 1
    inputs: type | None = None
    """The options of reading what is to be predicted, where they differ."""
    predictor: str = "rows"
    """Its module in `cli/predictors`."""


_ROWS, _GRID = "a table, labelled lines or a folder for each label", "model=mlp,cnn --grid dropout=0.2,0.5"
TASKS = {
    "classifier": Task(
        ClassifierOptions, LabelledReadOptions, "label texts", _ROWS, "tickets.csv -o tickets.wren", _GRID
    ),
    "regressor": Task(
        RegressorOptions, LabelledReadOptions, "predict a number from a text", _ROWS,
        "reviews.csv --label-column stars -o stars.wren", _GRID,
    ),
    "tagger": Task(
        TaggerOptions, TaggedReadOptions, "tag words and find entities", "CoNLL, CoNLL-U, spans in JSON, or brat",
        "train.conll --dev dev.conll -o entities.wren", "model=linear,cnn", files="?", predictor="tagger",
    ),
    "parser": Task(
        ParserOptions, TreebankReadOptions, "parse sentences", "CoNLL-U, or trees in brackets",
        "train.conllu --dev dev.conllu -o trees.wren", "layers=2,3",
        files="+", inputs=TaggedReadOptions, predictor="parser",
    ),
    "seq2seq": Task(
        Seq2SeqOptions, ParallelReadOptions, "translate, or write queries, graphs or captions",
        "two files of aligned lines; or a table, PENMAN graphs or COCO captions",
        "train.de train.en --dev dev.de dev.en -o de-en.wren", "dropout=0.2,0.4",
        files="+", dev_files="+", inputs=SourceReadOptions, predictor="seq2seq",
    ),
    "vectors": Task(
        WordVectorOptions, ReadOptions, "give words vectors", "text files or tables", "corpus.txt -o words.wren",
        None, files="+",
    ),
    "lm": Task(
        LanguageModelOptions, ReadOptions, "score and continue text", "text files or tables", "corpus.txt -o news.wren",
        "order=3,4,5", files="+",
    ),
    "autoencoder": Task(
        AutoencoderOptions, ReadOptions, "encode texts and find odd ones", "texts, or a table of numbers",
        "reviews.txt --hidden 128,64 -o codes.wren", "noise=0.2,0.5", predictor="autoencoder",
    ),
}  # fmt: skip
