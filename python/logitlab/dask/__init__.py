"""Fits and races on a Dask cluster. docs/dask.md is the manual."""

from ._bench import bench
from ._estimator import LogisticRegression

__all__ = ["LogisticRegression", "bench"]
