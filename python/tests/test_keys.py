"""The time and the groups of the rows."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.model_selection import GroupKFold, cross_val_score

import kernelnet
from kernelnet import KNetRegressor


def visits() -> tuple[pd.DataFrame, np.ndarray]:
    rng = np.random.default_rng(0)
    patient = np.tile(np.arange(30), 10)
    seen = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(300), "D")
    x = pd.DataFrame({"seen": seen, "patient": patient, "dose": rng.normal(size=300)})
    return x, x.dose.to_numpy() + rng.normal(size=30)[patient]


def test_keys_are_found_named_or_declined() -> None:
    x, y = visits()

    def keys(**parameters: object) -> tuple[str | None, str | None]:
        summary = KNetRegressor(effort=1).set_params(**parameters).fit(x, y).summary_
        return summary.get("time"), summary.get("group")

    assert keys() == ("seen", "patient")
    assert keys(time="none", group="none") == (None, None)
    assert keys(time=2, group="patient", ignore="patient") == ("dose", "patient")


def test_groups_are_no_input(tmp_path: Path) -> None:
    x, y = visits()
    names = [None, *(f"p{k}" for k in x.patient[1:])]
    model = KNetRegressor(effort=1).fit(x[["dose"]], y, np.ones(300), groups=names)
    assert model.summary_["group"] == "sample_group"
    model.save(tmp_path / "m.knet")
    for fitted in model, kernelnet.load(tmp_path / "m.knet"):
        assert fitted.n_features_in_ == 1
        assert fitted.score(x[["dose"]], y) > 0.3
    with pytest.raises(ValueError, match="groups has 299"):
        model.fit(x, y, groups=names[1:])
    with pytest.raises(ValueError, match="leave one out"):
        KNetRegressor(group="patient").fit(x, y, groups=names)


def test_groups_are_routed() -> None:
    x, y = visits()
    with sklearn.config_context(enable_metadata_routing=True):
        model = KNetRegressor(effort=1).set_fit_request(groups=True)
        groups = {"groups": x.patient}
        assert cross_val_score(model, x[["dose"]], y, cv=GroupKFold(2), params=groups).mean() > 0.2
