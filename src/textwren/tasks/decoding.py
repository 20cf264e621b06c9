"""From sources to ranked outputs, under the options of the search."""

import math
import os
from collections.abc import Callable
from typing import Any, NamedTuple

from textwren.errors import OptionError
from textwren.options.declare import flag, settle
from textwren.options.seq2seq import DecodingOptions
from textwren.tasks.fusion import Fusion
from textwren.text.word_list import END
from textwren.training.bitext import Transducer


class Output(NamedTuple):
    text: str
    score: float
    """The mean base-10 log probability of its subwords, with any language model's share."""
    truncated: bool
    """Whether it hit the limit on length before it ended."""
    compiles: bool | None = None
    """Whether the database takes it, if one was given."""


class Decoding:
    """The options, checked, with their files opened."""

    def __init__(self, options: dict[str, Any]) -> None:
        self.options = given = settle(DecodingOptions(**options))
        for name, needed in (("lm_weight", "lm"), ("query_seconds", "database")):
            if given[name] is not None and given[needed] is None:
                raise OptionError(f"{flag(name)} goes with {flag(needed)}. Leave it out.")
        self.lm, self.database = given["lm"], None
        if isinstance(self.lm, str | os.PathLike):
            from textwren.tasks.loading import load

            self.lm = load(self.lm)
        if self.lm is not None and getattr(self.lm, "task", None) != "lm":
            raise OptionError(f"--lm takes a language model, and {given['lm']} isn't one.")
        if given["database"] is not None:
            from textwren.formats.database import Database

            self.database = Database(given["database"], given["query_seconds"] or 5)

    def outputs(
        self, scorer: Transducer, sources: list[Any], top: int, finish: Callable[[str], str]
    ) -> list[list[Output]]:
        """For each source, up to `top` different outputs, best first."""
        weight = 0.1 if self.options["lm_weight"] is None else self.options["lm_weight"]
        guide = Fusion(self.lm, weight, scorer.subwords) if self.lm is not None and weight else None
        if top > (self.options["beam"] or math.inf):
            raise OptionError(f"A beam of {self.options['beam']} finds no more outputs. Raise --beam, or lower --top.")
        beam = settle(DecodingOptions(beam=self.options["beam"] or max(5, top)))["beam"]
        found = scorer.search(sources, beam, self.options["max_length"], guide) if sources else []
        return [self._ranked(own, top, lambda ids: finish(scorer.subwords.decode(ids))) for own in found]

    def _ranked(self, hypotheses: list[Any], top: int, written: Callable[[list[int]], str]) -> list[Output]:
        """What compiles comes first, and then by score for its length.

        A decoder caught in a loop scores well for its length. So one that never ended counts only if its total beats
        that of all that did, which shows that those ended too soon.
        """
        outputs: dict[str, Output] = {}
        to_beat = max((score for score, ids in hypotheses if ids[-1:] == [END]), default=-math.inf)
        scored = [(ids[-1:] != [END] and score < to_beat, -score / max(len(ids), 1), ids) for score, ids in hypotheses]
        for _, cost, ids in sorted(scored):
            if (text := written(ids[:-1])) not in outputs:
                compiles = self.database.compiles(text) if self.database else None
                outputs[text] = Output(text, -cost / math.log(10), ids[-1:] != [END], compiles)
            if sum(each.compiles is not False for each in outputs.values()) == top:
                break
        return sorted(outputs.values(), key=lambda each: each.compiles is False)[:top]
