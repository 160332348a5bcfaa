"""LogisticRegression on rows that stay on the workers."""

import json
import warnings
from typing import Any, Self

import dask
import dask.array as da
import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from .. import _arrays, _estimator, _native, _schema
from .._arrays import Rows, Vector
from . import _parts


class LogisticRegression(_estimator.LogisticRegression):
    """`logitlab.LogisticRegression` for Dask arrays and data frames. Predictions on those are lazy.

    `tol` defaults to a gap of 1e-10. After a fit, `n_rounds_` is the number of trips to the workers, and
    `round_bytes_` the most that one partition was sent and gave back in one, the sample aside.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fits on the current client, or on Dask's own threads if there is none."""
        self._validate_params()
        if self.solver == "liblinear":
            raise ValueError("On Dask the intercept is never penalised, so use solver='auto'.")
        X = _parts.whole_rows(X)
        parts, options = _parts.persist(X, y, sample_weight), self._options()
        survey = _parts.reduce(_parts.survey, _parts.merge_surveys, parts)
        whole, totals = self._learn_names(X, survey)
        counts = (float(survey.n_rows), totals.tolist(), _arrays.plain(survey.column_counts))
        pieces = _parts.reduce(
            _parts.sample, _parts.merge_samples, parts, whole, counts, options.seed
        )
        matrices, labels, weights = zip(*pieces, strict=True)
        self._is_sparse = any(map(sparse.issparse, matrices))
        matrix = sparse.vstack(matrices, format="csr") if self._is_sparse else np.vstack(matrices)
        sample = Rows(
            _arrays.features(matrix),
            np.concatenate(labels),
            np.concatenate(weights),
            len(totals),
            whole.intercept,
        )
        self.n_rounds_, self.round_bytes_ = 2, 0

        def ask(question: Any) -> Vector:
            sums = _arrays.plain(
                _parts.reduce(_parts.answer, _parts.merge_answers, parts, whole, question)
            )
            self.n_rounds_ += 1
            self.round_bytes_ = max(
                self.round_bytes_, sums.nbytes + sum(own.nbytes for own in question[1])
            )
            return sums

        c, l1_share = self._penalty()
        point, iterations, objective, gap, is_converged = _native.fit_remote(
            sample, counts, options, (c, l1_share), ask
        )
        self._keep(self._as_table(point))
        self.n_iter_ = np.array([iterations], dtype=np.int32)
        strength, notes = 1 / (c * totals.sum()), []
        if not is_converged:
            reason = (
                "no gap could be certified, so the data may be separated"
                if gap is None
                else f"its gap is at most {gap:.1e}"
            )
            notes.append(f"the fit stopped short of the tolerance; {reason}")
            warnings.warn(notes[0], ConvergenceWarning, stacklevel=2)
        penalties = {"l1": strength * l1_share, "l2": strength * (1 - l1_share)}
        known = {"solver": options.solver, "objective": objective, "gap": gap, "notes": notes}
        self._training = json.dumps(json.loads(_schema.UNKNOWN_TRAINING) | penalties | known)
        return self

    def _learn_names(self, X: Any, survey: _parts.Survey) -> tuple[_parts.Whole, Vector]:
        """Sets the features and classes. Returns what the parts need of them, and each class's weight."""
        if any(label is None or label != label for label in survey.totals):  # noqa: PLR0124
            raise ValueError("Input y contains NaN.")
        classes = sorted(survey.totals)
        if len(classes) < 2:
            raise ValueError("A model needs samples of at least 2 classes.")
        self.classes_ = np.array(classes, dtype=np.result_type(*survey.dtypes))
        check_classification_targets(self.classes_[:20])
        self.n_features_in_ = len(survey.column_counts)
        for stale in ("feature_names_in_", "_schema"):
            self.__dict__.pop(stale, None)
        if hasattr(X, "columns") and all(isinstance(name, str) for name in X.columns):
            self.feature_names_in_ = np.array(X.columns, dtype=object)
        totals = np.array([survey.totals[label] for label in classes], dtype=float)
        given = self._class_factors(self.classes_, totals)
        factors = None if given is None else np.array(given)
        totals *= 1.0 if factors is None else factors
        if not totals.all():
            raise ValueError(f"The class {classes[totals.argmin()]!r} has no weight.")
        return _parts.Whole(self.classes_, factors, bool(self.fit_intercept)), totals

    def _on_blocks(self, method: str, X: Any, dtype: Any, *width: int) -> Any:
        if not dask.is_dask_collection(X):
            return getattr(super(), method)(X)
        check_is_fitted(self, "coef_")
        local = _estimator.LogisticRegression(n_jobs=1)
        local.__dict__.update(
            {name: value for name, value in vars(self).items() if name.endswith("_")}
        )
        if hasattr(X, "columns"):
            X = (
                X[list(self.feature_names_in_)] if hasattr(self, "feature_names_in_") else X
            ).to_dask_array()
        local.__dict__.pop("feature_names_in_", None)
        X = _parts.whole_rows(X)
        shape = {
            "chunks": (X.chunks[0], *((own,) for own in width)),
            "drop_axis": None if width else 1,
        }
        meta = np.empty((0, *width), dtype=dtype)
        return da.map_blocks(
            _predict_block, X, dask.delayed(local), method, meta, meta=meta, **shape
        )

    def decision_function(self, X: Any) -> Any:
        check_is_fitted(self, "coef_")
        return self._on_blocks(
            "decision_function", X, float, *[len(self.classes_)] * (len(self.classes_) > 2)
        )

    def predict_proba(self, X: Any) -> Any:
        check_is_fitted(self, "coef_")
        return self._on_blocks("predict_proba", X, float, len(self.classes_))

    def predict_log_proba(self, X: Any) -> Any:
        return np.log(self.predict_proba(X))

    def predict(self, X: Any) -> Any:
        check_is_fitted(self, "coef_")
        return self._on_blocks("predict", X, self.classes_.dtype)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy."""
        if not dask.is_dask_collection(X):
            return float(super().score(X, y, sample_weight))
        predicted = self.predict(X)
        blocks = list(predicted.to_delayed())
        others = (_parts.cut(own, predicted, len(blocks)) for own in (y, sample_weight))
        right, total = np.sum(
            dask.compute(*map(dask.delayed(_count_right), blocks, *others)), axis=0
        )
        return float(right / total)


def _predict_block(block: Any, local: Any, method: str, empty: Any) -> Any:
    return getattr(local, method)(_parts.as_matrix(block)) if block.shape[0] else empty


def _count_right(predicted: Any, y: Any, weights: Any) -> tuple[float, float]:
    weights = np.ones(len(predicted)) if weights is None else np.asarray(weights)
    return weights[predicted == np.asarray(y).reshape(-1)].sum(), weights.sum()
