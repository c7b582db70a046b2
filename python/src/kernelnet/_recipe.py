"""An estimator's class and parameters as JSON, which a model file keeps for `load`."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from sklearn.gaussian_process import kernels

_OF_THE_RUN = ("n_jobs", "max_memory")


def of(estimator: Any, attributes: Iterable[str]) -> dict[str, Any]:
    """Leaves out any parameter that JSON cannot hold, such as a function."""
    ours = (kind for kind in type(estimator).__mro__ if kind.__module__.startswith("kernelnet."))
    parameters = {}
    for name, value in estimator.get_params(deep=False).items():
        try:
            if name not in _OF_THE_RUN:
                parameters[name] = _plain(value)
        except TypeError:
            continue
    state = {name: _plain(getattr(estimator, name)) for name in attributes}
    return {"class": next(ours).__name__, "parameters": parameters, "attributes": state}


def as_metadata(recipe: dict[str, Any]) -> dict[str, str]:
    return {"python": json.dumps(recipe)}


def read(metadata: dict[str, str] | None) -> dict[str, Any] | None:
    text = (metadata or {}).get("python")
    return None if text is None else dict(json.loads(text, object_hook=_revived))


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if value is None or isinstance(value, int | float | str):
        return value
    if isinstance(value, kernels.Kernel):
        given = {name: _plain(part) for name, part in value.get_params(deep=False).items()}
        kind = next(k for k in type(value).__mro__ if k.__module__ == kernels.__name__)
        return {"$kernel": kind.__name__, "parameters": given}
    if isinstance(value, Mapping):
        return {"$pairs": _plain(list(value.items()))}
    if isinstance(value, tuple):
        return {"$tuple": _plain(list(value))}
    if isinstance(value, Iterable):
        return list(map(_plain, value))
    raise TypeError(value)


def _revived(saved: dict[str, Any]) -> Any:
    if "$pairs" in saved:
        return dict(saved["$pairs"])
    if "$tuple" in saved:
        return tuple(saved["$tuple"])
    if "$kernel" not in saved:
        return saved
    kind = getattr(kernels, saved["$kernel"], None)
    if not (isinstance(kind, type) and issubclass(kind, kernels.Kernel)):
        raise TypeError(f"{saved['$kernel']!r} is no kernel")
    return kind(**saved["parameters"])
