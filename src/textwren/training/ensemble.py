"""Several models from different random starts, as one."""

import dataclasses
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from textwren.training.learner import Evidence, Learner, Problem, Scorer
from textwren.training.splits import Fold
from textwren.training.targets import ONE_OF


def combined(scores: list[np.ndarray], vote: bool, kind: int) -> np.ndarray:
    """The members' mean scores or, in a vote, each label's share of the votes. The mean breaks ties."""
    mean = np.mean(scores, axis=0)
    if not vote:
        return mean
    ballots = [each == each.max(axis=1, keepdims=True) if kind == ONE_OF else np.sign(each) for each in scores]
    return (np.sum(ballots, axis=0) + 0.4 * mean / (1 + abs(mean))).astype(np.float32) / len(scores)


class EnsembleScorer(Scorer):
    def __init__(self, members: list[Scorer], vote: bool, kind: int) -> None:
        self.members, self.vote, self.kind = members, vote, kind
        self.outputs, self.width, self.threaded = members[0].outputs, members[0].width, members[0].threaded

    def run_on(self, threads: int, device: str | None) -> None:
        for member in self.members:
            member.run_on(threads, device)

    def scores(self, inputs: Any) -> np.ndarray:
        return combined([member.scores(inputs) for member in self.members], self.vote, self.kind)

    def evidence(self, inputs: Any, directions: np.ndarray) -> list[Evidence]:
        sums: list[dict[str, float]] = [defaultdict(float) for _ in directions]
        for member in self.members:
            for total, pieces in zip(sums, member.evidence(inputs, directions), strict=True):
                for text, amount in pieces:
                    total[text] += amount / len(self.members)
        return [list(total.items()) for total in sums]

    def facts(self) -> dict[str, Any]:
        return {"members": len(self.members), **self.members[0].facts()}

    def state(self) -> dict[str, Any]:
        members = [member.state() for member in self.members]
        return {"kind": "ensemble", "members": members, "vote": self.vote, "target_kind": self.kind}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "EnsembleScorer":
        """Takes members that have been made into scorers."""
        return cls(state["members"], state["vote"], state["target_kind"])


class EnsembleLearner(Learner):
    def __init__(self, problem: Problem, make: Callable[[Problem], Learner]) -> None:
        super().__init__(problem)
        self.make, self.vote = make, self.settings.get("combine") == "vote"
        self.members: list[Learner] = []

    def _member(self, number: int) -> Learner:
        if number == len(self.members):
            settings, count = dict(self.settings), self.settings["ensemble"]
            settings["seed"] += number
            settings["checkpoint"] = settings["checkpoint"] and f"{settings['checkpoint']}.{number + 1}"
            settings["max_seconds"] = settings["max_seconds"] and settings["max_seconds"] / count
            problem = dataclasses.replace(self.problem, settings=settings, history=[], is_member=True)
            self.members.append(self.make(problem))
        return self.members[number]

    def validate(self, folds: list[Fold]) -> list[np.ndarray]:
        outputs = []
        for number in range(self.settings["ensemble"]):
            self.problem.listener.report(f"Member {number + 1} of {self.settings['ensemble']}")
            try:
                outputs.append(self._member(number).validate(folds))
                self.problem.interrupted = self.members[number].problem.interrupted
            except KeyboardInterrupt:
                if not number:
                    raise
                self.problem.interrupted = True
            if self.problem.interrupted:
                # A member that has hardly begun would only spoil the finished ones.
                del self.members[max(number, 1) :], outputs[max(number, 1) :]
                break
        return [combined(list(each), self.vote, self.problem.targets.kind) for each in zip(*outputs, strict=True)]

    def chosen_epochs(self) -> int | None:
        chosen = [epochs for member in self.members if (epochs := member.chosen_epochs())]
        return round(float(np.mean(chosen))) if chosen else None

    def finish(self) -> Scorer:
        scorers = []
        for number in range(len(self.members) or self.settings["ensemble"]):
            member = self._member(number)
            member.problem.interrupted |= self.problem.interrupted
            scorers.append(member.finish())
            self.problem.interrupted |= member.problem.interrupted
            self.problem.history += [{"member": number + 1, **entry} for entry in member.problem.history]
        if self.settings["checkpoint"] and not self.problem.interrupted:
            for member in self.members:
                Path(member.settings["checkpoint"]).unlink(missing_ok=True)
        return EnsembleScorer(scorers, self.vote, self.problem.targets.kind)
