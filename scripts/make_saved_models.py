#!/usr/bin/env python3
"""Add a tiny saved model of each kind to tests/models, with its predictions. Files that exist are never replaced."""

import json
import tempfile
from pathlib import Path

import textwren
from textwren import Autoencoder, Classifier, LanguageModel, Parser, Regressor, Seq2Seq, Tagger, WordVectors
from textwren.formats.model_file import VERSION

FOLDER = Path(__file__).parents[1] / "tests" / "models"
TEXTS = [
    "my card is lost",
    "the Café took my card",
    "refund my order",
    "I want a refund",
    "航班 is late",
    "late flight",
]
LABELS = ["card", "card", "refund", "refund", "travel", "travel"]
PROBES = ["My CARD, please!", "cafe\u0301 refunds", "航班", ""]
PAIRS = list(zip(TEXTS, TEXTS[::-1], strict=True))
NETWORK = {"dimensions": 8, "epochs": 3, "threads": 1}
SENTENCES = ["Ada flew to Oslo .", "The Bank of Oslo isn't in New York .", "Zoë met Ada in 北京 ."]
WORDS = [sentence.replace("n't", " n't").split() for sentence in SENTENCES]
FLAT = [[(0, 1, "PER"), (3, 4, "LOC")], [(1, 4, "ORG"), (7, 9, "LOC")], [(0, 1, "PER"), (2, 3, "PER"), (4, 5, "LOC")]]
NESTED = [FLAT[0], [*FLAT[1], (3, 4, "LOC")], FLAT[2]]
TAGS = [list("NVPNX"), list("DNPNVRPNNX"), list("NVNPNX")]
PLACES = {"LOC": ["Oslo", "New York", "北京", "São Paulo"], "PER": ["Ada", "York"]}
PROSE = ["😀 Ada flew to Oslo. The Bank of Oslo isn't in New\nYork.", "Zoe\u0308 met York in São Paulo, 北京", ""]


def taggers() -> dict[str, Tagger]:
    network = NETWORK | {"epochs": 40, "learning_rate": 0.03}
    plans = {
        "cnn-gazetteer": (Tagger(gazetteer=PLACES, layers=2, **network), FLAT),
        "lstm": (Tagger(model="lstm", width=8, features=False, **network), FLAT),
        "window": (Tagger(model="window", hidden=8, char_cnn=True, **network), FLAT),
        "linear-tags": (Tagger(model="linear"), TAGS),
        "nested": (Tagger(layers=2, **network), NESTED),
    }
    learned = {f"tagger-{name}": model.fit(WORDS, tags, dev=(WORDS, tags)) for name, (model, tags) in plans.items()}
    return learned | {"tagger-gazetteer": Tagger(model="gazetteer", gazetteer=PLACES).fit()}


def structured() -> dict[str, Parser | Seq2Seq]:
    network = NETWORK | {"epochs": 60, "learning_rate": 0.03, "dropout": 0, "layers": 1}
    arcs = [[(2 * (at != 1), "root" if at == 1 else tag.lower(), tag) for at, tag in enumerate(tags)] for tags in TAGS]
    brackets = ["(ROOT (S (NP (N Ada)) (VP (V flew) (PP (P to) (NP (N Oslo)))) (X .)))", "(ROOT (NP (N Zoë)))"]
    backwards = [" ".join(text.split()[::-1]) + "!" for text in TEXTS]
    graphs = [f"(w / want-01 :ARG0 (i / i) :ARG1 (x / {label} :poss i))" for label in LABELS]
    writing = network | {"dimensions": 16, "pieces": 30}
    return {
        "parser-dependencies": Parser(width=8, **network).fit(WORDS, arcs, dev=(WORDS, arcs)),
        "parser-constituents-cnn": Parser(model="cnn", **network).fit(brackets, dev=brackets),
        "seq2seq-text": Seq2Seq(**writing).fit(TEXTS, backwards, dev=(TEXTS, backwards)),
        "seq2seq-graphs": Seq2Seq(copy=False, **writing).fit(TEXTS, graphs, dev=(TEXTS, graphs)),
    }


