"""Making a classifier or a regressor fit a file of a given size."""

from typing import Any

import numpy as np

from textwren.errors import OptionError
from textwren.formats.model_file import file_size
from textwren.memory import parse_size
from textwren.progress import Listener
from textwren.tasks.registry import SCORERS, resolve
from textwren.training.small import MOST_DETAIL, States

_SMALL_KINDS = {
    "sparse": "small-sparse",
    "bag": "small-sparse",
    "fasttext": "small-fasttext",
    "network": "small-network",
}
_HALVINGS = 7


def shrunk(model: Any, max_size: str | int, listener: Listener) -> Any:
    if (limit := parse_size(max_size, 1000)) is None:
        raise OptionError(f"--max-size takes a size such as 2MB or 500KB, or a number of bytes, and not {max_size!r}.")
    state = model._state()
    if (size := file_size(state)) <= limit:
        listener.notice(f"The model takes {size:,} bytes, which fits already. Nothing is pruned or rounded.")
    else:
        scorers, rest = _states(model._scorer), state | {"held_out": None}  # those scores were the whole model's

        def at(detail: float) -> dict[str, Any]:
            listener.progress("Shrinking", 0)
            return rest | {"scorer": scorers(detail)}

        if (least := file_size(at(0))) > limit:
            raise OptionError(
                f"This model can't be made to fit {limit:,} bytes. The smallest possible is {min(least, size):,} "
                "bytes. Raise --max-size."
            )
        state = _most_detailed(at, limit)
    small = type(model)._from_state(state).set_params(threads=model.threads, device=model.device)
    if 0 in map(small.info().get, ("features", "words")):
        listener.notice("At this size the model keeps none of its words. Raise --max-size.")
    return small


def _most_detailed(at: States, limit: int) -> dict[str, Any]:
    """Climbs from below, so that no trial is much larger than the result."""
    best, detail, step = at(0), 0.0, 1.0
    while step >= 2**-_HALVINGS and detail < MOST_DETAIL:
        if fits := file_size(state := at(detail + step)) <= limit:
            best, detail = state, detail + step
        step = step if fits and step == 1 else step / 2
    return best


def _states(scorer: Any) -> States:
    state = scorer.state()
    if state["kind"] == "ensemble" and not scorer.vote and state["members"][0]["kind"] == "bag":
        # The members have the same features, so the mean of their weights gives the mean of their scores.
        bags = scorer.members
        layers = np.hstack([bag.embeddings for bag in bags]), np.hstack([bag.output for bag in bags]) / len(bags)
        return _states(type(bags[0])(bags[0].features, *layers, np.mean([bag.bias for bag in bags], axis=0)))
    if "members" in state:
        members = list(map(_states, scorer.members if state["kind"] == "ensemble" else [scorer.inner]))
        return lambda detail: state | {"members": [member(detail) for member in members]}
    if (kind := _SMALL_KINDS.get(state["kind"].removeprefix("small-"))) is None:
        raise OptionError(
            f"A {state['kind']} model can't be shrunk. For a small file, train --model linear on texts, "
            "or on fewer columns of numbers."
        )
    return resolve(SCORERS[kind]).states(scorer)
