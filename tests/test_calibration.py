import numpy as np
import pytest
from scipy.special import expit

from textwren.data import Rows
from textwren.training.calibration import Calibration
from textwren.training.targets import ANY_OF, ONE_OF, Targets

COUNT = 10_000


@pytest.mark.parametrize("scale", [0.05, 1, 30])
def test_a_known_temperature_is_recovered(scale):
    chance = np.random.default_rng(0)
    logits = chance.normal(size=(COUNT, 4)) * 2
    labels = (logits + chance.gumbel(size=logits.shape)).argmax(1)
    targets = Targets(ONE_OF, 4, Rows.build(np.arange(COUNT + 1), labels, np.ones(COUNT)), np.ones(COUNT))
    assert Calibration.fit(logits / scale, targets).scale == pytest.approx(scale, rel=0.05)


def test_a_known_offset_is_recovered():
    chance = np.random.default_rng(0)
    scores = chance.normal(size=COUNT)
    labels = chance.random(COUNT) < expit(3 * (scores - 0.5))
    found = Calibration.fit(scores[:, None], Targets.single(ANY_OF, labels, np.ones(COUNT)))
    assert (*found.scale, *found.shifts) == pytest.approx((3, -0.5), rel=0.07)


def test_rows_with_no_weight_teach_nothing():
    assert Calibration.fit(np.full((2, 1), 1e-3), Targets.single(ANY_OF, np.ones(2), np.zeros(2))).scale == 1
