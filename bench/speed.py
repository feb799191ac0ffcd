#!/usr/bin/env python3
"""Print the speed of prediction, as ratios to XGBoost and pandas on one core, and what fits cost.

Run scripts/test first, then .venv/bin/python bench/speed.py. The input is simulated, and every
time is CPU time.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import xgboost

BUILD = Path(__file__).resolve().parent.parent / "build"
SOURCE, TARGET = "v100-pcie", "a100-pcie-40gb"
DMON_NAMES = {
    "gr_active": "GRACT", "sm_active": "SMACT", "sm_occupancy": "SMOCC", "tensor_active": "TENSO",
    "dram_active": "DRAMA", "fp64_active": "FP64A", "fp32_active": "FP32A", "fp16_active": "FP16A",
    "pcie_tx_bytes": "PCITX", "pcie_rx_bytes": "PCIRX", "nvlink_tx_bytes": "NVLTX",
    "nvlink_rx_bytes": "NVLRX", "gpu_util": "GPUTL", "mem_util": "MCUTL", "sm_clock_mhz": "SMCLK",
    "mem_clock_mhz": "MMCLK", "fb_used_mib": "FBUSD", "gpu_temp_c": "TMPTR",
}  # fmt: skip


class Cost(NamedTuple):
    seconds: float
    mebibytes: float


def wattbridge(*arguments: object) -> None:
    command = [str(BUILD / "wattbridge"), *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True)


def cost_of(*arguments: object) -> Cost:
    """Through GNU time, since a child of this process would inherit its peak memory."""
    command = [str(BUILD / "wattbridge"), *map(str, arguments)]
    timed = ["time", "-f", "%U %S %M", "-o", "cost.txt", *command]
    subprocess.run(timed, check=True, capture_output=True)
    user, system, kibibytes = map(float, Path("cost.txt").read_text().split())
    return Cost(user + system, kibibytes / 1024)


def best_seconds(work: Callable[[], object], runs: int = 3) -> float:
    times = []
    for _ in range(runs):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def make_models() -> xgboost.Booster:
    """XGBoost's 300 trees, the same trees under a gated head, and the default method's model."""
    wattbridge("simulate", "--gpu", SOURCE, "--gpu", TARGET, "-o", ".")
    wattbridge("encode", f"{SOURCE}.csv", "--gpu", SOURCE, "-o", "encoded.csv")
    encoded = pd.read_csv("encoded.csv").drop(columns="workload")
    regressor = xgboost.XGBRegressor(n_estimators=300, max_depth=5, learning_rate=0.05, n_jobs=1)
    regressor.fit(encoded.drop(columns="power_w"), encoded["power_w"]).save_model("trees.json")

    pd.read_csv(f"{TARGET}.csv").sample(100, random_state=0).to_csv("labels.csv", index=False)
    for name, how in (("gated", ["--base-model", "trees.json"]), ("physical", [])):
        wattbridge("train", f"{SOURCE}.csv", "--gpu", SOURCE, *how, "-o", "source.json")
        wattbridge(
            "adapt", "labels.csv", "--gpu", TARGET, "--from", "source.json", "-o", f"{name}.json"
        )
    return regressor.get_booster()


def write_dmon(path: str, table: pd.DataFrame, copies: int) -> None:
    lines = ["#Entity   " + "".join(f"{name:<13}" for name in DMON_NAMES.values()), "ID"]
    layout = "GPU {:<6}" + "".join(
        "{:<13.3f}" if name.endswith(("_active", "_occupancy")) else "{:<13.0f}"
        for name in DMON_NAMES
    )
    body = "".join(layout.format(i % 8, *row) + "\n" for i, row in enumerate(table.to_numpy()))
    with Path(path).open("w") as file:
        file.write("\n".join(lines) + "\n")
        for _ in range(copies):
            file.write(body)


def encode(booster: xgboost.Booster, table: pd.DataFrame) -> np.ndarray:
    model = json.loads(Path("gated.json").read_text())
    peaks = {entry["name"]: entry["peak"] for entry in model["inputs"]}
    columns = [
        np.minimum(table[name] / peaks[name], 1)
        if name in peaks
        else np.full(len(table), model["gpu"][name])
        for name in booster.feature_names or ()
    ]
    return np.stack(columns, axis=1, dtype=np.float32)


def pandas_and_xgboost(booster: xgboost.Booster, log: str) -> None:
    table = pd.read_csv(log, sep=r"\s+", skiprows=2, names=["entity", "device", *DMON_NAMES])
    table["predicted_w"] = booster.inplace_predict(encode(booster, table))
    table[["device", "predicted_w"]].to_csv("theirs.csv", index=False)


def report_in_memory(booster: xgboost.Booster, table: pd.DataFrame) -> None:
    table.to_csv("table.csv", index=False)
    features = encode(booster, table)
    peer_ns = 1e9 * best_seconds(lambda: booster.inplace_predict(features)) / len(table)
    print(f"XGBoost {xgboost.__version__} inplace_predict: {peer_ns:.0f} ns a row")
    for method in ("gated", "physical"):
        command = [str(BUILD / "bench/predict_speed"), f"{method}.json", "table.csv"]
        ours = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
        print(
            f"{method}, with intervals: {ours['batch_ns']:.0f} ns a row, "
            f"{peer_ns / ours['batch_ns']:.1f} times as fast; "
            f"one row alone {ours['single_ns'] / 1000:.1f} µs"
        )
        if method == "physical":
            for width, ns in ours["widths"].items():
                print(f"  with {width} code: {ns:.0f} ns a row, {peer_ns / ns:.1f} times as fast")


def report_from_log(booster: xgboost.Booster, table: pd.DataFrame) -> None:
    write_dmon("short.dmon", table, 1)
    write_dmon("long.dmon", table, 10)
    peer = best_seconds(lambda: pandas_and_xgboost(booster, "long.dmon"), runs=2)
    print(f"pandas {pd.__version__} and XGBoost, {10 * len(table):,} rows of dmon: {peer:.2f} s")
    for method in ("gated", "physical"):
        short, long = (
            min(cost_of("predict", f"{method}.json", log, "-o", "ours.csv") for _ in range(3))
            for log in ("short.dmon", "long.dmon")
        )
        print(
            f"{method}, log to disk: {long.seconds:.2f} s, {peer / long.seconds:.1f} times as fast; "
            f"ten times the rows take {long.seconds / short.seconds:.1f} times the time, "
            f"in {long.mebibytes:.0f} MiB against {short.mebibytes:.0f}"
        )


def report_fits(rows: int) -> None:
    def report(what: str, *arguments: object) -> None:
        cost = cost_of(*arguments, "--gpu", TARGET, "-o", f"fits/{arguments[0]}.out")
        print(f"{what}: {cost.seconds:.1f} s in {cost.mebibytes:.0f} MiB")

    def with_labels(share: float, table: pd.DataFrame) -> str:
        labelled = np.random.default_rng(0).random(len(table)) < share
        table.assign(power_w=table["power_w"].where(labelled)).to_csv("some.csv", index=False)
        return "some.csv"

    samples = f"fits/{TARGET}.csv"
    for size in (rows, 10 * rows):
        wattbridge("simulate", "--gpu", TARGET, "--samples", size, "-o", "fits")
        report(f"train, {size:,} rows", "train", samples)
    half = with_labels(0.5, pd.read_csv(samples))
    report(f"suggest -n 30, {10 * rows:,} rows, half labelled", "suggest", half, "-n", 30)
    tenth = with_labels(0.1, pd.read_csv(f"{TARGET}.csv"))
    report("adapt --from, 6,000 rows, a tenth labelled", "adapt", tenth, "--from", "source.json")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000, help="the long log has ten times this")
    parser.add_argument("--fits", action="store_true", help="time fits in place of predictions")
    arguments = parser.parse_args()
    rows = arguments.rows
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        booster = make_models()
        if arguments.fits:
            report_fits(rows)
            return
        table = pd.read_csv(f"{TARGET}.csv")[list(DMON_NAMES)].fillna(0)
        table = table.sample(rows, replace=True, random_state=0)
        report_in_memory(booster, table)
        report_from_log(booster, table)


if __name__ == "__main__":
    main()
