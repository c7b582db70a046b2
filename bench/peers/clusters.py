"""Compare knet cluster and knet reduce with scikit-learn.

usage: clusters.py agreement KNET TABLE...   the adjusted Rand index against the last column
       clusters.py time KNET TABLE           processor seconds on the table's first 20,000 rows

KNET is the program, or "-" to run the peers alone. Every method is told the number of classes.
"""

import io
import resource
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans, SpectralClustering
from sklearn.decomposition import KernelPCA
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

AGREEMENT_ROWS = 2500  # the peers' spectral clustering takes minutes on many more


def encode(table: pd.DataFrame) -> Any:
    """Standardise the numbers, fill their blanks with the mean, and one-hot encode the rest."""
    numbers = table.select_dtypes("number")
    parts = [((numbers - numbers.mean()) / numbers.std()).fillna(0)]
    parts += [pd.get_dummies(table[name]) for name in table if name not in numbers]
    return pd.concat(parts, axis=1).to_numpy(float)


def knet(program: str, table: pd.DataFrame, command: str, *flags: str) -> pd.DataFrame:
    done = subprocess.run(
        [program, command, "-", "--threads", "1", *flags],
        input=table.to_csv(index=False),
        capture_output=True,
        text=True,
        check=True,
    )
    return pd.read_csv(io.StringIO(done.stdout))


def agreement(program: str, paths: list[str]) -> None:
    scores: dict[str, dict[str, float]] = {}
    for path in paths:
        table = pd.read_csv(path)
        table = table.sample(min(len(table), AGREEMENT_ROWS), random_state=0)
        truth = table.pop(table.columns[-1])
        k, x = truth.nunique(), encode(table)
        peers = {
            "k-means": KMeans(k, n_init=10, random_state=0),
            "spectral": SpectralClustering(k, affinity="nearest_neighbors", random_state=0),
            "mixture": GaussianMixture(k, random_state=0),
        }
        found = {name: peer.fit_predict(x) for name, peer in peers.items()}
        if program != "-":
            found["knet"] = knet(program, table, "cluster", "-k", str(k))["cluster"]
        scores[Path(path).stem] = {
            name: adjusted_rand_score(truth, labels) for name, labels in found.items()
        }
    report = pd.DataFrame(scores).T
    report.loc["mean"] = report.mean()
    print(report.round(3).to_string())


def seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def timing(program: str, path: str) -> None:
    table = pd.read_csv(path, nrows=20000)
    k, x = table.pop(table.columns[-1]).nunique(), encode(table)
    gamma = 1 / (2 * np.var(x, axis=0).sum())
    runs: dict[str, Callable[[], object]] = {
        "SpectralClustering": lambda: SpectralClustering(
            k, affinity="nearest_neighbors", random_state=0
        ).fit(x),
        "KernelPCA": lambda: KernelPCA(
            2, kernel="rbf", gamma=gamma, copy_X=False, random_state=0
        ).fit(x),
    }
    if program != "-":
        runs["knet cluster"] = lambda: knet(program, table, "cluster", "-k", str(k))
        runs["knet reduce"] = lambda: knet(
            program, table, "reduce", "--method", "kpca", "--no-label"
        )
    for name, run in runs.items():
        start = seconds()
        run()
        print(f"{name}\t{seconds() - start:.2f} s", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    match sys.argv[1:]:
        case ["agreement", program, *paths] if paths:
            agreement(program, paths)
        case ["time", program, path]:
            timing(program, path)
        case _:
            sys.exit(__doc__)
