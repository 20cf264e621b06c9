import numpy as np
import pytest
from scipy import sparse
from scipy.special import logsumexp
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.svm import LinearSVC

from textwren import Classifier, Regressor
from textwren.data import Rows
from textwren.shallow import primal
from textwren.shallow.losses import LOSSES

COST = 0.5
CHANCE = np.random.default_rng(0)
X = CHANCE.normal(size=(80, 4))
EDGED = np.c_[X, np.ones(len(X))]  # the bias is a penalised constant feature
NOISY = X[:, :3] + CHANCE.normal(size=(80, 3)) * 0.7 + [0.5, 0, 0]
EFFORT = {"dual": {"tolerance": 1e-5}, "sgd": {"epochs": 400}, "batch": {"epochs": 2000, "tolerance": 1e-4}}


def textbook_loss(loss, scores, y):
    if scores.shape[1] == 1:
        m = scores[:, 0] * (2 * y - 1)
        hinge = np.maximum(0, 1 - m)
        forms = {"squared-hinge": hinge**2, "logistic": np.logaddexp(0, -m), "perceptron": np.maximum(0, -m)}
        return {**forms, "hinge": hinge, "squared": (scores[:, 0] - y) ** 2}[loss].sum()
    gaps = scores - scores[np.arange(len(y)), y][:, None]
    wrong = y[:, None] != np.arange(scores.shape[1])
    return {"logistic": logsumexp(gaps, 1), "hinge": (gaps + wrong).max(1), "perceptron": gaps.max(1)}[loss].sum()


def labels_for(outputs):
    return NOISY.argmax(1) if outputs > 1 else (NOISY[:, 0] > 0).astype(int)


@pytest.mark.parametrize(
    ("loss", "outputs"), [*((loss, 1) for loss in LOSSES), ("hinge", 3), ("logistic", 3), ("perceptron", 3)]
)
def test_losses_and_slopes_match_the_formulas_and_finite_differences(loss, outputs):
    y, w = labels_for(outputs), np.random.default_rng(1).normal(size=(5, outputs))
    targets = Rows.of(sparse.csr_array(np.eye(3)[y] if outputs > 1 else y[:, None]))
    problem = primal.Objective(sparse.csr_array(EDGED), targets, outputs, np.full(80, COST), LOSSES.index(loss), "l2")
    assert primal.loss_and_slopes(problem, w, problem.temperature)[0] == pytest.approx(
        COST * textbook_loss(loss, EDGED @ w, y), rel=1e-5
    )
    for temperature in (problem.temperature, 0.3):
        nudges = np.eye(w.size).reshape(-1, *w.shape) * 1e-4
        up, down = (
            np.array([primal.loss_and_slopes(problem, w + s * n, temperature)[0] for n in nudges]) for s in (1, -1)
        )
        gradient = EDGED.T @ primal.loss_and_slopes(problem, w, temperature)[1]
        np.testing.assert_allclose(gradient.ravel(), (up - down) / 2e-4, atol=0.02)


EXACT = {"C": COST, "fit_intercept": False, "tol": 1e-7, "max_iter": 100_000, "random_state": 0}
PEERS = {
    ("hinge", "l2", 1): LinearSVC(loss="hinge", **EXACT),
    ("squared-hinge", "l2", 1): LinearSVC(**EXACT),
    ("logistic", "l2", 1): LogisticRegression(**EXACT),
    ("squared-hinge", "l1", 1): LinearSVC(penalty="l1", **EXACT),
    ("logistic", "l1", 1): LogisticRegression(l1_ratio=1, solver="liblinear", **EXACT),
    ("logistic", "l2", 3): LogisticRegression(**EXACT),
    ("logistic", "l1", 3): LogisticRegression(l1_ratio=1, solver="saga", **EXACT),
    ("hinge", "l2", 3): LinearSVC(multi_class="crammer_singer", **EXACT),
}


@pytest.mark.parametrize(
    ("solver", "loss", "penalty", "outputs"),
    [(solver, *case) for solver in EFFORT for case in PEERS if solver != "dual" or case[1:] == ("l2", 1)],
)
def test_solvers_reach_the_optimum_of_scikit_learn(solver, loss, penalty, outputs):
    def objective(w):
        return (abs(w).sum() if penalty == "l1" else (w**2).sum() / 2) + COST * textbook_loss(loss, EDGED @ w.T, y)

    y = labels_for(outputs)
    ours = Classifier(loss=loss, penalty=penalty, solver=solver, cost=COST, standardize=False, **EFFORT[solver]).fit(
        X, y
    )
    best = objective(PEERS[loss, penalty, outputs].fit(EDGED, y).coef_)
    assert objective(np.c_[ours.coef_, ours.intercept_]) == pytest.approx(best, rel=2e-3)


@pytest.mark.parametrize("solver", EFFORT)
def test_the_regressor_is_ridge_regression(solver):
    y = NOISY[:, 0] * 10 + 100
    ours = Regressor(solver=solver, cost=0.02, standardize=False, **EFFORT[solver]).fit(X, y)
    ridge = Ridge(alpha=0.5 / 0.02, fit_intercept=False).fit(EDGED, y - y.mean())
    np.testing.assert_allclose([*ours.coef_, ours.intercept_ - y.mean()], ridge.coef_, atol=0.03)


@pytest.mark.parametrize("classes", [2, 3])
def test_the_perceptron_separates_separable_data(classes):
    y = np.arange(80) % classes
    x = X * 0.3 + 2 * np.eye(4)[y]
    assert Classifier(loss="perceptron", schedule="fixed", epochs=50).fit(x, y).score(x, y) == 1


def test_a_fixed_step_is_the_widrow_hoff_rule():
    # With equal rows the order of the steps doesn't matter.
    x, w = np.array([1.0, 2.0, 1.0]), np.zeros(3)
    for _ in range(4):
        w += 2 * 0.01 * (3 - w @ x) * x
    targets = Rows.build([0, 1, 2], [0, 0], [3, 3])
    problem = primal.Objective(sparse.csr_array([x, x]), targets, 1, np.ones(2), LOSSES.index("squared"), "none")
    np.testing.assert_allclose(primal.stochastic(problem, 2, 0.01, False, 0)[:, 0], w, rtol=1e-6)
