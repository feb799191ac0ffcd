"""`serve --source none` as a scheduler uses it. Every exchange is held to docs/reference/openapi.yaml."""

import contextlib
import csv
import io
import json
import re
import subprocess
from pathlib import Path

import jsonschema
import openapi_spec_validator
import pytest
import yaml
from serve_rig import Daemon, fetch

DOCS = Path(__file__).resolve().parents[2] / "docs"
SPEC = yaml.safe_load((DOCS / "reference/openapi.yaml").read_text())
PARTS = ["a100-sxm4-40gb", "t4"]
BUSY = {"sm_active": 0.9, "dram_active": 0.4, "sm_clock_mhz": 1300}


def closed(node):
    """The description with no room for keys that it does not name."""
    if not isinstance(node, dict):
        return node
    extra = {"additionalProperties": False} if "properties" in node else {}
    return extra | {key: closed(value) for key, value in node.items()}


def check(value, schema):
    jsonschema.validate(value, closed(schema | {"components": SPEC["components"]}))


def ask(daemon, path, body=None, route=None):
    operation = SPEC["paths"][route or path]["get" if body is None else "post"]
    status, text = fetch(daemon.url + path, None if body is None else json.dumps(body).encode())
    response = operation["responses"][str(status)]
    if "$ref" in response:
        response = SPEC["components"]["responses"][response["$ref"].rsplit("/", 1)[1]]
    ((kind, content),) = response["content"].items()
    reply = json.loads(text) if kind == "application/json" else text
    check(reply, content["schema"])
    if body is not None and status == 200:
        check(body, operation["requestBody"]["content"]["application/json"]["schema"])
    return status, reply


