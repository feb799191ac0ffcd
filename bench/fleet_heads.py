#!/usr/bin/env python3
"""What a head for each board gains on measured logs, and what 10,000 heads cost.

    fleet_heads.py accuracy DATA     DATA holds logs/h100-llm
    fleet_heads.py load              on simulated boards

A board's bias is how far the sum of its predictions is above the sum of its readings, in percent.
Their spread is the largest less the smallest, and in brackets their standard deviation.
"""

import argparse
import csv
import gzip
import io
import json
import os
import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path


def run(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(done.stderr)
    return done.stdout


def write_rows(path: Path, rows: list[dict[str, str]]) -> Path:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def halves(log: Path) -> tuple[list[dict[str, str]], list[dict[str, str]]]:
    rows = list(csv.DictReader(io.StringIO(gzip.decompress(log.read_bytes()).decode())))
    middle = (float(rows[0]["timestamp"]) + float(rows[-1]["timestamp"])) / 2
    first = [row for row in rows if float(row["timestamp"]) <= middle]
    return first, [row for row in rows if float(row["timestamp"]) > middle]


def score(binary: Path, model: Path, boards: list[Path]) -> dict[str, float]:
    results = [json.loads(run(binary, "evaluate", model, log, "--json")) for log in boards]
    biases = [result["energy_bias_percent"] for result in results]
    return {
        "range": max(biases) - min(biases),
        "sd": statistics.stdev(biases),
        "mape": statistics.fmean(result["mape_percent"] for result in results),
        "coverage": statistics.fmean(result["coverage_percent"] for result in results),
    }


def accuracy(binary: Path, data: Path, without: list[str], folder: Path) -> None:
    print("| Run | Method | Plain `adapt` | Part's model | With heads | Ratio | MAPE | Coverage |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    flags = [f"--without={name}" for name in without]
    logs = sorted((data / "logs/h100-llm").iterdir())
    for method in ("physical", "gated"):
        for log in logs:
            first, second = halves(log)
            fitted = write_rows(folder / "first.csv", first)
            boards = [
                write_rows(folder / f"board{gpu}.csv", [r for r in second if r["gpu"] == gpu])
                for gpu in sorted({row["gpu"] for row in second})
            ]
            start: list[str | Path] = []
            if method == "gated":
                run(
                    binary, "train", fitted, *flags, "--method", "gated", "-o", folder / "base.json"
                )
                start = ["--from", folder / "base.json"]
            run(binary, "adapt", fitted, *flags, *start, "--per-device", "-o", folder / "fleet")
            run(binary, "adapt", fitted, *flags, *start, "-o", folder / "plain.json")
            plain = score(binary, folder / "plain.json", boards)
            part = score(binary, folder / "fleet/model.json", boards)
            own = score(binary, folder / "fleet", boards)
            print(
                f"| `{log.name.split('_')[0]}` | `{method}` "
                f"| {plain['range']:.2f} ({plain['sd']:.2f}) "
                f"| {part['range']:.2f} ({part['sd']:.2f}) | {own['range']:.2f} ({own['sd']:.2f}) "
                f"| {own['range'] / part['range']:.2f} ({own['sd'] / part['sd']:.2f}) "
                f"| {plain['mape']:.1f} to {own['mape']:.1f} | {own['coverage']:.0f} |",
                flush=True,
            )


def cost(*command: str | Path) -> str:
    """The least of three runs."""
    figures = []
    for _ in range(3):
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            raise SystemExit(f"{command} failed")
        cpu_s = usage.ru_utime + usage.ru_stime
        figures.append((cpu_s, time.perf_counter() - start, usage.ru_maxrss / 1024))
    cpu_s, wall_s, mib = map(min, zip(*figures, strict=True))
    return f"{cpu_s:.2f} | {wall_s:.2f} | {mib:.0f}"


def write_fleet(path: Path, sweep: list[dict[str, str]], boards: int, labels: int) -> Path:
    draws = random.Random(0)
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list({**sweep[0], "host": 0, "device": 0, "device_uuid": 0}))
        writer.writeheader()
        for board in range(boards):
            name = {"host": f"node{board // 8}", "device": board % 8}
            name["device_uuid"] = f"GPU-{board:08x}-0000-0000-0000-000000000000"
            gain = draws.gauss(1, 0.02)
            for row in draws.sample(sweep, labels):
                writer.writerow(row | name | {"power_w": f"{gain * float(row['power_w']):.2f}"})
    return path


def load(binary: Path, boards: int, folder: Path) -> None:
    run(binary, "simulate", "--gpu", "a100-pcie-40gb", "-o", folder / "simulated")
    sweep = list(csv.DictReader((folder / "simulated/a100-pcie-40gb.csv").open()))
    fleet = folder / "fleet"
    start = time.perf_counter()
    labels = write_fleet(folder / "labels.csv", sweep, boards, 6)
    run(binary, "adapt", labels, "--gpu", "a100-pcie-40gb", "--per-device", "-o", fleet)
    sizes = [head.stat().st_size for head in (fleet / "heads").iterdir()]
    print(f"Fitted and wrote {len(sizes):,} heads in {time.perf_counter() - start:.0f} s.")
    print(f"The largest has {max(sizes)} bytes.\n")

    one = write_fleet(folder / "one.csv", sweep, 1, 1)
    every = write_fleet(folder / "every.csv", sweep, boards, 1)
    print("| `predict` | CPU seconds | Seconds | Peak MiB |\n|---|--:|--:|--:|")
    for name, model, rows in [
        ("One row, with the part's model alone", fleet / "model.json", one),
        ("One row, with every head loaded", fleet, one),
        ("A row of every board", fleet, every),
    ]:
        print(f"| {name} | {cost(binary, 'predict', model, rows)} |")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--binary", type=Path, default=Path("build/wattbridge"))
    commands = parser.add_subparsers(dest="command", required=True)
    measured = commands.add_parser("accuracy")
    measured.add_argument("data", type=Path, metavar="DATA")
    measured.add_argument("--without", action="append", default=[], metavar="COUNTER")
    commands.add_parser("load").add_argument("--boards", type=int, default=10_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.command == "accuracy":
            accuracy(arguments.binary, arguments.data, arguments.without, Path(folder))
        else:
            load(arguments.binary, arguments.boards, Path(folder))


if __name__ == "__main__":
    main()
