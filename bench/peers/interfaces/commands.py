"""Each command of knet, from start to exit. A peer reads the same file, but has done its imports."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet
from sklearn.cluster import SpectralClustering
from sklearn.decomposition import FastICA, KernelPCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import IsolationForest
from sklearn.feature_selection import mutual_info_regression
from sklearn.metrics import log_loss
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import cross_val_score
from sklearn.svm import SVC, OneClassSVM

from . import classical
from .inputs import blobs, mixed, of_orders, orders, points, read, saved, split, trees
from .race import Bench, Race, Races, row, rows, within


def race(b: Bench, line: str, size: str, peers: dict[str, Any], **more: Any) -> Race:
    """The title has the line up to its first file."""
    words = line.split()
    title = words[: next((k for k, word in enumerate(words) if "." in word), None)]
    return Race(f"`knet {' '.join(title)}`, {size}", b.command(line), peers, **more)


def to_file(work: Callable[[pd.DataFrame], Any]) -> Callable[[], str]:
    """Returns a peer that reads rows.csv, and writes what it makes of it."""
    return lambda: saved(work(read("rows.csv")), name="peer.csv")


@row("command-fit", 500, 20_000)
def fit(b: Bench, n: int) -> Races:
    saved(*orders(n))
    peers = {
        "LightGBM": lambda: trees(b).fit(*split(read("rows.csv"))).booster_.save_model("m.txt")
    }
    yield race(b, "fit rows.csv -o m.knet", rows(n), peers)
    yield race(b, "fit --effort 1 rows.csv -o m.knet", rows(n), peers)


@row("command-fit-novelty", 500, 50_000)
def fit_novelty(b: Bench, n: int) -> Races:
    saved(points(n)[0])
    forest = IsolationForest(n_jobs=b.threads)
    peers = {"`IsolationForest`": lambda: forest.fit(read("rows.csv"))}
    yield race(b, "fit --task novelty rows.csv -o m.knet", rows(n), peers)
    scores = {"`IsolationForest`": to_file(forest.score_samples)}
    yield race(b, "predict m.knet rows.csv -o out.csv", f"novelty of {rows(n)}", scores)


@row("command-fit-one-class", 500, 10_000)
def fit_one_class(b: Bench, n: int) -> Races:
    saved(points(n)[0])
    peers = {"`OneClassSVM`": lambda: OneClassSVM(gamma=1 / 8).fit(read("rows.csv"))}
    yield race(
        b, "fit --task novelty --method svm rows.csv --gamma 0.125 -o m.knet", rows(n), peers
    )


@row("command-cv", 200, 1000)
def cv(b: Bench, n: int) -> Races:
    saved(*orders(n))

    def peer() -> float:
        x, y = split(read("rows.csv"))
        return float(-cross_val_score(trees(b), x, y, cv=5, scoring="neg_log_loss").mean())

    yield race(b, "cv --folds 5 rows.csv", rows(n), {"LightGBM": peer})


@row("command-predict", 10, 200_000)
def predict(b: Bench, n: int) -> Races:
    m = of_orders(b)
    saved(orders(n, 2)[0])
    peers = {"CatBoost": to_file(m.catboost.predict_proba)}
    yield race(b, f"predict --proba {m.file} rows.csv -o out.csv", rows(n), peers)


@row("command-predict-formats", 200_000)
def formats(b: Bench, n: int) -> Races:
    """The model is tiny, so that this times the readers."""
    (x, y), rng = orders(n), np.random.default_rng(3)
    x["day"] = (np.datetime64("2024-01-01") + rng.integers(700, size=n)).astype(str)
    x["shop"] = [f"shop {k}, north" for k in rng.integers(20, size=n)]
    table = pa.Table.from_pandas(x.assign(y=y), preserve_index=False)
    pyarrow.csv.write_csv(table[:2000], "few.csv")
    b.command("fit few.csv --effort 1 --depth 1 --time none --group none -o m.knet")()
    pyarrow.csv.write_csv(table, "rows.csv")
    pyarrow.parquet.write_table(table, "rows.parquet")
    x.to_json("rows.jsonl", orient="records", lines=True)
    for file, peer in {
        "rows.csv": pyarrow.csv.read_csv,
        "rows.parquet": pyarrow.parquet.read_table,
        "rows.jsonl": pyarrow.json.read_json,
    }.items():
        size = f"a tiny model, {rows(n)} with dates and quoted text as .{file.split('.')[1]}"
        yield race(
            b,
            f"predict m.knet {file} -o out.csv",
            size,
            {"PyArrow's reading alone": partial(peer, file)},
        )


@row("command-eval", 100, 200_000)
def evaluate(b: Bench, n: int) -> Races:
    m = of_orders(b)
    saved(*orders(n, 2))

    def peer() -> float:
        x, y = split(read("rows.csv"))
        return float(log_loss(y, m.catboost.predict_proba(x)))

    yield race(b, f"eval {m.file} rows.csv", rows(n), {"CatBoost": peer})


@row("command-explain", 10, 1000)
def explain(b: Bench, n: int) -> Races:
    m = of_orders(b)
    saved(orders(n, 2)[0])
    peers = {"LightGBM": to_file(lambda x: m.lightgbm.predict(x, pred_contrib=True))}
    yield race(b, f"explain {m.file} rows.csv -o out.csv", rows(n), peers)


@row("command-transform", 10, 20_000)
def transform(b: Bench, n: int) -> Races:
    m = of_orders(b)
    saved(orders(n, 2)[0])
    peers = {"LightGBM's leaves": to_file(lambda x: m.lightgbm.predict(x, pred_leaf=True))}
    yield race(b, f"transform {m.file} rows.csv -o out.csv", rows(n), peers)


@row("command-inspect", 200, 10_000)
def inspect(b: Bench, n: int) -> Races:
    b.command(f"fit {saved(*orders(n))} --effort 1 -o m.knet")()
    trees(b).fit(*orders(n)).booster_.save_model("m.txt")
    peers = {"LightGBM": lambda: lightgbm.Booster(model_file="m.txt").feature_importance()}
    yield race(b, "inspect m.knet", f"a model of {rows(n)}", peers)


@row("command-export", 200, 10_000)
def export(b: Bench, n: int) -> Races:
    b.command(f"fit {saved(*orders(n))} --effort 1 -o m.knet")()
    yield race(b, "export m.knet -o m.onnx", f"a model of {rows(n)} to ONNX", {})


@row("command-import", 200, 10_000)
def import_libsvm(b: Bench, n: int) -> Races:
    x, y = points(n)
    saved(x, (y > 0).astype(int))
    peers = {"`SVC`": lambda: SVC(gamma=1 / 8).fit(*split(read("rows.csv")))}
    yield race(
        b, "fit --method svm rows.csv --C 1 --gamma 0.125 --no-scale -o m.knet", rows(n), peers
    )
    yield race(b, "export m.knet -o m.model", f"an SVM of {rows(n)} to LIBSVM", {})
    yield race(b, "import m.model -o m.knet", f"an SVM of {rows(n)}", {})


@row("command-info", 1)
def info(b: Bench, _: int) -> Races:
    yield Race("`knet info`", b.command("info"))


@row("command-reduce", 200, 5000)
def reduce(b: Bench, n: int) -> Races:
    saved(blobs(n), np.arange(n) % 4)
    linear = LinearDiscriminantAnalysis(n_components=2)
    peers = {"LDA, which is linear": to_file(lambda t: linear.fit_transform(*split(t)))}
    yield race(b, "reduce rows.csv --dims 2 -o out.csv", rows(n), peers)
    peers = {
        "`KernelPCA`": to_file(lambda t: KernelPCA(2, kernel="rbf").fit_transform(split(t)[0]))
    }
    yield race(b, "reduce --method kpca rows.csv --gamma 0.125 -o out.csv", rows(n), peers)


@row("command-cluster", 200, 10_000)
def cluster(b: Bench, n: int) -> Races:
    saved(blobs(n))
    spectral = SpectralClustering(
        4, affinity="nearest_neighbors", n_jobs=b.threads, eigen_solver="lobpcg"
    )
    peers = {"`SpectralClustering`": to_file(spectral.fit_predict)}
    yield race(b, "cluster rows.csv -k 4 -o out.csv", rows(n), peers)


def p_values(ours: str, theirs: float) -> tuple[str, bool]:
    return f"p = {json.loads(ours)['p_value']:.2f} against {theirs:.2f}, for a true null", True


@row("command-hsic", 200, 5000)
def hsic(b: Bench, n: int) -> Races:
    saved(points(n)[0][:, :2])
    peers = {"NumPy": lambda: classical.hsic(*read("rows.csv").to_numpy().T)}
    yield race(b, "hsic rows.csv --x x0 --y x1 --json", rows(n), peers, judge=p_values)


@row("command-mmd", 100, 2500)
def mmd(b: Bench, n: int) -> Races:
    files = [saved(points(n, seed)[0], name=f"{seed}.csv") for seed in (1, 2)]
    peers = {"NumPy": lambda: classical.mmd(*(read(file).to_numpy() for file in files))}
    yield race(b, "mmd 1.csv 2.csv", f"{n:,} + {rows(n)}", peers)


@row("command-watch", 500, 50_000)
def watch(b: Bench, n: int) -> Races:
    saved(points(b.size(2000))[0], name="1.csv")
    saved(points(n, 2)[0])
    peers = {"SciPy's KS test": lambda: classical.watch(read("1.csv"), read("rows.csv"))}
    yield race(b, "watch 1.csv rows.csv --false-alarm-every 100000000", rows(n), peers)


@row("command-select", 200, 20_000)
def select(b: Bench, n: int) -> Races:
    saved(*points(n))
    peers = {
        "`mutual_info_regression`": lambda: mutual_info_regression(
            *split(read("rows.csv")), n_jobs=b.threads
        )
    }
    yield race(b, "select rows.csv -k 4", rows(n), peers)


@row("command-ica", 500, 20_000)
def ica(b: Bench, n: int) -> Races:
    saved(mixed(n))
    yield race(
        b, "ica rows.csv -o out.csv", rows(n), {"`FastICA`": to_file(FastICA().fit_transform)}
    )


@row("command-gram", 200, 5000)
def gram(b: Bench, n: int) -> Races:
    saved(points(n)[0])
    peers = {"`rbf_kernel`": lambda: np.save("peer.npy", rbf_kernel(read("rows.csv")))}

    def same(*_: Any) -> tuple[str, bool]:
        return within(1e-12)(np.load("out.npy"), np.load("peer.npy"))

    yield race(b, "gram rows.csv --gamma 0.125 --no-scale -o out.npy", rows(n), peers, judge=same)
