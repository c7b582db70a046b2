"""Compare knet cluster with scikit-learn, by the adjusted Rand index against the last column.

usage: clusters.py KNET TABLE...

KNET is the program, or "-" to run the peers alone. Every method is told the number of classes.
"""

import io
import subprocess
import sys
import warnings
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.cluster import KMeans, SpectralClustering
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


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    agreement(sys.argv[1], sys.argv[2:])
