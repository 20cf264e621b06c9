"""Scores for written text: BLEU and chrF through sacreBLEU, and exact match."""

import itertools
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np

from textwren.errors import import_extra
from textwren.formats.columns import UNSPACED_SCRIPT


def plain(text: str) -> str:
    """Without the differences that a model can't write."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def _sacrebleu() -> Any:
    return import_extra("sacrebleu", "Scoring written text needs sacreBLEU", "seq2seq")


def _streams(references: Sequence[Sequence[str]]) -> list[Any]:
    return list(itertools.zip_longest(*([plain(text) for text in own] for own in references)))


def bleu_metric(references: Sequence[Sequence[str]], lowercase: bool = False) -> Any:
    """With sacreBLEU's defaults; but by characters for scripts that have no spaces, where those find no words."""
    is_unspaced = 2 * sum(bool(UNSPACED_SCRIPT.search(own[0])) for own in references) > len(references)
    return _sacrebleu().BLEU(lowercase=lowercase, force=True, tokenize="char" if is_unspaced else "13a")


def chrf(said: Sequence[str], references: Sequence[Sequence[str]]) -> float:
    return float(_sacrebleu().CHRF().corpus_score(said, _streams(references)).score)


def chrf_counts(said: Sequence[str], references: Sequence[Sequence[str]]) -> np.ndarray:
    """Each output's counts of character n-grams, as sacreBLEU's own significance tests take them."""
    return np.array(_sacrebleu().CHRF()._extract_corpus_statistics(said, _streams(references)), np.float64)


def chrf_of(counts: np.ndarray) -> np.ndarray:
    """The score of each row of counts, or of their sums."""
    metric = _sacrebleu().CHRF()
    return np.array([metric._compute_score_from_stats(row).score for row in counts.tolist()])


def text_scores(said: Sequence[str], references: Sequence[Sequence[str]]) -> dict[str, float]:
    """Each output has one or more references. BLEU and chrF run from 0 to 100."""
    scores = {
        name: float(bleu_metric(references, lowercase).corpus_score(said, _streams(references)).score)
        for name, lowercase in (("bleu", False), ("lowercase_bleu", True))
    }
    right = sum(plain(text) in map(plain, own) for text, own in zip(said, references, strict=True))
    return scores | {"chrf": chrf(said, references), "exact_match": right / len(said)}
