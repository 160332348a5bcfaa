"""Cyanure's Classifier, whose objective is logitlab's. Its tolerance is a relative duality gap."""

import common
from logitlab_command import Problem, Result, Solve, serve

# It allocates a record for every iteration that it may take.
MOST_ITERATIONS = 5_000


def prepare(problem: Problem) -> Solve:
    from cyanure.estimators import Classifier

    chosen = common.settings(problem, solver="auto", threads=problem.threads, layout="read")
    common.require_model(problem, softmax=True, weights=False)
    common.require(problem.l1 + problem.l2 > 0, "it needs a penalty")
    penalty = {"penalty": "l2", "lambda_1": problem.l2}
    if problem.l1:
        kind = "elasticnet" if problem.l2 else "l1"
        penalty = {"penalty": kind, "lambda_1": problem.l1, "lambda_2": problem.l2}
    matrix, labels = common.laid_out(problem, chosen["layout"]), problem.labels.astype(float)
    common.tune_libraries(chosen["threads"])

    def solve(tolerance: float) -> Result:
        model = Classifier(
            loss="logistic",
            solver=chosen["solver"],
            tol=tolerance,
            max_iter=MOST_ITERATIONS,
            fit_intercept=problem.intercept,
            n_threads=chosen["threads"],
            random_state=problem.seed,
            verbose=False,
            safe=False,
            **penalty,
        ).fit(matrix, labels)
        return Result(model.coef_, model.intercept_ if problem.intercept else None)

    return solve


serve(prepare)
