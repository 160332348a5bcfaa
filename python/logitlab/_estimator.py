"""scikit-learn's LogisticRegression, fitted here."""

import json
import warnings
from numbers import Real
from os import PathLike
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn import linear_model
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state, compute_class_weight
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from . import _arrays, _native, _schema
from ._arrays import Options, Rows, Vector
from ._summary import Summary

# scikit-learn's names for methods that have another here.
SYNONYMS = {"newton-cholesky": "newton", "sag": "saga", "liblinear": "auto"}

# Its users must often name one of these to get a penalty, and expect an end after max_iter steps. So `auto`
# finishes what they leave undone.
THEIR_SOLVERS = {"lbfgs", "newton-cg", "saga", *SYNONYMS}

# From this value up, max_iter is no limit.
DEFAULT_MAX_ITER = 100

CONSTRAINTS: dict[str, list[Any]] = {
    "solver": [StrOptions({*_native.solver_names(), *SYNONYMS})],
    "tol": [Interval(Real, 0, None, closed="left"), None],
}


class SeparationWarning(UserWarning):
    """No finite estimate exists without a penalty."""


class Fitted:
    """What the estimators share: checking data, keeping a fit, and predicting from it."""

    # The estimators' parameters and attributes.
    solver: str
    tol: float | None
    max_iter: int
    n_jobs: int | None
    random_state: Any
    class_weight: Any
    fit_intercept: bool
    intercept_scaling: float
    classes_: NDArray[Any]
    coef_: Any
    intercept_: Any
    n_features_in_: int

    def _options(self) -> Options:
        state = self.random_state
        seed = 0 if state is None else int(check_random_state(state).randint(2**31 - 1))
        return Options(
            solver=SYNONYMS.get(self.solver, self.solver),
            tol=min(self.tol, 0.5) if self.tol and self.tol > 1e-14 else None,
            max_iterations=self.max_iter if self.max_iter < DEFAULT_MAX_ITER else None,
            seed=seed,
            threads=_arrays.n_threads(self.n_jobs),
        )

    def _check_training(self, X: Any, y: Any, sample_weight: Any) -> tuple[Any, Any, Rows]:
        """Sets `classes_`. Values that are not finite are left for the native module, which reads them anyway."""
        is_plain = type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind in "biuU"
        if is_plain and _arrays.is_ready(X) and len(y) == X.shape[0]:
            self.n_features_in_ = X.shape[1]
            vars(self).pop("feature_names_in_", None)
        else:
            X, y = validate_data(self, X, y, **_CHECKS)
        if y.dtype.kind == "O":
            check_classification_targets(y[:1])
        classes, labels = _arrays.encode_labels(y)
        if len(classes) > 20 or y.dtype.kind not in "biuU":
            check_classification_targets(y if len(classes) > 20 else classes)
        if len(classes) < 2:
            raise ValueError(
                f"A model needs samples of at least 2 classes, but the data contains only one class: {classes[0]!r}"
            )
        if self.solver == "liblinear" and len(classes) > 2:
            raise ValueError(
                "The 'liblinear' solver does not support multiclass classification (n_classes >= 3). Use solver='auto'."
            )
        if sample_weight is not None:
            checked = _check_sample_weight(
                sample_weight, X, dtype=np.float64, ensure_non_negative=True
            )
            sample_weight = _arrays.plain(checked)
        self.classes_ = classes
        vars(self).pop("_schema", None)
        matrix = X
        if self._has_intercept_column():
            column = np.full((X.shape[0], 1), self.intercept_scaling, dtype=X.dtype)
            matrix = (
                sparse.hstack([X, column], format="csr")
                if sparse.issparse(X)
                else np.hstack([X, column])
            )
        self._is_sparse = sparse.issparse(X)
        intercept = bool(self.fit_intercept) and matrix is X
        return X, y, Rows(_arrays.features(matrix), labels, sample_weight, len(classes), intercept)

    def _has_intercept_column(self) -> bool:
        """scikit-learn's `liblinear` has another objective: its intercept is a penalised constant column."""
        return self.solver == "liblinear" and self.fit_intercept

    def _class_factors(self, y: Any, weights: Vector | None) -> list[float] | None:
        if self.class_weight is None:
            return None
        with np.errstate(divide="ignore"):
            factors = compute_class_weight(
                self.class_weight, classes=self.classes_, y=y, sample_weight=weights
            )
        return [float(factor) if np.isfinite(factor) else 0.0 for factor in factors]

    def _as_table(self, points: Vector) -> Vector:
        """Native points as rows of coefficients, each followed by its intercept if there is one."""
        n_scores = len(self.classes_) if len(self.classes_) > 2 else 1
        table = points.reshape(*points.shape[:-1], -1, n_scores).swapaxes(-1, -2)
        if self._has_intercept_column():
            table = table.copy()
            table[..., -1] *= self.intercept_scaling
        return table

    def _from_table(self, table: Vector) -> Vector:
        if self._has_intercept_column():
            table = np.hstack([table[:, :-1], table[:, -1:] / self.intercept_scaling])
        return _arrays.plain(table.T, dtype=np.float64).ravel()

    def _keep(self, table: Vector, dtype: Any = np.float64) -> None:
        """`coef_` and `intercept_` are views of one array, which a prediction reads without a copy."""
        whole = np.zeros((self.n_features_in_ + 1, len(table)), dtype=dtype)
        whole[: table.shape[1]] = table.T
        self.coef_, self.intercept_ = whole[:-1].T, whole[-1]
        self._views = (self.coef_, self.intercept_)

    def _point(self) -> Vector:
        coef, intercept = self.coef_, self.intercept_
        views: tuple[Any, Any] = getattr(self, "_views", (None, None))
        is_intact = coef is views[0] and intercept is views[1] and coef.base is intercept.base
        if (
            is_intact
            and isinstance(coef.base, np.ndarray)
            and coef.base.size == coef.size + intercept.size
        ):
            return _arrays.plain(coef.base, np.float64).ravel()
        weights = np.atleast_2d(coef.toarray() if sparse.issparse(coef) else coef)
        return np.concatenate(
            [weights.T.ravel(), np.broadcast_to(intercept, len(weights))], dtype=np.float64
        )

    def _fit_at(
        self,
        rows: Rows,
        penalty: tuple[float, float],
        factors: list[float] | None,
        start: Vector | None,
    ) -> tuple[Vector, int]:
        """The table of coefficients, and the iterations."""
        options = self._options()
        if start is not None:
            start = self._from_table(start)
        if options.max_iterations == 0:
            n_scores = rows.n_classes if rows.n_classes > 2 else 1
            warnings.warn("With max_iter=0 nothing is fitted.", ConvergenceWarning, stacklevel=3)
            self._training = _schema.UNKNOWN_TRAINING
            return self._as_table(
                np.zeros(n_scores * (self.n_features_in_ + self.fit_intercept))
                if start is None
                else start
            ), 0

        def run(options: Options, start: Vector | None) -> Any:
            try:
                return _native.fit(
                    rows, options, *penalty, factors, start, lambda: _schema.describe(self)
                )
            except ValueError as error:
                raise _explained(error) from None

        has_finisher = self.solver in THEIR_SOLVERS and options.max_iterations is None
        fit = run(
            options._replace(max_iterations=self.max_iter) if has_finisher else options, start
        )
        iterations = fit["iterations"]
        if has_finisher and not fit["converged"]:
            fit = run(
                options._replace(solver="auto"),
                fit["point"] if np.isfinite(fit["point"]).all() else None,
            )
            iterations += fit["iterations"]
        self._training = fit["training"]
        if fit["separated"] or not fit["converged"]:
            notes = "; ".join(json.loads(self._training)["notes"])
            warnings.warn(
                notes,
                ConvergenceWarning if not fit["converged"] else SeparationWarning,
                stacklevel=3,
            )
        table = self._as_table(fit["point"])
        # Without a penalty only differences between classes count, and scikit-learn centres them.
        return table - table.mean(axis=0) if len(table) > 1 and penalty[
            0
        ] == np.inf else table, iterations

    def _predict(self, X: Any, wants_scores: bool) -> NDArray[Any]:
        state = vars(self)
        if "coef_" not in state:
            check_is_fitted(self, "coef_")
        if not (
            _arrays.is_ready(X)
            and X.shape[1] == state.get("n_features_in_")
            and "feature_names_in_" not in state
        ):
            X = validate_data(self, _schema.arrange(self, X), reset=False, **_CHECKS)
        flat = _native.predict(
            _arrays.features(X),
            self._point(),
            len(self.classes_),
            wants_scores,
            _arrays.n_threads(self.n_jobs),
        )
        is_single = X.dtype == np.float32 and self.coef_.dtype == np.float32
        return (flat.astype(np.float32) if is_single else flat).reshape(X.shape[0], -1)

    def decision_function(self, X: Any) -> NDArray[Any]:
        """Each row's score for each class; with two classes, the log odds of the later."""
        scores = self._predict(X, wants_scores=True)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict_proba(self, X: Any) -> NDArray[Any]:
        """Each row's probability of each class, in the order of `classes_`."""
        return self._predict(X, wants_scores=False)

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's likeliest class."""
        scores = self.decision_function(X)
        return self.classes_.take(
            (scores > 0).view(np.int8) if scores.ndim == 1 else scores.argmax(axis=1)
        )

    def summary(self, top: int | None = None) -> Summary:
        """The table of coefficients. With `C=np.inf` it has standard errors, tests and intervals."""
        check_is_fitted(self, "coef_")
        return Summary(_schema.model(self), top)

    def save(self, path: str | PathLike[str]) -> None:
        """Writes a model file for the `logitlab` command, and for `logitlab.load`."""
        check_is_fitted(self, "coef_")
        _schema.model(self).save(path)


