"""Sparse matrices and free text."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import dump_svmlight_file
from sklearn.feature_extraction.text import HashingVectorizer

import kernelnet
from kernelnet import KNetClassifier, KNetRegressor


def reviews(rows, seed):
    """Returns texts of random words, of which one settles the label."""
    rng = np.random.default_rng(seed)
    liked = rng.random(rows) < 0.5
    words = rng.integers(300, size=(rows, 6))
    texts = [
        f'Très {"good" if like else "poor"}, "w{row[0]}"\n' + " ".join(f"w{k}" for k in row[1:])
        for like, row in zip(liked, words, strict=True)
    ]
    return texts, liked


def test_free_text(knet, tmp_path):
    (texts, liked), (new_texts, new_liked) = reviews(300, 1), reviews(100, 2)
    model = KNetClassifier(effort=1).fit(pd.DataFrame({"review": texts, "stars": 3}), liked)
    new = pd.DataFrame({"review": [*new_texts, None], "stars": 3})
    assert model.score(new[:-1], new_liked) > 0.95
    assert model.explain(new.head(2)).values[:, 0].min() > 1

    model.save(tmp_path / "m.knet")
    new.to_csv(tmp_path / "new.csv", index=False)
    theirs = pd.read_csv(knet("predict", "m.knet", "new.csv", "--proba"))
    assert_allclose(theirs[["False", "True"]], model.predict_proba(new), atol=1e-12)


def test_text_names_a_column_that_looks_like_categories():
    frame = pd.DataFrame(
        {"a": ["red car", "blue car", "red van", "blue van"] * 20}, dtype="category"
    )
    model = KNetClassifier(effort=1, text="a").fit(frame, ["red", "blue"] * 40)
    assert model.predict(pd.DataFrame({"a": ["blue bus", "red bus"]})).tolist() == ["blue", "red"]


def test_a_wide_matrix_stays_sparse(knet, tmp_path):
    (texts, liked), (new_texts, new_liked) = reviews(300, 1), reviews(100, 2)
    hasher = HashingVectorizer(n_features=2**20)
    X, new = hasher.transform(texts), hasher.transform(new_texts)
    # With its zeros, X would take 2.3 GiB.
    model = KNetClassifier(effort=1, max_memory="200MiB").fit(X, pd.Series(liked, name="features"))
    assert model.score(new, new_liked) > 0.95
    assert model.feature_importances_.argmax() in hasher.transform(["good poor"]).indices

    expected = model.predict_proba(new)
    assert_allclose(model.predict_proba(new[:2].toarray()), expected[:2])
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(new.tocoo()), expected)
    assert model.explain(new[:2]).values.shape == (2, 1)
    with pytest.raises(ValueError, match="X has 5 features"):
        model.predict(new[:, :5])

    model.save(tmp_path / "m.knet")
    assert_array_equal(kernelnet.load(tmp_path / "m.knet").predict_proba(new), expected)
    dump_svmlight_file(new, new_liked, str(tmp_path / "new.svm"), zero_based=False)
    theirs = pd.read_csv(knet("predict", "m.knet", "new.svm", "--proba"))
    assert_allclose(theirs[["False", "True"]], expected, atol=1e-9)

    with pytest.raises(MemoryError, match="filling in the zeros"):
        model.set_params(ignore=[0]).fit(X, liked)


def test_a_narrow_matrix_is_like_an_array(points):
    x, y = np.maximum(points[0], 0), points[1]
    expected = KNetRegressor(effort=1).fit(x, y).predict(x)
    rows = sparse.csr_array(x)
    halves = (np.repeat(rows.data / 2, 2), np.repeat(rows.indices, 2), 2 * rows.indptr)
    for same in sparse.csc_array(x), sparse.csr_array(halves, shape=x.shape):
        model = KNetRegressor(effort=1).fit(same, y)
        assert_array_equal(model.predict(same), expected)
        assert_array_equal(model.predict(x), expected)
