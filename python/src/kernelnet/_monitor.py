"""The watch over a stream of rows."""

import os
from dataclasses import dataclass
from typing import Any

from ._base import Estimator
from ._native import Call, Model, as_path
from ._table import FEW_ROWS, Table


@dataclass(frozen=True)
class Alarm:
    """The last `window` rows, up to the stream's `row` (from 1), differ from the reference.

    The `columns` have changed, the clearest first. There are none if only their relation has.
    """

    row: int
    window: int
    columns: list[str]


@dataclass(kw_only=True, eq=False, repr=False)
class DriftMonitor(Estimator):
    """Raises an alarm when a stream of rows begins to differ from a reference, as knet watch does.

    Parameters
    ----------
    false_alarm_every : int, default=100000
        The least number of rows, on average, between two false alarms.
    serial, independent : bool, default=False
        As in `hsic_test`. By default the reference shows how alike neighbouring rows are.

    Attributes
    ----------
    n_samples_seen_ : int
        The rows of the stream so far.
    drifting_ : bool
        Whether an alarm stands, since the latest rows still differ.
    drifting_columns_ : list of str
    """

    false_alarm_every: int = 100_000
    serial: bool = False
    independent: bool = False

    def fit(self, X: Any, y: Any = None) -> "DriftMonitor":
        """Takes at least 10 rows for the reference, in their time order. It does not use y."""
        table = Table(X)
        table.index = []  # one that counts or names the rows is not data to watch
        made = Call("monitor", **self._request(table))
        self._adopt(made, table.names, table.labels)
        return self

    def update(self, X: Any) -> list[Alarm]:
        """Takes the next rows of the stream, or one as a dict, and returns the alarms they raise.

        A lasting change raises one alarm for each column, and then stands.
        """
        self._check_fitted()
        table = Table(X)
        rows = self._match(table, self._watched)
        state = self._model.call("observe", brief=table.rows <= FEW_ROWS, tables=[rows]).result
        self._note(state)
        return [Alarm(a["row"], a["window"], a["columns"] or []) for a in state["alarms"] or ()]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the state, from which `load` and ``knet watch --state`` go on."""
        self._check_fitted()
        self._model.call("save", data=as_path(path))

    def _adopt(self, made: Call, names: list[str], labels: list[Any] | None) -> None:
        self._model, self._watched = Model(made), made.result["columns"]
        self._set_features(names, labels)
        self._note(made.result)
        self.notes_: list[str] = made.result["notes"] or []

    def _note(self, state: dict[str, Any]) -> None:
        self.n_samples_seen_, self.drifting_ = state["rows"], state["stands"]
        self.drifting_columns_ = state["standing"] or []
