"""textwren's classifiers and their peers, each trained on a split and asked about its test texts."""

import pickle
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import fasttext_peer
import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC
from timing import THREADS, timed

import textwren

TEXTWREN_MODELS = {"textwren": {}, "textwren `bag`": {"model": "bag"}}


class Outcome(NamedTuple):
    predicted: list
    confidence: np.ndarray | None  # of the predicted label; None for multi-label sets and SVMs
    seconds: float
    file_bytes: int


def is_multi_label(split):
    return isinstance(split.train.labels[0], list)


def saved_bytes(save):
    with TemporaryDirectory() as folder:
        path = Path(folder) / "model.wren"
        save(str(path))
        return path.stat().st_size


def run_textwren(split, **options):
    # A small fit first, so that compiling and loading the kernels is not timed.
    step = max(1, len(split.train.texts) // 300)
    textwren.Classifier(threads=THREADS, **options).fit(split.train.texts[::step], split.train.labels[::step])

    classifier = textwren.Classifier(threads=THREADS, **options)
    _, seconds = timed(classifier.fit, *split.train)
    confidence = None if is_multi_label(split) else classifier.predict_proba(split.test.texts).max(axis=1)
    return Outcome(list(classifier.predict(split.test.texts)), confidence, seconds, saved_bytes(classifier.save))


def run_fasttext(split):
    model, seconds = fasttext_peer.train(*split.train)
    labels = set().union(*split.train.labels) if is_multi_label(split) else set(split.train.labels)
    classes = sorted(labels, key=str)

    def probabilities(texts):
        ranked = zip(*model.predict(fasttext_peer.prepare(texts), k=-1), strict=True)
        rows = (dict(zip(marks, values, strict=True)) for marks, values in ranked)
        return np.array([[row.get(f"__label__{label}", 0.0) for label in classes] for row in rows])

    if is_multi_label(split):
        predicted, confidence = labels_above_threshold(probabilities, classes, split), None
    else:
        table = probabilities(split.test.texts)
        predicted, confidence = [classes[best] for best in table.argmax(axis=1)], table.max(axis=1)
    return Outcome(predicted, confidence, seconds, saved_bytes(model.save_model))


def run_scikit_learn(split, characters):
    features = [TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)]
    if characters:
        features.append(TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True))
    svm = LinearSVC(random_state=0)
    if is_multi_label(split):
        binarizer = MultiLabelBinarizer()
        model = make_pipeline(make_union(*features), OneVsRestClassifier(svm))
        _, seconds = timed(model.fit, split.train.texts, binarizer.fit_transform(split.train.labels))
        predicted = labels_above_threshold(model.decision_function, binarizer.classes_, split)
    else:
        model = make_pipeline(make_union(*features), svm)
        _, seconds = timed(model.fit, *split.train)
        predicted = list(model.predict(split.test.texts))
    return Outcome(predicted, None, seconds, len(pickle.dumps(model)))


def labels_above_threshold(score, classes, split):
    """Test labels from a peer's scores. textwren tunes its thresholds, so a peer gets the best one on the dev set."""
    binarizer = MultiLabelBinarizer(classes=classes)
    truth, scores = binarizer.fit_transform(split.dev.labels), score(split.dev.texts)
    candidates = np.quantile(scores, np.linspace(0.85, 0.99, 57))
    threshold = max(candidates, key=lambda cut: f1_score(truth, scores > cut, average="macro", zero_division=0))
    return binarizer.inverse_transform(score(split.test.texts) > threshold)
