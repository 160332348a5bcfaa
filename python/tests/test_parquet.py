"""Parquet as pandas and Polars write it, against the same table in CSV."""

import io
import json
import subprocess

import logitlab
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose


@pytest.fixture
def table():
    random = np.random.default_rng(0)

    def pick(*values):
        return random.choice(np.array(values), 300)

    columns = {
        "x": pick(0.25, 1.5, -99.9).astype(np.float32),
        "dose": pick(0.1, 0.2).astype(np.float32),
        "flag": pick(True, False),
        "other": pick(True, False),
        "day": pd.to_datetime(pick("2020-02-01", "2020-02-02")).as_unit("ns"),
        "code": ["1", "1", *pick("a", "b", "1")[2:]],
        "outcome": pick(True, False),
    }
    return pd.DataFrame(columns, index=pd.Index(pick("north", "south"), name="site"))


def test_a_model_of_either_file_reads_the_other(table, command):
    table.to_csv("t.csv")
    table.to_parquet("t.parquet", row_group_size=2)
    pl.read_parquet("t.parquet").cast({"day": pl.Datetime("ms")}).write_parquet("ms.parquet")
    losses = []
    for source in ("t.csv", "t.parquet"):
        command(
            "fit",
            source,
            "--categorical",
            "dose",
            "--na=-99.9",
            "--missing",
            "drop",
            "-o",
            "m.json",
        )
        for other in ("t.csv", "t.parquet", "ms.parquet"):
            found = json.loads(command("evaluate", "m.json", other, "--missing", "drop", "--json"))
            losses.append(found["log_loss"])
        whole = table[table.x > 0].reset_index()
        whole.to_parquet("whole.parquet")
        printed = pd.read_csv(io.StringIO(command("predict", "m.json", "whole.parquet")))
        if source == "t.parquet":
            assert_allclose(logitlab.load("m.json").predict_proba(whole), printed.iloc[:, 1:])
    assert_allclose(losses, losses[0])


def test_moments_keep_every_digit(table, command):
    steps = table.flag.to_numpy().astype(int)
    moments = {
        "at": pl.Series(10**18 + steps).cast(pl.Datetime("ns")),
        "y": table.outcome.to_numpy(),
    }
    moments["time"] = pl.Series(3600 * 10**9 * table.other.to_numpy().astype(int)).cast(pl.Time)
    pl.DataFrame(moments).write_parquet("t.parquet")
    features = json.loads(command("fit", "t.parquet", "--json"))["features"]
    assert features == ["at=2001-09-09 01:46:40.000000001", "time=01:00:00"]


@pytest.mark.parametrize(
    "odd", [pl.concat_list("x", "dose"), pl.struct("x", "dose"), pl.col("x").cast(pl.Int128)]
)
def test_a_column_that_cannot_be_read_matters_only_if_it_is_used(table, command, odd):
    pl.from_pandas(table).select(odd.alias("odd"), "x", "outcome").write_parquet("t.parquet")
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        command("fit", "t.parquet")
    assert "column `odd` holds" in refusal.value.stderr
    command("fit", "t.parquet", "--ignore", "odd", "-o", "m.json")
    assert len(command("predict", "m.json", "t.parquet").splitlines()) == 1 + len(table)
