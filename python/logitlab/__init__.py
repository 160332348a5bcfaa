"""Fast logistic regression and maximum-entropy models. docs/python.md is the manual."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ._native import VERSION as __version__

if TYPE_CHECKING:
    from . import dask as dask
    from ._bench import bench
    from ._cross_validated import LogisticRegressionCV
    from ._estimator import LogisticRegression, SeparationWarning
    from ._load import load
    from ._maxent import Maxent
    from ._summary import Summary

__all__ = [
    "LogisticRegression",
    "LogisticRegressionCV",
    "Maxent",
    "SeparationWarning",
    "Summary",
    "__version__",
    "bench",
    "load",
]

# Each is imported on first use: scikit-learn takes a second to load, and the command needs none of it.
_HOMES = {
    "LogisticRegression": "_estimator",
    "LogisticRegressionCV": "_cross_validated",
    "Maxent": "_maxent",
    "SeparationWarning": "_estimator",
    "Summary": "_summary",
    "bench": "_bench",
    "load": "_load",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name == "dask":
            return import_module(".dask", __name__)
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(import_module(f".{_HOMES[name]}", __name__), name)
        return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "dask"]
