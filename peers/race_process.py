"""The whole `logitlab fit` process against `liblinear-train`, and reading against its peers.

The argument is the command. It needs Debian's liblinear-tools and time, and the files unpacked in LOGITLAB_DATA.
"""

import json
import math
import os
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow.csv
from sklearn.datasets import load_svmlight_file
from timing import run, seconds

DATA = Path(os.environ.get("LOGITLAB_DATA", "."))

# Each file with its C, and LIBLINEAR's faster solver.
PROBLEMS = [
    ("a9a", 1, 0),
    ("w8a", 1, 0),
    ("ijcnn1", 1, 0),
    ("covtype.binary", 1, 0),
    ("20news.binary", 10, 7),
]


def megabytes(*words: object) -> float:
    return float(run("/usr/bin/time", "-f", "%M", *words).stderr.split()[-1]) / 1024


def race(command: str, name: str, c: float, solver: int, model: Path) -> str:
    """There is no intercept, which this LIBLINEAR would penalise. It gets the loosest tolerance that is enough."""
    path = DATA / f"{name}.svm"
    l2 = 1 / c / len(path.read_bytes().splitlines())
    ours = (command, "fit", path, "--no-intercept", "--l2", l2)
    least = json.loads(run(*ours, "--json").stdout)["objective"]
    for half in range(20):
        theirs = (
            "liblinear-train",
            "-q",
            "-s",
            solver,
            "-c",
            c,
            "-e",
            10 ** (-half / 2),
            path,
            model,
        )
        run(*theirs)
        weights = np.array(model.read_text().split("\nw\n")[1].split(), dtype=float)
        loss = json.loads(run(command, "evaluate", model, path, "--json").stdout)["log_loss"]
        if loss + l2 / 2 * weights @ weights <= least + 1e-6 * (math.log(2) - least):
            break
    sides = [(*ours, "--tol", 1e-6, "--output", model.with_suffix(".json")), theirs]
    own, other = (seconds(partial(run, *side), 5, budget=0) for side in sides)
    memory = " | ".join(f"{megabytes(*side):.0f}" for side in sides)
    return f"| {name} | {1e3 * own:,.0f} | {1e3 * other:,.0f} | {other / own:.1f} | {memory} |"


def reading(command: str, name: str, peer: Callable[[Path], object]) -> str:
    fits = (run(command, "fit", DATA / name, "--l2", 1e9, "--tol", 0.5, "--json") for _ in range(5))
    own = min(json.loads(fit.stdout)["seconds"]["read"] for fit in fits)
    other = seconds(partial(peer, DATA / name), 3, budget=0)
    return f"| Reading `{name}` | {1e3 * own:,.0f} | {1e3 * other:,.0f} | {other / own:.1f} | | |"


if __name__ == "__main__":
    print(
        "| File | Our ms | The peer's | Ratio | Our MB | The peer's |\n|---|---:|---:|---:|---:|---:|"
    )
    with tempfile.TemporaryDirectory() as folder:
        for problem in PROBLEMS:
            print(race(sys.argv[1], *problem, Path(folder) / "model.txt"), flush=True)
    print(reading(sys.argv[1], "covtype.csv", pyarrow.csv.read_csv))
    print(reading(sys.argv[1], "covtype.binary.svm", load_svmlight_file))
