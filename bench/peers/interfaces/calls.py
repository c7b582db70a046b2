"""Each call of the Python package, with the cost of its binding. A row is named after what it calls."""

from collections.abc import Callable
from functools import partial
from typing import Any

import kernelnet as k
import lightgbm
import numpy as np
import pandas as pd
from sklearn import (
    cluster,
    cross_decomposition,
    decomposition,
    discriminant_analysis,
    ensemble,
    feature_selection,
    gaussian_process,
    kernel_ridge,
    metrics,
    model_selection,
    multioutput,
    neural_network,
    svm,
)
from sklearn.gaussian_process.kernels import RBF, WhiteKernel

from . import classical
from .inputs import blobs, mixed, of_orders, orders, points, trees
from .race import Bench, Judge, Race, Races, row, rows, scored, unjudged, within

SMALL = 200  # rows; a model of so few is asked for one row


def estimator(b: Bench, ours: Any, peer: Any, data: Any, **methods: Judge) -> Races:
    """Yields the fit, and then each method on the same rows."""
    x, y = data
    name, against = type(ours).__name__, f"`{type(peer).__name__}`"
    if "n_jobs" in ours.get_params():
        ours.set_params(n_jobs=b.threads)
    fits = {against: lambda: peer.fit(x, y)}
    yield Race(f"`{name}.fit`, {rows(len(x))}", lambda: ours.fit(x, y), fits)
    new = x[:1] if len(x) <= SMALL else x
    for method, judge in methods.items():
        peers = {against: partial(getattr(peer, method), new)} if hasattr(peer, method) else {}
        title = f"`{name}.{method}`, {rows(len(new))}"
        yield Race(title, partial(getattr(ours, method), new), peers, judge)


def twins(b: Bench, module: Any, name: str, data: Any, settings: Any, **methods: Judge) -> Races:
    """The class of scikit-learn has the same name and settings, and so must give the same answers."""
    ours, peer = (getattr(source, name)(**settings) for source in (k, module))
    return estimator(b, ours, peer, data, **methods)


def classes(n: int) -> Any:
    x, y = points(n)
    return x, (y > 0).astype(int)


def same_labels(ours: Any, theirs: Any) -> tuple[str, bool]:
    share = float(np.mean(ours == theirs))
    return f"{share:.2%} of labels equal", share >= 0.99


@row("python-KNetClassifier-fit", SMALL, 5000)
def classifier_fit(b: Bench, n: int) -> Races:
    yield from estimator(b, k.KNetClassifier(), trees(b), orders(n))


@row("python-KNetClassifier-predict", 1, 50_000)
def classifier_predict(b: Bench, n: int) -> Races:
    m, (x, y) = of_orders(b), orders(n, 2)
    loss = scored("log loss", lambda p: metrics.log_loss(y, p, labels=[0, 1]))
    yield Race(f"`predict_proba`, {rows(n)}", lambda: m.ours.predict_proba(x), m.peers(x), loss)
    peers = {"CatBoost": lambda: m.catboost.predict(x)}
    yield Race(f"`predict`, {rows(n)}", lambda: m.ours.predict(x), peers)
    yield Race(f"`novelty`, {rows(n)}", lambda: m.ours.novelty(x))


@row("python-KNetClassifier-explain", 1, 1000)
def explain(b: Bench, n: int) -> Races:
    m, (x, _) = of_orders(b), orders(n, 2)
    peers = {"LightGBM": lambda: m.lightgbm.predict(x, pred_contrib=True)}
    yield Race(f"`explain`, {rows(n)}", lambda: m.ours.explain(x), peers)


@row("python-KNetClassifier-evaluate", SMALL, 20_000)
def evaluate(b: Bench, n: int) -> Races:
    m, (x, y) = of_orders(b), orders(n, 2)

    def scores() -> Any:
        p = m.catboost.predict_proba(x)[:, 1]
        return metrics.log_loss(y, p), metrics.roc_auc_score(y, p)

    yield Race(f"`evaluate`, {rows(n)}", lambda: m.ours.evaluate(x, y), {"CatBoost": scores})
    yield Race(f"`report`, {rows(n)}", lambda: m.ours.report(x, y))


