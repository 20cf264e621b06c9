"""spaCy's CNN text categorizer, trained and timed. Reads a job as JSON and prints its figures; see neural_speed.py."""

import json
import random
import sys
from functools import partial
from itertools import product
from time import perf_counter

import spacy
from neural_timing import count_words, seconds_a_call, words_a_second
from sklearn.metrics import accuracy_score
from spacy.training import Example

# TextCatCNN under its present name, on the tok2vec that `spacy init config --optimize efficiency` writes.
MODEL = {
    "@architectures": "spacy.TextCatReduce.v1",
    "exclusive_classes": True,
    "use_reduce_first": False,
    "use_reduce_last": False,
    "use_reduce_max": False,
    "use_reduce_mean": True,
    "tok2vec": {
        "@architectures": "spacy.Tok2Vec.v2",
        "embed": {
            "@architectures": "spacy.MultiHashEmbed.v2",
            "width": 96,
            "attrs": ["NORM", "PREFIX", "SUFFIX", "SHAPE"],
            "rows": [5000, 1000, 2500, 2500],
            "include_static_vectors": False,
        },
        "encode": {
            "@architectures": "spacy.MaxoutWindowEncoder.v2",
            "width": 96,
            "depth": 4,
            "window_size": 1,
            "maxout_pieces": 3,
        },
    },
}
BATCH_SIZES = (64, 256, 1000)


def predict(nlp, texts, **settings):
    return [int(max(doc.cats, key=doc.cats.get)) for doc in nlp.pipe(texts, **settings)]


def train(job):
    """spaCy's default optimizer, batches, dropout and patience. Like textwren, it is scored after each epoch."""
    spacy.util.fix_random_seed(0)
    nlp = spacy.blank("en")
    categorizer = nlp.add_pipe("textcat", config={"model": MODEL})
    defaults = nlp.config.interpolate()["training"]
    tools = spacy.registry.resolve({key: defaults[key] for key in ("optimizer", "batcher")})
    (texts, labels), (dev_texts, dev_labels) = job["train"], job["dev"]

    start, classes = perf_counter(), sorted(set(labels))
    examples = [
        Example.from_dict(nlp.make_doc(text), {"cats": {str(name): float(name == label) for name in classes}})
        for text, label in zip(texts, labels, strict=True)
    ]
    nlp.initialize(lambda: examples)
    best, best_step, step, epochs = -1, 0, 0, 0
    while not epochs or (step - best_step < defaults["patience"] and perf_counter() - start < job["spacy_seconds"]):
        random.shuffle(examples)
        for batch in tools["batcher"](examples):
            nlp.update(batch, drop=defaults["dropout"], sgd=tools["optimizer"])
            tools["optimizer"].step_schedules()
            step += 1
        epochs += 1
        score = accuracy_score(dev_labels, predict(nlp, dev_texts))
        if score > best:
            best, best_step, weights, to_best = score, step, categorizer.model.to_bytes(), perf_counter() - start
        print(f"spaCy, epoch {epochs}: dev {score:.4f} after {perf_counter() - start:.0f} s", file=sys.stderr)
    seconds = perf_counter() - start
    categorizer.model.from_bytes(weights)
    speed = epochs * count_words(texts) / seconds
    return nlp, {"training": speed, "to_best": to_best, "seconds": seconds, "epochs": epochs}


def main():
    job = json.load(sys.stdin)
    nlp, figures = train(job)
    # spaCy's matrix products use one thread; it takes more cores through processes.
    speeds = {
        (size, processes): words_a_second(
            partial(predict, nlp, batch_size=size, n_process=processes), job["batch"], repeats=1
        )
        for size, processes in product(BATCH_SIZES, {1, job["threads"]})
    }
    size, processes = max(speeds, key=speeds.get)
    fastest = partial(predict, nlp, batch_size=size, n_process=processes)
    figures |= {
        "predicted": predict(nlp, job["test"]),
        "batch": words_a_second(fastest, job["batch"], job["repeats"]),
        "call": seconds_a_call(nlp, job["singles"], job["repeats"]),
        "setting": f"spaCy {spacy.__version__} with batch_size={size} and n_process={processes}",
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
