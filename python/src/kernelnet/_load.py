"""The opening of a file as the estimator that it holds."""

import os
from typing import Any

import numpy as np
from sklearn.base import clone

from . import _recipe, _targets
from ._base import Modelled
from ._estimators import KNetClassifier, KNetPaperClassifier, KNetRegressor
from ._gp import GaussianProcessClassifier, GaussianProcessRegressor
from ._kernels import NAMED
from ._labels import KNetLabels
from ._monitor import DriftMonitor
from ._native import Call, Model, as_path
from ._predictors import Classifier
from ._projections import ISM, KernelCCA, KernelICA, KernelPCA
from ._ridge import KernelRidge, Outputs
from ._svm import SVC, SVR
from ._table import numbered
from ._unlabelled import KernelClustering, OutlierDetector

# For each task and method, the class and its parameters under which it fits as knet does unasked.
_TUNED: dict[str, Any] = {"kernel": "auto", "scale": True}
_CLASSES: dict[tuple[str, str], tuple[type[Modelled], dict[str, Any]]] = {
    ("classify", "knet"): (KNetClassifier, {}),
    ("regress", "knet"): (KNetRegressor, {}),
    ("classify", "knet-paper"): (KNetPaperClassifier, {}),
    ("classify", "svm"): (SVC, _TUNED | {"C": None}),
    ("regress", "svm"): (SVR, _TUNED | {"C": None, "epsilon": None}),
    ("regress", "ridge"): (KernelRidge, _TUNED | {"alpha": None, "zero_mean": False}),
    ("regress", "gp"): (GaussianProcessRegressor, _TUNED | {"alpha": None, "zero_mean": False}),
    ("classify", "gp"): (GaussianProcessClassifier, _TUNED),
    ("novelty", "knet"): (OutlierDetector, {}),
    ("novelty", "svm"): (OutlierDetector, {"method": "svm"}),
    ("cluster", "spectral"): (KernelClustering, {}),
    ("reduce", "kpca"): (KernelPCA, _TUNED | {"exact": False}),
    ("reduce", "kcca"): (KernelCCA, {}),
    ("reduce", "ism"): (ISM, {}),
    ("reduce", "ica"): (KernelICA, {}),
}


def load(path: str | os.PathLike[str]) -> Any:
    """Opens a file that `save`, the program knet or the Go library wrote.

    A model that Python saved comes back in its class, with its parameters. Any other comes in the
    class of its method, or as a KNetRegressor or KNetClassifier if only that has its options.
    A file has no Python types. Classes come back as whole numbers, floats or booleans if all
    are spelled so, and otherwise as strings.
    """
    loaded = Call("load", data=as_path(path))
    if "parts" not in loaded.result:
        monitor, names = DriftMonitor(**loaded.result["parameters"]), loaded.result["columns"]
        monitor._adopt(loaded, names, _labels(names))
        return monitor
    opened = [Model(loaded).call("part", part=k) for k in range(loaded.result["parts"])]
    try:
        recipes = [_recipe.read(part.result["metadata"]) for part in opened]
        parts = list(map(_estimator, opened, recipes))
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise ValueError(
            f"{os.fspath(path)}: its Python parameters are damaged: {error}"
        ) from error
    if all(recipe and recipe.get("output") for recipe in recipes) and isinstance(parts[0], Outputs):
        whole = type(parts[0])()
        whole._join(parts)
        return whole
    form = (recipes[0] or {}).get("labels")
    if len(parts) == 1 and form is None:
        return parts[0]
    labels = KNetLabels(_unfitted(parts, KNetRegressor), _unfitted(parts, KNetClassifier))
    labels._join({part.summary_["label"]: part for part in parts}, form or "frame")
    return labels


def _unfitted(parts: list[Modelled], kind: type[Modelled]) -> Any:
    return next((clone(part) for part in parts if isinstance(part, kind)), None)


def _estimator(part: Call, recipe: dict[str, Any] | None) -> Modelled:
    about = part.result["summary"]
    task = about.get("task") or ("classify" if "classes" in about else "regress")
    general = {"classify": KNetClassifier, "regress": KNetRegressor}.get(task)
    own, unasked = _CLASSES.get((task, about["method"]), (KNetClassifier, {}))
    kind, given = own, _translated(own, unasked, part.result)
    if recipe is not None and recipe["class"] == own.__name__:
        given = {
            name: value for name, value in recipe["parameters"].items() if name in own._kinds()
        }
    elif general and (recipe or not given.keys() <= own._kinds().keys()):
        saved = part.result["parameters"].items()
        kind, given = general, {name: value for name, value in saved if name in general._kinds()}
    model, names = kind(**given), part.result["features"]
    model._adopt(part, None if part.result["sparse_width"] else _labels(names))
    if isinstance(model, GaussianProcessRegressor | GaussianProcessClassifier):
        model.kernel_ = about["kernel"]
        model.log_marginal_likelihood_value_ = about.get("values", {}).get("log_likelihood")
    if recipe is not None and kind is own:
        model.__dict__ |= {name: recipe["attributes"][name] for name in model._remembered}
    if isinstance(model, Classifier):
        spellings = about["classes"]
        classes, order = np.unique(_targets.parse(spellings), return_index=True)
        model._set_classes(classes, [spellings[k] for k in order])
        weights = part.result["parameters"].get("class_weight")
        if isinstance(weights, dict) and given.get("class_weight") != "balanced":
            named = zip(model.classes_.tolist(), model._spellings, strict=True)
            model.class_weight = {label: weights.get(spelling, 1.0) for label, spelling in named}
    return model


def _translated(kind: type[Modelled], unasked: dict[str, Any], found: Any) -> dict[str, Any]:
    """Returns the parameters of a class for the options of a model's fit."""
    given: dict[str, Any] = unasked | found["parameters"]
    if "method" not in kind._kinds():
        given.pop("method", None)
    if unasked.get("kernel") and given["kernel"] in NAMED:  # where the name would set a bandwidth
        given["kernel"] = f"({given['kernel']})"
    if "optimizer" in kind._kinds():
        given |= {"optimizer": None} if given.pop("fix_kernel", False) else {}
        given |= {"alpha": 0} if given.pop("noiseless", False) else {}
    if kind is KNetPaperClassifier:
        given.pop("probability", None)  # which it always has
    if components := found["components"]:
        given["n_components"] = len(components) // (2 if kind is KernelCCA else 1)
    return given


def _labels(names: list[str]) -> list[str] | None:
    return None if names == numbered(len(names)) else names
