import datetime
import enum
import logging
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from kernelnet import KNetClassifier, KNetRegressor


def test_every_kind_of_column_is_learned(regressor, new):
    frame, total = new
    score = regressor.score(frame, total)
    assert score > 0.8
    for name in frame:
        shuffled = frame.assign(**{name: frame[name].array[::-1]})
        assert regressor.score(shuffled, total) < score - 0.02, name


def test_columns_are_matched_by_name(regressor, new):
    frame = new[0]
    other = frame.iloc[:, ::-1].assign(extra=[[1]] * len(frame)).set_axis(frame.index[::-1])
    assert_array_equal(regressor.predict(other), regressor.predict(frame))
    with pytest.raises(ValueError, match=r"lacks the columns \['day'\]"):
        regressor.predict(frame.drop(columns="day"))


@pytest.mark.filterwarnings("ignore:.*matched by position")
def test_dtypes_do_not_change_a_prediction(regressor, new):
    frame = new[0]
    expected = regressor.predict(frame)
    objects = frame.astype(object)
    objects["weight"] = pd.Series(list(frame["weight"].to_numpy()), dtype=object)  # still float32
    for same in objects, objects.to_numpy(), objects.to_numpy().tolist(), frame.astype("category"):
        assert_array_equal(regressor.predict(same), expected)
    for row in range(10):
        assert_allclose(regressor.predict(frame.iloc[[row]]), expected[row])


DAYS = pd.date_range("2024-01-01", periods=4)


@pytest.mark.parametrize(
    "values",
    [
        pd.Series([0.5, 1.5, 2.5, None], dtype="Float32"),
        pd.Series([0.5, 1.5, 2.5, None], dtype="Sparse[float]"),
        pd.Series([0.5, 1.5, 2.5, None], dtype="float16"),
        pd.Series([1, 2, 3, 4], dtype="uint8"),
        pd.Series([2**62 + 1, 2**62 + 2, 2**62 + 3, 2**62 + 4], dtype="category"),
        pd.Series([Decimal("0.5"), 1, 2.5, None]),
        pd.Series([1, "one", True, pd.NA]),
        pd.Series([b"a", b"b", b"\xff", None]),
        pd.Series(["NA", "null", "?", None]),
        pd.Series(["$1,200.50", "$3", "$900", None]),
        pd.Series(pd.to_timedelta([1, 2, 3, None], unit="h")),
        pd.Series([datetime.timedelta(hours=h) for h in range(4)], dtype=object),
        pd.Series([datetime.time(h) for h in range(4)]),
        pd.Series(DAYS.date),
        pd.Series(DAYS, dtype="category"),
        pd.Series(DAYS.to_period("D")),
        pd.Series(np.array(["1500", "1800", "2400", "NaT"], "M8[s]")),
        pd.Series(pd.cut([1, 2, 3, 4], 4)),
    ],
    ids=lambda values: f"{values.dtype}-{values[0]}",
)
def test_rarer_dtypes_keep_their_values_apart(values):
    rows = np.arange(120) % 4
    frame, y = values.take(rows).to_frame("a"), np.array([3.0, 0, 2, 1])[rows]
    assert_allclose(KNetRegressor(effort=1).fit(frame, y).predict(frame), y, atol=0.2)


@pytest.mark.parametrize(
    "names",
    [
        [0, 1],
        [1, 0],
        [("a", 1), ("a", 2)],
        [2.5, "b"],
        ["label", "sample_weight"],
        ["Label", "label_"],
        ["a", "A"],
        ["", " b "],
        list(DAYS[:2]),
    ],
    ids=str,
)
@pytest.mark.filterwarnings("ignore:.*matched by position")
def test_any_names(points, names):
    x, y = points
    frame = pd.DataFrame(x).set_axis(pd.Index(names), axis=1)
    model = KNetClassifier(effort=1).fit(frame, y, sample_weight=np.ones(len(y)))
    assert model.n_features_in_ == len(model.summary_["columns"]) == 2
    for same in frame, frame.iloc[:, ::-1], x:
        assert_array_equal(model.predict(same), y)


def test_a_column_named_like_the_label_is_an_input(points):
    x, y = points
    frame = pd.DataFrame(x, columns=["sold", "other"])
    model = KNetClassifier(effort=1).fit(frame, pd.Series(y, name="sold"))
    assert model.summary_["label"] == "sold_"
    assert model.feature_importances_[0] > 0.9


@pytest.mark.parametrize("dtype", ["Int64", "boolean", "category"])
def test_pandas_labels_can_be_scored(points, dtype):
    x, y = points[0], pd.Series(points[1], dtype=dtype)
    assert KNetClassifier(effort=1).fit(x, y).score(x, y) == 1


def test_frames_of_other_libraries_are_matched_by_name(points):
    class Frame(dict):
        columns, shape = property(list), points[0].shape

    x, y = points
    model = KNetClassifier(effort=1).fit(Frame(a=x[:, 0], b=x[:, 1]), y)
    assert_array_equal(model.predict(Frame(b=x[:, 1], a=x[:, 0])), y)


