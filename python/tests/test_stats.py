import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics.pairwise import rbf_kernel

from kernelnet import hsic_test, mmd_test


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_hsic_is_the_textbook_test(rng):
    n = 60
    x, y = rng.normal(size=(n, 2)), rng.normal(size=(n, 3))
    K, L, H = rbf_kernel(x, gamma=1 / 8), rbf_kernel(y, gamma=1 / 8), np.eye(n) - 1 / n
    statistic, pvalue = result = hsic_test(x, y, sigma=2, scale=False)
    assert statistic == pytest.approx(np.trace(K @ H @ L @ H) / (n - 1) ** 2)
    centred, orders = H @ K @ H, (rng.permutation(n) for _ in range(999))
    as_large = [np.vdot(centred, L[order][:, order]) >= np.vdot(centred, L) for order in orders]
    assert pvalue == result.pvalue == result[1] == pytest.approx(np.mean(as_large), abs=0.03)


def test_mmd_is_the_textbook_statistic(rng):
    x, y = rng.normal(size=(40, 2)), rng.normal(1, size=(50, 2))

    def within(z):
        return (rbf_kernel(z, gamma=0.5).sum() - len(z)) / (len(z) * (len(z) - 1))

    result = mmd_test(x, y, kernel="gaussian(sigma=1)", scale=False, n_resamples=199)
    assert result.statistic == pytest.approx(
        within(x) + within(y) - 2 * rbf_kernel(x, y, gamma=0.5).mean()
    )
    assert (result.pvalue, result.null) == (1 / 200, "permutation")


def test_dependence_without_correlation_and_its_cause(rng):
    cause = rng.normal(size=200)
    x, y = cause + rng.normal(0, 0.3, 200), cause**2 + rng.normal(0, 0.3, 200)
    assert hsic_test(list(x), pd.Series(y)).pvalue < 0.01
    assert hsic_test(x, y, given=cause).pvalue > 0.05


def test_variables_may_share_names(rng):
    x, y = (pd.DataFrame(rng.normal(size=(50, 2))) for _ in range(2))
    assert tuple(hsic_test(x, y)) == tuple(hsic_test(x.to_numpy(), y.to_numpy()))


def test_the_program_gives_the_same_results(train, new, knet, tmp_path):
    names = ["price", "region", "size", "gift"]
    first, second = train[0][names].head(150), new[0][names[::-1]].head(100)
    second = second.assign(price=second["price"] + 1)
    first.to_csv(tmp_path / "a.csv", index=False)
    second.to_csv(tmp_path / "b.csv", index=False)
    flags = ["--json", "--seed", "5", "--categorical", "size", "--not-missing", "NA"]

    theirs = json.load(knet("hsic", "a.csv", "--x", "price,gift", "--y", "size", *flags))
    ours = hsic_test(first[["price", "gift"]], first["size"], random_state=5)
    assert tuple(ours) == pytest.approx((theirs["statistic"], theirs["p_value"]))

    theirs = json.load(knet("mmd", "a.csv", "b.csv", *flags))
    ours = mmd_test(first, second, random_state=5)
    assert tuple(ours) == pytest.approx((theirs["statistic"], theirs["p_value"]))
    assert ours.details["by_column"][0]["column"] == "price"


@pytest.mark.parametrize(
    ("test", "x", "y", "settings", "message"),
    [
        (hsic_test, range(9), range(8), {}, "x has 9 rows and y has 8"),
        (hsic_test, range(9), range(9), {"kernel": "gausian"}, "gausian"),
        (hsic_test, range(9), range(9), {"n_resamples": -1}, "permutations is -1"),
        (hsic_test, range(9), range(9), {"null": "exact"}, "exact"),
        (hsic_test, [], [], {}, "0 sample"),
        (mmd_test, np.eye(3), np.eye(4), {}, "x has 3 columns and y has 4"),
        (mmd_test, [1, 2, 3], [1, np.inf], {}, "y, row 2"),
        (mmd_test, pd.DataFrame({"a": [1]}), pd.DataFrame({"b": [1]}), {}, "only one of"),
    ],
)
def test_bad_input(test, x, y, settings, message):
    with pytest.raises(ValueError, match=message):
        test(x, y, **settings)


def test_series_are_allowed_for_unless_declared_independent() -> None:
    walks = np.random.default_rng(0).normal(size=(40, 2, 200)).cumsum(axis=2)

    def found(**order: bool) -> int:
        return sum(hsic_test(x, y, n_resamples=99, **order).pvalue <= 0.05 for x, y in walks)

    assert found() <= 6
    assert found(independent=True) >= 30