def run(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def write_rows(path, rows):
    with path.open("w") as file:
        writer = csv.DictWriter(file, list({key: None for row in rows for key in row}))
        writer.writeheader()
        writer.writerows(rows)
    return path


@pytest.fixture(scope="module")
def models(binary, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for part in PARTS:
        run(binary, "simulate", "--gpu", part, "--samples", "60", "-o", folder / part)
        run(binary, "train", folder / part / f"{part}.csv", "-o", folder / f"{part}.json")
    return {part: folder / f"{part}.json" for part in PARTS}


@contextlib.contextmanager
def serving(binary, models, folder):
    flags = [word for model in models for word in ("--model", model)]
    command = [binary, "serve", "--source", "none", "--listen", "127.0.0.1:0", *flags]
    started = Daemon(command, folder / "log")
    try:
        started.wait_listening()
        yield started
    finally:
        started.process.kill()
        started.process.wait()


@pytest.fixture(scope="module")
def daemon(binary, models, tmp_path_factory):
    with serving(binary, models.values(), tmp_path_factory.mktemp("daemon")) as started:
        yield started


def test_the_description_is_valid_and_names_every_route_and_column(daemon):
    openapi_spec_validator.validate(SPEC)
    listed = re.findall(r"/[\w/]+", ask(daemon, "/")[1].replace("UUID", "uuid"))
    assert {"/", *listed} == {re.sub("[{}]", "", path) for path in SPEC["paths"]}
    columns = SPEC["components"]["schemas"]["Row"]["properties"]
    every = {"gpu": "t4", "samples": [dict.fromkeys(columns) | BUSY]}
    assert ask(daemon, "/v1/predict", every)[0] == 200


@pytest.mark.parametrize("path", ["/v1/predict", "/v1/forecast"])
def test_the_examples_are_answered_and_other_keys_refused(daemon, path):
    examples = SPEC["paths"][path]["post"]["requestBody"]["content"]["application/json"]["examples"]
    for example in examples.values():
        assert ask(daemon, path, example["value"])[0] == 200
        status, reply = ask(daemon, path, example["value"] | {"max_pwer": 1})
        assert status == 400
        assert "max_pwer" in reply["error"]


def test_it_is_ready_with_no_gpu_and_reports_no_source_as_down(daemon):
    assert ask(daemon, "/healthz")[0] == ask(daemon, "/readyz")[0] == 200
    page = ask(daemon, "/metrics")[1]
    assert "build_info" in page
    assert "source_up" not in page
    assert ask(daemon, "/v1/models/GPU-9", route="/v1/models/{uuid}")[0] == 404


@pytest.mark.parametrize(
    ("keys", "flags"),
    [
        ({}, []),
        ({"set": {"sm_clock_mhz": 900}}, ["--set", "sm_clock_mhz=900"]),
        ({"max_power": 150}, ["--max-power", "150"]),
        ({"max_power": 150, "confidence": 0.5}, ["--max-power", "150", "--confidence", "0.5"]),
    ],
)
def test_rows_of_several_parts_get_what_predict_gives(
    daemon, binary, models, tmp_path, keys, flags
):
    rows = [BUSY, BUSY | {"sm_active": 0.2}, BUSY | {"power_limit_w": 60}]
    mixed = [row | {"gpu": part} for row in rows for part in PARTS]
    status, reply = ask(daemon, "/v1/predict", {"samples": mixed, **keys})
    assert (status, reply["gpu"]) == (200, None)
    for place, part in enumerate(PARTS):
        text = run(binary, "predict", models[part], write_rows(tmp_path / "rows.csv", rows), *flags)
        served = reply["predictions"][place :: len(PARTS)]
        for want, got in zip(csv.DictReader(io.StringIO(text)), served, strict=True):
            assert want.pop("flags") == ";".join(got["flags"])
            assert {name: float(value) for name, value in want.items()}.items() <= got.items()


def test_each_board_gets_its_own_head(binary, tmp_path):
    rows = [
        BUSY | {"sm_active": share, "power_w": gain * (80 + 200 * share), **board}
        for share in (0.1, 0.3, 0.5, 0.7, 0.9)
        for gain, board in [
            (1.0, {"device_uuid": "GPU-a", "host": "n1", "device": 0}),
            (1.1, {"device_uuid": "GPU-b", "host": "n1", "device": 1}),
        ]
    ]
    labels, fleet = write_rows(tmp_path / "labels.csv", rows), tmp_path / "fleet"
    run(binary, "adapt", labels, "--gpu", PARTS[0], "--per-device", "-o", fleet)
    boards = [{"device_uuid": "GPU-a"}, {"device_uuid": "GPU-b"}, {"host": "n1", "device": 1}]
    boards.append({"device_uuid": "GPU-new", "gpu": PARTS[0]})
    with serving(binary, [fleet], tmp_path) as daemon:
        reply = ask(daemon, "/v1/predict", {"samples": [BUSY | board for board in boards]})[1]
        assert ask(daemon, "/v1/predict", {"samples": [BUSY], "device": "GPU-new"})[0] == 404
        assert ask(daemon, "/v1/models/GPU-b", route="/v1/models/{uuid}")[0] == 200
    first, second, by_place, new = reply["predictions"]
    assert second["predicted_w"] / first["predicted_w"] == pytest.approx(1.1, abs=0.03)
    assert by_place == second
    assert "no_head" in new["flags"]
    assert "no_head" not in first["flags"]


def test_forecast_answers_as_the_command_does(daemon, binary, models, tmp_path):
    steps = [{"timestamp": f"2026-03-01T10:00:0{second}Z", **BUSY} for second in range(6)]
    log = [step | {"workload": "train", "device": 0, "power_w": 280} for step in steps]
    log += [step | {"workload": "no-sensor", "device": 1} for step in steps]
    runs = [
        BUSY | {"workload": "other", "power_w": watts, "sm_clock_mhz": clock, "duration_s": seconds}
        for watts, clock, seconds in [(300, 1410, 10), (190, 1000, 13)]
    ]
    keys = {"to": ["l40s", PARTS[0]], "power_limit": [200, 300], "price": 0.3, "budget": 2e4}
    keys |= {"gpu_hour_price": 2, "max_slowdown": 50, "overhead_w": 80}
    served = ask(daemon, "/v1/forecast", {"gpu": PARTS[0], "samples": log, "runs": runs, **keys})
    flags = ["--to", "l40s", "--to", PARTS[0], "--power-limit", "200,300", "--price", "0.3"]
    flags += ["--budget", "20kW", "--gpu-hour-price", "2", "--max-slowdown", "50"]
    flags += ["--overhead-w", "80", "--gpu", PARTS[0], "--model", models[PARTS[0]], "--json"]
    files = [write_rows(tmp_path / "log.csv", log), "--runs", write_rows(tmp_path / "r.csv", runs)]
    assert served == (200, json.loads(run(binary, "forecast", *files, *flags)))


def test_a_part_is_never_read_from_a_file(daemon, tmp_path):
    part = tmp_path / "part.json"
    part.write_text('{"name": "mine", "tdp_w": 300}')
    job = {"samples": [BUSY | {"power_w": 60}]}
    for keys in ({"gpu": str(part)}, {"gpu": "t4", "to": [str(part)]}):
        status, reply = ask(daemon, "/v1/forecast", job | keys)
        assert status == 400
        assert "the catalogue has no GPU" in reply["error"]


@pytest.mark.parametrize(
    ("path", "keys", "cause"),
    [
        ("/v1/predict", {"set": {"sm_active": 87}}, "sm_active is set to 87"),
        ("/v1/predict", {"samples": [BUSY | {"timestamp": "2026-03-01 10:00"}]}, "its zone"),
        ("/v1/predict", {"samples": [{"sm_activ": 1}]}, "sm_activ"),
        ("/v1/forecast", {"samples": [{"fb_used_mib": 1}]}, "power"),
        ("/v1/forecast", {"sm_clock": [*range(500, 700)], "power_limit": [*range(1, 99)]}, "19600"),
    ],
)
def test_a_bad_request_is_told_why(daemon, path, keys, cause):
    status, reply = ask(daemon, path, {"gpu": "t4", "samples": [BUSY]} | keys)
    assert status == 400
    assert cause in reply["error"]


@pytest.mark.parametrize("flags", [["--state", "state"], ["--exporter", "http://127.0.0.1:1"]])
def test_no_source_leaves_nothing_to_watch(binary, tmp_path, flags):
    command = [binary, "serve", "--source", "none", *flags]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, timeout=60)
    assert done.returncode == 2
    assert flags[0] in done.stderr
