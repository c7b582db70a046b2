"""Compare knet select with HSIC Lasso (Yamada et al., 2014) on planted columns.

Usage: python selection.py KNET [TRIALS]
"""

import sys
from collections.abc import Callable

import numpy as np
from sklearn.linear_model import lars_path_gram

from program import Array, knet

ROWS, NOISE_COLUMNS = 300, 50

# Each target depends on its first few columns.
TARGETS: dict[str, tuple[int, Callable[[Array], Array]]] = {
    "additive": (4, lambda x: -2 * np.sin(2 * x[0]) + x[1] ** 2 + x[2] + np.exp(-x[3])),
    "product": (3, lambda x: x[0] * np.exp(2 * x[1]) + x[2] ** 2),
    "xor": (2, lambda x: 2.0 * (x[0] * x[1] > 0)),
    "xor+square": (3, lambda x: 2.0 * (x[0] * x[1] > 0) + x[2] ** 2),
}


def unit_gram(column: Array) -> Array:
    z = column / column.std()
    gram = np.exp(-((z[:, None] - z) ** 2) / 2)
    gram -= gram.mean(axis=0)
    gram -= gram.mean(axis=1, keepdims=True)
    return np.asarray(gram.ravel() / np.linalg.norm(gram))


def hsic_lasso(x: Array, y: Array, k: int) -> set[int]:
    grams = np.array([unit_gram(column) for column in x])
    _, active, _ = lars_path_gram(
        grams @ unit_gram(y),
        grams @ grams.T,
        n_samples=1,
        method="lasso",
        positive=True,
        max_iter=k,
    )
    return set(active)


def knet_select(program: str, x: Array, y: Array, k: int) -> set[int]:
    header = ",".join(f"c{i}" for i in range(len(x) + 1))
    found = knet(program, f"select -k {k}", np.vstack([x, y]).T, header)
    return {int(name[1:]) for name in found["features"]}


def main() -> None:
    program, trials = sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 30
    print("target\tknet\tHSIC Lasso")
    for name, (k, target) in TARGETS.items():
        ours = theirs = 0
        for trial in range(trials):
            rng = np.random.default_rng(trial)
            x = rng.normal(size=(k + NOISE_COLUMNS, ROWS))
            y = rng.normal(target(x), 0.5)
            order = rng.permutation(len(x))
            planted = {int(i) for i in np.flatnonzero(order < k)}
            ours += knet_select(program, x[order], y, k) == planted
            theirs += hsic_lasso(x[order], y, k) == planted
        print(f"{name}\t{ours}/{trials}\t{theirs}/{trials}", flush=True)


if __name__ == "__main__":
    main()
