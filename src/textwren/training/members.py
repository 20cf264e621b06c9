"""Training several learners on the same folds, for a model that combines them."""

import dataclasses
from abc import abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from textwren.training.learner import Learner, Problem
from textwren.training.splits import Fold


class Member(NamedTuple):
    make: Callable[[Problem], Learner]
    settings: dict[str, Any]
    """Those that differ from the problem's."""
    time_share: float


class MemberLearner(Learner):
    def __init__(self, problem: Problem, plan: list[Member]) -> None:
        super().__init__(problem)
        self.plan = plan
        self.members: list[Learner] = []

    @abstractmethod
    def combine(self, outputs: list[list[Any]], folds: list[Fold]) -> list[Any]:
        """From each fold's list of the members' outputs, that fold's outputs."""

    @abstractmethod
    def assemble(self, scorers: list[Any]) -> Any: ...

    def _member(self, number: int) -> Learner:
        if number == len(self.members):
            make, own, time_share = self.plan[number]
            settings = self.settings | own
            settings["checkpoint"] = settings["checkpoint"] and f"{settings['checkpoint']}.{number + 1}"
            settings["max_seconds"] = settings["max_seconds"] and settings["max_seconds"] * time_share
            self.members.append(make(dataclasses.replace(self.problem, settings=settings, history=[], is_member=True)))
        return self.members[number]

    def validate(self, folds: list[Fold]) -> list[Any]:
        outputs = []
        for number in range(len(self.plan)):
            try:
                if len(self.plan) > 1:
                    self.problem.listener.report(f"Member {number + 1} of {len(self.plan)}")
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
        return self.combine(list(map(list, zip(*outputs, strict=True))), folds)

    def chosen_epochs(self) -> int | None:
        chosen = [epochs for member in self.members if (epochs := member.chosen_epochs())]
        return round(float(np.mean(chosen))) if chosen else None

    def finish(self) -> Any:
        scorers = []
        for number in range(len(self.members) or len(self.plan)):
            member = self._member(number)
            member.problem.interrupted |= self.problem.interrupted
            scorers.append(member.finish())
            self.problem.interrupted |= member.problem.interrupted
            named = {"member": number + 1} if len(self.plan) > 1 else {}
            self.problem.history += [named | entry for entry in member.problem.history]
        if self.settings["checkpoint"] and not self.problem.interrupted:
            for member in self.members:
                Path(member.settings["checkpoint"]).unlink(missing_ok=True)
        return self.assemble(scorers)
