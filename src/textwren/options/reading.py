"""How a data file is read."""

from dataclasses import dataclass

from textwren.options.declare import declared, like, option

FORMATS = ("csv", "tsv", "jsonl", "json", "parquet", "xlsx", "fasttext", "labelled-lines", "text")


@dataclass(kw_only=True)
class ReadOptions:
    text_column: list[str] | None = option(
        "the column that holds the text, by name or number from 1; repeat it to join several", many=True, metavar="NAME"
    )
    format: str | None = option("the file's format, where its name and first lines don't show it", choices=FORMATS)
    encoding: str = option("the file's text encoding, such as latin-1 or utf-16", default="utf-8", metavar="NAME")
    header: str | None = option("whether a table has a row of column names, where unclear", choices=("yes", "no"))
    sheet: str | None = option("the sheet of a workbook, where several fit", metavar="NAME")


@dataclass(kw_only=True)
class LabelledReadOptions(ReadOptions):
    label_column: str | None = option("the column that holds the label, by name or number from 1", metavar="NAME")
    label_separator: str | None = option("split each label cell into several labels at this text", metavar="TEXT")
    weight_column: str | None = option("a column of numbers that say how much each row counts", metavar="NAME")


TAGGED_FORMATS = (*FORMATS, "conll", "conllu", "brackets", "brat", "document")
OFFSETS = ("characters", "utf16", "utf8", "crlf-as-one", "utf16-crlf-as-one", "lf-as-two", "inclusive")


@dataclass(kw_only=True)
class TaggedReadOptions(ReadOptions):
    format: str | None = option(declared(ReadOptions)["format"].help, choices=TAGGED_FORMATS)
    tag_column: list[str] | None = option(
        "the column of tags or spans: a name, a number from 1 or from -1 at the end, or in CoNLL-U upos, xpos, feats "
        "or ner; repeat it for nesting layers",
        many=True,
        metavar="NAME",
    )
    word_column: str | None = option("the column of words, by name or number from 1", metavar="NAME")
    tag_names: list[str] | None = option(
        "the names of tags that are given as numbers, in order from 0, such as O,B-PER,I-PER", many=True, metavar="LIST"
    )
    offsets: str | None = option("how the file counts a span's start and end", choices=OFFSETS)


@dataclass(kw_only=True)
class TreebankReadOptions:
    format: str | None = option(declared(ReadOptions)["format"].help, choices=("conllu", "brackets"))
    encoding: str = option(declared(ReadOptions)["encoding"].help, default="utf-8", metavar="NAME")


@dataclass(kw_only=True)
class SourceReadOptions(ReadOptions):
    source_column: list[str] | None = option(
        "the column of sources, by name or number from 1; repeat it to join several", many=True, metavar="NAME"
    )
    images: str | None = option("the folder of the images that a file names (default: that file's)", metavar="FOLDER")


@dataclass(kw_only=True)
class ParallelReadOptions(SourceReadOptions):
    text_column: list[str] | None = option("the same as --source-column", many=True, metavar="NAME")
    target_column: str | None = option("the column of targets, by name or number from 1", metavar="NAME")


@dataclass(kw_only=True)
class AnyReadOptions(TaggedReadOptions, LabelledReadOptions, ParallelReadOptions):
    """For the commands that learn the task from the model."""

    format: str | None = like(TaggedReadOptions, "format", None)
    text_column: list[str] | None = like(ReadOptions, "text_column", None)


@dataclass(kw_only=True)
class InputReadOptions(TaggedReadOptions, SourceReadOptions):
    """The same for what is to be predicted."""
