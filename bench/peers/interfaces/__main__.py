"""Runs each row that standard input names, and answers with a line of JSON for each of its races.

An empty line ends the answer. One process serves all rows, so that they share imports and models.
"""

import argparse
import json
import os
import sys
import traceback
import warnings
from pathlib import Path

from . import calls, commands, goals, routes  # noqa: F401 (they add the rows)
from .race import ROWS, Bench


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--knet", "--earlier", "--published", "--data"):
        parser.add_argument(name)
    parser.add_argument("--threads", type=int)
    parser.add_argument("--runs", type=int)
    parser.add_argument("--budget", type=float)
    parser.add_argument("--scale", choices=["tiny", "quick", "full"])
    bench = Bench(root=Path(__file__).parents[3], **vars(parser.parse_args()))
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # some peers print
    warnings.simplefilter("ignore")
    for name in sys.stdin:
        try:
            for line in bench.run(ROWS[name.strip()]):
                print(json.dumps(line), file=answers)
        except FileNotFoundError as absent:
            print(json.dumps({"absent": str(absent)}), file=answers)
        except Exception:  # noqa: BLE001 (the other rows go on)
            print(json.dumps({"error": traceback.format_exc(limit=-2)}), file=answers)
        print(file=answers)


main()
