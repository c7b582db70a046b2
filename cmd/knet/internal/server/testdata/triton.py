"""Tests `knet serve` with NVIDIA's client of the Open Inference Protocol.

    python triton.py PATH/TO/knet

It needs tritonclient, geventhttpclient and NumPy. The numbers are compared with those
of `knet predict` and `knet explain`.
"""

import csv
import io
import json
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

import numpy as np
import tritonclient.http as triton
from numpy.testing import assert_allclose, assert_array_equal
from numpy.typing import NDArray
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

type Columns = dict[str, NDArray[Any]]

KNET = str(Path(sys.argv.pop(1)).resolve())
ROWS = 120
RNG = np.random.default_rng(0)
TABLE: Columns = {
    "mass": RNG.normal(10, 3, ROWS).round(2),
    "age": RNG.integers(1, 100, ROWS),
    "soil": RNG.choice(["clay", "löss", "sand"], ROWS).astype(object),
    "wet": RNG.random(ROWS) < 0.5,
}
NUMBERS = {name: TABLE[name] for name in ("mass", "age")}
HEIGHT = TABLE["mass"] + TABLE["age"] / 20 + TABLE["wet"] + RNG.normal(0, 0.3, ROWS)
KIND = np.where(HEIGHT + 2 * (TABLE["soil"] == "löss") > 13, "chêne", "fir")
MODELS = {
    "kind": (TABLE | {"y": KIND}, ["--effort", "1"]),
    "height": (NUMBERS | {"y": HEIGHT}, ["--method", "gp"]),
}

folder: Path
address: str
client: Any


def knet(*args: str) -> str:
    return subprocess.check_output([KNET, "--quiet", *args], cwd=folder, encoding="utf-8")


def printed(command: str, model: str, *flags: str) -> Columns:
    """Returns the columns that a command prints for the model's training table."""
    names, *rows = csv.reader(io.StringIO(knet(command, f"{model}.knet", f"{model}.csv", *flags)))
    return dict(zip(names, np.array(rows).T, strict=True))


def assert_same(got: NDArray[Any], want: Any) -> None:
    assert_allclose(got, np.asarray(want, dtype=float), rtol=1e-9, atol=1e-9, strict=True)


def tensors(columns: Columns, binary: bool = True) -> list[Any]:
    inputs = []
    for name, data in columns.items():
        tensor = triton.InferInput(name, list(data.shape), np_to_triton_dtype(data.dtype))
        inputs.append(tensor.set_data_from_numpy(data, binary_data=binary))
    return inputs


def setUpModule() -> None:
    global folder, address, client
    folder = Path(unittest.enterModuleContext(tempfile.TemporaryDirectory()))
    for name, (table, flags) in MODELS.items():
        with open(folder / f"{name}.csv", "w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([table.keys(), *zip(*table.values(), strict=True)])
        knet("fit", f"{name}.csv", "-o", f"{name}.knet", *flags)
    knet("fit", "builtin:iris", "-o", "iris.knet")
    files = ["kind.knet", "height.knet", "iris.knet"]
    command = [KNET, "serve", *files, "--listen", "127.0.0.1:0", "--json"]
    server = unittest.enterModuleContext(
        subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE)
    )
    unittest.addModuleCleanup(server.terminate)
    assert server.stderr
    url = next(entry["url"] for entry in map(json.loads, server.stderr) if "url" in entry)
    address = url.removeprefix("http://")
    client = triton.InferenceServerClient(address)
    unittest.addModuleCleanup(client.close)


