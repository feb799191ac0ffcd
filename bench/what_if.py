#!/usr/bin/env python3
"""The error of `predict --set sm_clock_mhz` on the measured clock sweeps.

    bench/what_if.py build/wattbridge

A quarter of the programs is held out at a time. Each of their rows is asked about every other
clock of the sweep, and the answer is compared with what was measured there.
"""

import argparse
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import score

# `micro` repeats one set of counters at every clock, so it cannot show how they shift.
SWEEPS = ("dvfs/v100", "dvfs/rtx8000", "spec/v100", "spec/a100")
CLOCK = "sm_clock_mhz"
MOST_CLOCKS = 10


class Sweep:
    """One fold: a model, and the held-out rows by clock and workload."""

    def __init__(
        self, program: score.CommandLine, test: list[score.Row], clocks: list[str]
    ) -> None:
        self.program, self.clocks = program, clocks
        self.rows = [row for row in test if row[CLOCK] in clocks]
        self.watts = {(row["workload"], row[CLOCK]): float(row["power_w"]) for row in test}

    def predict(self, rows: list[score.Row], *more: object) -> list[score.Row]:
        table = score.write(self.program.scratch / "test.csv", rows)
        return self.program.run("predict", self.program.scratch / "model.json", table, *more)

    def figures(self) -> Iterator[tuple[str, float]]:
        for clock in self.clocks:
            known = [row for row in self.rows if (row["workload"], clock) in self.watts]
            others = [row for row in known if row[CLOCK] != clock]
            questions = {
                "measured there": self.predict([row for row in known if row[CLOCK] == clock]),
                "clock alone": self.predict([{**row, CLOCK: clock} for row in others]),
                "--set": self.predict(others, "--set", f"{CLOCK}={clock}"),
            }
            for name, answers in questions.items():
                for answer in answers:
                    watts = self.watts[answer["workload"], clock]
                    yield name, abs(float(answer["predicted_w"]) / watts - 1)
                    if name == "--set":
                        yield "coverage", float(answer["low_w"]) <= watts <= float(answer["high_w"])


def measure(program: score.CommandLine, table: Path, one_clock: bool) -> dict[str, float]:
    rows = score.read(table)
    every = sorted({row[CLOCK] for row in rows}, key=float, reverse=True)
    clocks = every[:: max(1, round(len(every) / MOST_CLOCKS))]
    results = defaultdict(list)
    for pool, test in score.folds(rows, True, None, 0):
        labelled = [row for row in pool if not one_clock or row[CLOCK] == clocks[0]]
        samples = score.write(program.scratch / "pool.csv", labelled)
        model = program.scratch / "model.json"
        program.run("train", samples, "--gpu", table.with_suffix(".json"), "-o", model)
        sweep = Sweep(program, test, clocks)
        for name, value in sweep.figures():
            results[name].append(value)
    return {name: 100 * statistics.fmean(values) for name, values in results.items() if values}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("binary")
    parser.add_argument("--data", type=Path, default=score.MEASURED)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        program = score.CommandLine(args.binary, None, Path(scratch))
        for one_clock in (False, True):
            print("Labels at", "the top clock only" if one_clock else "every clock")
            for name in SWEEPS:
                figures = measure(program, args.data / f"{name}.csv", one_clock)
                print(f"  {name:14}" + "  ".join(f"{k} {v:5.1f}" for k, v in figures.items()))


if __name__ == "__main__":
    main()
