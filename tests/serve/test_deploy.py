"""The Helm chart, its alerts and the dashboard's sums, on invented series and with no cluster."""

import datetime
import json
import os
import shutil
import subprocess
import zoneinfo
from pathlib import Path
from typing import Any

import pytest

yaml = pytest.importorskip("yaml")

DEPLOY = Path(__file__).resolve().parents[2] / "deploy"
CHART = DEPLOY / "chart"
needs_helm = pytest.mark.skipif(
    not shutil.which("helm"), reason="needs helm, which conda-forge has and Debian 12 has not"
)
needs_promtool = pytest.mark.skipif(not shutil.which("promtool"), reason="needs promtool")


def run(*command: str | Path) -> str:
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def render(*settings: str) -> dict[str, Any]:
    """The last object of each kind."""
    flags = [f"--set-json={setting}" for setting in settings]
    text = run("helm", "template", "watts", CHART, "--kube-version=1.30.0", *flags)
    return {item["kind"]: item for item in yaml.safe_load_all(text) if item}


@needs_helm
def test_the_charts_parts_find_each_other(binary: Path) -> None:
    run("helm", "lint", "--strict", CHART)
    objects = render()
    pod = objects["DaemonSet"]["spec"]["template"]
    labels = pod["metadata"]["labels"]
    assert objects["NetworkPolicy"]["spec"]["podSelector"]["matchLabels"] == labels
    assert objects["Service"]["spec"]["selector"] == labels
    watched = objects["ServiceMonitor"]["spec"]["selector"]["matchLabels"]
    assert watched == objects["Service"]["metadata"]["labels"]
    assert objects["PrometheusRule"]["spec"] == yaml.safe_load((CHART / "alerts.yaml").read_text())
    command, *flags = pod["spec"]["containers"][0]["args"]
    usage = run(binary, command, "--help")
    assert [flag for flag in flags if flag.partition("=")[0] not in usage] == []


@needs_helm
def test_parts_can_be_left_out() -> None:
    parts = ["networkPolicy", "serviceMonitor", "alerts", "report"]
    assert set(render(*(f"{part}.enabled=false" for part in parts))) == {"DaemonSet", "Service"}
    assert "ingress" not in render("networkPolicy.from=[]")["NetworkPolicy"]["spec"]
    assert "PersistentVolumeClaim" not in render('report.existingClaim="bills"')


@needs_helm
def test_the_job_asks_for_last_month(tmp_path: Path) -> None:
    match = '--match=team="a b $(c)"'
    settings = ['report.timeZone="Asia/Tokyo"', f"report.extraArgs={json.dumps([match])}"]
    job = render(*settings, 'report.tokenSecret="t"')["CronJob"]["spec"]["jobTemplate"]["spec"]
    (container,) = job["template"]["spec"]["containers"]
    (tmp_path / "wattbridge").write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
    (tmp_path / "wattbridge").chmod(0o700)
    env = [f"{entry['name']}={entry['value']}" for entry in container["env"]]
    path = f"PATH={tmp_path}:{os.environ['PATH']}"
    given = run("env", path, *env, *container["command"], *container["args"]).splitlines()
    this = datetime.datetime.now(zoneinfo.ZoneInfo("Asia/Tokyo")).replace(day=1)
    last = f"{this - datetime.timedelta(days=1):%Y-%m}"
    assert given == [
        *["report", "http://prometheus-operated.monitoring:9090", "--by", "namespace"],
        *["--token-file=/token/token", match, "--time-zone", "Asia/Tokyo"],
        *["--since", f"{last}-01T00:00:00", "--until", f"{this:%Y-%m}-01T00:00:00"],
        *["-o", f"/reports/{last}"],
    ]


def check_queries(
    folder: Path, series: dict[str, str], expected: dict[str, float], at: str
) -> None:
    """`series` have a value a minute, and each query must give one number."""
    queries = [
        {"expr": query, "eval_time": at, "exp_samples": [{"labels": "{}", "value": value}]}
        for query, value in expected.items()
    ]
    inputs = [{"series": name, "values": values} for name, values in series.items()]
    test = {"interval": "1m", "input_series": inputs, "promql_expr_test": queries}
    file = folder / "test.yml"
    file.write_text(json.dumps({"rule_files": [str(CHART / "alerts.yaml")], "tests": [test]}))
    run("promtool", "test", "rules", file)


@needs_promtool
@pytest.mark.parametrize(
    ("alert", "metric", "faulty", "healthy"),
    [
        ("Down", "up", "0x70", "1x65 0x5"),
        ("SourceDown", "wattbridge_source_up", "0x70", "1x65 0x5"),
        ("SamplesFrozen", "wattbridge_board_frozen", "1x70", "_x65 1x5"),
        ("StateNotSaved", "wattbridge_state_save_failures_total", "0+30x70", "0x65 1x5"),
        ("EnergyGap", "wattbridge_board_gap_seconds_total", "0x60 600x10", "900x60 960x10"),
        ("ModelInaccurate", "wattbridge_model_error_ratio", "0.3x70", "0.3x20 0.05x50"),
    ],
)
def test_each_alert_fires_for_its_fault_alone(
    tmp_path: Path, alert: str, metric: str, faulty: str, healthy: str
) -> None:
    cases = {"faulty": faulty, "healthy": healthy}
    series = {f'{metric}{{job="wattbridge",instance="{k}"}}': v for k, v in cases.items()}
    expected = {
        'count(ALERTS{alertstate="firing"})': 1.0,
        f'count(ALERTS{{alertstate="firing",alertname="Wattbridge{alert}",instance="faulty"}})': 1,
    }
    check_queries(tmp_path, series, expected, "70m")


@needs_promtool
@pytest.mark.parametrize("metric", ["energy_joules_total", "board_energy_joules_total"])
def test_the_dashboard_counts_short_pods_in_full(tmp_path: Path, metric: str) -> None:
    values = {
        'pod="short",instance="a"': "_x40 3600000 3600000 stale",
        'pod="long",instance="a"': "0+3600000x50 stale",
        'pod="long",instance="replaced"': "_x51 183600000+3600000x39",
        'pod="ended-before",instance="a"': "3600000x10 stale",
    }
    series = {f'wattbridge_{metric}{{share="tenant",{k}}}': v for k, v in values.items()}
    panels = json.loads((DEPLOY / "grafana-dashboard.json").read_text())["panels"]
    queries = [target["expr"] for panel in panels for target in panel["targets"]]
    (query,) = [query for query in queries if f"wattbridge_{metric}" in query]
    query = query.replace("$host", ".*").replace("$__range", "1h")
    check_queries(tmp_path, series, {f"sum({query})": 1 + 60}, "90m")