@row("python-KNetClassifier-cross_validate", SMALL, 1000)
def cross_validate(b: Bench, n: int) -> Races:
    (x, y), ours = orders(n), k.KNetClassifier(n_jobs=b.threads)
    peers = {"LightGBM": lambda: model_selection.cross_validate(trees(b), x, y, cv=5)}
    yield Race(f"`cross_validate`, {rows(n)}", lambda: ours.cross_validate(x, y, cv=5), peers)


@row("python-load", SMALL, 10_000)
def files(b: Bench, n: int) -> Races:
    ours = k.KNetClassifier(effort=1, n_jobs=b.threads).fit(*orders(n))
    peer, size = trees(b).fit(*orders(n)).booster_, f"a model of {rows(n)}"
    saves = {"LightGBM": lambda: peer.save_model("m.txt")}
    yield Race(f"`save`, {size}", lambda: ours.save("m.knet"), saves)
    loads = {"LightGBM": lambda: lightgbm.Booster(model_file="m.txt")}
    yield Race(f"`load`, {size}", lambda: k.load("m.knet"), loads)
    yield Race(f"`export` to ONNX, {size}", lambda: ours.export("m.onnx"))


@row("python-KNetRegressor", SMALL, 5000)
def regressor(b: Bench, n: int) -> Races:
    peer = trees(b, lightgbm.LGBMRegressor)
    methods = {"predict": unjudged, "predict_interval": unjudged}
    yield from estimator(b, k.KNetRegressor(), peer, points(n), **methods)


@row("python-KNetRegressor-quantiles", SMALL, 2000)
def quantiles(b: Bench, n: int) -> Races:
    (x, y), levels = points(n), [0.1, 0.5, 0.9]
    ours = k.KNetRegressor(loss="quantile", quantile=levels, n_jobs=b.threads)
    each = [trees(b, lightgbm.LGBMRegressor, objective="quantile", alpha=a) for a in levels]
    fits = {"LightGBM": lambda: [peer.fit(x, y) for peer in each]}
    yield Race(f"`fit` of three quantiles, {rows(n)}", lambda: ours.fit(x, y), fits)
    peers = {"LightGBM": lambda: [peer.predict(x) for peer in each]}
    yield Race(f"`predict_quantiles`, {rows(n)}", lambda: ours.predict_quantiles(x), peers)


@row("python-KNetLabels", SMALL, 2000)
def labels(b: Bench, n: int) -> Races:
    x, y = points(n)
    peer = multioutput.MultiOutputRegressor(trees(b, lightgbm.LGBMRegressor))
    data = x, pd.DataFrame({"y": y, "square": y**2})
    yield from estimator(b, k.KNetLabels(), peer, data, predict=unjudged)


@row("python-KNetPaperClassifier", SMALL, 2000)
def paper(b: Bench, n: int) -> Races:
    peer = neural_network.MLPClassifier()
    yield from estimator(b, k.KNetPaperClassifier(), peer, classes(n), predict=unjudged)


@row("python-SVC", SMALL, 10_000)
def svc(b: Bench, n: int) -> Races:
    yield from twins(
        b, svm, "SVC", classes(n), {}, predict=same_labels, decision_function=within(0.02)
    )


@row("python-SVR", SMALL, 6000)
def svr(b: Bench, n: int) -> Races:
    yield from twins(b, svm, "SVR", points(n), {}, predict=within(0.02))


@row("python-KernelRidge", SMALL, 5000)
def ridge(b: Bench, n: int) -> Races:
    yield from twins(
        b, kernel_ridge, "KernelRidge", points(n), {"kernel": "rbf"}, predict=within(1e-6)
    )


@row("python-GaussianProcessRegressor", SMALL, 1000)
def process(b: Bench, n: int) -> Races:
    (x, y), kernel = points(n), {"kernel": 1.0 * RBF(2.0) + WhiteKernel(0.1)}
    ours, peer = (source.GaussianProcessRegressor(**kernel) for source in (k, gaussian_process))
    yield from estimator(b, ours, peer, (x, y), predict=within(0.02))
    deviations: list[Callable[[], Any]] = [
        partial(m.predict, x, return_std=True) for m in (ours, peer)
    ]
    title = f"`GaussianProcessRegressor.predict` with `return_std`, {rows(n)}"
    yield Race(title, deviations[0], {"`GaussianProcessRegressor`": deviations[1]}, within(0.02))


