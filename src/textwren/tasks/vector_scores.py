"""How well word vectors agree with people on similarity, and answer analogies."""

import os
from functools import partial
from itertools import compress
from typing import Any

import numpy as np

from textwren.data import Texts
from textwren.errors import DataError, OptionError
from textwren.formats.word_questions import read_questions
from textwren.tasks.assessment import Assessment
from textwren.training.metrics import number_scores
from textwren.training.word_table import WordTable, unit_length

_AMONG = 300_000


def assess(table: WordTable, questions: Any, among: int | None, encoding: str) -> Assessment:
    if among is not None and among < 1:
        raise OptionError(f"--among must be at least 1, not {among}.")
    if isinstance(questions, str | os.PathLike):
        questions, sections = read_questions(questions, encoding)
    else:
        questions, sections = list(questions), []
    sizes = {len(each) for each in questions}
    if sizes not in ({3}, {4}):
        raise DataError("Give pairs of words with their similarity, or analogies of four words, and not a mixture.")
    width, among = 2 if sizes == {3} else 4, among or _AMONG
    words = Texts.pack([word for each in questions for word in each[:width]])
    rows, (vectors, has) = table.index.find(words).reshape(-1, width), table.look_up(words)
    # An unseen word made from subwords can be compared, but can't be an answer.
    known: Any = ((rows < among) & (has.reshape(rows.shape) if width == 2 else rows >= 0)).all(axis=1)
    if not known.any():
        raise DataError("None of the questions has all its words in the vocabulary, so there is nothing to score.")
    rows, vectors = rows[known], unit_length(vectors).reshape(len(known), width, -1)[known]
    counts = {"questions": len(known), "with_unknown_words": int((~known).sum())}
    answer, asked = partial(assess, table, among=among, encoding=encoding), list(compress(questions, known))
    if width == 2:
        true, said = np.array([each[2] for each in asked], float), vectors.prod(axis=1).sum(axis=1)
        scores = number_scores(true, said)
        scores = counts | {name: scores[name] for name in ("spearman", "pearson")}
        return Assessment(scores, answer, asked, known=known, true=true, said=said)
    nearest, cosines = table.nearest(vectors[:, 1] - vectors[:, 0] + vectors[:, 2], rows[:, :3], 1, among)
    found, spelled, names = nearest[:, 0], table.spellings, np.array(sections)
    right = np.array(
        [a >= 0 and spelled[a].lower() == spelled[b].lower() for a, b in zip(found, rows[:, 3], strict=True)]
    )
    parts = [(name, right[names[known] == name]) for name in dict.fromkeys(sections) if name]
    listed = [{"section": name, "accuracy": float(own.mean()), "scored": len(own)} for name, own in parts if len(own)]
    scores = counts | {"accuracy": float(right.mean()), "sections": listed}
    return Assessment(scores, answer, asked, known=known, right=right, answers=found, cosines=cosines[:, 0])
