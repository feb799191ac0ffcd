"""The daemon goes on from a state that version 1 wrote. See tests/data/README.md.

It has three invented boards: GPU-0 with one pod, GPU-1 with two MIG slices and a meter that waits
for its counter, and GPU-2 with two pods that take turns.
"""

import json
import re
import shutil
import time
from pathlib import Path

import pytest
from serve_rig import Daemon, Exporter, fetch, series, wait_for

STORED = Path(__file__).resolve().parents[1] / "data/state/v1-calibrated"
BUSY = {"sm_clock_mhz": 1410, "gr_active": 0.9, "dram_active": 0.4}


@pytest.fixture
def resume(binary, tmp_path):
    """Starts a daemon on a copy of the state, dated now so that no board is forgotten as absent."""
    state = shutil.copytree(STORED, tmp_path / "state")
    totals = state / "energy.jsonl"
    totals.write_text(
        re.sub(r'("(time|seen)_s":)[\d.]+', rf"\g<1>{time.time()}", totals.read_text())
    )
    exporter, started = Exporter(), []

    def start(page):
        exporter.page = lambda: page
        flags = ["--exporter", exporter.url, "--listen", "127.0.0.1:0", "--interval", "20ms"]
        command = [binary, "serve", *flags, "--stale-after", "1h", "--state", state]
        started.append(Daemon(command, tmp_path / "log"))
        started[0].wait_listening()
        exporter.wait_scrapes(3)
        return started[0]

    yield start
    for daemon in started:
        daemon.process.kill()
        daemon.process.wait()
    exporter.server.shutdown()
    exporter.server.server_close()
    assert not list(state.rglob("*.damaged"))


def test_every_total_is_served_under_its_owner(resume):
    daemon = resume(None)
    expected = {
        ("GPU-0", r'pod="a \"quoted\" pod"', 'namespace="vision"', 'container="main"'): 128.524913,
        ("GPU-0", 'share="idle"'): 96.411798,
        ("GPU-1", 'GPU_I_ID="1"', 'GPU_I_PROFILE="3g.20gb"', 'hpc_job="17"'): 30.705584,
        ("GPU-1", 'GPU_I_ID="2"', 'namespace="speech"', 'pod="b"'): 28.195113,
        ("GPU-1", 'share="idle"'): 33.865117,
        ("GPU-1", 'share="unallocated"'): 5.644186,
        ("GPU-2", 'pod="c"'): 67.219041,
        ("GPU-2", 'pod="d"'): 67.219041,
        ("GPU-2", 'share="idle"'): 59.920410,
    }
    served = re.findall(r"^wattbridge_energy_joules_total(.*) (\S+)$", daemon.page(), re.MULTILINE)
    assert len(served) == len(expected)
    for labels, joules in expected.items():
        found = [float(value) for text, value in served if all(label in text for label in labels)]
        assert found == [pytest.approx(joules, abs=1e-3)], labels
    by_source = [daemon.total("board_energy_joules_total", f'"{s}"') for s in ("counter", "power")]
    assert by_source == pytest.approx([98.41, 224.936712 + 194.358492], abs=1e-3)


def test_the_counter_pays_for_the_held_time_once(resume):
    row = {**BUSY, "power_w": 160, "energy_mj": 5_000_104_735 + 200_000}
    daemon = resume(series(row, gpu=1, GPU_I_PROFILE="3g.20gb", GPU_I_ID=1, hpc_job=17))
    for metric in ("board_energy_joules_total", "energy_joules_total"):
        assert daemon.total(metric, "GPU-1") == pytest.approx(98.41 + 200, abs=1e-3)


def test_a_board_keeps_its_model_and_its_labels(resume):
    # The same row as its first label, which is therefore averaged in and not added.
    row = {"gr_active": 0.6058, "dram_active": 0.0105, "fp32_active": 0.0381, "sm_clock_mhz": 435}
    daemon = resume(series({**row, "power_w": 59.2}))
    wait_for(lambda: daemon.values("model_info", 'origin="calibrated"'))
    stored_labels = len((STORED / "labels/GPU-0.csv").read_text().splitlines()) - 1
    assert daemon.values("model_labels", "GPU-0") == [stored_labels]

    request = json.dumps({"device": "GPU-0", "samples": [{**BUSY, "fp32_active": 0.5}]})
    reply = json.loads(fetch(daemon.url + "/v1/predict", request.encode())[1])
    assert reply["model_id"] == json.loads((STORED / "models/GPU-0.json").read_text())["id"]
    watts = [reply["predictions"][0][name] for name in ("predicted_w", "low_w", "high_w")]
    assert watts[0] == pytest.approx(375.167, abs=2e-3)
    # A stored model keeps its watts. Its interval now allows for how few programs it saw.
    assert watts[1:] == pytest.approx([204.939, 524.266], rel=0.05)
