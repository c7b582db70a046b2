"""Kernel Dependence Networks and kernel tests for tables.

The work is done by kernelnet's Go library, so a model that is saved here gives the same
predictions in the program knet and in a Go service.
"""

from importlib.metadata import version as _version

from ._estimators import Explanation, KNetClassifier, KNetRegressor
from ._labels import KNetLabels, load
from ._stats import HSICResult, MMDResult, hsic_test, mmd_test

__all__ = [
    "Explanation",
    "HSICResult",
    "KNetClassifier",
    "KNetLabels",
    "KNetRegressor",
    "MMDResult",
    "hsic_test",
    "load",
    "mmd_test",
]
__version__ = _version("kernelnet")
