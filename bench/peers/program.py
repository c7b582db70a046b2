"""Runs knet for the scripts that compare it with a peer on simulated draws."""

import io
import json
import subprocess
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[np.float64]


def knet(program: str, command: str, rows: Array, header: str) -> Any:
    """Returns the JSON that a command prints for a table, on one thread."""
    table = io.StringIO()
    np.savetxt(table, rows, delimiter=",", header=header, comments="")
    arguments = [program, *command.split(), "-", "--json", "--quiet", "--threads", "1"]
    return json.loads(subprocess.check_output(arguments, input=table.getvalue(), text=True))
