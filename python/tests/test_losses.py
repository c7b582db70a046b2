"""Losses other than the squared error."""

from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_poisson_deviance

import kernelnet
from kernelnet import KNetClassifier, KNetLabels, KNetRegressor


def policies() -> tuple[pd.DataFrame, np.ndarray]:
    rng = np.random.default_rng(0)
    x = pd.DataFrame({"risk": rng.normal(size=600), "years": rng.uniform(0.1, 2, 600)})
    return x, rng.poisson(x.years * np.exp(x.risk))


def test_counts_follow_their_exposure(tmp_path: Path) -> None:
    x, y = policies()
    KNetRegressor(loss="poisson", exposure="years", effort=1).fit(x, y).save(tmp_path / "m")
    model = kernelnet.load(tmp_path / "m")
    assert (model.loss, model.exposure) == ("poisson", "years")
    p = model.predict(x)
    assert p.sum() == pytest.approx(y.sum())
    assert mean_poisson_deviance(y, p) < 1.05 * mean_poisson_deviance(y, x.years * np.exp(x.risk))
    np.testing.assert_array_equal(model.predict(x.assign(years=2 * x.years)), 2 * p)
    with pytest.raises(ValueError, match="the exposure is 0"):
        model.predict(x.assign(years=0.0))


def test_quantiles_are_columns_in_order() -> None:
    x, counts = policies()
    y = counts + np.random.default_rng(1).uniform(size=len(x))
    model = KNetRegressor(loss="quantile", quantile=(0.9, 0.1, 0.5), effort=1).fit(x, y)
    q = model.predict_quantiles(x)
    assert (np.diff(q) >= 0).all()
    np.testing.assert_array_equal(model.predict(x), q[:, 1])
    np.testing.assert_allclose((y[:, None] <= q).mean(0), [0.1, 0.5, 0.9], atol=0.05)
    one = model.set_params(quantile=0.9).fit(x, y)
    np.testing.assert_array_equal(one.predict_quantiles(x)[:, 0], one.predict(x))


@pytest.mark.parametrize("positive", [False, True])
def test_the_chance_of_the_named_class_never_falls(positive: bool) -> None:
    x, counts = policies()
    model = KNetClassifier(increasing=[0], positive=positive, effort=1).fit(x, counts > 0)
    grid = pd.DataFrame({"risk": np.linspace(-9, 9, 200), "years": 1.0})
    chances = model.predict_proba(grid)[:, int(positive)]
    assert (np.diff(chances) >= 0).all()
    assert (np.ptp(chances) > 0.5) == positive


def test_each_label_learns_from_the_rows_that_have_it(tmp_path: Path) -> None:
    x, counts = policies()
    y = pd.DataFrame({"claims": counts, "any": np.where(counts > 0, "yes", "no")})
    y["claims"] = y.claims.where(y.index % 3 > 0)
    model = KNetLabels(KNetRegressor(effort=1), KNetClassifier(effort=1)).fit(x, y)
    model.save(tmp_path / "m")
    p = kernelnet.load(tmp_path / "m").predict(x)
    known = y.claims.notna()
    alone = KNetRegressor(effort=1).fit(x[known], y.claims[known])
    np.testing.assert_array_equal(p["claims"], alone.predict(x))
    np.testing.assert_array_equal(p["any"], model.estimators_["any"].predict(x))
    assert model.estimators_["any"].summary_["rows"] == len(x)


def test_several_labels_are_scored_on_the_rows_that_have_them() -> None:
    x, counts = policies()
    y = pd.DataFrame({"claims": counts, "any": counts > 0})
    y["claims"] = y.claims.where(y.index % 3 > 0)
    model = KNetLabels(KNetRegressor(effort=1), KNetClassifier(effort=1)).fit(x, y)
    p, known = model.predict(x), y.claims.notna()
    r2 = 1 - ((y.claims - p["claims"])[known] ** 2).mean() / y.claims.var(ddof=0)
    assert model.score(x, y) == pytest.approx((r2 + (p["any"] == y["any"]).mean()) / 2)
    scores = model.evaluate(x, y)
    assert (scores["claims"]["r2"], scores["any"]["rows"]) == (pytest.approx(r2), len(x))


def test_a_loss_is_not_lost_on_labels_of_two_values() -> None:
    x, counts = policies()
    y = pd.DataFrame({"fire": np.minimum(counts, 1), "size": np.where(counts > 1, "many", "few")})
    model = KNetLabels(KNetRegressor(effort=1, exposure="years"), KNetClassifier(effort=1))
    assert model.fit(x, y).predict(x)["fire"].sum() == pytest.approx(y.fire.sum())
    assert model.estimators_["fire"].summary_["exposure"] == "years"
    with pytest.raises(ValueError, match="exposure suits none of the labels"):
        model.fit(x, y[["size"]])


