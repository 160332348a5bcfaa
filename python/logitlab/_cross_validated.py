"""scikit-learn's LogisticRegressionCV, fitted here."""

import warnings
from collections.abc import Callable
from copy import copy
from inspect import signature
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn import get_config, linear_model
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import check_cv
from sklearn.utils.metadata_routing import process_routing
from sklearn.utils.validation import _check_method_params

from . import _native
from ._arrays import Rows, Vector
from ._estimator import (
    CONSTRAINTS,
    DEFAULT_MAX_ITER,
    THEIR_SOLVERS,
    Fitted,
    LogisticRegression,
    l1_share,
)

# Without `tol`, the folds' fits stop here. Under L1 the certified gap is about the root of the true one.
FOLD_GAP = 1e-8
FOLD_GAP_WITH_L1 = 1e-4


class LogisticRegressionCV(Fitted, linear_model.LogisticRegressionCV):
    """`LogisticRegression` with `C` and `l1_ratio` chosen by cross-validation, as in scikit-learn.

    The folds' paths are warm-started, and run side by side on `n_jobs` threads.
    """

    # Their shapes depend on `use_legacy_attributes`.
    C_: Any
    l1_ratio_: Any
    coefs_paths_: Any
    scores_: Any

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = (
        linear_model.LogisticRegressionCV._parameter_constraints | CONSTRAINTS
    )

    def __init__(
        self,
        *,
        Cs: Any = 10,
        l1_ratios: Any = "warn",
        fit_intercept: bool = True,
        cv: Any = None,
        dual: bool = False,
        penalty: str = "deprecated",
        scoring: Any = "warn",
        solver: str = "auto",
        tol: float | None = None,
        max_iter: int = DEFAULT_MAX_ITER,
        class_weight: Any = None,
        n_jobs: int | None = None,
        verbose: int = 0,
        refit: bool = True,
        intercept_scaling: float = 1.0,
        random_state: Any = None,
        use_legacy_attributes: bool | str = "warn",
    ) -> None:
        self.Cs = Cs
        self.l1_ratios = l1_ratios
        self.fit_intercept = fit_intercept
        self.cv = cv
        self.dual = dual
        self.penalty = penalty
        self.scoring = scoring
        self.solver = solver
        self.tol = tol
        self.max_iter = max_iter
        self.class_weight = class_weight
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.refit = refit
        self.intercept_scaling = intercept_scaling
        self.random_state = random_state
        self.use_legacy_attributes = use_legacy_attributes

    def fit(self, X: Any, y: Any, sample_weight: Any = None, **params: Any) -> Self:
        """Scores each pair of `C` and `l1_ratio` on each fold, and keeps the best."""
        self._validate_params()
        ratios = (
            None
            if self.l1_ratios is None or isinstance(self.l1_ratios, str)
            else list(self.l1_ratios)
        )
        shares = self._shares(ratios)
        self.Cs_ = (
            np.logspace(-4, 4, self.Cs)
            if isinstance(self.Cs, Integral)
            else np.array(self.Cs, dtype=float)
        )
        if self.Cs_.ndim != 1 or not self.Cs_.size or not (self.Cs_ > 0).all():
            raise ValueError(f"Cs must be numbers above 0; got {self.Cs!r}")
        X, y, rows = self._check_training(X, y, sample_weight)
        for_split, for_score = self._route(rows.weights, params)
        # The default of five folds needs a class with five rows.
        cv = int(np.clip(np.bincount(rows.labels).max(), 2, 5)) if self.cv is None else self.cv
        folds = list(check_cv(cv, y, classifier=True).split(X, y, **for_split))
        factors = self._class_factors(y, rows.weights)
        # By fold, share and C; then for `tables`, by class and column.
        tables, iterations = self._walk(rows, factors, [train for train, _ in folds], shares)
        scorers = (self._scorer(X, y, rows, test, for_score) for _, test in folds)
        scores = np.array(
            [
                [[score(table) for table in path] for path in fold]
                for score, fold in zip(scorers, tables, strict=True)
            ]
        )

        # Among equal scores the first C wins, and then the first share.
        by_c = scores.swapaxes(1, 2)
        candidates = by_c.sum(axis=0, keepdims=True) if self.refit else by_c
        at_c, at_share = np.unravel_index(
            candidates.reshape(len(candidates), -1).argmax(axis=1), by_c.shape[1:]
        )
        c, share = float(self.Cs_[at_c].mean()), float(np.array(shares)[at_share].mean())
        table = tables[np.arange(len(folds)), at_share, at_c].mean(axis=0)
        self.__dict__.pop("_training", None)
        self._keep(self._fit_at(rows, (c, share), factors, table)[0] if self.refit else table)

        self.l1_ratios_ = np.asarray(ratios or [None])
        if self.use_legacy_attributes:
            self._keep_legacy(
                c,
                share if ratios or not self.refit else None,
                tables,
                scores,
                iterations,
                ratios is not None,
            )
        else:
            self.C_, self.l1_ratio_ = c, share
            self.coefs_paths_, self.scores_, self.n_iter_ = tables, scores, iterations
        return self

    def _shares(self, ratios: list[Any] | None) -> list[float]:
        if ratios is None and self.penalty != "elasticnet":
            return [l1_share(self.penalty, None)]
        if not ratios or not all(
            isinstance(own, int | float | np.number) and 0 <= own <= 1 for own in ratios
        ):
            raise ValueError(
                f"l1_ratios must be an array-like of numbers between 0 and 1; got (l1_ratios={ratios!r})"
            )
        return [l1_share(self.penalty, ratio) for ratio in ratios]

    def _route(
        self, weights: Vector | None, params: dict[str, Any]
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """The keywords for the splitter and for the scorer."""
        if get_config()["enable_metadata_routing"]:
            routed = process_routing(self, "fit", sample_weight=weights, **params)
            return routed.splitter.split, routed.scorer.score
        if params:
            raise ValueError(
                f"Passing extra keyword arguments to fit is only supported if enable_metadata_routing=True; got {set(params)}"
            )
        return {}, {} if weights is None else {"sample_weight": weights}

    def _walk(
        self, rows: Rows, factors: list[float] | None, folds: list[Any], shares: list[float]
    ) -> tuple[Vector, Any]:
        options = self._options()
        options = options._replace(
            tol=options.tol or (FOLD_GAP_WITH_L1 if any(shares) else FOLD_GAP)
        )
        if self.solver in THEIR_SOLVERS:
            options = options._replace(solver="auto")
        if factors is not None:
            rows = rows._replace(
                weights=np.array(factors)[rows.labels]
                * (1.0 if rows.weights is None else rows.weights)
            )
        all_rows = np.arange(len(rows.labels), dtype=np.uint32)
        jobs = [(all_rows[train], share) for train in folds for share in shares]
        points, iterations, converged = zip(
            *_native.fit_paths(rows, options, self.Cs_.tolist(), jobs), strict=True
        )
        if not all(converged):
            warnings.warn(
                "Some of the folds' fits stopped short of the tolerance.",
                ConvergenceWarning,
                stacklevel=3,
            )
        shape = (len(folds), len(shares), len(self.Cs_))
        return self._as_table(np.reshape(points, (*shape, -1))), np.array(
            iterations, dtype=np.int32
        ).reshape(shape)

    def _scorer(
        self, X: Any, y: Any, rows: Rows, test: Any, keywords: dict[str, Any]
    ) -> Callable[[Vector], float]:
        """Scores a table of coefficients on the rows `test`."""
        keywords = _check_method_params(X, keywords, indices=test)
        X, y, labels = X[test], y[test], rows.labels[test]
        candidate = LogisticRegression(fit_intercept=self.fit_intercept, n_jobs=self.n_jobs)
        candidate.classes_, candidate.n_features_in_ = self.classes_, self.n_features_in_
        scorer, weights = self._get_scorer(), keywords.get("sample_weight")
        # A fold may lack a class, which a metric of probabilities must then be told of.
        metric = getattr(scorer, "_score_func", None)
        taken, told = dict(signature(metric).parameters) if metric else {}, {}
        if "labels" in taken and len(np.unique(labels)) < len(self.classes_):
            told["labels"] = self.classes_
        if "pos_label" in taken and taken["pos_label"].default is None and len(self.classes_) == 2:
            told["pos_label"] = self.classes_[1]
        if told:
            scorer = copy(scorer)
            scorer._kwargs = told | scorer._kwargs

        def score(table: Vector) -> float:
            candidate._keep(table)
            # The checks in scikit-learn's two usual scorers take longer than a fit here.
            if self.scoring in (None, "warn", "accuracy"):
                return float(np.average(candidate.predict(X) == y, weights=weights))
            if self.scoring == "neg_log_loss":
                own = candidate.predict_proba(X)[np.arange(len(labels)), labels]
                return float(
                    np.average(np.log(own.clip(np.finfo(float).eps, None)), weights=weights)
                )
            return float(scorer(candidate, X, y, **keywords))

        return score

    def _keep_legacy(
        self,
        c: float,
        share: float | None,
        tables: Vector,
        scores: Vector,
        iterations: Any,
        has_ratios: bool,
    ) -> None:
        """The attributes as before scikit-learn 1.10: by class, then fold, C and, if given, ratio."""

        def rearranged(values: Any) -> Any:
            return values.swapaxes(1, 2) if has_ratios else values[:, 0]

        classes = self.classes_[-tables.shape[3] :]
        self.coefs_paths_ = {
            label: rearranged(tables[:, :, :, at]) for at, label in enumerate(classes)
        }
        self.scores_ = {label: rearranged(scores) for label in classes}
        self.n_iter_ = rearranged(iterations)[np.newaxis]
        self.C_, self.l1_ratio_ = np.full(len(classes), c), np.array([share] * len(classes))
