"""A base from XGBoost gives XGBoost's own watts, or is refused by name."""

import io
import json
import subprocess

import numpy as np
import pandas as pd
import pytest

xgboost = pytest.importorskip("xgboost")

COUNTERS = ["sm_active", "dram_active", "tensor_active"]
DART = {"booster": "dart", "rate_drop": 0.3, "one_drop": True}


class Bench:
    """Invented samples, in which a counter is often 0 or missing and that says much of power."""

    def __init__(self, binary, folder, gaps):
        self.binary, self.folder = binary, folder
        random = np.random.default_rng(0)
        table = pd.DataFrame(random.uniform(0.05, 1, (300, 3)).round(2), columns=COUNTERS)
        table["power_w"] = 25 + table[COUNTERS] @ [20, 15, 8] + random.normal(0, 0.3, 300)
        table.loc[table.index % 4 == 0, "dram_active"] = 0
        table.loc[table["tensor_active"] < 0.3, "tensor_active"] = 0
        if gaps:
            table.loc[table["sm_active"].between(0.2, 0.35), "sm_active"] = np.nan
        table.to_csv(folder / "samples.csv", index=False)
        self.watts = table["power_w"]
        self.encoded = self.table("encode", "samples.csv", "--gpu", "t4")[COUNTERS[::-1]]
        self.with_gaps = self.encoded.mask(table[COUNTERS].isna())

    def run(self, *arguments):
        command = [self.binary, *arguments]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True)

    def table(self, *arguments):
        done = self.run(*arguments)
        assert done.returncode == 0, done.stderr
        return pd.read_csv(io.StringIO(done.stdout))

    def fit(self, inputs=None, **settings):
        inputs = self.encoded if inputs is None else inputs
        model = xgboost.XGBRegressor(**{"n_estimators": 25, "max_depth": 4, **settings}, n_jobs=1)
        # Labels that the fit cannot follow make it stop early.
        stop = [(inputs, (self.watts + self.watts.mean()) / 2)]
        model.fit(inputs, self.watts, eval_set=stop, verbose=False)
        model.save_model(self.folder / "base.json")
        return model

    def edit(self, change):
        saved = json.loads((self.folder / "base.json").read_text())
        change(saved["learner"])
        (self.folder / "base.json").write_text(json.dumps(saved))

    def train(self, base="base.json"):
        return self.run("train", "samples.csv", "--gpu", "t4", "--base-model", base, "-o", "m.json")

    def expect(self, watts):
        done = self.train()
        assert done.returncode == 0, done.stderr
        ours = self.table("predict", "m.json", "samples.csv")["predicted_w"]
        np.testing.assert_allclose(ours, watts, atol=0.011)


@pytest.fixture
def bench(binary, tmp_path):
    return Bench(binary, tmp_path, gaps=False)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"objective": "reg:absoluteerror"},
        {"objective": "reg:pseudohubererror", "base_score": 45, "huber_slope": 10},
        {"objective": "reg:quantileerror", "quantile_alpha": 0.9},
        {"objective": "reg:squaredlogerror", "base_score": 40, "min_child_weight": 0},
        {"base_score": 0.5, "n_estimators": 4},
        {"max_depth": 9},
        {"tree_method": "exact", "gamma": 20},
        {"tree_method": "approx"},
        {"grow_policy": "lossguide", "max_depth": 0, "max_leaves": 12},
        {"num_parallel_tree": 3, "subsample": 0.7},
        {"num_parallel_tree": 3, "subsample": 0.7, "early_stopping_rounds": 3},
        {"missing": 0},
        {"missing": 0, "tree_method": "exact"},
        {"missing": 0, "n_estimators": 2, "max_depth": 2},
        DART,
        {**DART, "normalize_type": "forest", "num_parallel_tree": 2, "missing": 0},
        {**DART, "early_stopping_rounds": 3},
    ],
    ids=str,
)
def test_gives_xgboosts_watts(bench, settings):
    model = bench.fit(**settings)
    if "early_stopping_rounds" in settings:
        assert model.best_iteration + 1 < model.get_booster().num_boosted_rounds()
    bench.expect(model.predict(bench.encoded))


@pytest.mark.parametrize("missing", [np.nan, 0])
@pytest.mark.parametrize("inputs", ["encoded", "with_gaps"])
def test_a_missing_counter_is_treated_as_in_the_fit(binary, tmp_path, inputs, missing):
    bench = Bench(binary, tmp_path, gaps=True)
    inputs = getattr(bench, inputs)
    bench.expect(bench.fit(inputs, missing=missing).predict(inputs))


@pytest.mark.parametrize("place", ["wrapper", "booster", "model"])
def test_darts_weights_are_found_wherever_a_version_saves_them(bench, place):
    def move(learner):
        saved = learner["gradient_booster"]
        model = saved.get("gbtree", saved)["model"]
        weights = saved.pop("weight_drop", None) or model.pop("weight_drop")
        booster = {"name": "gbtree", "model": model}
        if place == "wrapper":
            booster = {"name": "dart", "gbtree": booster}
        (model if place == "model" else booster)["weight_drop"] = weights
        learner["gradient_booster"] = booster

    watts = bench.fit(**DART).predict(bench.encoded)
    bench.edit(move)
    bench.expect(watts)


def test_reads_the_layout_of_xgboost_1_7(bench):
    def age(learner):
        del learner["gradient_booster"]["model"]["iteration_indptr"]
        parameters = learner["learner_model_param"]
        parameters["base_score"] = parameters["base_score"].strip("[]")

    watts = bench.fit(num_parallel_tree=2, early_stopping_rounds=3).predict(bench.encoded)
    bench.edit(age)
    bench.expect(watts)


@pytest.mark.parametrize(
    ("settings", "name"),
    [
        ({"objective": "reg:gamma"}, "reg:gamma"),
        ({"objective": "reg:tweedie"}, "reg:tweedie"),
        ({"objective": "count:poisson"}, "count:poisson"),
        ({"objective": "reg:quantileerror", "quantile_alpha": [0.1, 0.9]}, "one quantile"),
        ({"booster": "gblinear", "max_depth": None}, "gblinear"),
    ],
)
def test_refuses_other_models_by_name(bench, settings, name):
    bench.fit(**settings)
    done = bench.train()
    assert (done.returncode, name in done.stderr) == (1, True), done.stderr


def test_refuses_categories_and_the_binary_format(bench):
    inputs = bench.encoded.assign(sm_active=(bench.encoded["sm_active"] * 6).astype(int))
    model = bench.fit(inputs.astype({"sm_active": "category"}), enable_categorical=True)
    assert "categorical" in bench.train().stderr
    model.save_model(bench.folder / "base.ubj")
    assert "UBJSON" in bench.train("base.ubj").stderr
