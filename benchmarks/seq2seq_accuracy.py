"""`Seq2Seq` on translation, text to SQL, meaning graphs and captions, with no options."""

import argparse
import tarfile
import tempfile
from pathlib import Path

import kept_models
import numpy as np
import tables
from seq2seq_sets import DATABASE, SETS

import textwren

SHOWN = {
    "multi30k": ("lowercase_bleu", "bleu", "chrf"),
    "geoquery": ("exact_match", "execution_accuracy", "compiled"),
    "little-prince": ("smatch", "well_formed"),
}


def shown(scores, names):
    return {name: scores[name] * (1 if name in SHOWN["multi30k"] else 100) for name in names if name in scores}


def measure(name, options):
    train, dev, scored = (SETS[name](part, options.data) for part in ("train", "dev", options.split))
    model, times = kept_models.trained(name, textwren.Seq2Seq(), train, dev, options)
    searches = {"default": {}, "--beam 1": {"beam": 1}}
    if name == "multi30k":
        searches["--lm, a 5-gram of the training targets"] = {"lm": textwren.LanguageModel().fit(train[1])}
    if name == "geoquery":
        searches["--database"] = {"database": options.data / DATABASE}
    rows = {title: shown(model.evaluate(*scored, **search), SHOWN[name]) for title, search in searches.items()}
    rows["default"] |= times
    tables.print_table(f"{name}, {options.split} set", rows, "{:.1f}", corner="Search")


def captions(options):
    """Whether the model learns its training captions, and whether they follow the image and not its place in a list."""
    with tempfile.TemporaryDirectory() as folder, tarfile.open(options.data / "coco-tiny/images.tar.gz") as archive:
        archive.extractall(folder, filter="data")
        images = next(Path(folder).rglob("train2017"))
        data = textwren.read_parallel(options.data / "coco-tiny/captions_train2017.json", images=str(images))
        model, times = kept_models.trained("coco-tiny", textwren.Seq2Seq(epochs=60), (data,), data, options)
        paths = list(dict.fromkeys(data.sources))
        others = dict(zip(paths, np.roll(paths, 1), strict=True))
        sources = {"Its own image": data.sources, "Another image": list(map(others.get, data.sources))}
        rows = {
            title: shown(model.evaluate(each, data.targets), ("exact_match", "bleu")) for title, each in sources.items()
        }
        rows["Its own image"] |= times
        tables.print_table("coco-tiny, the training captions", rows, "{:.1f}", corner="Given")


def main():
    kept_models.add_options(parser := argparse.ArgumentParser(description=__doc__), [*SETS, "coco-tiny"])
    options = parser.parse_args()
    tables.print_conditions("torch", "sacrebleu", threads=options.threads)
    for name in options.sets:
        measure(name, options) if name in SETS else captions(options)


if __name__ == "__main__":
    main()