def fasttext_model() -> Classifier:
    import fasttext

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "data").write_text("".join(map("__label__{} {}\n".format, LABELS, TEXTS)), "utf-8")
        settings = {"wordNgrams": 2, "minn": 2, "maxn": 3, "bucket": 997, "dim": 4, "loss": "hs", "epoch": 99, "lr": 1}
        fasttext.train_supervised(f"{folder}/data", thread=1, verbose=0, **settings).save_model(f"{folder}/model")
        return textwren.load(f"{folder}/model")


def main() -> None:
    counts = LanguageModel(order=3).fit(TEXTS)
    lstm = LanguageModel(model="lstm", width=8, **NETWORK).fit(TEXTS)
    stack = Autoencoder(hidden=[6, 3], epochs=20, threads=1).fit(TEXTS)
    models = {
        **{f"classifier-{model}": Classifier(model=model).fit(TEXTS, LABELS) for model in ("linear", "tree", "knn")},
        "classifier-bag-ensemble": Classifier(model="bag", ensemble=2, **NETWORK).fit(TEXTS, LABELS),
        "classifier-linear-pairs": Classifier().fit(PAIRS, [[label] for label in LABELS]),
        "classifier-cnn": Classifier(model="cnn", width=4, **NETWORK).fit(TEXTS, LABELS),
        "classifier-lstm-pairs": Classifier(model="lstm", width=4, hidden=4, **NETWORK).fit(PAIRS, LABELS),
        "regressor-mlp": Regressor(model="mlp", hidden=4, **NETWORK).fit(TEXTS, range(6)),
        "lm-kneser-ney": counts,
        "lm-words": LanguageModel(model="add-k", order=2, tokenizer="words", lowercase=True, max_words=5).fit(TEXTS),
        "lm-mlp-characters": LanguageModel(model="mlp", hidden=8, tokenizer="characters", **NETWORK).fit(TEXTS),
        "lm-cnn": LanguageModel(model="cnn", layers=2, **NETWORK).fit(TEXTS),
        "lm-mixture": textwren.mix([counts, lstm], weights=[0.6, 0.4]),
        "autoencoder-stack": stack,
        "classifier-from-autoencoder": Classifier(model="mlp", init=stack, epochs=3, threads=1).fit(TEXTS, LABELS),
        "classifier-small-linear": Classifier().fit(TEXTS, LABELS).shrunk("40.5KB"),
        "regressor-small-cnn": Regressor(model="cnn", width=4, **NETWORK).fit(TEXTS, range(6)).shrunk("60KB"),
        "vectors-subwords": WordVectors(subwords=True, **NETWORK).fit(TEXTS),
        "classifier-fasttext": fasttext_model(),
        "classifier-small-fasttext": fasttext_model().shrunk("6KB"),
        **taggers(),
        **structured(),
    }
    FOLDER.mkdir(exist_ok=True)
    for name, model in models.items():
        if not (path := FOLDER / f"v{VERSION}-{name}.wren").exists():
            model.save(path)
            if isinstance(model, Tagger):
                inputs, outputs = PROSE, model.spans(PROSE)
            elif isinstance(model, Parser | Seq2Seq):
                inputs = PROSE if isinstance(model, Parser) else [*TEXTS, "", "refund my flight"]
                outputs = model.results(inputs)
            else:
                inputs = list(zip(PROBES, TEXTS, strict=False)) if model.takes_pairs_ else PROBES
                outputs = getattr(model, "predict_proba", model.predict)(inputs).tolist()
            path.with_suffix(".json").write_text(json.dumps({"inputs": inputs, "outputs": outputs}) + "\n")


if __name__ == "__main__":
    main()
