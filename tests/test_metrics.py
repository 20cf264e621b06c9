import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as peer

from textwren.training import metrics


@pytest.mark.parametrize("several", [False, True])
def test_label_scores_match_scikit_learn(several):
    chance = np.random.default_rng(0)
    true, said = chance.random((2, 99, 5)) < 0.4 if several else (chance.integers(0, 4, 99), chance.integers(1, 5, 99))
    scores = (metrics.label_set_scores if several else metrics.label_scores)("abcde", true, said)
    assert scores["accuracy"] == pytest.approx(peer.accuracy_score(true, said))
    for average in ("macro", "micro"):
        assert scores[f"{average}_f1"] == pytest.approx(peer.f1_score(true, said, average=average))
    ours = [[row[name] for row in scores["labels"]] for name in ("precision", "recall", "f1", "support")]
    np.testing.assert_allclose(ours, peer.precision_recall_fscore_support(true, said, zero_division=0))


def test_confusions_come_commonest_first():
    scores = metrics.label_scores("abc", np.array([0, 2, 2, 1]), np.array([1, 0, 0, 1]))
    assert [tuple(row.values()) for row in scores["confusions"]] == [("c", "a", 2), ("a", "b", 1)]


def test_number_scores_match_scikit_learn_and_scipy():
    true, said = np.random.default_rng(0).integers(0, 9, (2, 50)).astype(float)
    wanted = {"rmse": peer.root_mean_squared_error, "mae": peer.mean_absolute_error, "r2": peer.r2_score}
    wanted |= {"pearson": lambda *pair: stats.pearsonr(*pair)[0], "spearman": lambda *pair: stats.spearmanr(*pair)[0]}
    assert metrics.number_scores(true, said) == pytest.approx({name: f(true, said) for name, f in wanted.items()})


def test_calibration_error_of_a_worked_example():
    error = metrics.calibration_error(np.array([0.9, 0.9, 0.5, 1.0]), np.array([True, False, True, True]))
    assert error == pytest.approx((0.8 + 0.5) / 4)
