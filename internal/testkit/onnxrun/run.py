"""Answers each line of JSON, a model and its inputs, with the outputs of ONNX Runtime."""

import base64
import json
import sys
from typing import Any

import numpy as np
import onnx
import onnxruntime


def run(data: bytes, texts: dict[str, list[str] | None]) -> dict[str, Any]:
    model = onnx.load_from_string(data)
    onnx.checker.check_model(model, full_check=True)
    if {opset.domain for opset in model.opset_import} - {"", "ai.onnx.ml"}:
        raise ValueError("the model has operators that are not standard")
    session = onnxruntime.InferenceSession(data)
    inputs = {
        given.name: np.array(texts[given.name] or [], object if "string" in given.type else float)
        for given in session.get_inputs()
    }
    return {
        about.name: {
            "shape": values.shape,
            "texts" if values.dtype == object else "numbers": values.ravel().tolist(),
        }
        for about, values in zip(session.get_outputs(), session.run(None, inputs), strict=True)
    }


onnxruntime.set_default_logger_severity(4)  # the reply has the error
for line in sys.stdin:
    request = json.loads(line)
    try:
        outputs = run(base64.b64decode(request["model"]), request["inputs"])
        print(json.dumps({"outputs": outputs}, allow_nan=False), flush=True)
    except Exception as error:  # noqa: BLE001 (the runtime's errors have no common class)
        print(json.dumps({"error": str(error)}), flush=True)
