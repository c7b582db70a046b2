"""Compares the Amari error of `knet ica` with FastICA's on the same random mixtures.

Usage: python ica_amari.py KNET [TRIALS [SEED]], where KNET is the path of the program.
"""

import sys
import warnings
from collections.abc import Callable

import numpy as np
from sklearn.decomposition import FastICA
from sklearn.exceptions import ConvergenceWarning

from program import Array, knet

Density = Callable[[np.random.Generator], Array]

ROWS = 1000


def mixture(means: list[float], weights: list[float]) -> Density:
    """Unit Gaussians at the given means."""
    return lambda rng: rng.choice(means, ROWS, p=weights) + rng.standard_normal(ROWS)


DENSITIES: list[Density] = [
    lambda rng: rng.uniform(-1, 1, ROWS),
    lambda rng: rng.laplace(size=ROWS),
    lambda rng: rng.exponential(size=ROWS),
    lambda rng: rng.standard_t(3, ROWS),
    lambda rng: rng.standard_t(5, ROWS),
    mixture([-2.5, 2.5], [0.5, 0.5]),
    mixture([-1.2, 1.2], [0.5, 0.5]),
    mixture([-2, 2], [0.35, 0.65]),
    mixture([-6, -2, 2, 6], [0.15, 0.35, 0.35, 0.15]),
    # These three have an excess kurtosis near zero.
    mixture([0, 4], [0.79, 0.21]),
    mixture([0, 2.5], [0.79, 0.21]),
    mixture([-4.5, 0, 4.5], [1 / 6, 2 / 3, 1 / 6]),
]


def amari(unmixing: Array, mixing: Array) -> float:
    """100 times the Amari error: 0 if the product is a scaled permutation, 100 at worst."""
    p, d = np.abs(unmixing @ mixing), len(mixing)
    excess = (p.sum(0) / p.max(0) - 1).sum() + (p.sum(1) / p.max(1) - 1).sum()
    return float(100 * excess / (2 * d * (d - 1)))


def draw(rng: np.random.Generator, d: int) -> tuple[Array, Array]:
    """Returns mixed rows and their mixing matrix, whose condition number is at most 2."""
    sources = np.column_stack([DENSITIES[k](rng) for k in rng.integers(len(DENSITIES), size=d)])
    u, _, v = np.linalg.svd(rng.standard_normal((d, d)))
    mixing = u * rng.uniform(1, 2, d) @ v
    return sources / sources.std(0) @ mixing.T, mixing


def main(program: str, trials: str = "200", seed: str = "0") -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    print("sources\tknet\tFastICA\tratio\tmedian knet\tmedian FastICA")
    for d in (2, 4):
        rng = np.random.default_rng([int(seed), d])
        errors = []
        for trial in range(int(trials)):
            x, mixing = draw(rng, d)
            peer = FastICA(whiten="unit-variance", max_iter=1000, random_state=trial).fit(x)
            ours = np.array(knet(program, "ica --header no", x, "")["unmixing"])
            errors.append([amari(ours, mixing), amari(peer.components_, mixing)])
        mean, median = np.mean(errors, 0), np.median(errors, 0)
        print(d, *(f"{v:.2f}" for v in [*mean, mean[0] / mean[1], *median]), sep="\t")


if __name__ == "__main__":
    main(*sys.argv[1:])
