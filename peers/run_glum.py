"""glum's GeneralizedLinearRegressor, whose objective is logitlab's."""

from typing import Any

import common
from logitlab_command import Problem, Result, Solve, serve


def prepare(problem: Problem) -> Solve:
    import tabmat
    from glum import GeneralizedLinearRegressor

    chosen = common.settings(problem, threads=problem.threads, layout="read")
    common.require_model(problem, softmax=False, weights=True)
    strength, l1_share = common.strength_and_l1_share(problem)
    # `split` is glum's own layout, with the fuller columns dense and the others sparse.
    is_split = chosen["layout"] == "split"
    matrix = common.laid_out(problem, "sparse" if is_split else chosen["layout"], by_column=True)
    rows = tabmat.from_csc(matrix) if is_split else matrix
    labels = problem.labels.astype(float)
    common.tune_libraries(chosen["threads"])

    def estimator(tolerance: float, most_iterations: int) -> Any:
        return GeneralizedLinearRegressor(
            family="binomial",
            alpha=strength,
            l1_ratio=l1_share,
            gradient_tol=tolerance,
            max_iter=most_iterations,
            fit_intercept=problem.intercept,
        )

    def solve(tolerance: float) -> Result:
        model = estimator(tolerance, common.UNLIMITED // 1000).fit(rows, labels, problem.weights)
        intercept = model.intercept_ if problem.intercept else None
        return Result(model.coef_, intercept, iterations=model.n_iter_)

    if strength:
        estimator(1.0, 1).fit(matrix[common.sample(problem)][:, :8], labels[common.sample(problem)])
    return solve


serve(prepare)