_CHECKS: dict[str, Any] = {
    "accept_sparse": "csr",
    "dtype": [np.float64, np.float32],
    "ensure_all_finite": False,
}


def _explained(error: ValueError) -> ValueError:
    is_empty = "no row of positive weight" in str(error) or "positive finite sum" in str(error)
    return (
        ValueError(f"A model needs at least 2 classes with a weight above zero: {error}")
        if is_empty
        else error
    )


def l1_share(penalty: str | None, l1_ratio: float | None) -> float:
    """The older `penalty` wins where it is given."""
    if penalty == "elasticnet" and l1_ratio is None:
        raise ValueError("l1_ratio must be specified when penalty is elasticnet.")
    return {"l1": 1.0, "l2": 0.0, None: 0.0}.get(penalty, float(l1_ratio or 0.0))


class LogisticRegression(Fitted, linear_model.LogisticRegression):
    """Logistic and softmax regression, with the parameters and attributes of scikit-learn's.

    `solver` defaults to "auto", and takes logitlab's names as well as scikit-learn's. `tol` is the gap
    (F - F*) / (F(0) - F*) to stop at; by default the fit goes on until the coefficients settle.
    `max_iter` is a limit only below 100. `n_jobs` is the number of threads, by default one a core.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = (
        linear_model.LogisticRegression._parameter_constraints | CONSTRAINTS
    )

    def __init__(
        self,
        penalty: str | None = "deprecated",
        *,
        C: float = 1.0,
        l1_ratio: float | None = 0.0,
        dual: bool = False,
        tol: float | None = None,
        fit_intercept: bool = True,
        intercept_scaling: float = 1,
        class_weight: Any = None,
        random_state: Any = None,
        solver: str = "auto",
        max_iter: int = DEFAULT_MAX_ITER,
        verbose: int = 0,
        warm_start: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.penalty = penalty
        self.C = C
        self.l1_ratio = l1_ratio
        self.dual = dual
        self.tol = tol
        self.fit_intercept = fit_intercept
        self.intercept_scaling = intercept_scaling
        self.class_weight = class_weight
        self.random_state = random_state
        self.solver = solver
        self.max_iter = max_iter
        self.verbose = verbose
        self.warm_start = warm_start
        self.n_jobs = n_jobs

    def _penalty(self) -> tuple[float, float]:
        return np.inf if self.penalty is None else float(self.C), l1_share(
            self.penalty, self.l1_ratio
        )

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fits the model to a dense or sparse matrix, or a data frame."""
        self._validate_params()
        before = self._as_start() if self.warm_start and hasattr(self, "coef_") else None
        X, y, rows = self._check_training(X, y, sample_weight)
        shape = (rows.n_classes if rows.n_classes > 2 else 1, X.shape[1] + 1)
        start = (
            before[:, : X.shape[1] + self.fit_intercept]
            if before is not None and before.shape == shape
            else None
        )
        table, iterations = self._fit_at(
            rows, self._penalty(), self._class_factors(y, rows.weights), start
        )
        self._keep(table, np.float64 if self.solver == "liblinear" else X.dtype)
        self.n_iter_ = np.array([iterations], dtype=np.int32)
        return self

    def _as_start(self) -> Vector:
        return self._point().reshape(self.coef_.shape[1] + 1, -1).T

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.array_api_support = False
        return tags