def test_a_label_of_decimals_is_a_number() -> None:
    x, counts = policies()
    y = pd.DataFrame({"cost": [Decimal(int(count)) / 4 for count in counts]})
    model = KNetLabels(KNetRegressor(effort=1))
    want = model.fit(x, y.astype(float)).predict(x)["cost"]
    np.testing.assert_array_equal(model.fit(x, y).predict(x)["cost"], want)


def test_columns_are_not_picked_by_signs_or_cells() -> None:
    x, y = policies()
    with pytest.raises(TypeError, match="not a dict"):
        KNetRegressor(increasing={"risk": -1}).fit(x, y)
    with pytest.raises(ValueError, match="not its cells"):
        KNetRegressor(exposure=x.years).fit(x, y)


@pytest.mark.parametrize("labels", [0, [0], [0, 1]], ids=str)
def test_an_array_of_labels_keeps_its_shape_in_a_file(labels: Any, tmp_path: Path) -> None:
    x, counts = policies()
    y = np.c_[np.where(np.arange(len(x)) % 3, counts, np.nan), counts > 0][:, labels]
    model = KNetLabels(KNetRegressor(effort=1), KNetClassifier(effort=1)).fit(x, y)
    model.save(tmp_path / "m")
    loaded = kernelnet.load(tmp_path / "m")
    assert (loaded.predict(x).shape, loaded.regressor.effort) == (y.shape, 1)
    np.testing.assert_array_equal(loaded.predict(x), model.predict(x))


def test_a_lone_label_of_numbered_categories_is_classes() -> None:
    x, counts = policies()
    y = pd.Series(np.minimum(counts, 2), dtype="category")
    assert set(KNetLabels(classifier=KNetClassifier(effort=1)).fit(x, y).predict(x)) <= {0, 1, 2}


def test_labels_that_agree_are_one_fit(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    x, counts = policies()
    y = pd.DataFrame({"any": np.where(counts > 0, "yes", "no"), "claims": counts})
    y["size"], y["any"] = np.where(counts > 1, "many", "few"), y["any"].where(y.index % 4 > 0)
    fits, call = [], kernelnet._labels.Call

    def counted(operation: str, **arguments: Any) -> Any:
        fits.append(len(arguments["targets"]))
        return call(operation, **arguments)

    monkeypatch.setattr(kernelnet._labels, "Call", counted)
    regressor = KNetRegressor(effort=1, exposure=1, increasing=[0])
    classifier = KNetClassifier(effort=1, increasing=[0], positive="yes", class_weight={"many": 3})
    weights, groups = 1 + y.index % 2, y.index // 3
    model = KNetLabels(regressor, classifier).fit(x.to_numpy(), y, weights, groups)
    assert fits == [3]
    about = {name: each.summary_ for name, each in model.estimators_.items()}
    assert [each.get("exposure") for each in about.values()] == [None, "x2", None]
    assert [each.get("positive") for each in about.values()] == ["yes", None, "many"]
    assert [each["rows"] for each in about.values()] == [450, 600, 600]
    assert model.estimators_["size"].class_weight == {"many": 3}

    # The other labels are no features, even once a part is alone.
    model.estimators_["any"].save(tmp_path / "m")
    alone = kernelnet.load(tmp_path / "m")
    assert (alone.n_features_in_, alone.ignore, len(alone.feature_importances_)) == (2, None, 2)
    np.testing.assert_array_equal(alone.predict(x.to_numpy()), model.predict(x.to_numpy())["any"])

    model.set_params(regressor__increasing=None).fit(x, y)
    assert fits[1:] == [1, 2]
    assert "increasing" not in model.estimators_["claims"].summary_
    with pytest.raises(ValueError, match="no label has"):
        model.set_params(classifier__class_weight={"most": 3}).fit(x, y)


def test_an_error_names_the_row_among_all() -> None:
    x, counts = policies()
    y = pd.DataFrame({"a": counts, "b": counts}, dtype=float)
    y.loc[:9, "a"], y.loc[20, "a"] = np.nan, -2.5
    with pytest.raises(ValueError, match=r"row 2[01]\b.*cannot take the label -2.5"):
        KNetLabels(KNetRegressor(effort=1, loss="poisson")).fit(x, y)
