"""What a NumPy user would write for the methods that scikit-learn lacks."""

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.metrics.pairwise import rbf_kernel

from peers import PERMUTATIONS, centred_gram, hsic_by_permutation

from .inputs import Array


def hsic(x: Array, y: Array) -> float:
    """Returns the p-value of permutations or, where those would take minutes, of a gamma law."""
    if (n := len(x)) <= 1000:
        return hsic_by_permutation(x, y)[0]
    k, m = centred_gram(x), centred_gram(y)
    mean, variance = k.trace() * m.trace() / n, 2 * np.vdot(k, k) * np.vdot(m, m) / n**2
    return float(stats.gamma.sf(np.vdot(k, m), mean**2 / variance, scale=variance / mean))


def mmd(a: Array, b: Array) -> float:
    """Returns the p-value for samples of one size, with all the permutations in one product."""
    signs = np.tile(np.repeat([1.0, -1.0], len(a)), (1 + PERMUTATIONS, 1))
    signs[1:] = np.random.default_rng(0).permuted(signs[1:], axis=1)
    statistics = np.sum(signs @ rbf_kernel(np.vstack([a, b])) * signs, axis=1)
    return float(np.mean(statistics >= statistics[0]))


def watch(reference: pd.DataFrame, stream: pd.DataFrame) -> int:
    """Counts the alarms of a Kolmogorov-Smirnov test of each column, in windows of 512 rows."""
    windows = (stream.to_numpy()[start : start + 512] for start in range(0, len(stream), 512))
    tests = (stats.ks_2samp(reference.to_numpy(), w, method="asymp") for w in windows)
    return sum(int(test.pvalue.min() < 1e-4) for test in tests)
