"""Files that Python has saved must open in every later release, in their classes.

Running this file writes those that are lacking. One that exists is never rewritten.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from sklearn.gaussian_process.kernels import RBF, WhiteKernel

import kernelnet

GOLDEN = Path(__file__).parent / "golden"
X = np.sin(np.arange(60).reshape(30, 2) ** 2)
Y = np.c_[X[:, 0] + X[:, 1] ** 2, X[:, 1] > 0]
QUICK = kernelnet.KNetRegressor(method="ridge"), kernelnet.KNetClassifier(method="svm")
CASES: dict[str, tuple[Any, Any]] = {
    "svc": (kernelnet.SVC(C=3, gamma=0.5, class_weight={0: 2, 1: 1}), Y[:, 1].astype(int)),
    "process": (
        kernelnet.GaussianProcessRegressor(RBF([1, 2]) + WhiteKernel(), normalize_y=True),
        Y,
    ),
    "labels": (kernelnet.KNetLabels(*QUICK), Y),
}


def answers(model: Any) -> Any:
    if isinstance(model, kernelnet.GaussianProcessRegressor):
        return np.array(model.predict(X[:3] + 0.1, return_std=True))
    return getattr(model, "decision_function", model.predict)(X[:3] + 0.1)


@pytest.mark.parametrize("name", CASES)
def test_a_stored_estimator_opens_and_answers_as_it_did(name: str) -> None:
    loaded = kernelnet.load(GOLDEN / f"{name}.knet")
    assert repr(loaded) == repr(CASES[name][0])
    want = json.loads((GOLDEN / f"{name}.json").read_text())
    np.testing.assert_allclose(answers(loaded), want, rtol=1e-6)


if __name__ == "__main__":
    for name, (model, y) in CASES.items():
        if not (path := GOLDEN / f"{name}.knet").exists():
            model.fit(X, y).save(path)
            path.with_suffix(".json").write_text(json.dumps(answers(model).tolist()) + "\n")
