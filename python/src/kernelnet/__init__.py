"""Kernel methods for tables, with scikit-learn's interface.

The work is done by kernelnet's Go library, so a model that is saved here gives the same
predictions in the program knet and in a Go service.
"""

from importlib.metadata import version as _version

from ._base import Explanation
from ._estimators import KNetClassifier, KNetPaperClassifier, KNetRegressor
from ._gp import GaussianProcessClassifier, GaussianProcessRegressor
from ._labels import KNetLabels
from ._load import load
from ._monitor import Alarm, DriftMonitor
from ._predictors import Report
from ._projections import ISM, KernelCCA, KernelICA, KernelPCA
from ._ridge import KernelRidge
from ._selection import HSICSelector
from ._stats import HSICResult, MMDResult, hsic_test, mmd_test
from ._svm import SVC, SVR
from ._unlabelled import KernelClustering, OutlierDetector

__all__ = [
    "ISM",
    "SVC",
    "SVR",
    "Alarm",
    "DriftMonitor",
    "Explanation",
    "GaussianProcessClassifier",
    "GaussianProcessRegressor",
    "HSICResult",
    "HSICSelector",
    "KNetClassifier",
    "KNetLabels",
    "KNetPaperClassifier",
    "KNetRegressor",
    "KernelCCA",
    "KernelClustering",
    "KernelICA",
    "KernelPCA",
    "KernelRidge",
    "MMDResult",
    "OutlierDetector",
    "Report",
    "hsic_test",
    "load",
    "mmd_test",
]
__version__ = _version("kernelnet")
