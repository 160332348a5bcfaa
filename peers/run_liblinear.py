"""Multi-core LIBLINEAR. It minimises  |w|^2 / 2 + C * sum(loss),  or with |w|_1."""

import time

import common
import numpy as np
from logitlab_command import Problem, Result, Solve, serve

SOLVERS = {"primal": 0, "l1": 6, "dual": 7}


def prepare(problem: Problem) -> Solve:
    from liblinear import liblinearutil

    chosen = common.settings(
        problem, solver="l1" if problem.l1 else "primal", threads=problem.threads
    )
    solver = chosen["solver"]
    common.require_model(problem, softmax=False, weights=False)
    strength, other = (problem.l1, problem.l2) if solver == "l1" else (problem.l2, problem.l1)
    common.require(strength > 0 and other == 0, f"its {solver} solver does not have this penalty")
    common.require(
        solver != "dual" or not problem.intercept, "its dual solver penalises the intercept"
    )

    options = f"-q -s {SOLVERS[solver]} -c {1 / (strength * problem.n_rows)!r}"
    options += " -B 1 -R" if problem.intercept else ""
    options += "" if solver == "dual" else f" -m {chosen['threads']}"
    bias = 1 if problem.intercept else -1
    rows = liblinearutil.problem(2.0 * problem.labels - 1, common.laid_out(problem, "sparse"), bias)

    def solve(tolerance: float) -> Result:
        parameters = liblinearutil.parameter(f"{options} -e {tolerance!r}")
        start = time.perf_counter()
        model = liblinearutil.train(rows, parameters)
        seconds = time.perf_counter() - start
        # The weights score the model's first label.
        weights = np.ctypeslib.as_array(model.w, (problem.n_parameters,)) * model.label[0]
        return Result(weights, seconds=seconds)

    return solve


serve(prepare)
