import numpy as np
import pandas as pd
import pytest

from kernelnet import KNetClassifier, KNetRegressor, _native, hsic_test


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"effort": 9}, "effort is 9"),
        ({"effort": "high"}, "effort must be a whole number"),
        ({"depth": 1.5}, "depth must be a whole number"),
        ({"n_landmarks": -1}, "n_landmarks is -1"),
        ({"alpha": -1}, "alpha is -1"),
        ({"alpha": 0}, "alpha cannot be 0"),
        ({"sigma": np.nan}, "sigma cannot be nan"),
        ({"width": np.array([2])}, "width cannot be"),
        ({"scale": "no"}, "scale must be True or False"),
        ({"max_memory": "plenty"}, "max_memory must be a number of bytes"),
        ({"random_state": -1}, "random_state must be a whole number from 0"),
        ({"categorical": ["colour"]}, "categorical names 'colour'"),
        ({"ignore": [True]}, "ignore has 1 flags for 2 columns"),
        ({"class_weight": "even"}, "class_weight must be"),
        ({"class_weight": {"1": 2}}, "class_weight names"),
        ({"class_weight": {1: -2}}, "above 0"),
    ],
    ids=str,
)
def test_bad_settings(points, settings, message):
    with pytest.raises(ValueError, match=message):
        KNetClassifier(**settings).fit(*points)


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        (np.inf, 'X, row 4, column "b": .*Inf cannot be used'),
        ("abc", 'X, row 4, column "b": "abc" is not a number'),
        ([1], "column 'b' holds a list"),
        (1j, "column 'b' holds a complex"),
        (10**400, 'column "b"'),
    ],
    ids=["infinity", "word", "list", "complex", "huge"],
)
def test_bad_cells_are_named(points, cell, message):
    x, y = points
    good = pd.DataFrame(x, columns=["a", "b"])
    bad = good.assign(b=pd.Series([*x[:3, 1], cell, *x[4:, 1]], dtype=object))
    with pytest.raises(ValueError, match=message):
        KNetClassifier().fit(bad, y)
    with pytest.raises(ValueError, match=message):
        KNetClassifier(effort=1).fit(good, y).predict(bad)


def test_bad_tables_and_labels(points):
    x, y = points
    with_blank = pd.Series([None, *y[1:]], dtype="Int64")
    for model, arguments, message in [
        (KNetClassifier, (pd.DataFrame(x, columns=["a", "a"]), y), 'both named "a"'),
        (KNetClassifier, (pd.DataFrame(x).head(0), y[:0]), "X is empty"),
        (KNetClassifier, (pd.DataFrame(index=range(80)), y), "X is empty"),
        (KNetClassifier, (x, y[1:]), "X has 80 rows and y has 79"),
        (KNetClassifier, (x, with_blank), "y contains NaN"),
        (KNetClassifier, (x, [None, *"a" * 79]), "y contains NaN"),
        (KNetClassifier, (x, [np.nan, *"a" * 79]), "y contains NaN"),
        (KNetClassifier, (x, range(80)), "KNetRegressor"),
        (KNetClassifier, (x, y, -np.ones(80)), "negative"),
        (KNetRegressor, (x, with_blank.astype(object)), "y contains NaN"),
        (KNetRegressor, (x, y.astype("M8[D]")), "y holds dates"),
    ]:
        with pytest.raises(ValueError, match=message):
            model().fit(*arguments)


@pytest.mark.parametrize("level", [0, 90, 0.99999])
def test_bad_levels(regressor, new, level):
    with pytest.raises(ValueError, match="level is"):
        regressor.predict_interval(new[0], level)


@pytest.mark.parametrize("limit", [100, "4KiB"])
def test_memory_limit(points, limit):
    with pytest.raises(MemoryError, match="over the memory limit"):
        KNetClassifier(max_memory=limit).fit(*points)
    with pytest.raises(MemoryError, match="max_memory"):
        hsic_test(*points, max_memory=limit)


def test_a_panic_becomes_an_exception(regressor, new):
    with pytest.raises(RuntimeError, match=r"a bug in kernelnet: .*nil pointer"):
        _native.Call("marshal", model=-1)
    assert regressor.score(*new) > 0.8