@row("python-GaussianProcessClassifier", SMALL, 1500)
def process_classifier(b: Bench, n: int) -> Races:
    kernel, name = {"kernel": 4.0 * RBF(2.0), "optimizer": None}, "GaussianProcessClassifier"
    yield from twins(b, gaussian_process, name, classes(n), kernel, predict_proba=within(0.02))


@row("python-KernelPCA", SMALL, 5000)
def pca(b: Bench, n: int) -> Races:
    def but_for_signs(ours: Any, theirs: Any) -> tuple[str, bool]:
        return within(1e-4)(np.abs(ours), np.abs(theirs))

    settings = {"n_components": 2, "kernel": "rbf"}
    yield from twins(
        b, decomposition, "KernelPCA", (blobs(n), None), settings, transform=but_for_signs
    )


@row("python-KernelCCA", SMALL, 10_000)
def cca(b: Bench, n: int) -> Races:
    (x, y), ours = points(n), k.KernelCCA(n_components=1, n_jobs=b.threads)
    peers = {"`CCA`, which is linear": lambda: cross_decomposition.CCA(1).fit(x, y).transform(x)}
    yield Race(
        f"`KernelCCA.fit_transform`, {rows(n)}", lambda: ours.fit_transform(np.c_[x, y]), peers
    )


@row("python-ISM", SMALL, 5000)
def ism(b: Bench, n: int) -> Races:
    peer, data = discriminant_analysis.LinearDiscriminantAnalysis(), (blobs(n), np.arange(n) % 4)
    yield from estimator(b, k.ISM(), peer, data, transform=unjudged)


@row("python-KernelICA", SMALL, 20_000)
def ica(b: Bench, n: int) -> Races:
    peer = decomposition.FastICA()
    yield from estimator(b, k.KernelICA(), peer, (mixed(n), None), transform=unjudged)


@row("python-KernelClustering", SMALL, 5000)
def clustering(b: Bench, n: int) -> Races:
    peer = cluster.SpectralClustering(4, affinity="nearest_neighbors", eigen_solver="lobpcg")
    yield from estimator(
        b, k.KernelClustering(n_clusters=4), peer, (blobs(n), None), predict=unjudged
    )


@row("python-OutlierDetector", SMALL, 20_000)
def outliers(b: Bench, n: int) -> Races:
    peer, data = ensemble.IsolationForest(), (blobs(n), None)
    yield from estimator(b, k.OutlierDetector(), peer, data, score_samples=unjudged)


@row("python-HSICSelector", SMALL, 10_000)
def selector(b: Bench, n: int) -> Races:
    peer = feature_selection.SelectKBest(feature_selection.mutual_info_regression, k=4)
    yield from estimator(b, k.HSICSelector(k=4), peer, points(n), transform=unjudged)


@row("python-DriftMonitor", 1, 20_000)
def monitor(b: Bench, n: int) -> Races:
    reference, stream = pd.DataFrame(points(b.size(2000))[0]), pd.DataFrame(points(n, 2)[0])
    ours = k.DriftMonitor(n_jobs=b.threads).fit(reference)
    peers = {"SciPy's KS test": lambda: classical.watch(reference, stream)}
    yield Race(f"`DriftMonitor.update`, {rows(n)}", lambda: ours.update(stream), peers)


@row("python-hsic_test", SMALL, 5000)
def hsic(b: Bench, n: int) -> Races:
    x, y = points(n)[0].T[:2]
    ours = partial(k.hsic_test, x, y, n_jobs=b.threads)
    yield Race(f"`hsic_test`, {rows(n)}", ours, {"NumPy": lambda: classical.hsic(x, y)})


@row("python-mmd_test", 100, 2500)
def mmd(b: Bench, n: int) -> Races:
    x, y = points(n)[0], points(n, 2)[0]
    ours = partial(k.mmd_test, x, y, n_jobs=b.threads)
    yield Race(f"`mmd_test`, {n:,} + {rows(n)}", ours, {"NumPy": lambda: classical.mmd(x, y)})
