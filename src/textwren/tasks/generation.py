"""Continuing a prompt."""

from typing import Any

import numpy as np

from textwren.errors import OptionError
from textwren.options.declare import flag, settle
from textwren.options.language import GenerateOptions
from textwren.structure.search import Stepper, beam_search, sample
from textwren.text.word_list import END, UNKNOWN
from textwren.training.word_scorer import WordScorer


def generate(scorer: WordScorer, state: Any, options: dict[str, Any]) -> list[str]:
    given = settle(GenerateOptions(**options))
    count, limit, beam = given["count"] or 1, given["max_length"], given["beam"]
    for name in ("temperature", "top_k", "top_p", "seed") if beam else ():
        if given[name] is not None:
            raise OptionError(f"{flag(name)} is for sampling, and --beam searches. Leave one of them out.")
    if beam and count > beam:
        raise OptionError(f"A beam of {beam} finds at most {beam} texts. Raise --beam, or lower --count.")

    def scores(states: list[Any]) -> np.ndarray:
        found = np.stack(list(map(scorer.distribution, states)))
        found[:, UNKNOWN] = -np.inf  # it can't be written
        return found

    def advance(states: list[Any], rows: np.ndarray, words: np.ndarray) -> list[Any]:
        return [scorer.advance(states[row], [word]) for row, word in zip(rows.tolist(), words.tolist(), strict=True)]

    stepper = Stepper(scores, advance, END)
    if beam or given["temperature"] == 0:
        found = beam_search(stepper, [state], beam or 1, np.array([limit]))[0]
        found = found[:count] if beam else found[:1] * count
    else:
        how = given["temperature"] or 1, given["top_k"], given["top_p"] or 1, np.random.default_rng(given["seed"])
        found = [sample(stepper, [state], limit, *how) for _ in range(count)]
    words = scorer.words
    return [words.splitter.joined([words.spellings[word] for word in each.ids if word != END]) for each in found]
