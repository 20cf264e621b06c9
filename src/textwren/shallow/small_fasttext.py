"""A fastText classifier in a small file."""

from typing import Any, Self

import numpy as np

from textwren.formats.fasttext_binary import MOST_BUCKETS
from textwren.formats.packing import pack, unpack
from textwren.shallow.fasttext_scorer import FastTextScorer
from textwren.text.vocabulary import halves_in, slots_for_halves
from textwren.training.small import KeyedRows, Small, States, unpack_rows


class SmallFastTextScorer(Small, FastTextScorer):
    """A word's key is half of its hash, and an n-gram's is its bucket, counted down from -1."""

    @staticmethod
    def states(scorer: Any) -> States:
        whole = FastTextScorer.state(scorer)
        words, grams, speller = whole["words"], whole["grams"], whole["speller"]
        halves = halves_in(whole["slots"], len(words) + scorer.outputs)
        buckets = np.flatnonzero(speller["rows"] >= 0) if len(speller["rows"]) else np.arange(len(grams))
        table = np.concatenate([words, grams[speller["rows"][buckets]] if len(speller["rows"]) else grams])
        rows = KeyedRows(np.append(halves[: len(words)], ~buckets), table)
        fixed = {name: whole[name] for name in ("output", "loss", "word_ngrams", "label_counts")} | {
            "kind": "small-fasttext",
            "labels": halves[len(words) :],
            "ngram_lengths": [speller["shortest"], speller["longest"]],
            "buckets": len(speller["rows"]) or len(grams),
            "pruned": bool((speller["rows"] < 0).any()),
        }

        def state(detail: float) -> dict[str, Any]:
            kept, packed = rows.packed(detail)
            return {"rows": packed, "counts": pack(whole["counts"][kept[kept < len(words)]]), **fixed}

        return state

    @classmethod
    def _unpacked(cls, state: dict[str, Any]) -> Self:
        if state["buckets"] > MOST_BUCKETS:
            raise ValueError("it has an impossible number of buckets")
        keys, table = unpack_rows(state["rows"])
        is_word = keys >= 0
        # A dropped n-gram reads a row of zeros and still counts in the mean, unless fastText has pruned others away.
        grams = np.pad(table[~is_word], ((int(state["buckets"] > 0), 0), (0, 0)))
        rows = np.full(state["buckets"], -1 if state["pruned"] else 0, np.int32)
        rows[~keys[~is_word]] = np.arange(1, len(grams))
        shortest, longest = state["ngram_lengths"]
        return cls(state | {
            "slots": slots_for_halves(np.append(keys[is_word], state["labels"])), "words": table[is_word],
            "counts": unpack(state["counts"]).astype(np.float32), "grams": grams,
            "speller": {"shortest": shortest, "longest": longest, "size": len(grams), "rows": rows},
        })  # fmt: skip
