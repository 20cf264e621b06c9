"""Briefly trained models of every task and kind, and texts that nothing was tuned on, in two scripts."""

import random
import re
import zlib

import public_sets
from kept_models import FOLDER

import textwren
from textwren.options.language import COUNTS

BRIEF = {"epochs": 1}
MODELS = {
    **{f"classifier {name}": (textwren.Classifier, {"model": name}) for name in ("linear", "bag", "tree", "knn")},
    **{f"classifier {name}": (textwren.Classifier, {"model": name} | BRIEF) for name in ("mlp", "cnn", "lstm")},
    "regressor linear": (textwren.Regressor, {}),
    **{f"tagger {name}": (textwren.Tagger, {"model": name} | BRIEF) for name in ("cnn", "window", "lstm", "linear")},
    "tagger gazetteer": (textwren.Tagger, {"model": "gazetteer"}),
    "tagger nested": (textwren.Tagger, BRIEF),
    **{f"lm {name}": (textwren.LanguageModel, {"model": name}) for name in COUNTS},
    **{f"lm {name}": (textwren.LanguageModel, {"model": name} | BRIEF) for name in ("mlp", "cnn", "lstm")},
    **{f"vectors {name}": (textwren.WordVectors, {"model": name} | BRIEF) for name in ("skipgram", "cbow")},
    "autoencoder": (textwren.Autoencoder, BRIEF),
    **{f"parser {name}": (textwren.Parser, {"model": name} | BRIEF) for name in ("lstm", "cnn")},
    "parser constituents": (textwren.Parser, BRIEF),
    "seq2seq": (textwren.Seq2Seq, {"epochs": 3}),
}  # fmt: skip
SCRIPTS = ("English", "Han")
_TRAINING = 600


def sentences(script, data):
    """WikiText-2's sentences. For Han, each word becomes one or two characters, with no spaces between words."""
    text = " ".join(
        line
        for part in ("valid", "test")
        for line in public_sets.lines(data / f"wikitext2/{part}.txt.gz")
        if " = " not in line
    )
    found = [[*words, "."] for each in text.replace("<unk>", "").split(" . ") if 4 <= len(words := each.split()) <= 40]
    if script == "English":
        return found, " "

    def spelled(word):
        code = zlib.crc32(word.encode())
        letters = "".join(chr(0x4E00 + (code >> shift) % 3000) for shift in (0, 12)[: 1 + (len(word) > 3)])
        return letters if re.search(r"\w", word) else "。" if word == "." else "，"

    return [list(map(spelled, words)) for words in found], ""


def texts(script, data, count):
    found, gap = sentences(script, data)
    return [gap.join(words) for words in random.Random(0).choices(found[_TRAINING:], k=count)]


def _training_data(name, words, gap):
    """Labels by simple rules: only the shape of the data matters for speed."""
    lines, task = [gap.join(each) for each in words], name.split()[0]
    if task in ("classifier", "regressor"):
        return lines, [len(each) % 5 for each in words]
    if task == "tagger":
        outer = [[(0, 3, "START")] * (name == "tagger nested") for _ in words]
        marks = [
            [(at, at + 1, "AB"[at % 2]) for at, word in enumerate(each) if zlib.crc32(word.encode()) % 10 == 0]
            for each in words
        ]
        return words, [own + more for own, more in zip(marks, outer, strict=True)]
    if name == "parser constituents":
        phrases = [[(0, len(each), "S"), *((at, at + 2, "NP") for at in range(0, len(each) - 1, 2))] for each in words]
        return (
            [
                textwren.ConstituencyTree(each, own, tags=["X"] * len(each))
                for each, own in zip(words, phrases, strict=True)
            ],
        )
    if task == "parser":
        return words, [
            [(at, f"arc{len(word) % 30}", f"tag{len(word)}") for at, word in enumerate(each)] for each in words
        ]
    return (lines, [gap.join(each[:8]) for each in words]) if task == "seq2seq" else (lines,)


def model_path(name, script, data):
    path = FOLDER / "width" / f"{name} {script}.wren"
    if not path.exists():
        words, gap = sentences(script, data)
        task, options = MODELS[name]
        options = options | ({"tokenizer": "words"} if task is textwren.LanguageModel and not gap else {})
        train, dev = (_training_data(name, part, gap) for part in (words[:_TRAINING], words[:20]))
        path.parent.mkdir(parents=True, exist_ok=True)
        held = {} if task is textwren.WordVectors else {"dev": dev if len(dev) == 2 else dev[0]}
        task(**options).fit(*train, **held).save(path)
    return path
