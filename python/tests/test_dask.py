"""On a real cluster of two worker processes."""

import os
import signal

import dask
import dask.array as da
import dask.dataframe as dd
import logitlab
import numpy as np
import pandas as pd
import pytest
from distributed import Client
from logitlab.dask import LogisticRegression, _parts
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.metrics import log_loss

UNEVEN = (700, 0, 1, 2299, 0, 3000)


@pytest.fixture(scope="module")
def client():
    with Client(
        n_workers=2, threads_per_worker=1, dashboard_address=None, host="127.0.0.1"
    ) as client:
        yield client


def problem(n_classes):
    """Sorted by class, so that most partitions lack one."""
    X, y = make_classification(6000, 8, n_informative=5, n_classes=n_classes, random_state=0)
    order = np.argsort(y)
    return X[order], y[order]


def objective(model, X, y, weights=None):
    total = len(y) if weights is None else weights.sum()
    penalty = (
        model.l1_ratio * abs(model.coef_).sum() + (1 - model.l1_ratio) / 2 * (model.coef_**2).sum()
    )
    return log_loss(y, model.predict_proba(X), sample_weight=weights) + penalty / (model.C * total)


def assert_is_the_local_fit(model, X, y, weights=None):
    local = logitlab.LogisticRegression(**model.get_params()).fit(X, y, weights)
    assert objective(model, X, y, weights) == pytest.approx(
        objective(local, X, y, weights), abs=1e-9
    )
    return local


@pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("n_classes", "l1_ratio", "shift"), [(2, 0, 0), (3, 0, 0), (2, 1, 1e7), (3, 0.5, 0)]
)
def test_uneven_empty_and_one_class_partitions_give_the_local_answer(
    client, n_classes, l1_ratio, shift
):
    X, y = problem(n_classes)
    X[:, 0] += shift
    weights = np.where(np.arange(6000) < 701, 0.0, 1 + np.arange(6000) % 3)
    blocks = da.from_array(X, (UNEVEN, 3))
    model = LogisticRegression(C=0.05, l1_ratio=l1_ratio).fit(
        blocks, da.from_array(y, 1000), weights
    )
    local = assert_is_the_local_fit(model, X, y, weights)
    assert model.n_rounds_ <= 10
    assert_allclose(model.predict_proba(blocks).compute(), local.predict_proba(X), atol=1e-4)
    assert_allclose(model.decision_function(blocks).compute(), model.decision_function(X))
    assert model.score(blocks, y) == pytest.approx(model.score(X, y))


def test_data_frames_with_text_labels(client):
    X, y = problem(2)
    table = pd.DataFrame(X, columns=list("abcdefgh")).assign(y=np.array(["no", "yes"])[y])
    frame = dd.from_pandas(table, npartitions=5)
    frame, table = frame.map_partitions(lambda part: part.loc[1500:]), table.loc[1500:]
    model = LogisticRegression().fit(frame[list("abcdefgh")], frame.y)
    local = assert_is_the_local_fit(model, table[list("abcdefgh")], table.y)
    assert_array_equal(
        model.predict(frame[list("hgfedcba")]).compute(), local.predict(table[list("abcdefgh")])
    )


@pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_wide_sparse_blocks(client, l1_ratio):
    X = sparse.csr_matrix(sparse.random(3000, 2500, density=0.004, random_state=0))
    y = (X[:, :400].sum(axis=1).A1 + np.arange(3000) % 2 > 1.2).astype(int)
    blocks = da.from_array(X, (1500, -1), asarray=False)
    assert_is_the_local_fit(LogisticRegression(C=0.7, l1_ratio=l1_ratio).fit(blocks, y), X, y)


def test_a_bad_value_on_a_worker_is_raised_here(client):
    X, y = problem(2)
    X[4000, 2] = np.inf
    with pytest.raises(ValueError, match="infinity"):
        LogisticRegression().fit(da.from_array(X, (3000, -1)), y)


def test_bench_merges_a_shard_from_each_worker(client):
    config = {
        "problems": [{"data": "heart_scale", "l2": [0.1, 1]}],
        "solvers": ["newton"],
        "targets": 1e-6,
        "repeats": 1,
    }
    frame = logitlab.dask.bench(config, client)
    assert frame.reached.all() and frame.problem.nunique() == frame.results.nunique() == 2


def test_a_worker_that_is_killed_in_mid_fit_is_made_up_for(client, monkeypatch):
    X, y = problem(3)
    reduce, rounds, killed = _parts.reduce, [], []

    def kill_in_the_fourth_round(task, merge, parts, *shared):
        rounds.append(task)
        if len(rounds) == 4:
            holder = client.who_has(client.futures_of(parts[0]))[parts[0].key][0]
            killed.append(client.run(os.getpid)[holder])
            os.kill(killed[0], signal.SIGKILL)
        return reduce(task, merge, parts, *shared)

    monkeypatch.setattr(_parts, "reduce", kill_in_the_fourth_round)
    with dask.config.set({"distributed.comm.timeouts.connect": 2}):
        model = LogisticRegression().fit(da.from_array(X, (600, -1)), y)
    assert killed and killed[0] not in client.run(os.getpid).values()
    assert_is_the_local_fit(model, X, y)
