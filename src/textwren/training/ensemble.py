"""Several models from different random starts, as one."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np

from textwren.training.learner import Evidence, Learner, Problem, Scorer
from textwren.training.members import Member, MemberLearner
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
        if len({(member.outputs, member.width) for member in state["members"]}) != 1:
            raise ValueError("its members don't fit together")
        return cls(state["members"], bool(state["vote"]), int(state["target_kind"]))


class EnsembleLearner(MemberLearner):
    def __init__(self, problem: Problem, make: Callable[[Problem], Learner]) -> None:
        count, seed = problem.settings["ensemble"], problem.settings["seed"]
        super().__init__(problem, [Member(make, {"seed": seed + number}, 1 / count) for number in range(count)])
        self.vote = self.settings.get("combine") == "vote"

    def combine(self, outputs: list[list[Any]], folds: list[Fold]) -> list[Any]:
        return [combined(each, self.vote, self.problem.targets.kind) for each in outputs]

    def assemble(self, scorers: list[Any]) -> Scorer:
        return EnsembleScorer(scorers, self.vote, self.problem.targets.kind)
