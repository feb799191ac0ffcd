import pandas as pd
import pytest

JOBS = pd.DataFrame(
    {"workload": ["a", "b"], "gpu_util": [99, 40], "power_w": [240, 120], "duration_s": [60, 10]}
)
RUNS = pd.DataFrame(
    {"workload": "c", "power_limit_w": [250, 150], "power_w": [230, 148], "duration_s": [10, 12]}
)


def test_a_forecast_matches_the_command_line(wb, cli, tmp_path):
    jobs, runs = tmp_path / "jobs.csv", tmp_path / "runs.csv"
    JOBS.to_csv(jobs, index=False)
    RUNS.to_csv(runs, index=False)
    flags = ["--power-limit", "150,200", "--budget", "5kW", "--gpu-hour-price", "2", "--csv"]
    theirs = cli("forecast", jobs, "--gpu", "v100-pcie", "--runs", runs, *flags)
    figures = ["power_w", "time_ratio", "energy_ratio_high", "cost", "boards", "recommended"]
    for log, known in ((JOBS, RUNS), (jobs, [runs]), (JOBS, [RUNS])):
        ours = wb.forecast(
            log, "v100-pcie", power_limit=[150, 200], runs=known, budget=5000, gpu_hour_price=2
        )
        assert list(ours.columns) == list(theirs.columns)
        assert ours[figures].astype(float).equals(theirs[figures].astype(float))
        assert "Recommended for 5000 W" in ours.attrs["report"]


def test_a_forecast_refuses_a_clock_in_gigahertz(wb):
    with pytest.raises(wb.UsageError, match="SM clock in MHz"):
        wb.forecast(JOBS, "v100-pcie", to="l4", sm_clock=1.2)
