#!/usr/bin/env python3
"""What a base of one's own does for the default method, on the tasks of score.py with 30 labels.

    bench/own_base.py build/wattbridge [--labels chosen] [--split rows]

LightGBM and an MLP are fitted on the source GPU's encoded counters, and predict the target's. The
other two bases are simulated: noise, and the measured power with an error of 3%. Each goes to `adapt
--from SOURCE --base-column`. Cells are the MAPE, and in brackets the coverage of the 90% interval.
It needs lightgbm, pandas and scikit-learn.
"""

import argparse
import json
import random
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

import lightgbm
import numpy as np
import numpy.typing as npt
import pandas as pd
import score
from sklearn.compose import TransformedTargetRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

LABELS = 30
DESCRIPTORS = ["sm_count", "fp32_tflops", "bandwidth_gbs", "base_clock_mhz", "process_nm"]
BASES = ["No base", "LightGBM", "MLP", "Noise", "Truth within 3%"]
Array = npt.NDArray[np.float64]


def encoded(program: score.CommandLine, table: Path) -> pd.DataFrame:
    """Row for row, with peaks from a model that has seen no label."""
    blind = score.write(program.scratch / "blind.csv", score.keep_labels(score.read(table), set()))
    model = program.scratch / "peaks.json"
    program.run("adapt", blind, "--gpu", table.with_suffix(".json"), "-o", model)
    rows = pd.DataFrame(program.run("encode", blind, "--model", model))
    return rows.drop(columns=["workload", "power_w", *DESCRIPTORS], errors="ignore").astype(float)


def watts_of(table: Path) -> Array:
    return np.array([float(row["power_w"]) for row in score.read(table)])


def regressor_bases(program: score.CommandLine, source: Path, target: Path) -> dict[str, Array]:
    known, asked = encoded(program, source), encoded(program, target)
    shared = [name for name in known if name in asked]
    mlp = MLPRegressor(hidden_layer_sizes=(64, 64), early_stopping=True, random_state=0)
    regressors = {
        "LightGBM": lightgbm.LGBMRegressor(n_jobs=1, verbose=-1),
        "MLP": TransformedTargetRegressor(
            make_pipeline(StandardScaler(), mlp), transformer=StandardScaler()
        ),
    }
    return {
        name: regressor.fit(known[shared], watts_of(source)).predict(asked[shared])
        for name, regressor in regressors.items()
    }


def simulated_bases(watts: Array, seed: int) -> dict[str, Array]:
    generator = np.random.default_rng(seed)
    return {
        "Noise": generator.uniform(watts.min(), watts.max(), len(watts)),
        "Truth within 3%": watts * generator.normal(1, 0.03, len(watts)),
    }


def trial(
    program: score.CommandLine,
    target: Path,
    base: str,
    pool: list[score.Row],
    test: list[score.Row],
) -> Iterator[tuple[float, bool]]:
    """The error of each test row, and whether its interval holds it."""

    def shown(rows: list[score.Row], *hidden: str) -> list[score.Row]:
        return [
            {k: v for k, v in row.items() if k not in (*BASES, *hidden)}
            | ({"base_w": row[base]} if base in row else {})
            for row in rows
        ]

    model = program.scratch / "target.json"
    flags = ["--base-column", "base_w"] if base in pool[0] else []
    program.on_target("adapt", target, shown(pool), *flags, "-o", model)
    table = score.write(program.scratch / "test.csv", shown(test, "power_w", "workload"))
    for row, answer in zip(test, program.run("predict", model, table), strict=True):
        watts = float(row["power_w"])
        is_inside = float(answer["low_w"]) <= watts <= float(answer["high_w"])
        yield abs(float(answer["predicted_w"]) / watts - 1), is_inside


def measure(program: score.CommandLine, task: dict[str, str], args: argparse.Namespace) -> Array:
    """MAPE and coverage for each of BASES."""
    source, target = args.data / task["source"], args.data / task["target"]
    program.train(source)
    fitted = regressor_bases(program, source, target)
    results: dict[str, list[tuple[float, bool]]] = {base: [] for base in BASES}
    for seed in args.seeds:
        bases = fitted | simulated_bases(watts_of(target), seed)
        rows = [
            row | {name: f"{watts[i]:.3f}" for name, watts in bases.items()}
            for i, row in enumerate(score.read(target))
        ]
        folds = score.folds(rows, args.split == "programs", task.get("test_prefix"), seed)
        for fold, (pool, test) in enumerate(folds):
            chosen = random.Random(100 * seed + fold).sample(range(len(pool)), LABELS)
            if args.labels == "chosen":
                chosen = program.suggest(target, score.keep_labels(pool, set()), LABELS)
            labelled = score.keep_labels(pool, set(chosen))
            for base in BASES:
                results[base] += trial(program, target, base, labelled, test)
    return 100 * np.array(
        [list(map(statistics.fmean, zip(*results[b], strict=True))) for b in BASES]
    )


def show(name: str, figures: Array) -> None:
    cells = " | ".join(f"{mape:.1f} ({coverage:.0f})" for mape, coverage in figures)
    print(f"| {name} | {cells} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("binary")
    parser.add_argument("--data", type=Path, default=score.MEASURED)
    parser.add_argument("--labels", choices=["random", "chosen"], default="random")
    parser.add_argument("--split", choices=["programs", "rows"], default="programs")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2, 3, 4])
    args = parser.parse_args()
    print("| Task | " + " | ".join(BASES) + " |\n|---" + "|--:" * len(BASES) + "|")
    every = []
    with tempfile.TemporaryDirectory() as scratch:
        program = score.CommandLine(args.binary, None, Path(scratch))
        for name, task in json.loads((args.data / "tasks.json").read_text()).items():
            if args.split == "programs" or "test_prefix" not in task:
                every.append(measure(program, task, args))
                show(f"`{name}`", every[-1])
    show("Mean", np.mean(every, axis=0))


if __name__ == "__main__":
    main()
