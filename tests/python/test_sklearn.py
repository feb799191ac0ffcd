import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_absolute_percentage_error as mape
from sklearn.model_selection import GroupKFold, cross_val_score

A100 = "a100-pcie-40gb"
pytestmark = pytest.mark.filterwarnings("ignore:outside what", "ignore:no activity in")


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
