#!/usr/bin/env python3
"""Reading speed on one core, as a ratio to pandas and Arrow on the same files in the same run.

The logs are synthetic: eight GPUs with random counters. Times are CPU seconds, the best of a few.
Needs pandas, pyarrow and build/bench/read_rows.
"""

import argparse
import importlib
import random
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

RATIOS = {
    "GRACT": "gr_active",
    "SMACT": "sm_active",
    "SMOCC": "sm_occupancy",
    "TENSO": "tensor_active",
    "DRAMA": "dram_active",
    "FP64A": "fp64_active",
    "FP32A": "fp32_active",
    "FP16A": "fp16_active",
}
OTHERS = {
    "PCITX": "pcie_tx_bytes",
    "PCIRX": "pcie_rx_bytes",
    "GPUTL": "gpu_util",
    "MCUTL": "mem_util",
    "SMCLK": "sm_clock_mhz",
    "TMPTR": "gpu_temp_c",
    "POWER": "power_w",
}
GPUS = 8
BLOCK_SAMPLES = 1400


def random_cells(rng: random.Random) -> list[str]:
    cells = [f"{rng.uniform(0.001, 1):.3f}" for _ in RATIOS]
    whole = [10 ** rng.uniform(5, 10), 10 ** rng.uniform(5, 10), rng.uniform(0, 100)]
    whole += [rng.uniform(0, 100), rng.uniform(210, 1410), rng.uniform(30, 80)]
    return cells + [f"{value:.0f}" for value in whole] + [f"{rng.uniform(50, 400):.3f}"]


def dmon_lines(rows: list[list[str]], samples: int) -> Iterator[str]:
    names = [*RATIOS, *OTHERS]
    widths = [28 if name.startswith("PCI") else 13 for name in names]

    def line(first: str, cells: list[str]) -> str:
        return first.ljust(10) + "".join(map(str.ljust, cells, widths)) + "\n"

    header = line("#Entity", names) + line("ID", [""] * (len(names) - 1) + ["W"])
    lines = [line(f"GPU {i % GPUS}", cells) for i, cells in enumerate(rows)]
    for sample in range(samples):
        start = sample % BLOCK_SAMPLES * GPUS
        yield (header if sample % 14 == 0 else "") + "".join(lines[start : start + GPUS])


def csv_lines(rows: list[list[str]], samples: int) -> Iterator[str]:
    yield ",".join(["timestamp", "device", *RATIOS.values(), *OTHERS.values()]) + "\n"
    lines = [f",{i % GPUS},{','.join(cells)}\n" for i, cells in enumerate(rows)]
    for sample in range(samples):
        second = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(1_770_000_000 + sample // 10))
        start = sample % BLOCK_SAMPLES * GPUS
        yield "".join(f"{second}.{sample % 10}00Z{line}" for line in lines[start : start + GPUS])


def pandas_rows(path: Path) -> int:
    """With the C engine, in one pass. The rows of units come in too, and are then left out."""
    names = ["entity", "device", *RATIOS, *OTHERS]
    pandas = importlib.import_module("pandas")
    table = pandas.read_csv(path, sep=r"\s+", names=names, comment="#", na_values=["W"])
    return int((table["entity"] == "GPU").sum())


def arrow_rows(path: Path) -> int:
    csv = importlib.import_module("pyarrow.csv")
    return int(csv.read_csv(path, csv.ReadOptions(use_threads=False)).num_rows)


def compare(name: str, path: Path, peer: Callable[[Path], int], reader: Path, repeats: int) -> None:
    ours = theirs = float("inf")
    for _ in range(repeats):
        printed = subprocess.run([reader, path], check=True, capture_output=True, text=True)
        rows, seconds = printed.stdout.split()
        ours = min(ours, float(seconds))
        start = time.process_time()
        peer_rows = peer(path)
        theirs = min(theirs, time.process_time() - start)
        if peer_rows != int(rows):
            raise SystemExit(f"{name}: wattbridge read {rows} rows, and the peer {peer_rows}")
    megabytes = path.stat().st_size / 1e6
    print(
        f"{name}: {megabytes:.0f} MB, wattbridge {megabytes / ours:.0f} MB/s, "
        f"peer {megabytes / theirs:.0f} MB/s, ratio {theirs / ours:.1f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reader", type=Path, default=Path("build/bench/read_rows"))
    parser.add_argument("--rows", type=int, default=400_000)
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="write the logs here")
    arguments = parser.parse_args()
    rng = random.Random(0)
    rows = [random_cells(rng) for _ in range(BLOCK_SAMPLES * GPUS)]
    with tempfile.TemporaryDirectory() as temporary:
        for name, file, lines, peer in [
            ("dcgmi dmon against pandas", "log.dmon", dmon_lines, pandas_rows),
            ("CSV against Arrow", "log.csv", csv_lines, arrow_rows),
        ]:
            path = (arguments.keep or Path(temporary)) / file
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("w") as log:
                log.writelines(lines(rows, arguments.rows // GPUS))
            compare(name, path, peer, arguments.reader, arguments.repeats)


if __name__ == "__main__":
    main()
