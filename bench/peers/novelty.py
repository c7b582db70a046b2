"""Compares knet fit --task novelty with scikit-learn's detectors, on tables of classes.

usage: novelty.py KNET SHARE FILE.csv...

The last column is the class. Each of up to three classes, but never the commoner of two, is held
out in turn as the anomalies. SHARE of the training rows are of that class too. It prints each
detector's AUC, and the share of ordinary new rows to which knet gives a p-value of at most 0.05.
"""

import io
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import LocalOutlierFactor, NearestNeighbors
from sklearn.svm import OneClassSVM

type Array = NDArray[np.float64]

MOST_TRAINING, MOST_ORDINARY, MOST_ANOMALIES, LEAST_CLASS = 5000, 1500, 500, 30


def p_values(program: str, train: pd.DataFrame, test: pd.DataFrame) -> Array:
    with tempfile.TemporaryDirectory() as folder:
        model, common = f"{folder}/model.knet", ["--quiet", "--threads", "1"]
        fit = [program, "fit", "-", "--task", "novelty", "-o", model, *common]
        subprocess.check_output(fit, input=train.to_csv(index=False), text=True)
        predict = [program, "predict", model, "-", *common]
        out = subprocess.check_output(predict, input=test.to_csv(index=False), text=True)
    return np.loadtxt(io.StringIO(out), skiprows=1)


def peers(train: pd.DataFrame, test: pd.DataFrame) -> dict[str, Array]:
    """The peers get standardised numbers, the mean for a blank, and the 50 commonest levels."""
    both, columns = pd.concat([train, test]), []
    for name, cells in train.items():
        if pd.api.types.is_numeric_dtype(cells) and cells.dtype != bool:
            columns.append(((both[name] - cells.mean()) / (cells.std() or 1)).fillna(0))
        else:
            levels = cells.fillna("").value_counts().index[:50]
            columns += [both[name].fillna("") == level for level in levels]
    x, new = np.split(np.array(columns, dtype=float).T, [len(train)])
    return {
        "5 neighbours": NearestNeighbors().fit(x).kneighbors(new)[0].mean(axis=1),
        "LOF": -LocalOutlierFactor(novelty=True).fit(x).score_samples(new),
        "Isolation Forest": -IsolationForest(random_state=0).fit(x).score_samples(new),
        "OneClassSVM": -OneClassSVM().fit(x).score_samples(new),
    }


def compare(program: str, share: float, path: str) -> list[dict[str, float]]:
    table, random = pd.read_csv(path, low_memory=False), np.random.default_rng(1)
    classes = table.pop(table.columns[-1]).astype(str)
    counts = classes.value_counts()
    held = list(counts.index[counts >= LEAST_CLASS])
    results = []
    for odd in held[1:] if len(held) == 2 else random.permutation(held)[:3]:
        usual = random.permutation(np.flatnonzero(classes != odd))
        others = random.permutation(np.flatnonzero(classes == odd))
        n = min(MOST_TRAINING, len(usual) * 2 // 3)
        mixed = min(round(share * n), len(others) // 2)
        ordinary, anomalies = usual[n:][:MOST_ORDINARY], others[mixed:][:MOST_ANOMALIES]
        train = table.iloc[random.permutation(np.r_[usual[:n], others[:mixed]])]
        test = table.iloc[np.r_[ordinary, anomalies]]
        truth, p = np.arange(len(test)) >= len(ordinary), p_values(program, train, test)
        scores = {"knet": -p} | peers(train, test)
        aucs = {name: float(roc_auc_score(truth, s)) for name, s in scores.items()}
        results.append(aucs | {"p <= 0.05": float(np.mean(p[~truth] <= 0.05))})
    return results


def main() -> None:
    program, share, *paths = sys.argv[1:]
    means = {Path(p).stem: pd.DataFrame(compare(program, float(share), p)).mean() for p in paths}
    table = pd.DataFrame(means).T
    table.loc["mean"] = table.mean()
    print(table.round(3).to_string())


if __name__ == "__main__":
    main()
