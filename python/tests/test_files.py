"""Model files, passed to and from the program knet."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import kernelnet
from kernelnet import KNetClassifier, KNetRegressor


def test_the_program_predicts_the_same_numbers(regressor, new, knet, tmp_path):
    frame = new[0]
    frame.to_csv(tmp_path / "new.csv", index=False)
    regressor.save(tmp_path / "m.knet")
    theirs = pd.read_csv(knet("predict", "m.knet", "new.csv", "--interval", "0.8"))
    assert_allclose(theirs["prediction"], regressor.predict(frame), rtol=1e-12)
    assert_allclose(theirs[["lower", "upper"]], regressor.predict_interval(frame, 0.8), rtol=1e-12)


def test_the_program_predicts_the_same_classes(classifier, new, knet, tmp_path):
    frame = new[0]
    frame.to_csv(tmp_path / "new.csv", index=False)
    classifier.save(str(tmp_path / "é.knet"))
    theirs = pd.read_csv(knet("predict", "é.knet", "new.csv", "--proba"), dtype={"prediction": str})
    assert theirs["prediction"].tolist() == classifier.predict(frame).tolist()
    assert_allclose(theirs[classifier.classes_], classifier.predict_proba(frame), atol=1e-12)


def test_the_program_fits_the_same_model(regressor, train, new, knet, tmp_path):
    pd.concat(train, axis=1).to_csv(tmp_path / "train.csv", index=False)
    flags = ["--effort", "1", "--categorical", "size", "--not-missing", "NA"]
    knet("fit", "train.csv", "-o", "m.knet", *flags)
    theirs = kernelnet.load(tmp_path / "m.knet")
    assert isinstance(theirs, KNetRegressor)
    assert_array_equal(theirs.feature_names_in_, regressor.feature_names_in_)
    assert_allclose(theirs.predict(new[0]), regressor.predict(new[0]), rtol=1e-9)


@pytest.mark.parametrize(
    "pair", [[10, 9], [2.0, 1.0], [True, False], ["b", "a"], ["01", "1x"], ["NA", "EU"]], ids=str
)
def test_load_restores_classes_and_columns(points, pair, tmp_path):
    x, y = points
    model = KNetClassifier(effort=1).fit(x, np.take(pair, y), sample_weight=1 + y)
    model.save(tmp_path / "m.knet")
    loaded = kernelnet.load(tmp_path / "m.knet")
    assert repr(loaded.classes_.tolist()) == repr(sorted(pair))
    assert_array_equal(loaded.predict_proba(x), model.predict_proba(x))


def test_load_opens_other_methods(points, knet, tmp_path):
    x, y = points
    pd.DataFrame({"y": y, "a": x[:, 0], "b": x[:, 1]}).to_csv(tmp_path / "t.csv", index=False)
    knet("fit", "t.csv", "--label", "y", "--method", "svm", "-o", "m.knet")
    svm = kernelnet.load(tmp_path / "m.knet")
    x = pd.DataFrame(x, columns=["a", "b"])
    assert_array_equal(svm.predict(x), y)
    assert not hasattr(svm, "predict_proba")


def test_bad_files(regressor, tmp_path):
    path = tmp_path / "m.knet"
    with pytest.raises(FileNotFoundError, match=r"m\.knet"):
        kernelnet.load(path)
    with pytest.raises(FileNotFoundError, match="create the folder"):
        regressor.save(tmp_path / "absent" / "m.knet")
    with pytest.raises(OSError, match="it is a folder"):
        regressor.save(tmp_path)
    regressor.save(path)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(ValueError, match=r"m\.knet"):
        kernelnet.load(path)


@pytest.mark.parametrize(
    ("settings", "flags"),
    [
        ({"method": "svm", "C": 10, "kernel": "matern32"}, "--C 10 --kernel matern32"),
        ({"method": "ridge", "loss": "huber", "trend": "linear"}, "--loss huber --trend linear"),
        ({"method": "gp", "fix_kernel": True, "sigma": 2}, "--fix-kernel --sigma 2"),
    ],
    ids=str,
)
def test_every_method_fits_as_in_the_program(points, knet, tmp_path, settings, flags):
    frame = pd.DataFrame(points[0], columns=["a", "b"])
    y = np.sin(frame["a"]) + frame["b"]
    frame.assign(y=y).to_csv(tmp_path / "t.csv", index=False)
    knet("fit", "t.csv", "-o", "m", "--method", settings["method"], *flags.split())
    want = pd.read_csv(knet("predict", "m", "t.csv")).iloc[:, 0]
    assert np.allclose(KNetRegressor(**settings).fit(frame, y).predict(frame), want, atol=1e-4)


def test_a_clone_of_a_loaded_model_fits_alike(points, knet, tmp_path):
    frame = pd.DataFrame(points[0], columns=["a", "b"]).assign(id=range(80))
    y = np.sin(frame["a"]) + frame["b"]
    frame.assign(y=y).to_csv(tmp_path / "t.csv", index=False)
    flags = "--method gp --kernel matern32 --lambda 0.1 --no-scale --ignore ID --time none --seed 3"
    knet("fit", "t.csv", "-o", "gp.knet", *flags.split())
    loaded = kernelnet.load(tmp_path / "gp.knet")
    again = clone(loaded).fit(frame, y)
    assert (again.summary_["method"], again.alpha, again.ignore) == ("gp", 0.1, ["id"])
    assert_allclose(again.predict(frame), loaded.predict(frame), rtol=1e-6)


def test_a_loaded_classifier_keeps_its_class_weights(points, tmp_path):
    KNetClassifier(effort=1, class_weight={1: 3}).fit(*points).save(tmp_path / "m")
    assert kernelnet.load(tmp_path / "m").class_weight == {0: 1, 1: 3}


def test_save_spares_other_files(regressor, tmp_path):
    (path := tmp_path / "t.csv").write_text("a,b\n1,2\n")
    with pytest.raises(ValueError, match="is not a model"):
        regressor.save(path)
    assert path.read_text() == "a,b\n1,2\n"
