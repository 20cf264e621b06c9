"""spaCy's entity recognizer, trained or timed. Reads a job as JSON and prints its figures; see tagger_speed.py."""

from functools import partial
from pathlib import Path
from time import perf_counter, process_time

import spacy
from peer_job import answer
from spacy.cli.init_config import init_config
from spacy.cli.train import train as train_pipeline
from spacy.tokens import Doc, DocBin
from timing import best_seconds

BATCH_SIZES = (64, 256, 1000)


def train(job):
    """What `spacy init config -p ner -o efficiency` and `spacy train` do, on gold tokens, a sentence a document."""
    folder, vocabulary = Path(job["folder"]), spacy.blank("en").vocab
    folder.mkdir(parents=True, exist_ok=True)
    paths = {f"paths.{part}": str(folder / f"{part}.spacy") for part in ("train", "dev")}
    for part in ("train", "dev"):
        docs = [Doc(vocabulary, words, ents=tags) for words, tags in zip(*job[part], strict=True)]
        DocBin(docs=docs).to_disk(paths[f"paths.{part}"])
    init_config(lang="en", pipeline=["ner"], optimize="efficiency").to_disk(folder / "config.cfg")
    # Without gold_preproc, spaCy would tokenize the sentences again in its own way.
    overrides = paths | {f"corpora.{part}.gold_preproc": True for part in ("train", "dev")}

    wall, cpu = perf_counter(), process_time()
    train_pipeline(folder / "config.cfg", folder, overrides=overrides)
    return {"seconds": perf_counter() - wall, "cpu_seconds": process_time() - cpu}


def tag(nlp, sentences, batch_size):
    return list(nlp.pipe((Doc(nlp.vocab, words) for words in sentences), batch_size=batch_size))


def predict(job):
    """The tags of the test sentences, and the seconds that each way of predicting takes."""
    nlp = spacy.load(Path(job["folder"]) / "model-best")
    sentences, best = job["sentences"], partial(best_seconds, repeats=job["repeats"])
    size = min(BATCH_SIZES, key=lambda size: best_seconds(tag, nlp, sentences, size, repeats=1))
    return {
        "predicted": [
            [f"{word.ent_iob_}-{word.ent_type_}" if word.ent_type_ else "O" for word in doc]
            for doc in tag(nlp, sentences, size)
        ],
        "tokens": best(tag, nlp, sentences, size),
        "texts": best(lambda: [doc.ents for doc in nlp.pipe(job["texts"], batch_size=size)]),
        "calls": best(lambda: [nlp(text).ents for text in job["singles"]]),
        "setting": f"spaCy {spacy.__version__} with batch_size={size}",
    }


if __name__ == "__main__":
    answer(train=train, predict=predict)
