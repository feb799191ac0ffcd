#!/usr/bin/env python3
"""How often the clock that `predict --max-power` chooses holds the cap, on the measured sweeps.

    bench/power_cap.py build/wattbridge [--confidence 0.5]

The cap is the table's median power. A quarter of the programs is held out at a time, and a model is
adapted on 12 random labels of the others. Each held-out workload that draws more than the cap at the
top clock is asked for its clock. That is rounded down to one of the sweep, where power was measured.
"""

import argparse
import random
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import score

CLOCK = "sm_clock_mhz"
LABELS = 12
# Each sweep, and the other GPU that ran the same programs.
SOURCES = {
    "dvfs/v100": "dvfs/rtx8000",
    "dvfs/rtx8000": "dvfs/v100",
    "spec/v100": "spec/a100",
    "spec/a100": "spec/v100",
}


@dataclass(frozen=True)
class Outcome:
    headroom: float  # The share of the cap that is left, which is negative above it.
    is_possible: bool  # Some clock of the sweep holds the cap.
    is_flagged: bool


def ask(
    program: score.CommandLine, test: list[score.Row], cap: float, flags: list[str]
) -> Iterator[Outcome]:
    sweeps: dict[str, dict[float, score.Row]] = defaultdict(dict)
    for row in test:
        sweeps[row["workload"]][float(row[CLOCK])] = row
    fastest = [sweep[max(sweep)] for sweep in sweeps.values()]
    over = [{**row, "power_w": ""} for row in fastest if float(row["power_w"]) > cap]
    if not over:
        return
    table = score.write(program.scratch / "test.csv", over)
    model = program.scratch / "target.json"
    for answer in program.run("predict", model, table, "--max-power", cap, *flags):
        watts = {clock: float(row["power_w"]) for clock, row in sweeps[answer["workload"]].items()}
        clock = max((c for c in watts if c <= float(answer[CLOCK])), default=min(watts))
        is_flagged = "over_power" in answer["flags"]
        yield Outcome(1 - watts[clock] / cap, min(watts.values()) <= cap, is_flagged)


def outcomes_of(
    program: score.CommandLine, table: Path, seeds: list[int], flags: list[str]
) -> Iterator[Outcome]:
    rows = score.read(table)
    cap = statistics.median(float(row["power_w"]) for row in rows)
    for seed in seeds:
        for fold, (pool, test) in enumerate(score.folds(rows, True, None, seed)):
            chosen = set(random.Random(100 * seed + fold).sample(range(len(pool)), LABELS))
            labelled = score.keep_labels(pool, chosen)
            program.on_target("adapt", table, labelled, "-o", program.scratch / "target.json")
            yield from ask(program, test, cap, flags)


def show(name: str, outcomes: list[Outcome]) -> None:
    def within(some: list[Outcome]) -> float:
        return statistics.fmean(outcome.headroom >= 0 for outcome in some)

    shares = [
        within(outcomes),
        statistics.fmean(outcome.is_possible for outcome in outcomes),
        within([outcome for outcome in outcomes if outcome.is_possible]),
        statistics.fmean(outcome.is_flagged for outcome in outcomes),
        within([outcome for outcome in outcomes if not outcome.is_flagged]),
        statistics.fmean(outcome.headroom for outcome in outcomes if outcome.headroom >= 0),
    ]
    print(f"| {name} | {len(outcomes)} | " + " | ".join(f"{100 * s:.0f}" for s in shares) + " |")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("binary")
    parser.add_argument("--data", type=Path, default=score.MEASURED)
    parser.add_argument("--confidence")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2, 3, 4])
    args = parser.parse_args()
    flags = ["--confidence", args.confidence] if args.confidence else []
    print(
        "| GPU | Questions | Within the cap | Possible | Within, of those | Flagged "
        "| Within, of the others | Headroom |\n|---" + "|--:" * 7 + "|"
    )
    every: list[Outcome] = []
    with tempfile.TemporaryDirectory() as scratch:
        program = score.CommandLine(args.binary, None, Path(scratch))
        for name, source in SOURCES.items():
            program.train(args.data / f"{source}.csv")
            outcomes = list(outcomes_of(program, args.data / f"{name}.csv", args.seeds, flags))
            show(f"`{name}`", outcomes)
            every += outcomes
    show("All", every)


if __name__ == "__main__":
    main()
