"""Every feature through every interface, on five inputs, beside a peer or a limit.

`cargo xtask breadth [features] [solvers] [process] [dask]` runs this, and it prints the tables of docs/performance.md.
"""

import json
import math
import pickle
import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import logitlab
import numpy as np
import pandas as pd
import pyarrow.csv
import pyarrow.parquet
import statsmodels.api as sm
from sklearn import datasets, linear_model, metrics
from timing import output, seconds

BUILT = Path(sys.argv[1])
HERE = Path(__file__).parent

# Rows, columns and classes.
INPUTS = {
    "tiny": (100, 4, 2),
    "usual": (10_000, 20, 2),
    "10× rows": (100_000, 20, 2),
    "10× columns": (10_000, 200, 2),
    "10× classes": (10_000, 20, 20),
}


def write_files(folder: Path, rows: int, columns: int, classes: int) -> tuple[Any, Any]:
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, columns)).round(4)
    scores = X @ random.normal(size=(columns, classes)) / math.sqrt(columns)
    y = (scores + random.gumbel(size=scores.shape)).argmax(axis=1)
    table = pd.DataFrame(X).add_prefix("x").assign(y=y)
    table.to_csv(folder / "data.csv", index=False)
    table.to_parquet(folder / "data.parquet")
    datasets.dump_svmlight_file(X, y, str(folder / "data.svm"), zero_based=False)
    names = np.char.add([f"x{at}=" for at in range(columns)], (10 * X).astype(int).astype(str))
    (folder / "data.events").write_text(
        "".join(f"{label} {' '.join(row)}\n" for label, row in zip(y, names, strict=True))
    )
    return X, y


def fastest_fit(X: Any, y: Any) -> tuple[float, dict[str, Any]]:
    """scikit-learn's best solver, at the loosest tolerance that reaches a gap of 1e-6."""

    def objective(model: Any) -> float:
        return float(
            metrics.log_loss(y, model.predict_proba(X)) + (model.coef_**2).sum() / 2 / len(y)
        )

    least = objective(logitlab.LogisticRegression().fit(X, y))
    enough = least + 1e-6 * (math.log(len(set(y))) - least)
    times = []
    for solver in ("lbfgs", "newton-cg", "newton-cholesky"):
        settings = (
            {"solver": solver, "tol": 10 ** (-half / 2), "max_iter": 1000} for half in range(4, 20)
        )
        keys = next(
            keys
            for keys in settings
            if objective(linear_model.LogisticRegression(**keys).fit(X, y)) <= enough
        )
        times.append((seconds(partial(linear_model.LogisticRegression(**keys).fit, X, y)), keys))
    return min(times, key=lambda own: own[0])


