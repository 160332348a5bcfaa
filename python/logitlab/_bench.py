"""Races from Python."""

import html
import json
import os
import subprocess
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from .__main__ import COMMAND

Config = str | os.PathLike[str] | Mapping[str, Any]


def run(*arguments: object) -> None:
    """Runs the command in a process of its own, since a race must not share one."""
    ended = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, check=False
    )
    if ended.returncode:
        kind = ValueError if ended.returncode == 2 else RuntimeError
        raise kind(ended.stderr.rpartition("error: ")[2].strip())


def locate(config: Config, out: str | os.PathLike[str] | None) -> tuple[Path, Path]:
    """The config's file and the results' folder. A mapping is written there, with its paths made absolute."""
    folder = Path(
        out or Path("results", "bench" if isinstance(config, Mapping) else Path(config).stem)
    ).absolute()
    if not isinstance(config, Mapping):
        return Path(config).resolve(strict=True), folder
    (folder / ".saved").mkdir(parents=True, exist_ok=True)
    path = folder / ".saved" / "bench.yaml"
    path.write_text(json.dumps(_anchored(config), indent=1, ensure_ascii=False), encoding="utf-8")
    return path, folder


def _anchored(value: Any, is_path: bool = False) -> Any:
    if isinstance(value, Mapping):
        return {
            key: _anchored(item, key in ("data", "test", "plugin", "command"))
            for key, item in value.items()
        }
    if isinstance(value, str | os.PathLike):
        return os.path.abspath(value) if is_path and os.path.isfile(value) else os.fspath(value)
    if isinstance(value, Iterable):
        return [_anchored(item, is_path) for item in value]
    return value.item() if hasattr(value, "item") else value


def results(folder: Path) -> Any:
    """The table of a report, which is also shown if this is a notebook."""
    import pandas as pd

    texts = dict.fromkeys(["problem", "solver", "message"], str)
    frame = pd.read_csv(
        folder / "targets.csv",
        dtype=texts,
        keep_default_na=False,
        na_values=[""],
    )
    frame.attrs["report"] = str(folder / "report.html")
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if hasattr(shell, "kernel"):
        from IPython.display import display

        page = html.escape((folder / "report.html").read_text(encoding="utf-8"))
        frame_tag = (
            f'<iframe sandbox="allow-scripts" width="100%" height="800" srcdoc="{page}"></iframe>'
        )
        display({"text/html": frame_tag, "text/plain": frame.attrs["report"]}, raw=True)
    return frame


def bench(
    config: Config,
    out: str | os.PathLike[str] | None = None,
    *,
    only: Iterable[str] = (),
    fresh: bool = False,
) -> Any:
    """Runs `logitlab bench` on a YAML file, or on a mapping with the same keys.

    Returns a pandas data frame with a row for each run and target. `attrs["report"]` is the page's path.
    """
    path, folder = locate(config, out)
    names = [only] if isinstance(only, str) else only
    run("bench", path, "--out", folder, *[f"--only={name}" for name in names], *["--fresh"] * fresh)
    return results(folder)
