import numpy as np
import pytest

from textwren import Classifier
from textwren.training.splits import folds_of


@pytest.mark.parametrize(("rows", "count"), [(500, 5), (6000, 1)])
def test_groups_stay_together_and_strata_are_spread(rows, count):
    groups = np.arange(rows) // 2
    strata = groups % 10 == 0
    folds = folds_of(groups, strata, 0)
    assert len(folds) == count
    for train, held in folds:
        assert sorted([*train, *held]) == list(range(rows))
        assert not set(groups[train]) & set(groups[held])
        assert (len(held), strata[held].sum()) == (rows / 5, rows / 50)


def test_copies_of_a_text_do_not_flatter_the_held_out_score():
    chance = np.random.default_rng(0)
    texts = ["".join(chance.choice(list("abcdefgh "), 20)) for _ in range(100)]
    copies, labels = texts + [f" {text.upper()}" for text in texts], chance.integers(0, 2, 100).tolist() * 2
    model = Classifier().fit(copies, labels)
    assert model.held_out_["accuracy"] < 0.7
