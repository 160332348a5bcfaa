import inspect
import multiprocessing
import os
import pickle
import signal
import threading
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from logitlab import LogisticRegression, LogisticRegressionCV, SeparationWarning
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import linear_model
from sklearn.datasets import make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")
EXACT = {"solver": "newton-cholesky", "tol": 1e-12}


def problem(n_classes=2, n_samples=200):
    return make_classification(
        n_samples, 6, n_informative=4, n_redundant=0, n_classes=n_classes, random_state=0
    )


def assert_same(ours, theirs, tolerance=1e-6):
    assert_allclose(ours.coef_, theirs.coef_, atol=tolerance)
    assert_allclose(ours.intercept_, theirs.intercept_, atol=tolerance)


@pytest.mark.parametrize("ours", [LogisticRegression, LogisticRegressionCV])
def test_scikit_learns_checks_pass_and_only_two_defaults_differ(ours):
    check_estimator(ours())
    mine, theirs = (
        inspect.signature(kind).parameters for kind in (ours, getattr(linear_model, ours.__name__))
    )
    assert list(mine) == list(theirs)
    assert [name for name in sorted(mine) if mine[name].default != theirs[name].default] == [
        "solver",
        "tol",
    ]


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"C": 0.01, "class_weight": "balanced"},
        {"fit_intercept": False, "class_weight": {1: 4}},
        {"C": np.inf},
    ],
)
def test_the_objective_is_scikit_learns(n_classes, keys):
    X, y = problem(n_classes)
    weights = np.arange(len(y)) % 4
    ours = LogisticRegression(**keys).fit(X, y, weights)
    theirs = linear_model.LogisticRegression(**keys, **EXACT).fit(X, y, weights)
    assert_same(ours, theirs)
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-6)
    assert_array_equal(ours.predict(X), theirs.predict(X))


@pytest.mark.parametrize(
    "keys", [{"solver": "saga", "l1_ratio": 0.5}, {"solver": "liblinear", "intercept_scaling": 3}]
)
def test_the_elastic_net_and_the_penalised_intercept_are_scikit_learns(keys):
    X, y = problem()
    theirs = linear_model.LogisticRegression(C=0.1, tol=1e-10, max_iter=10_000, **keys).fit(X, y)
    assert_same(LogisticRegression(C=0.1, **keys).fit(X, y), theirs, 1e-5)


def unsorted(X):
    matrix = sparse.csr_array(X[:, ::-1])
    return sparse.csr_array(
        (matrix.data, 5 - matrix.indices.astype(np.int64), matrix.indptr.astype(np.int64)), X.shape
    )


@pytest.mark.parametrize(
    "convert",
    [
        np.asfortranarray,
        np.float32,
        lambda X: np.asfortranarray(X, np.float32),
        lambda X: np.repeat(X, 2, axis=1)[:, ::2],
        lambda X: X[::-1].copy()[::-1],
        lambda X: X.astype(">f8"),
        np.ndarray.tolist,
        sparse.csr_matrix,
        sparse.csc_array,
        lambda X: sparse.coo_array(np.float32(X)),
        unsorted,
        lambda X: pd.DataFrame(X, columns=list("abcdef")),
        lambda X: pl.DataFrame(X, schema=list("abcdef")),
    ],
)
def test_every_container_gives_the_same_model(convert):
    X, y = problem(3, 9000)
    X = np.round(8 * X) / 8
    plain, other = LogisticRegression().fit(X, y), LogisticRegression().fit(convert(X), y)
    assert_same(other, plain)
    assert_allclose(other.predict_proba(convert(X)), plain.predict_proba(X), atol=1e-5)


@pytest.mark.parametrize(
    "labels",
    [[-5, 7], [0, 10**12], [False, True], [2.0, 3.0], ["no", "yes"], np.array(["a", "b"], object)],
)
def test_labels_keep_their_type(labels):
    X, y = problem()
    labels = np.asarray(labels)
    predicted = LogisticRegression().fit(X, labels[y]).predict(X)
    assert_array_equal(predicted, labels[LogisticRegression().fit(X, y).predict(X)], strict=True)


def test_rows_of_doubles_are_not_copied_in_python():
    X, y = make_classification(20_000, 100, random_state=0)
    tracemalloc.start()
    LogisticRegression(tol=1e-3).fit(X, y).predict_proba(X)
    assert tracemalloc.get_traced_memory()[1] < X.nbytes / 10
    tracemalloc.stop()


