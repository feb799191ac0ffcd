import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_absolute_percentage_error as mape
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

A100 = "a100-pcie-40gb"
pytestmark = pytest.mark.filterwarnings(
    "ignore:outside what", "ignore:no activity in", "ignore:the labels do not show"
)


@pytest.fixture(scope="module")
def estimators(wb):
    import wattbridge.sklearn

    return wattbridge.sklearn


@pytest.fixture(scope="module")
def base(estimators, v100):
    return Ridge(0.1).fit(estimators.Encoder("v100-pcie").fit_transform(v100), v100["power_w"])


def test_the_encoder_gives_the_command_lines_23_inputs(estimators, cli, simulated, v100):
    ours = estimators.Encoder("v100-pcie").fit_transform(v100)
    theirs = cli("encode", simulated / "v100-pcie.csv", "--gpu", "v100-pcie")
    assert ours.shape[1] == 23
    np.testing.assert_array_equal(ours, theirs[ours.columns])


def test_the_encoder_keeps_the_sign_of_a_counter_as_the_command_line_does(
    estimators, cli, v100, tmp_path
):
    table = v100.assign(balance=np.linspace(-1, 1, len(v100)))
    table.to_csv(tmp_path / "signed.csv", index=False)
    ours = estimators.Encoder("v100-pcie", counters="balance").fit_transform(table)
    theirs = cli("encode", tmp_path / "signed.csv", "--gpu", "v100-pcie", "--counter", "balance")
    assert ours["balance"].min() < -0.9
    np.testing.assert_allclose(ours, theirs[ours.columns], atol=1e-9)


def test_cross_validation_keeps_the_base_fitted_and_frozen(estimators, base, a100):
    weights = base.coef_.copy()
    regressor = estimators.PowerRegressor(A100, base=base)
    assert clone(regressor).base.coef_ is not None
    scores = cross_val_score(
        regressor,
        a100,
        a100["power_w"],
        groups=a100["workload"],
        cv=GroupKFold(3),
        scoring="neg_mean_absolute_percentage_error",
        error_score="raise",
    )
    direct = mape(a100["power_w"], base.predict(estimators.Encoder(A100).fit_transform(a100)))
    assert -scores.mean() < 0.8 * direct
    np.testing.assert_array_equal(base.coef_, weights)


def test_plain_arrays_need_only_their_column_names(estimators, v100, a100):
    columns = ["sm_active", "dram_active", "sm_clock_mhz"]
    base = Ridge().fit(v100[columns].to_numpy(), v100["power_w"])
    x = a100[columns].to_numpy()
    regressor = estimators.PowerRegressor(A100, base=base, columns=columns)
    with pytest.raises(NotFittedError):
        regressor.predict(x)
    watts = regressor.fit(x, a100["power_w"]).predict(x)
    low, high = regressor.predict_interval(x).T
    assert np.all((low < watts) & (watts < high))
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(regressor)).predict(x), watts)


def test_without_a_base_it_is_adapt(estimators, source, model, a100):
    regressor = clone(estimators.PowerRegressor(A100, sources=source))
    assert regressor.fit(a100, a100["power_w"]).model_ == model


@pytest.mark.parametrize("method", ["physical", "gated"])
def test_a_what_if_asks_the_base_again(estimators, wb, a100, method):
    counters = a100[[entry["name"] for entry in wb.adapt(a100, A100).info["inputs"]]]
    base = make_pipeline(StandardScaler(), Ridge(0.1)).fit(counters, a100["power_w"])
    # The model itself gets too few counters to do without the base.
    model = wb.adapt(
        a100,
        A100,
        method=method,
        base=lambda rows: base.predict(rows[counters.columns]),
        without=[name for name in counters if name not in ("sm_active", "sm_clock_mhz")],
    )
    assert model.info["inputs"][-1]["name"] == "base_w"
    idle = a100.assign(sm_active=0.1)
    asked = model.predict(a100, set={"sm_active": 0.1})["predicted_w"]
    np.testing.assert_allclose(asked, model.predict(idle)["predicted_w"])
    capped = model.predict(a100, max_power=200)
    assert all((capped["high_w"] <= 200) | capped["flags"].str.contains("over_power"))


def test_a_loaded_model_refuses_a_what_if_until_it_has_its_base(
    estimators, wb, base, a100, tmp_path
):
    regressor = estimators.PowerRegressor(A100, base=base, method="gated").fit(
        a100, a100["power_w"]
    )
    regressor.model_.save(tmp_path / "m.json")
    loaded, slow = wb.load(tmp_path / "m.json"), {"sm_clock_mhz": 800}
    with pytest.raises(wb.Error, match="would not hold"):
        loaded.predict(a100.assign(base_w=100), set=slow)
    again = loaded.with_base(lambda rows: base.predict(regressor.encoder_.transform(rows)))
    watts = regressor.predict(a100, set=slow)
    np.testing.assert_allclose(again.predict(a100, set=slow)["predicted_w"], watts)
    assert watts.mean() < 0.9 * regressor.predict(a100).mean()
    stored = pickle.loads(pickle.dumps(regressor.model_))
    np.testing.assert_allclose(stored.predict(a100, set=slow)["predicted_w"], watts)
    with pytest.raises(wb.Error, match="gave 1 values"):
        loaded.with_base(lambda rows: 1.0).predict(a100)


@pytest.mark.parametrize("as_array", [False, True])
def test_an_encoded_base_with_no_descriptors_is_never_fed_raw_counters(
    estimators, wb, v100, a100, as_array
):
    def encoded(gpu, table):
        inputs = estimators.Encoder(gpu, descriptors=False).fit_transform(table)
        return inputs.to_numpy() if as_array else inputs

    base = Ridge(0.1).fit(encoded("v100-pcie", v100), v100["power_w"])
    regressor = estimators.PowerRegressor(A100, base=base, method="gated")
    with pytest.raises(wb.Error, match="base_inputs"):
        regressor.fit(a100, a100["power_w"])
    regressor.set_params(base_inputs="encoded").fit(a100, a100["power_w"])
    mean = regressor.model_.info["inputs"][-1]["mean"]
    assert mean == pytest.approx(base.predict(encoded(A100, a100)).mean())


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_base_that_the_descriptors_derail_is_not_accepted(estimators, wb, v100, a100):
    layers = MLPRegressor(max_iter=20, random_state=1)
    network = make_pipeline(
        StandardScaler(), TransformedTargetRegressor(layers, transformer=StandardScaler())
    )
    network.fit(estimators.Encoder("v100-pcie").fit_transform(v100), v100["power_w"])
    regressor = estimators.PowerRegressor(A100, base=network)
    with pytest.warns(wb.WattbridgeWarning, match="without the five descriptors"):
        assert regressor.fit(a100, a100["power_w"]).model_ == wb.adapt(a100, A100)
    with pytest.raises(wb.Error, match="without the five descriptors"):
        regressor.set_params(method="gated").fit(a100, a100["power_w"])


def test_an_encoder_needs_enough_rows_for_peaks_but_a_regressor_does_not(
    estimators, wb, base, a100
):
    with pytest.raises(wb.Error, match="cannot show the usual maximum"):
        estimators.Encoder(A100).fit(a100[:1])
    few = a100.sample(12, random_state=0)
    regressor = estimators.PowerRegressor(A100, base=base).fit(few, few["power_w"])
    assert mape(a100["power_w"], regressor.predict(a100)) < 0.2
