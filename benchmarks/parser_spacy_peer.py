"""spaCy's tagger and parser, trained or timed. Reads a job as JSON and prints its figures; see parser_speed.py."""

from functools import partial
from pathlib import Path

import spacy
from peer_job import answer
from spacy.cli.init_config import init_config
from spacy.cli.train import train as train_pipeline
from spacy.tokens import Doc, DocBin
from timing import best_seconds

BATCH_SIZES = (32, 128, 512)


def train(job):
    """`spacy init config -p morphologizer,parser -o efficiency`, on gold words, a sentence a document."""
    folder, vocabulary = Path(job["folder"]), spacy.blank(job["language"]).vocab
    folder.mkdir(parents=True, exist_ok=True)
    paths = {f"paths.{part}": str(folder / f"{part}.spacy") for part in ("train", "dev")}
    for part in ("train", "dev"):
        docs = [
            Doc(
                vocabulary, tree["words"], pos=tree["tags"],
                heads=[head - 1 if head else word for word, head in enumerate(tree["heads"])],
                deps=[label.replace("root", "ROOT") for label in tree["labels"]],
            )
            for tree in job[part]
        ]  # fmt: skip
        DocBin(docs=docs).to_disk(paths[f"paths.{part}"])
    config = init_config(lang=job["language"], pipeline=["morphologizer", "parser"], optimize="efficiency")
    config.to_disk(folder / "config.cfg")
    steps = {"training.max_steps": job["steps"]} if job["steps"] else {}
    overrides = paths | steps | {f"corpora.{part}.gold_preproc": True for part in ("train", "dev")}
    train_pipeline(folder / "config.cfg", folder, overrides=overrides)
    return {}


def predict(job):
    nlp, best = spacy.load(Path(job["folder"]) / "model-best"), partial(best_seconds, repeats=job["repeats"])

    def parse(size):
        return list(nlp.pipe((Doc(nlp.vocab, words) for words in job["sentences"]), batch_size=size))

    size = min(BATCH_SIZES, key=lambda size: best_seconds(parse, size, repeats=1))
    return {
        "words": best(parse, size),
        "texts": best(lambda: list(nlp.pipe(job["texts"], batch_size=size))),
        "calls": best(lambda: list(map(nlp, job["texts"]))),
        "setting": f"spaCy {spacy.__version__} with batch_size={size}",
    }


if __name__ == "__main__":
    answer(train=train, predict=predict)
