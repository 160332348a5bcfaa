"""A model's table of coefficients."""

import html
import json
from typing import Any

from . import _native


class Summary:
    """What `logitlab show` prints. `str()` gives the text, and `frame` the numbers."""

    def __init__(self, model: _native.Model, top: int | None = None) -> None:
        self._model = model
        self._top = top

    @property
    def frame(self) -> Any:
        """Every coefficient as a pandas data frame, with its test and 95% interval if unpenalised."""
        import pandas as pd

        frame = pd.DataFrame(json.loads(self._model.terms())).rename(columns={"name": "term"})
        if frame["class"].isna().all():
            return frame.drop(columns="class").set_index("term")
        return frame.set_index(["class", "term"])

    def __repr__(self) -> str:
        return self._model.text(self._top)

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(str(self))}</pre>"
