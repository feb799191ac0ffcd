"""Pickles that version 1 wrote open whole. See tests/data/README.md."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

DATA = Path(__file__).resolve().parents[1] / "data"
MODEL_ID = "01c03e8c08baac00d747932ba949f9210c8f704eba24f66565598f961ce7e56a"

pytestmark = pytest.mark.usefixtures("wb")


def stored(name):
    return pickle.loads((DATA / f"pickles/v1-{name}.pickle").read_bytes())


@pytest.fixture
def rows():
    return pd.read_csv(DATA / "sources/v1-labels.csv")


@pytest.fixture
def watts():
    return pd.read_csv(DATA / "pickles/v1-watts.csv")


def assert_same_watts(predicted, stored_watts):
    """The ends of an interval may be corrected a little, but the watts never move."""
    for name in predicted:
        slack = 0 if name == "predicted_w" else 0.05
        np.testing.assert_allclose(predicted[name], stored_watts[name], rtol=slack, atol=1e-3)


def test_a_model_keeps_its_id_its_summary_and_its_watts(rows, watts):
    model = stored("model")
    assert model.id == MODEL_ID
    assert model.summary.startswith("Adapted a physical model for Tesla T4")
    assert_same_watts(model.predict(rows)[watts.columns], watts)


def test_an_evaluation_has_every_field(wb):
    evaluation = stored("evaluation")
    assert isinstance(evaluation, wb.Evaluation)
    assert all(hasattr(evaluation, name) for name in wb.Evaluation.__dataclass_fields__)
    assert evaluation.mape_percent == pytest.approx(8.697186)
    assert evaluation.workloads["rows"].sum() == evaluation.rows == 12


def test_a_study_gives_its_figures_and_saves_its_files(tmp_path):
    study = stored("study")
    assert "is off by 16.7%" in study.headline
    assert study.results["headline"] == study.headline
    assert "16.7" in repr(study)
    assert len(study.runs) == 10
    study.save(tmp_path)
    assert (tmp_path / "report.html").read_text() == study.html
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "results.csv"), study.runs)


def test_a_platform_keeps_its_fields(wb):
    assert stored("platform") == wb.Platform("t4.csv", "t4", "mine")


def test_an_encoder_keeps_its_peaks_and_its_fills(rows):
    rows.loc[0, "dram_active"] = np.nan
    expected = pd.read_csv(DATA / "pickles/v1-encoded.csv")
    encoded = stored("encoder").transform(rows)
    assert list(encoded) == list(expected)
    np.testing.assert_allclose(encoded, expected, atol=1e-8)


def test_a_regressor_keeps_its_watts_and_can_be_fitted_again(rows, watts):
    regressor = stored("regressor")
    assert regressor.get_params()["gpu"] == "t4"
    np.testing.assert_allclose(regressor.predict(rows), watts["predicted_w"], atol=1e-3)
    intervals = watts[["low_w", "high_w"]]
    np.testing.assert_allclose(regressor.predict_interval(rows), intervals, rtol=0.05)
    assert regressor.fit(rows[:8], rows["power_w"][:8]).model_.id != MODEL_ID


def test_errors_keep_their_types_and_their_messages(wb):
    assert [(type(error), str(error).splitlines()[0]) for error in stored("errors")] == [
        (wb.Error, "the samples have 3 labels, and training needs at least 10"),
        (wb.UsageError, "bad argument"),
        (wb.WattbridgeWarning, "be careful"),
    ]
