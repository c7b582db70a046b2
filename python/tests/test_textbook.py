"""Given the same settings, the estimators that scikit-learn has too give its answers."""

import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import decomposition, gaussian_process, kernel_ridge, svm
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process.kernels import (
    RBF,
    ConstantKernel,
    DotProduct,
    ExpSineSquared,
    Matern,
    PairwiseKernel,
    RationalQuadratic,
    WhiteKernel,
)

import kernelnet

rng = np.random.default_rng(0)
X, NEW = rng.normal(size=(2, 120, 3)) * [1, 2, 0.5] + [0, 1, 2]
Y = 3 + np.sin(X[:, 0]) + X[:, 1] * X[:, 2] / 4 + rng.normal(0, 0.2, 120)
WEIGHTS = rng.uniform(0.2, 3, 120)
KERNELS = [
    {},
    {"kernel": "rbf", "gamma": 0.7},
    {"kernel": "linear"},
    {"kernel": "poly", "degree": 2, "coef0": 1},
]


def both(module, name, *arguments, **settings):
    return [getattr(m, name)(**settings).fit(*arguments) for m in (kernelnet, module)]


def assert_alike(models, *names, atol):
    """Compares attributes, and the answers of methods at new rows."""
    for name in names:
        ours, theirs = (getattr(model, name) for model in models)
        if callable(ours):
            ours, theirs = ours(NEW), theirs(NEW)
        assert np.shape(ours) == np.shape(theirs), name
        assert_allclose(ours, theirs, atol=atol, err_msg=name)


