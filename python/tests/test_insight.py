import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from kernelnet import KNetRegressor


@pytest.mark.parametrize("level", [0.5, 0.9])
def test_intervals_hold_their_share(regressor, new, level):
    frame, total = new
    lower, upper = regressor.predict_interval(frame, level).T
    assert np.mean((lower <= total) & (total <= upper)) == pytest.approx(level, abs=0.08)


def test_shares_of_a_linear_function():
    """The Shapley value of a column is its coefficient times its distance from the mean."""
    x = np.random.default_rng(0).uniform(-1, 1, (400, 3))
    model = KNetRegressor(effort=1, ignore=[0]).fit(x, x @ [0, 3, -1])
    why = model.explain(x[:8])
    assert why.feature_names == ["x1", "x2", "x3"]
    assert_allclose(why.values - why.values[0], (x[:8] - x[0]) * [0, 3, -1], atol=0.1)
    assert_allclose(why.values.sum(axis=1) + why.base_values, model.predict(x[:8]))
    assert_allclose(why.predictions, model.predict(x[:8]))


def test_shares_add_up_to_the_log_odds(classifier, new):
    frame = new[0].head(4)
    chances = classifier.predict_proba(frame)
    for of_class, chance in [
        (None, chances.max(axis=1)),
        *zip(classifier.classes_, chances.T, strict=True),
    ]:
        why = classifier.explain(frame, of_class)
        total = why.values.sum(axis=1) + why.base_values
        assert_allclose(1 / (1 + np.exp(-total)), chance, atol=1e-6)
        assert_array_equal(why.predictions, classifier.predict(frame))
    with pytest.raises(ValueError, match="of_class is 3; give one of"):
        classifier.explain(frame, 3)


def test_novelty(regressor, new):
    frame = new[0]
    assert regressor.novelty(frame).mean() == pytest.approx(0.5, abs=0.1)
    assert regressor.novelty(frame.assign(price=50)).max() < 0.02
