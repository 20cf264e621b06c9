import os
import random

import pytest
from hypothesis import settings

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")

TOPICS = {
    "card": ["card", "pin", "contactless", "swallowed"],
    "refund": ["refund", "reimburse", "overcharged", "receipt"],
    "travel": ["flight", "hotel", "abroad", "luggage"],
    "weather": ["rain", "storm", "sunny", "windy"],
}
FILLER = ["my", "the", "please", "help", "today", "again", "why", "is", "it", "now", "still", "very"]


@pytest.fixture(scope="session")
def toy():
    """Makes texts and labels. Two words of each text give its topic away."""

    def make(count=60, topics=("card", "refund", "travel"), seed=0):
        chance, labels = random.Random(seed), [topics[row % len(topics)] for row in range(count)]
        words = [chance.sample(TOPICS[label], 2) + chance.sample(FILLER, 3) for label in labels]
        return [" ".join(chance.sample(each, 5)) for each in words], labels

    return make


def pytest_configure():
    """Each of pytest-xdist's workers keeps to a core, since PyTorch's threads crawl when they compete for one."""
    if (worker := os.environ.get("PYTEST_XDIST_WORKER")) and hasattr(os, "sched_setaffinity"):
        cores = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, [cores[int(worker.removeprefix("gw")) % len(cores)]])
