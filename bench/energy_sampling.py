#!/usr/bin/env python3
"""How far `wattbridge energy` is off when it has only a power reading every 30 s.

    energy_sampling.py path/to/wattbridge LOG...

Each log must have timestamps, power and an energy counter, which gives the truth. It is thinned
from several starting points.
"""

import csv
import io
import json
import statistics
import subprocess
import sys
from collections.abc import Iterator
from datetime import datetime
from typing import Any

STEP_S = 30
Row = dict[str, str]


def thinned(rows: list[Row], offset_s: float) -> list[Row]:
    times = [datetime.fromisoformat(row["timestamp"].rstrip("Z")).timestamp() for row in rows]
    due: dict[str, float] = {}
    kept = []
    for time, row in zip(times, rows, strict=True):
        if time >= due.setdefault(row["device"], times[0] + offset_s):
            due[row["device"]] += STEP_S
            kept.append(row)
    return kept


def energy(binary: str, rows: list[Row], source: str) -> list[dict[str, Any]]:
    columns = ["timestamp", "device", source]
    table = "\n".join([",".join(columns), *(",".join(row[c] for c in columns) for row in rows)])
    output = subprocess.check_output([binary, "energy", "-", "--json"], input=table, text=True)
    return json.loads(output)["groups"]


def trials(binary: str, log: str) -> Iterator[tuple[float, bool]]:
    """The error in percent, and whether the interval holds the truth."""
    table = subprocess.check_output([binary, "convert", log], text=True, stderr=subprocess.DEVNULL)
    rows = list(csv.DictReader(io.StringIO(table)))
    for offset_s in range(0, STEP_S, 2):
        kept = thinned(rows, offset_s)
        pairs = zip(energy(binary, kept, "energy_j"), energy(binary, kept, "power_w"), strict=True)
        for counted, sampled in pairs:
            truth = counted["energy_j"]
            error = 100 * abs(sampled["energy_j"] / truth - 1)
            yield error, sampled["low_j"] <= truth <= sampled["high_j"]


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    for log in sys.argv[2:]:
        errors, covered = zip(*trials(sys.argv[1], log), strict=True)
        print(
            f"{log}: mean error {statistics.fmean(errors):.1f}%, largest {max(errors):.1f}%; "
            f"the 90% interval covers {statistics.fmean(covered):.0%} of {len(errors)}"
        )


if __name__ == "__main__":
    main()