def test_notes_speak_of_python(points):
    x, y = points
    frame = pd.DataFrame({"a": [-9999, *x[1:, 0]], "day": ["01/02/2024", "03/04/2024"] * 40})
    with pytest.raises(ValueError, match=r"pandas\.to_datetime"):
        KNetClassifier(effort=1).fit(frame, y)
    assert "DataFrame.replace" in " ".join(KNetClassifier(effort=1).fit(frame[["a"]], y).notes_)


@pytest.mark.filterwarnings("ignore:.*matched by position")
def test_arrays_of_any_layout(points):
    x, y = points
    model = KNetClassifier(effort=1).fit(x, y)
    expected = model.predict_proba(x)
    strided, frame = np.repeat(x, 2, axis=1)[:, ::2], pd.DataFrame(x, columns=["a", "b"])
    for same in np.asfortranarray(x), x.astype(">f8"), strided, x.tolist(), frame:
        assert_array_equal(model.predict_proba(same), expected)
    masked = np.ma.masked_greater(x, 1)
    assert_array_equal(model.predict_proba(masked), model.predict_proba(masked.filled(np.nan)))


@pytest.mark.parametrize("ignore", ["b", ["b"], [1], [-1], np.array([False, True])])
def test_ignore(points, ignore):
    x, y = points
    frame = pd.DataFrame({"a": x[:, 0], "b": [{}] * len(x)})
    model = KNetClassifier(effort=1, ignore=ignore).fit(frame, y)
    assert_allclose(model.feature_importances_, [1, 0])
    assert_array_equal(model.predict(frame[["a"]]), y)


def test_stated_kinds(caplog):
    codes = np.arange(90) % 3 * 10
    plain, typed = pd.DataFrame({"a": codes}), pd.DataFrame({"a": pd.Categorical(codes)})
    for frame, settings, unseen in [
        (plain, {}, False),
        (plain, {"categorical": ["a"]}, True),
        (typed, {}, True),
        (typed, {"numeric": ["a"]}, False),
    ]:
        caplog.clear()
        with caplog.at_level(logging.WARNING, "kernelnet"):
            KNetRegressor(effort=1, **settings).fit(frame, codes).predict(plain[:1] + 15)
        assert ("unseen in training" in caplog.text) == unseen


def test_a_column_that_is_left_out_is_told(points):
    x, y = points
    frame = pd.DataFrame({"id": np.arange(len(y)), "a": x[:, 0]})
    with pytest.warns(UserWarning, match=r"\['id'\] were left out"):
        model = KNetClassifier(effort=1).fit(frame, y)
    assert 'left out as row IDs: "id" (numeric keeps a column)' in model.notes_
    assert not model.explain(frame.head(3)).values[:, 0].any()


class Colour(enum.Enum):
    RED = 1
    BLUE = 2


@pytest.mark.parametrize(
    "pair",
    [
        np.array([True, False]),
        np.array([7, -3], np.int8),
        np.array([2**63 + 2, 2**63 + 1], np.uint64),
        np.array([2, 1], np.float32),
        np.array(["9", "10"]),
        np.array(["1.0", "1"]),
        np.array(["", " "]),
        np.array(["a", "a "]),
        np.array(["NA", "inf"]),
        np.array(["nan", "null"]),
        np.array([b"yes", b"no"]),
        np.array([1, "1"], object),
        np.array([Colour.RED, Colour.BLUE]),
        np.array(["2024-02-01", "2024-01-01"], "M8[D]"),
        pd.Series([5, 3], dtype="Int64"),
        pd.array([5, 3], dtype="Int64"),
        pd.Series([True, False], dtype="boolean"),
        pd.Series(["b", "a"], dtype="string"),
        pd.Series(pd.Categorical(["low", "high"], ["low", "mid", "high"])),
        pd.Series(DAYS[:2].tz_localize("Europe/Paris")),
    ],
    ids=lambda pair: str(list(pair)),
)
def test_labels_come_back_in_their_type(points, pair):
    x, y = points
    labels = pair.take(y)
    model = KNetClassifier(effort=1).fit(x, labels)
    assert_array_equal(model.predict(x), np.asarray(labels), strict=True)
    assert_array_equal(model.classes_[model.predict_proba(x).argmax(axis=1)], np.asarray(labels))


def test_a_row_alone_is_read_as_among_others(regressor, new):
    frame = new[0].head(40)
    want = regressor.predict(frame)
    alone = [regressor.predict(frame[row : row + 1])[0] for row in range(len(frame))]
    assert_allclose(alone, want, atol=1e-9)
    rows = frame.astype({"weight": str}).to_dict("records")
    assert_allclose([regressor.predict(row)[0] for row in rows], want, atol=1e-9)


def test_objects_that_recur_are_read_as_fresh_ones(regressor, new):
    frame = new[0]
    fresh = [cell if pd.isna(cell) else cell.encode().decode() for cell in frame["region"]]
    copied = frame.assign(region=pd.Series(fresh, dtype=object))
    assert_array_equal(regressor.predict(copied), regressor.predict(frame))