@pytest.mark.parametrize(
    "names", [[0, 1], ["10", "9"], ["2", "10", "1", "3"]], ids=["two", "two reversed", "four"]
)
@pytest.mark.parametrize(
    "settings",
    [*KERNELS, {"gamma": "auto", "class_weight": "balanced", "decision_function_shape": "ovo"}],
    ids=str,
)
def test_svc(settings, names):
    y = np.take(names, np.argsort(np.argsort(Y)) ** 2 * len(names) // len(Y) ** 2)
    ours, theirs = models = both(svm, "SVC", X, y, tol=1e-7, **settings)
    assert_array_equal(ours.predict(NEW), theirs.predict(NEW))
    assert_alike(models, "support_", "n_support_", "support_vectors_", "class_weight_", atol=0)
    assert_alike(models, "decision_function", "dual_coef_", "intercept_", atol=2e-3)
    assert hasattr(ours, "coef_") == hasattr(theirs, "coef_")
    if hasattr(ours, "coef_"):
        assert_alike(models, "coef_", atol=1e-3)
        short = pickle.loads(pickle.dumps(ours))  # which has weights for its support vectors
        assert_alike([short, theirs], "coef_", "intercept_", atol=2e-3)
        assert not hasattr(short, "support_vectors_")


def test_svc_balances_rows_and_not_their_weights(tmp_path):
    y = np.digitize(Y, np.quantile(Y, [0.2, 0.5]))
    models = both(svm, "SVC", X, y, WEIGHTS * (1 + y), tol=1e-7, class_weight="balanced")
    assert_alike(models, "class_weight_", "decision_function", atol=1e-4)
    models[0].save(tmp_path / "m")
    assert kernelnet.load(tmp_path / "m").class_weight == "balanced"


def test_svc_with_weights_ties_and_sparse_rows():
    y = np.digitize(Y, np.quantile(Y, [0.3, 0.6]))
    models = both(svm, "SVC", X, y, WEIGHTS, tol=1e-7, break_ties=True, class_weight={1: 2})
    assert_alike(models, "predict", "decision_function", atol=1e-4)
    weights = np.where(np.arange(120) % 3, 1, 0)
    ours = kernelnet.SVC().fit(X, y, weights)
    assert_array_equal(X[ours.support_], ours.support_vectors_)
    wide = scipy.sparse.random(120, 2000, density=0.01, random_state=0, format="csr")
    ours, theirs = both(svm, "SVC", wide, y, tol=1e-7)
    assert_allclose(ours.decision_function(wide), theirs.decision_function(wide), atol=1e-4)


def test_svc_has_probabilities_on_request():
    y = Y > np.median(Y)
    assert not hasattr(kernelnet.SVC(), "predict_proba")
    model = kernelnet.SVC(probability=True, random_state=0).fit(X, y)
    assert np.corrcoef(model.predict_proba(X)[:, 1], y)[0, 1] > 0.7
    with pytest.warns(ConvergenceWarning):
        assert kernelnet.SVC(max_iter=3).fit(X, y).fit_status_ == 1


@pytest.mark.parametrize("settings", [*KERNELS, {"C": 30, "epsilon": 0}], ids=str)
def test_svr(settings):
    models = both(svm, "SVR", X, Y, WEIGHTS, tol=1e-7, **settings)
    assert_alike(models, "predict", "support_", "intercept_", atol=1e-3)
    assert_alike(models, "dual_coef_", atol=2e-3 * models[0].C)  # LIBSVM's kernel is in float32


@pytest.mark.parametrize("y", [Y, Y[:, None], np.c_[Y, X[:, 0]]], ids=["one", "column", "two"])
@pytest.mark.parametrize(
    "settings", [*KERNELS, {"kernel": "laplacian", "alpha": 0.01}, {"kernel": "cosine"}], ids=str
)
def test_kernel_ridge(settings, y):
    models = both(kernel_ridge, "KernelRidge", X, y, WEIGHTS, **settings)
    assert_alike(models, "predict", "dual_coef_", "X_fit_", atol=1e-7)


def test_a_frame_of_numbers_is_taken_as_it_is():
    """It has dummies, a column that was constant, and one that counts the rows."""
    frame = pd.DataFrame(X, columns=[*"abc"]).assign(up=X[:, 0] > 0, zero=0, id=range(120))
    new = frame.assign(a=NEW[:, 0], zero=1)
    for ours, theirs in [
        both(kernel_ridge, "KernelRidge", frame, Y, kernel="rbf"),
        both(svm, "SVR", frame, Y, tol=1e-7),
    ]:
        assert_allclose(ours.predict(new), theirs.predict(new), atol=1e-4)
        assert_allclose(ours.predict(new[:1]), theirs.predict(new[:1]), atol=1e-4)


COVARIANCES = [
    RBF(0.8),
    2 * RBF([1, 2, 3]) + WhiteKernel(0.1),
    Matern(2, nu=1.5) * 3 + ConstantKernel(2) + WhiteKernel(0.3, "fixed"),
    ConstantKernel(2, "fixed") * (0.5 * RationalQuadratic(2, 3) + Matern([1, 2, 3], nu=2.5)),
    0.1 * DotProduct(2) ** 2 + Matern(nu=0.5) * RBF(3),
]


@pytest.mark.parametrize("normalize_y", [False, True])
@pytest.mark.parametrize("kernel", COVARIANCES, ids=str)
def test_a_process_with_a_given_kernel(kernel, normalize_y):
    settings = {"kernel": kernel, "alpha": 0.05, "optimizer": None, "normalize_y": normalize_y}
    models = both(gaussian_process, "GaussianProcessRegressor", X, Y, **settings)
    assert_alike(models, "predict", "alpha_", "L_", "y_train_", atol=1e-7)
    assert_alike(models, "log_marginal_likelihood_value_", "X_train_", atol=1e-7)
    for ask in [
        lambda model: model.predict(NEW, return_std=True),
        lambda model: model.predict(NEW, return_cov=True),
        lambda model: model.log_marginal_likelihood(kernel.theta + 0.3, eval_gradient=True),
    ]:
        for ours, theirs in zip(*map(ask, models), strict=True):
            assert_allclose(ours, theirs, atol=1e-6)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("y", "settings"),
    [
        (Y, {"alpha": 0.05}),
        (Y, {"kernel": RBF(3, (2.5, 9)), "alpha": 0.05}),
        (Y, {"kernel": COVARIANCES[1], "n_restarts_optimizer": 1, "random_state": 0}),
        (np.c_[Y, 9 * X[:, 0] + Y], {"kernel": 1 * RBF() + WhiteKernel(), "normalize_y": True}),
    ],
    ids=["default", "bounded", "restarted", "two outputs"],
)
def test_a_tuned_process(y, settings):
    ours, theirs = models = both(gaussian_process, "GaussianProcessRegressor", X, y, **settings)
    assert_allclose(ours.kernel_.theta, theirs.kernel_.theta, atol=1e-3)
    assert_alike(models, "log_marginal_likelihood_value_", atol=1e-4)
    assert_allclose(*(model.predict(NEW, return_std=True) for model in models), atol=1e-3)
    assert_allclose(*(model.sample_y(NEW[:4], 3) for model in models), atol=1e-2)