def test_bad_input_is_a_value_error_that_names_the_place():
    X, y = problem(n_samples=9000)
    model = LogisticRegression().fit(X, y)
    X[8000, 4] = np.nan
    for call in (
        lambda: model.predict(X),
        lambda: LogisticRegression().fit(sparse.csr_array(X), y),
    ):
        with pytest.raises(ValueError, match="NaN in row 8000, column 4"):
            call()
    with pytest.raises(ValueError, match="smooth"):
        LogisticRegression(solver="lbfgs", l1_ratio=1).fit(X[:99], y[:99])


def test_edited_and_pickled_coefficients_are_the_ones_that_predict():
    X, y = problem()
    model = LogisticRegression().fit(X, y)
    for own in (pickle.loads(pickle.dumps(model)), model):
        own.coef_[0, 0] = 9
        own.intercept_[0] = -2
        assert_allclose(own.decision_function(X), X @ own.coef_[0] - 2)
        own.coef_ = 2 * own.coef_
        assert_allclose(own.sparsify().decision_function(X), X @ own.coef_.toarray()[0] - 2)


def test_separation_and_a_short_fit_are_warned_of():
    X, y = pd.DataFrame({"dose": [1.0, 2, 3, 4]}), [0, 0, 1, 1]
    with pytest.warns(SeparationWarning, match="`dose`"):
        model = LogisticRegression(C=np.inf).fit(X, y)
    assert_allclose(model.predict_proba(X)[:, 1], y, atol=1e-5)
    with pytest.warns(ConvergenceWarning, match="stopped short"):
        assert LogisticRegression(max_iter=2).fit(*problem()).n_iter_ == [2]


def test_auto_finishes_what_a_solver_of_scikit_learns_leaves():
    X, y = problem()
    X[:, 1] = X[:, 0] + 1e-3 * X[:, 1]
    model = LogisticRegression(solver="saga", C=1e8).fit(X, y)
    assert 100 < model.n_iter_ < 130
    assert_same(model, LogisticRegression(C=1e8).fit(X, y), 1e-3)


def test_a_class_without_weight_is_never_predicted():
    X, y = problem(3)
    model = LogisticRegression().fit(X, y, y != 1)
    assert model.predict_proba(X)[:, 1].max() < 1e-30 and model.coef_.shape == (3, 6)


def test_grid_searches_and_forks_work():
    X, y = problem()
    search = GridSearchCV(
        make_pipeline(StandardScaler(), LogisticRegression()),
        {"logisticregression__C": [1e-9, 1]},
        scoring="neg_log_loss",
    )
    assert search.fit(X, y).best_params_ == {"logisticregression__C": 1}
    with multiprocessing.get_context("fork").Pool(1) as pool:
        forked = pool.apply_async(LogisticRegression().fit, (X, y)).get(60)
    assert_same(forked, LogisticRegression().fit(X, y))


def test_ctrl_c_stops_a_fit_while_other_threads_run():
    X, y = make_classification(50_000, 40, random_state=0)
    # The timer's thread can fire only if the fit has let go of the GIL.
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    model = LogisticRegression(solver="gis")
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, y)
    assert not hasattr(model, "coef_")


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"l1_ratios": (0,), "scoring": "neg_log_loss", "refit": False},
        {
            "use_legacy_attributes": False,
            "scoring": "balanced_accuracy",
            "class_weight": "balanced",
        },
    ],
)
def test_cross_validation_has_scikit_learns_attributes(n_classes, keys):
    X, y = problem(n_classes)
    weights, keys = 1 + np.arange(len(y)) % 3, {"Cs": [1e-3, 0.03, 1], "cv": 4, **keys}
    ours = LogisticRegressionCV(tol=1e-13, **keys).fit(X, y, weights)
    theirs = linear_model.LogisticRegressionCV(**keys, **EXACT).fit(X, y, weights)
    assert_same(ours, theirs, 1e-5)
    assert ours.n_iter_.shape == theirs.n_iter_.shape
    assert_array_equal(ours.l1_ratio_, theirs.l1_ratio_)
    for name in ("C_", "Cs_", "scores_", "coefs_paths_"):
        mine, other = getattr(ours, name), getattr(theirs, name)
        if isinstance(other, dict):
            assert list(mine) == list(other)
            mine, other = list(mine.values()), list(other.values())
        assert_allclose(mine, other, atol=1e-5, strict=True)


def test_a_brier_score_is_the_same_for_text_labels():
    X, y = problem()
    model = LogisticRegressionCV(Cs=2, scoring="neg_brier_score", use_legacy_attributes=False)
    assert_allclose(model.fit(X, y).scores_, model.fit(X, np.array(["no", "yes"])[y]).scores_)
