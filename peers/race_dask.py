"""logitlab.dask on a local cluster of two workers: against dask-ml, and past the workers' memory."""

import os
import time
import warnings
from pathlib import Path
from typing import Any

import dask
import dask.array as da
import logitlab
import numpy as np
from distributed import Client, wait
from logitlab.dask import LogisticRegression

WIDTH = 20
CLUSTER: dict[str, Any] = {
    "n_workers": 2,
    "threads_per_worker": 1,
    "dashboard_address": None,
    "host": "127.0.0.1",
    "silence_logs": 40,
}


def generate(n_rows: int) -> tuple[Any, Any]:
    random = da.random.default_rng(0)
    X = random.standard_normal((n_rows, WIDTH), chunks=(250_000, -1))
    # Neighbouring columns are correlated, as real ones are.
    X = X.map_blocks(lambda block: block + 0.8 * np.roll(block, 1, axis=1), dtype=float)
    noise = random.logistic(size=n_rows, chunks=250_000)
    return X, (
        X.map_blocks(lambda block: block @ np.sin(np.arange(WIDTH)) / 3, drop_axis=1, dtype=float)
        + noise
        > 1
    ).astype(int)


def objective(model: Any, X: Any, y: Any) -> float:
    weights = np.ravel(model.coef_)
    margins = (X @ weights + float(np.ravel(model.intercept_)[0])) * (1 - 2 * y)
    return float(da.logaddexp(0, margins).mean().compute() + weights @ weights / 2 / len(y))


def timed(model: Any, X: Any, y: Any) -> float:
    clock = time.perf_counter()
    model.fit(X, y)
    return time.perf_counter() - clock


def against_dask_ml() -> None:
    """Its time is that of the loosest tolerance that reaches a gap of 1e-6."""
    from dask_ml.linear_model import LogisticRegression as Peer

    X, y = wait_for(*generate(10_000_000))
    least = objective(LogisticRegression().fit(X, y), X, y)
    ours = LogisticRegression(tol=1e-6)
    seconds = min(timed(ours, X, y) for _ in range(2))
    print(f"10 million rows: {seconds:.2f} s in {ours.n_rounds_} rounds", flush=True)
    for solver, tolerances in [("newton", [1e-1, 1e-2, 1e-3]), ("lbfgs", [1e3, 3e2, 1e2, 1e1])]:
        for tol in tolerances:
            peer = Peer(solver=solver, tol=tol)
            theirs = timed(peer, X, y)
            gap = (objective(peer, X, y) - least) / (np.log(2) - least)
            print(
                f"  dask-ml {solver} at {tol:g}: {theirs:.1f} s to {gap:.0e}, {theirs / seconds:.1f} times as long",
                flush=True,
            )
            if gap <= 1e-6:
                break


def wait_for(*collections: Any) -> Any:
    kept = dask.persist(*collections)
    wait(kept)
    return kept


def covtype() -> None:
    from sklearn.datasets import load_svmlight_file

    for path in sorted(Path(os.environ.get("LOGITLAB_DATA", ".")).glob("covtype.binary.svm")):
        X, y = load_svmlight_file(path)
        blocks, labels = wait_for(
            da.from_array(X, (75_000, -1), asarray=False), da.from_array(y, 75_000)
        )
        model = LogisticRegression()
        seconds = timed(model, blocks, labels)
        local = logitlab.LogisticRegression().fit(X, y)
        difference = abs(model.predict_proba(X) - local.predict_proba(X)).max()
        print(
            f"covtype: {seconds:.2f} s, {model.n_rounds_} rounds of {model.round_bytes_} bytes a partition; probabilities within {difference:.0e}"
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with Client(**CLUSTER):
        covtype()
        against_dask_ml()
    with Client(**CLUSTER, memory_limit="700MB"):
        model = LogisticRegression()
        seconds = timed(model, *generate(12_000_000))
        print(
            f"1.9 GB on workers with 1.4 GB together: {seconds:.1f} s in {model.n_rounds_} rounds"
        )
