"""Keyword arguments in the form that the Go library takes. It checks their ranges."""

import math
import os
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np
from sklearn.utils import check_random_state

Seed: TypeAlias = int | np.random.RandomState | np.random.Generator | None


def scalars(**given: Any) -> dict[str, Any]:
    """Returns settings of which None means automatic. To Go, so would 0."""
    for name, value in given.items():
        if value is None:
            continue
        value = given[name] = value.item() if isinstance(value, np.generic) else value
        if isinstance(value, bool | str):
            continue
        if not isinstance(value, int | float) or not math.isfinite(value) or value == 0:
            raise ValueError(f"{name} cannot be {value!r}; leave it out to have it chosen")
    return given


def run_settings(n_jobs: int | None, max_memory: int | str | None) -> dict[str, Any]:
    if n_jobs is None:
        limit = os.environ.get("OMP_NUM_THREADS", "")  # which joblib sets in its workers
        n_jobs = (int(limit) or None) if limit.isdecimal() else None
    return scalars(n_jobs=n_jobs, max_memory=max_memory)


def seed(random_state: Seed) -> int:
    if isinstance(random_state, Integral):
        return int(random_state)
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31 - 1))
    return int(check_random_state(random_state).randint(2**31 - 1))