def measure(
    folder: Path, shape: tuple[int, int, int]
) -> dict[tuple[str, str, str], tuple[float, float]]:
    """For each feature, interface and yardstick: our seconds and the yardstick's."""
    X, y = write_files(folder, *shape)
    csv, model_file, found = folder / "data.csv", folder / "model.json", {}
    rust = json.loads(output(BUILT / "breadth", folder))

    def command(*words: object) -> float:
        return seconds(partial(output, BUILT / "logitlab", *words))

    def add(feature: str, beside: str, theirs: float, **ours: float) -> None:
        found.update(
            {(feature, interface, beside): (own, theirs) for interface, own in ours.items()}
        )

    def split_events() -> object:
        return [line.split() for line in (folder / "data.events").read_text().splitlines()]

    read = seconds(partial(pyarrow.csv.read_csv, csv))
    add("Read CSV", "PyArrow", read, Rust=rust["read csv"])
    add(
        "Read Parquet",
        "PyArrow",
        seconds(partial(pyarrow.parquet.read_table, folder / "data.parquet")),
        Rust=rust["read parquet"],
    )
    add(
        "Read LIBSVM",
        "scikit-learn",
        seconds(partial(datasets.load_svmlight_file, folder / "data.svm")),
        Rust=rust["read svm"],
    )
    add("Read events", "Python's split", seconds(split_events), Rust=rust["read events"])

    (fit, keys), ours = fastest_fit(X, y), logitlab.LogisticRegression(tol=1e-6)
    add(
        "Fit to 1e-6",
        "scikit-learn",
        fit,
        Rust=rust["fit"],
        Python=seconds(partial(ours.fit, X, y)),
    )
    add(
        "Fit to 1e-6",
        "that and PyArrow",
        fit + read,
        command=command("fit", csv, "--l2", 1 / len(y), "--tol", 1e-6),
    )
    with_ones = sm.add_constant(X)
    inference = seconds(
        lambda: (sm.Logit if shape[2] == 2 else sm.MNLogit)(y, with_ones).fit(disp=0).bse
    )
    unpenalised = seconds(partial(logitlab.LogisticRegression(C=np.inf).fit, X, y))
    add(
        "Inference",
        "statsmodels",
        inference,
        Rust=rust["inference"],
        Python=unpenalised,
        command=command("fit", csv),
    )
    add("Inference and its checks", "a penalised fit", rust["settled"], Rust=rust["inference"])
    add("Robust errors", "plain inference", rust["inference"], Rust=rust["robust"])
    add("Firth", "plain inference", rust["inference"], Rust=rust["firth"])
    add("Lasso path, 40 steps", "40 fits", 40 * rust["fit"], Rust=rust["path"])

    common: dict[str, Any] = {"l1_ratios": (0,), "scoring": "neg_log_loss"}
    validate = min(
        seconds(
            partial(linear_model.LogisticRegressionCV(**common, **keys, n_jobs=n_jobs).fit, X, y)
        )
        for n_jobs in (1, 2, 2)
    )
    add(
        "Ridge CV",
        "scikit-learn",
        validate,
        Python=seconds(partial(logitlab.LogisticRegressionCV(**common, tol=1e-6).fit, X, y)),
    )
    if (HERE / ".r/bin/Rscript").exists():
        lasso = json.loads(
            output(
                BUILT / "logitlab", "fit", csv, "--cv", 5, "--l1-ratio", 1, "--threads", 1, "--json"
            )
        )
        glmnet = output(
            HERE / ".r/bin/Rscript",
            HERE / "cv_glmnet.R",
            csv,
            *(step["l1"] for step in lasso["path"]),
        )
        add("Lasso CV, one core", "cv.glmnet", float(glmnet), command=lasso["seconds"]["fit"])

    theirs = linear_model.LogisticRegression().fit(X, y)
    ours.save(model_file)
    add(
        "Predict",
        "scikit-learn",
        seconds(partial(theirs.predict_proba, X)),
        Rust=rust["predict"],
        Python=seconds(partial(ours.predict_proba, X)),
    )
    add(
        "Predict one row",
        "scikit-learn",
        seconds(partial(theirs.predict_proba, X[:1])),
        Python=seconds(partial(ours.predict_proba, X[:1])),
    )
    add("Predict", "PyArrow's reading", read, command=command("predict", model_file, csv))

    def evaluate() -> object:
        shares = theirs.predict_proba(X)
        area = metrics.roc_auc_score(
            y, shares[:, 1] if shape[2] == 2 else shares, multi_class="ovr"
        )
        return area, metrics.log_loss(y, shares), metrics.confusion_matrix(y, shares.argmax(axis=1))

    evaluation = seconds(evaluate)
    add("Evaluate", "scikit-learn", evaluation, Rust=rust["evaluate"])
    add(
        "Evaluate",
        "that and PyArrow",
        evaluation + read,
        command=command("evaluate", model_file, csv),
    )
    pickled = folder / "model.pickle"
    add(
        "Save, to the disk",
        "pickle, to the cache",
        seconds(lambda: pickled.write_bytes(pickle.dumps(theirs))),
        Rust=rust["save"],
    )
    add(
        "Load",
        "pickle",
        seconds(lambda: pickle.loads(pickled.read_bytes())),
        Rust=rust["load"],
        Python=seconds(partial(logitlab.load, model_file)),
    )

    race = {
        "problems": [{"data": str(csv), "C": 1}],
        "solvers": ["auto", "lbfgs", "newton-cg"],
        "seeds": 1,
    }
    (folder / "race.yaml").write_text(json.dumps(race))
    whole = command("bench", folder / "race.yaml", "--fresh", "--out", folder / "race")
    runs = json.loads((folder / "race/results.json").read_text())["runs"]
    add(
        "A race",
        "its timed repeats",
        sum(sum(run["targets"][-1]["timings"]) for run in runs),
        command=whole,
    )
    add(
        "Its report, with PDF",
        "starting the command",
        command("--version"),
        command=command("report", folder / "race"),
    )
    return found


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 99.5 else f"{float(f'{value:.2g}'):g}"


def print_table(header: list[str], n_names: int, rows: list[list[str]]) -> None:
    rule = ["---"] * n_names + ["---:"] * (len(header) - n_names)
    print("".join(f"| {' | '.join(row)} |\n" for row in [header, rule, *rows]), flush=True)


def features() -> None:
    with tempfile.TemporaryDirectory() as folder:
        columns = [measure(Path(folder), shape) for shape in INPUTS.values()]

    def cell(ours: float, theirs: float) -> str:
        return f"{figure(1e3 * ours)} ({figure(theirs / ours)}×)"

    rows = [[*key, *(cell(*column[key]) for column in columns)] for key in columns[0]]
    print_table(["Feature", "Through", "Beside", *INPUTS], 3, rows)


def solvers() -> None:
    shapes = [(5000, 20, 3), (50_000, 20, 3), (5000, 200, 3), (5000, 20, 30)]
    usual, *larger = (json.loads(output(BUILT / "breadth", *shape)) for shape in shapes)

    def cell(model: str, solver: str) -> str:
        base, others = usual[model][solver], larger[: 2 if model == "logistic" else 3]
        growths = (
            f"{own[model][solver] / base:.0f}" if own[model][solver] else "–" for own in others
        )
        return f"{figure(1e3 * base)} ({', '.join(growths)})"

    print_table(
        ["Solver", *usual],
        1,
        [[name, *(cell(model, name) for model in usual)] for name in usual["logistic"]],
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for part in sys.argv[2:] or ["features", "solvers", "process", "dask"]:
        if part in ("process", "dask"):
            subprocess.run(
                [sys.executable, HERE / f"race_{part}.py", BUILT / "logitlab"], check=True
            )
        else:
            {"features": features, "solvers": solvers}[part]()
