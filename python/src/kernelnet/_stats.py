"""The kernel tests of independence and of two samples, in the manner of scipy.stats."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from ._cells import as_series
from ._native import Call
from ._settings import Seed, run_settings, scalars, seed
from ._table import Columns, Table, as_frame, find, numbered


@dataclass(frozen=True)
class _Result:
    statistic: float
    pvalue: float
    null: str
    notes: list[str]
    details: dict[str, Any] = field(repr=False)

    def __iter__(self) -> Iterator[float]:
        return iter((self.statistic, self.pvalue))

    def __getitem__(self, index: int) -> float:
        return (self.statistic, self.pvalue)[index]


class HSICResult(_Result):
    """The outcome of `hsic_test`. It unpacks as ``statistic, pvalue``.

    Attributes
    ----------
    statistic : float
        The biased estimate of HSIC, trace(KHLH) / (n - 1)², or the conditional statistic.
    pvalue : float
    null : str
        Where the p-value came from.
    notes : list of str
        What was guessed, and what to beware of.
    details : dict
        All that ``knet hsic --json`` prints.
    """


class MMDResult(_Result):
    """The outcome of `mmd_test`. It unpacks as ``statistic, pvalue``.

    Its attributes are those of `HSICResult`. The statistic is the unbiased estimate of MMD²,
    and ``details["by_column"]`` has each column's own test, the most different first.
    """


def hsic_test(
    x: Any,
    y: Any,
    *,
    given: Any = None,
    kernel: str | None = None,
    sigma: float | None = None,
    null: Literal["permutation", "gamma", "linear"] | None = None,
    n_resamples: int | None = None,
    serial: bool = False,
    independent: bool = False,
    categorical: Columns = None,
    numeric: Columns = None,
    scale: bool = True,
    max_memory: int | str | None = None,
    n_jobs: int | None = None,
    random_state: Seed = 0,
) -> HSICResult:
    """Tests whether x and y are independent, by the Hilbert-Schmidt Independence Criterion.

    Parameters
    ----------
    x, y : array, Series or DataFrame
        One or more columns each, whose rows are paired by position.
    given : array, Series or DataFrame, optional
        Test for dependence beyond what these columns explain.
    kernel : str, optional
        An expression such as "matern32". Without it or sigma, each kind of column gets its
        own, and the p-value also joins tests on ranks at several bandwidths.
    sigma : float, optional
        The bandwidth, in standardised units.
    null : {"permutation", "gamma", "linear"}, optional
        The source of the p-value, by default chosen by the number of rows.
    n_resamples : int, optional
        The number of permutations, by default 999.
    serial : bool, default=False
        Allow for even faint correlation of neighbouring rows. Clear correlation is
        allowed for unasked.
    independent : bool, default=False
        The order of the rows means nothing.
    categorical, numeric, scale, max_memory, n_jobs, random_state
        As in `KNetRegressor`. Columns without a name are x, y and given, or x1, x2, ….
    """
    variables = {"x": x, "y": y} | ({} if given is None else {"given": given})
    tables = [as_table(data, title, stem=title) for title, data in variables.items()]
    uses = Counter(name for table in tables for name in set(table.names))
    for table in tables:
        if table.rows != tables[0].rows:
            raise ValueError(f"x has {tables[0].rows} rows and {table.title} has {table.rows}")
        table.names = [f"{table.title}.{n}" if uses[n] > 1 else n for n in table.names]
    parameters = scalars(kernel=kernel, sigma=sigma, null=null, n_resamples=n_resamples)
    parameters |= scalars(serial=serial, independent=independent, scale=scale)
    names = [name for table in tables for name in table.names]
    blocks = [block for table in tables for block in table.encode()["blocks"]]
    parameters |= _kinds(names, categorical, numeric)
    parameters["given"] = None if given is None else tables[2].names
    done = Call(
        "hsic",
        parameters=parameters,
        settings=run_settings(n_jobs, max_memory) | {"random_state": seed(random_state)},
        tables=[{"rows": tables[0].rows, "blocks": blocks}],
        variables=[table.names for table in tables[:2]],
    )
    return HSICResult(*_fields(done))


def mmd_test(
    x: Any,
    y: Any,
    *,
    kernel: str | None = None,
    sigma: float | None = None,
    null: Literal["permutation", "linear"] | None = None,
    n_resamples: int | None = None,
    serial: bool = False,
    independent: bool = False,
    categorical: Columns = None,
    numeric: Columns = None,
    scale: bool = True,
    max_memory: int | str | None = None,
    n_jobs: int | None = None,
    random_state: Seed = 0,
) -> MMDResult:
    """Tests whether the rows of x and y come from one distribution, by maximum mean discrepancy.

    The columns of two DataFrames are matched by name, and any others by position. The
    keywords are those of `hsic_test`.
    """
    x, y = as_frame(x), as_frame(y)
    first, second = tables = [as_table(x, "x", stem="x"), as_table(y, "y", stem="x")]
    if not (hasattr(x, "columns") and hasattr(y, "columns")):
        if first.width != second.width:
            raise ValueError(f"x has {first.width} columns and y has {second.width}")
        first.names = second.names = (second if first.labels is None else first).names
    elif unmatched := set(first.names) ^ set(second.names):
        raise ValueError(f"the columns {sorted(unmatched)} are in only one of x and y")
    parameters = scalars(kernel=kernel, sigma=sigma, null=null, n_resamples=n_resamples)
    parameters |= scalars(serial=serial, independent=independent, scale=scale)
    parameters |= _kinds(first.names, categorical, numeric)
    done = Call(
        "mmd",
        parameters=parameters,
        settings=run_settings(n_jobs, max_memory) | {"random_state": seed(random_state)},
        tables=[table.encode() for table in tables],
    )
    return MMDResult(*_fields(done))


def as_table(data: Any, title: str, stem: str) -> Table:
    """Returns a table of one column or several, which are named after the stem if unnamed."""
    data = as_frame(data)
    if hasattr(type(data), "to_pylist") and np.ndim(data) == 1:  # a column of Arrow
        data = data.to_pylist()
    if (series := as_series(data)) is not None:
        data = series.to_frame(stem if series.name is None else series.name)
    elif hasattr(type(data), "to_frame") and not hasattr(data, "columns"):  # one of polars
        data = data.to_frame(data.name or stem)
    elif np.ndim(data) == 1:
        data = (data if isinstance(data, np.ndarray) else np.array(data, object))[:, None]
    table = Table(data, title)
    if table.sparse:
        raise ValueError(f"{title} is sparse, and the tests are not; pass {title}.toarray()")
    if table.labels is None:
        table.names = [stem] if table.width == 1 else numbered(table.width, stem)
    return table


def _kinds(names: list[str], categorical: Columns, numeric: Columns) -> dict[str, list[str]]:
    return {
        "categorical": find(names, categorical, "categorical"),
        "numeric": find(names, numeric, "numeric"),
    }


def _fields(done: Call) -> tuple[float, float, str, list[str], dict[str, Any]]:
    test, notes = done.result["test"], done.result["notes"] or []
    return float(test["statistic"]), float(test["p_value"]), test["null"], notes, test