def test_a_season():
    t = X[:, :1]
    kernel = 2 * ExpSineSquared(1.5, 3) + WhiteKernel()
    models = both(gaussian_process, "GaussianProcessRegressor", t, Y, kernel=kernel, optimizer=None)
    ours, theirs = (m.log_marginal_likelihood(kernel.theta, eval_gradient=True) for m in models)
    assert_allclose(np.hstack(ours), np.hstack(theirs), atol=1e-6)


@pytest.mark.parametrize(("classes", "kernel"), [(2, None), (2, 1 * RBF()), (3, None)], ids=str)
def test_a_process_of_classes(classes, kernel):
    y = np.argsort(np.argsort(Y)) * classes // len(Y)
    models = both(gaussian_process, "GaussianProcessClassifier", X, y, kernel=kernel)
    assert_alike(models, "predict_proba", "log_marginal_likelihood_value_", atol=2e-3)


@pytest.mark.parametrize("settings", [*KERNELS, {"kernel": "cosine"}], ids=str)
def test_kernel_pca(settings):
    settings = {"n_components": 3, "fit_inverse_transform": True} | settings
    ours, theirs = models = both(decomposition, "KernelPCA", X, **settings)
    assert_alike(models, "transform", "inverse_transform", "eigenvalues_", atol=1e-6)
    assert_alike(models, "eigenvectors_", "X_fit_", atol=1e-6)
    assert_array_equal(ours.get_feature_names_out(), theirs.get_feature_names_out())


def test_kernel_pca_stays_exact_on_many_rows():
    many = np.random.default_rng(1).normal(size=(2100, 3))
    models = both(decomposition, "KernelPCA", many, n_components=2, kernel="rbf", gamma=20)
    assert_alike(models, "transform", "eigenvalues_", atol=1e-5)


def test_components_without_variance_are_zero_or_dropped():
    assert_alike(both(decomposition, "KernelPCA", X, n_components=5), "transform", atol=1e-6)
    assert kernelnet.KernelPCA().fit_transform(np.c_[X, X]).shape == (120, 3)
    assert kernelnet.KernelPCA(5, remove_zero_eig=True).fit_transform(X).shape == (120, 3)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (kernelnet.SVR(kernel="precomputed"), "kernel is 'precomputed'"),
        (kernelnet.SVR(gamma="wide"), "gamma is 'wide'"),
        (kernelnet.KernelPCA("all"), "n_components must be a whole number"),
        (kernelnet.SVR(C=-1), "C is -1"),
        (kernelnet.KernelRidge(alpha=[1, 2]), "alpha has 2 values"),
        (kernelnet.GaussianProcessRegressor(PairwiseKernel()), "not supported"),
        (kernelnet.GaussianProcessRegressor(ExpSineSquared()), "one column"),
        (kernelnet.GaussianProcessRegressor(alpha=WEIGHTS), "one number"),
        (kernelnet.GaussianProcessRegressor(optimizer="adam"), "optimizer is"),
    ],
    ids=lambda given: given if isinstance(given, str) else "",
)
def test_what_is_not_supported_is_refused(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, Y)
