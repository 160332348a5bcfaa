import io
import json
import math
import pickle
from pathlib import Path

import logitlab
import numpy as np
import pandas as pd
import pytest
from logitlab import LogisticRegression, Maxent
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_svmlight_file


def probabilities(csv):
    return pd.read_csv(io.StringIO(csv)).iloc[:, 1:].to_numpy()


@pytest.mark.parametrize("name", ["anes96", "anes96_pid"])
def test_the_summary_is_the_commands(datasets, command, name):
    data = pd.read_csv(datasets / f"{name}.csv")
    model = LogisticRegression(C=np.inf).fit(data.drop(columns="y"), data.y)
    summary = pickle.loads(pickle.dumps(model)).summary()
    printed = command("fit", name)
    assert str(summary).splitlines()[3:16] == printed.splitlines()[3:16]
    expected = json.loads(command("fit", name, "--json"))["standard_errors"][-1]
    assert_allclose(summary.frame.standard_error.iloc[-len(expected) :], expected)


@pytest.mark.parametrize("name", ["iris.csv", "heart_scale.svm"])
def test_models_pass_both_ways(datasets, command, name):
    if name.endswith("csv"):
        X = pd.read_csv(datasets / name)
        y = X.pop("y")
    else:
        X, y = load_svmlight_file(datasets / name)
    model = LogisticRegression().fit(X, y)
    model.save("ours.json")
    assert_allclose(
        probabilities(command("predict", "ours.json", datasets / name)), model.predict_proba(X)
    )
    command("fit", datasets / name, "--l2", 1 / len(y), "-o", "theirs.json")
    loaded = logitlab.load("theirs.json")
    assert_array_equal(loaded.predict(X), model.predict(X))
    assert_allclose(loaded.predict_proba(X), model.predict_proba(X), atol=1e-7)
    assert loaded.C == pytest.approx(1)
    loaded.save("again.json")
    assert json.loads(Path("again.json").read_text()) == json.loads(Path("theirs.json").read_text())


def test_a_model_with_text_columns_reads_a_frame_as_the_command_reads_a_file(command):
    Path("a.csv").write_text("site,dose,y\nn,1,a\ns,2,b\nw,3,a\nn,4,b\ns,1,a\nw,5,b\n")
    command("fit", "a.csv", "--l2", 0.1, "-o", "m")
    new = pd.DataFrame({"dose": [1, 2, 3], "other": 0, "site": ["W", "s", "moon"]})
    new.to_csv("new.csv", index=False)
    with pytest.warns(UserWarning, match="moon"):
        assert_allclose(
            logitlab.load("m").predict_proba(new), probabilities(command("predict", "m", "new.csv"))
        )
    with pytest.raises(FileNotFoundError):
        logitlab.load("nowhere")


@pytest.mark.parametrize("algorithm", [None, "GIS", "iis"])
def test_maxent_matches_the_frequencies_and_passes_to_the_command(command, algorithm):
    rain, sun = {"sky": "grey", "bias": True}, {"sky": "blue", "bias": True}
    events = [(rain, 1)] * 3 + [(rain, 2)] + [(sun, 1)] + [(sun, 2)] * 4
    model = pickle.loads(pickle.dumps(Maxent.train(events, algorithm)))
    assert model.classify_many([rain, sun | {"new": 1}]) == [1, 2]
    assert model.prob_classify(rain).prob(1) == pytest.approx(3 / 4)
    assert model.prob_classify(sun).logprob(1) == pytest.approx(math.log2(1 / 5))
    model.save("m")
    Path("a.events").write_text("bias sky=grey\n")
    assert_allclose(probabilities(command("predict", "m", "a.events")), [[0.75, 0.25]], atol=1e-6)
    assert logitlab.load("m").classify(sun) == "2"


def test_maxent_says_when_it_adds_a_penalty():
    events = [({"w": "a"}, "x"), ({"w": "b"}, "y")]
    with pytest.warns(UserWarning, match="separation"):
        default = Maxent.train(events)
    assert_allclose(default.weights(), Maxent.train(events, gaussian_prior_sigma=1).weights())


RACE = {
    "problems": [{"data": "heart_scale", "l2": 0.1}],
    "solvers": ["newton", "lbfgs"],
    "targets": [1e-6],
    "repeats": 1,
}


def test_bench_gives_a_frame_and_shards_merge_into_the_same_runs(command):
    frame = logitlab.bench(RACE)
    assert list(frame.solver) == ["newton", "lbfgs"] and frame.reached.all()
    assert Path(frame.attrs["report"]).is_file()
    Path("race.yaml").write_text(json.dumps(RACE))
    for part in (1, 2, 3):
        command("bench", "race.yaml", "--shard", f"{part}/3")
    command("report", *(f"results/race-{part}-of-3" for part in (1, 2, 3)), "--out", "all")
    assert list(pd.read_csv("all/targets.csv").iterations) == list(frame.iterations)
    with pytest.raises(ValueError, match="nearest is `newton`"):
        logitlab.bench(RACE | {"solvers": ["neuton"]})
