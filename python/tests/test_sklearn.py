import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import kernelnet
from kernelnet import KNetClassifier, KNetRegressor

ESTIMATORS = [
    kind() for kind in map(vars(kernelnet).get, kernelnet.__all__) if hasattr(kind, "fit")
]


def expected_failures(estimator):
    """A weight of 2 counts as the row twice, but the checks ask for the same fit to 1e-7."""
    match estimator:
        case KNetClassifier() | KNetRegressor() | kernelnet.KNetLabels():
            why = "scales, landmarks and held-out rows come from the rows as they are"
        case kernelnet.SVC() | kernelnet.SVR():
            why = "gamma comes from the rows as they are; scikit-learn's fail these too"
        case _:
            return {}
    return {f"check_sample_weight_equivalence_on_{form}_data": why for form in ("dense", "sparse")}


@parametrize_with_checks(ESTIMATORS, expected_failed_checks=expected_failures)
@pytest.mark.filterwarnings("default")
def test_estimator_checks(estimator, check):
    check(estimator)


def test_grid_search_over_a_pipeline_in_two_processes():
    X, y = load_wine(return_X_y=True, as_frame=True)
    pipeline = make_pipeline(StandardScaler(), KNetClassifier(effort=1, n_jobs=1))
    grid = {"knetclassifier__sigma": [None, 0.01]}
    search = GridSearchCV(pipeline.fit(X, y), grid, cv=3, n_jobs=2, error_score="raise").fit(X, y)
    chosen, too_narrow = search.cv_results_["mean_test_score"]
    assert chosen > 0.9 > too_narrow
    here = GridSearchCV(pipeline, grid, cv=3, refit=False).fit(X, y)
    assert_array_equal(here.cv_results_["mean_test_score"], [chosen, too_narrow])


def test_pickle_keeps_everything(classifier, regressor, new):
    frame = new[0].head(20)
    twice = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(classifier))))
    assert_array_equal(twice.predict(frame), classifier.predict(frame), strict=True)
    assert_array_equal(twice.predict_proba(frame), classifier.predict_proba(frame))
    copy = pickle.loads(pickle.dumps(regressor))
    assert_array_equal(copy.predict_interval(frame), regressor.predict_interval(frame))


def test_a_clone_is_unfitted_and_fits_alike(regressor, train, tmp_path):
    copy = clone(regressor)
    for use in copy.predict, copy.explain, copy.novelty, lambda _: copy.save(tmp_path / "m"):
        with pytest.raises(NotFittedError):
            use(train[0])
    assert_array_equal(copy.fit(*train).predict(train[0]), regressor.predict(train[0]))


def test_a_refit_forgets_the_names(points):
    x, y = points
    model = KNetClassifier(effort=1).fit(pd.DataFrame(x, columns=["a", "b"]), y)
    assert model.feature_names_in_.tolist() == ["a", "b"]
    assert not hasattr(model.fit(x, y), "feature_names_in_")


def test_weights_count_as_repeats():
    """Each cell has both outcomes, so the right answer is the weighted share."""
    x = np.repeat([[0.0], [1.0]], 200, axis=0)
    y = np.tile([0, 1], 200)
    weights = np.where(y == x[:, 0], 3, 1)
    cells = [[0], [1]]
    chances = KNetClassifier().fit(x, y, sample_weight=weights).predict_proba(cells)
    assert_allclose(chances[:, 1], [0.25, 0.75], atol=0.05)
    means = KNetRegressor().fit(x, y, sample_weight=weights).predict(cells)
    assert_allclose(means, [0.25, 0.75], atol=0.05)


def test_a_class_without_weight_has_no_chance(points):
    x, y = points
    y = np.where(np.arange(len(y)) < 10, -1, y)
    model = KNetClassifier(effort=1).fit(x, y, sample_weight=y >= 0)
    assert model.classes_.tolist() == [-1, 0, 1]
    assert not model.predict_proba(x)[:, 0].any()
    assert_array_equal(model.predict(x[10:]), y[10:])


@pytest.mark.parametrize(
    ("class_weight", "share"), [(None, 0.2), ("balanced", 0.5), ({"rare": 16}, 0.8)]
)
def test_class_weights(class_weight, share):
    x, y = np.random.default_rng(0).normal(size=(300, 1)), ["rare", *["usual"] * 4] * 60
    model = KNetClassifier(effort=1, class_weight=class_weight).fit(x, y)
    assert model.predict_proba(x)[:, 0].mean() == pytest.approx(share, abs=0.07)


def test_a_match_by_position_warns(points):
    x, y = points
    frame = pd.DataFrame(x, columns=["a", "b"])
    with pytest.warns(UserWarning, match="X does not have valid feature names"):
        KNetClassifier(effort=1).fit(frame, y).predict(x)
    with pytest.warns(UserWarning, match="X has feature names"):
        KNetClassifier(effort=1).fit(x, y).predict(frame)
