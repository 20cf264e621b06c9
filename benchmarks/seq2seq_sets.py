"""The public sets of pairs, as lists of sources and lists of targets."""

import gzip
import json
import re

from public_sets import DEFAULT

import textwren

DATABASE = "geoquery/geography-db.added-in-2020.sqlite"


def multi30k(part, data=DEFAULT):
    name = {"train": "train", "dev": "val", "test": "test_2016_flickr"}[part]
    pairs = textwren.read_parallel(*(data / f"multi30k-en-de/{name}.{language}.gz" for language in ("de", "en")))
    return pairs.sources, pairs.targets


def geoquery(part, data=DEFAULT):
    """The question split, with the values filled in on both sides, and each question's first query."""
    questions, queries = [], []
    for entry in json.loads(gzip.decompress((data / "geoquery/geography.json.gz").read_bytes())):
        for sentence in entry["sentences"]:
            if sentence["question-split"] == part:
                values = {
                    each["name"]: sentence["variables"].get(each["name"]) or each["example"]
                    for each in entry["variables"]
                }
                for texts, text in ((questions, sentence["text"]), (queries, entry["sql"][0])):
                    texts.append(re.sub(r"\w+", lambda word, values=values: values.get(word[0], word[0]), text))
    return questions, queries


def little_prince(part, data=DEFAULT):
    pairs = textwren.read_parallel(data / "amr-little-prince/amr-bank-struct-v3.0.txt.gz")
    rows = {"dev": slice(145), "test": slice(145, 288), "train": slice(288, None)}[part]
    return pairs.sources[rows], pairs.targets[rows]


SETS = {"multi30k": multi30k, "geoquery": geoquery, "little-prince": little_prince}
