"""Puts a solver written in Python into a logitlab race.

`logitlab bench` makes this module importable by every `command:` solver. It needs NumPy, and
SciPy for sparse data. docs/command-solvers.md has examples and the protocol.
"""

from __future__ import annotations

import inspect
import json
import math
import mmap
import os
import sys
import sysconfig
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TextIO

import numpy as np
from numpy.typing import ArrayLike, NDArray

PROTOCOL = 1
_TYPES = {"f64": np.float64, "u32": np.uint32, "u64": np.uint64}


class Unsupported(Exception):
    """Declines the problem. The message is the reason that the report shows."""


@dataclass
class Result:
    """A point, with what the solver knows of its cost. Plain weights serve as well."""

    weights: ArrayLike
    """A row per column and a column per class, or all the parameters in one flat array."""
    intercept: ArrayLike | None = None
    iterations: int | None = None
    passes: float | None = None
    seconds: float | None = None
    """Replaces the measured time of the call. For steps, it is the total so far."""
    figures: Mapping[str, float] = field(default_factory=dict)


class Problem:
    """Minimise  sum(s * loss) / sum(s)  +  l2/2 * |w|^2  +  l1 * |w|_1,  starting from zero."""

    def __init__(self, message: Mapping[str, Any]) -> None:
        data = message["data"]
        self.model: str = data["model"]
        """`logistic`, `softmax`, `pairs` or `grouped`."""
        self.n_rows: int = data["n_rows"]
        self.n_columns: int = data["n_columns"]
        self.n_classes: int = data["n_classes"]
        self.intercept: bool = data["intercept"]
        self.n_parameters: int = message["n_parameters"]
        self.l2: float = message["l2"]
        self.l1: float = message["l1"]
        self.parameters: dict[str, Any] = message["parameters"]
        self.seed: int = message["seed"]
        self.threads: int = message["threads"]
        with open(data["file"], "rb") as file:
            memory = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
        self.arrays: dict[str, NDArray[Any]] = {
            name: np.frombuffer(memory, _TYPES[at["type"]], at["length"], at["offset"]).copy()
            for name, at in data["arrays"].items()
        }
        """This process's own copy of every array, by its name in the protocol."""
        self.labels: NDArray[np.int64] = self.arrays["labels"].astype(np.int64)
        """Each event's class, from 0."""
        self.weights: NDArray[np.float64] | None = self.arrays.get("weights")
        self.offsets: NDArray[np.float64] | None = self.arrays.get("offsets")
        self.is_sparse = "row_starts" in self.arrays
        self.total_weight = float(len(self.labels) if self.weights is None else self.weights.sum())

    def matrix(self) -> Any:
        """The rows: a NumPy array, or a SciPy CSR matrix if they are sparse."""
        shape = (self.n_rows, self.n_columns)
        if not self.is_sparse:
            return self.arrays["values"].reshape(shape)
        from scipy.sparse import csr_matrix

        columns, starts = self.arrays["columns"], self.arrays["row_starts"]
        values = self.arrays["values"] if "values" in self.arrays else np.ones(len(columns))
        return csr_matrix((values, columns.astype(np.int64), starts.astype(np.int64)), shape)


Point = Result | ArrayLike
Solve = Callable[[float], Point]
Steps = Callable[[], Iterator[Point]]


def serve(prepare: Callable[[Problem], Solve | Steps]) -> None:
    """Answers the harness until it is done.

    `prepare` runs before the clock starts. It returns either a function from a tolerance to a
    point, or a generator function that yields the point after each step.
    """
    channel = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    try:
        _Session(channel).run(prepare)
    except Unsupported as reason:
        _send(channel, {"unsupported": str(reason)})
    except ModuleNotFoundError as error:
        _send(channel, {"unsupported": f"the Python package `{error.name}` is not installed"})
    except Exception as error:  # noqa: BLE001
        place = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{os.path.basename(place.filename)}, line {place.lineno}"
        _send(channel, {"error": f"{type(error).__name__}: {error} ({where})"})


def _send(channel: TextIO, message: Mapping[str, Any]) -> None:
    print("@logitlab", json.dumps(message, allow_nan=False), file=channel, flush=True)


def _number(value: float | None) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None


class _Session:
    def __init__(self, channel: TextIO) -> None:
        self.channel = channel
        self.weights_file = ""
        self.known_modules: set[str] = set()

    def run(self, prepare: Callable[[Problem], Any]) -> None:
        message = json.loads(sys.stdin.readline())
        if message["protocol"] != PROTOCOL:
            raise RuntimeError(f"this helper speaks protocol {PROTOCOL}, not {message['protocol']}")
        self.weights_file = message["weights_file"]
        solver = prepare(Problem(message))
        takes_steps = inspect.isgeneratorfunction(solver)
        self.send({"mode": "steps" if takes_steps else "tolerance"})
        if takes_steps:
            self.take_steps(solver)
            return
        for line in sys.stdin:
            tolerance = json.loads(line)["tolerance"]
            start = time.perf_counter()
            point = solver(tolerance)
            self.answer(point, time.perf_counter() - start)

    def take_steps(self, solver: Steps) -> None:
        steps: Iterator[Point] = iter(())
        point: Point | None = None
        seconds = 0.0
        for line in sys.stdin:
            if json.loads(line)["step"] == 1:
                steps, point, seconds = solver(), None, 0.0
            start = time.perf_counter()
            following = next(steps, None)
            seconds += time.perf_counter() - start
            point = point if following is None else following
            if point is None:
                raise RuntimeError("the generator ended before its first step")
            self.answer(point, seconds, stalled=following is None)

    def answer(self, point: Point, seconds: float, stalled: bool = False) -> None:
        result = point if isinstance(point, Result) else Result(point)
        with open(self.weights_file, "wb") as file:
            for part in (result.weights, result.intercept):
                if part is not None:
                    file.write(np.asarray(part, dtype=np.float64).tobytes())
        message = {
            "seconds": _number(seconds if result.seconds is None else result.seconds),
            "iterations": None if result.iterations is None else int(result.iterations),
            "passes": _number(result.passes),
            "figures": {name: _number(value) for name, value in result.figures.items()},
            "stalled": stalled,
        }
        self.send(message)

    def send(self, message: Mapping[str, Any]) -> None:
        _send(self.channel, {**message, "files": self.new_files()})

    def new_files(self) -> list[str]:
        """The code imported since the last message, so that a change to it reruns the solver.

        An installed package is replaced as a whole, so its top module stands for it.
        """
        if len(sys.modules) == len(self.known_modules):
            return []
        installed = tuple(sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib"))
        new = {name: at for name, at in list(sys.modules.items()) if name not in self.known_modules}
        self.known_modules = set(sys.modules)
        paths = {name: getattr(at, "__dict__", {}).get("__file__") for name, at in new.items()}
        return [
            path
            for name, path in paths.items()
            if isinstance(path, str) and not ("." in name and path.startswith(installed))
        ]