class TestProtocol(unittest.TestCase):
    def test_example_of_the_docs(self) -> None:
        page = (Path(__file__).resolve().parents[5] / "docs" / "serving.md").read_text("utf-8")
        (code,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
        self.assertIn("localhost:8080", code)
        names: dict[str, Any] = {}
        exec(code.replace("localhost:8080", address), names)  # noqa: S102
        self.assertEqual(list(names["result"].as_numpy("prediction")), [b"setosa", b"versicolor"])

    def test_health(self) -> None:
        self.assertTrue(client.is_server_live())
        self.assertTrue(client.is_server_ready())
        self.assertTrue(client.is_model_ready("kind"))
        (version,) = client.get_model_metadata("kind")["versions"]
        self.assertTrue(client.is_model_ready("kind", version))
        self.assertFalse(client.is_model_ready("kind", str(int(version) + 1)))
        self.assertFalse(client.is_model_ready("other"))

    def test_metadata(self) -> None:
        self.assertEqual(client.get_server_metadata()["extensions"], ["binary_tensor_data"])
        model = client.get_model_metadata("kind")
        self.assertEqual([tensor["name"] for tensor in model["inputs"]], list(TABLE))
        self.assertEqual(model["inputs"][0], {"name": "mass", "datatype": "FP64", "shape": [-1]})
        self.assertEqual(model["inputs"][2]["datatype"], "BYTES")
        self.assertEqual([tensor["shape"] for tensor in model["outputs"]], [[-1], [-1, 2]])
        self.assertEqual(model["classes"], ["chêne", "fir"])

    def test_columns(self) -> None:
        want = printed("predict", "kind", "--proba")
        for binary in (True, False):
            for compression in (None, "gzip", "deflate"):
                got = client.infer(
                    "kind",
                    tensors(TABLE, binary),
                    request_id="42",
                    request_compression_algorithm=compression,
                    response_compression_algorithm=compression,
                )
                self.assertEqual(got.get_response()["id"], "42")
                labels = [label.decode() for label in got.as_numpy("prediction")]
                assert_array_equal(labels, want["prediction"])
                assert_same(got.as_numpy("probabilities").T, [want["chêne"], want["fir"]])

    def test_matrix(self) -> None:
        want = printed("predict", "height")["prediction"]
        (version,) = client.get_model_metadata("height")["versions"]
        for binary in (True, False):
            for dtype in (np.float32, np.float64):
                matrix = np.column_stack(list(NUMBERS.values())).astype(dtype)
                got = client.infer("height", tensors({"input-0": matrix}, binary), version)
                assert_same(got.as_numpy("prediction"), want)

    def test_whole_numbers(self) -> None:
        for dtype in ("i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"):
            ages = np.array([100, -3 if dtype[0] == "i" else 130])
            got, want = (
                client.infer("height", tensors({"mass": np.ones(2), "age": ages.astype(d)}))
                for d in (dtype, "f8")
            )
            assert_same(got.as_numpy("prediction"), want.as_numpy("prediction"))

    def test_requested_outputs(self) -> None:
        want = printed("predict", "height", "--interval", "0.9", "--novelty")
        names = ["upper", "novelty", "sd", "lower"]
        got = client.infer(
            "height",
            tensors(NUMBERS),
            outputs=[triton.InferRequestedOutput(n, binary_data=n != "novelty") for n in names],
            parameters={"interval": 0.9, "novelty": True, "sd": "observation"},
        )
        self.assertEqual([tensor["name"] for tensor in got.get_response()["outputs"]], names)
        for name in names:
            assert_same(got.as_numpy(name), want[name])

    def test_explanations(self) -> None:
        want = printed("explain", "kind", "--class", "fir")
        got = client.infer("kind", tensors(TABLE), parameters={"class": "fir"})
        assert_same(got.as_numpy("base"), want["base"])
        assert_same(got.as_numpy("shares").T, [want[name] for name in TABLE])

    def test_missing_cell(self) -> None:
        got = client.infer("height", tensors({"x": np.array([[9, 50], [np.nan, 50]])}))
        self.assertRegex(got.get_response()["parameters"]["notes"], '^record 2: .*"mass"')

    def test_no_rows(self) -> None:
        got = client.infer("height", tensors({"x": np.empty((0, 2))}))
        self.assertEqual(got.as_numpy("prediction").shape, (0,))

    def test_errors(self) -> None:
        with self.assertRaisesRegex(InferenceServerException, '400.* lacks column "soil"'):
            client.infer("kind", tensors(NUMBERS))
        with self.assertRaisesRegex(InferenceServerException, "413.*--max-body"):
            client.infer("height", tensors({"x": np.zeros((2_000_000, 2))}))
        self.assertTrue(client.is_server_live())


if __name__ == "__main__":
    unittest.main()
