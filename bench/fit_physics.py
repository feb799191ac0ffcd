#!/usr/bin/env python3
"""Fit the constants of a board, and the widths of the forecast's and the prior's intervals.

    bench/fit_physics.py build [--data data] [--held-out DIR]

It uses only the sets that state a licence, and writes src/model/board/fitted_constants.cpp. The
constants are fitted again without the chips at the ends of each question, and the errors there set
the widths. --held-out keeps such fits in DIR for the scoring scripts. Needs numpy.

The prior's width depends on the built-in prior, so after fit_prior.py, build and run this again.
"""

import argparse
import json
import math
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import numpy.typing as npt
import prior_width
import score
from physics_cases import Array, Case, Probe, all_cases

Mask = npt.NDArray[np.bool_]
ROOT = Path(__file__).resolve().parent.parent
Z_90 = 1.645

# The counters of this table skip the samples in which the GPU was idle, so they hide its host's time.
HIDES_HOST, HIDDEN_SHARE = "timed/spec/a100", (0.2, 0.15)

# Where each constant starts, and how far the fit may take it at the cost of one standard deviation:
# in its logarithm, or in the constant itself for those that may be 0.
POSITIVE = {
    "voltage_knee": (0.75, 0.1), "floor_slope": (0.2, 0.7), "steep_slope": (2.2, 0.4),
    "board_share": (0.06, 0.4), "leakage_share": (0.03, 0.4), "clock_tree_share": (0.04, 0.4),
    "hbm_pj": (7, 0.3), "gddr_pj": (20, 0.3), "memory_standby": (0.33, 0.4),
    "stall_share": (0.2, 0.6), "saturated_memory": (0.88, 0.05), "sm_time_of_a_copy": (0.6, 0.15),
    "usual_memory_time": (0.35, 0.5), "kernel_norm": (3, 0.3), "host_norm": (2, 0.3),
    "always_busy_share": (0.8, 0.3), "corner_width": (0.4, 0.5), "usual_excess": (0.2, 0.5),
}  # fmt: skip
SIGNED = {
    "idle_tdp_power": (0.7, 0.3), "memory_process_power": (0.5, 0.3), "balance_power": (1, 0.3),
}  # fmt: skip
OF_MOVES = {
    "fp32_power": (0.25, 0.2), "tensor_power": (0.25, 0.2),
    "process_power": (0.5, 0.4), "tdp_power": (0.5, 0.4), "speed_power": (0.5, 0.4),
}  # fmt: skip
GENERATION = {
    "knee": 0.04,
    "sm_reach": 0.06,
    "tensor_reach": 0.15,
    "memory_reach": 0.08,
    "energy": 0.15,
    "idle": 0.25,
}
# AMD's generations may differ this many times as much, so that they do not bend the other constants.
OTHER_MAKER = 5
# Where each width starts, and the question whose coverage scales it.
WIDTHS = {
    "repeat_power_sd": (0.015, ""), "repeat_time_sd": (0.015, ""), "host_time_sd": (0.05, ""),
    "clock_power_sd": (0.1, "clock power"), "uncounted_power_sd": (0.07, "clock power"),
    "clock_time_sd": (0.2, "clock time"), "uncounted_time_sd": (0.1, "clock time"),
    "unknown_busy_time_sd": (0.15, "clock time"), "assumed_clock_sd": (0.5, ""),
    "limit_power_sd": (0.05, "limit power"), "limit_time_sd": (0.3, "limit time"),
    "part_power_sd": (0.25, "move power"), "maker_power_sd": (0.6, ""),
    "part_time_sd": (0.25, "move time"), "part_speed_sd": (0.15, "move time"),
}  # fmt: skip
STRUCTURE = [
    f"{change}_{figure}"
    for change in ("setting", "part")
    for figure in ("correlation", "shared_power", "shared_time")
]
# A miss of this size in each kind of question counts as one standard deviation, and larger ones for
# less than their square. One table's misses together count as this many independent ones.
USUAL_MISS = {"clock": 0.06, "limit": 0.05, "move": 0.1, "idle": 0.2}
TABLE_WEIGHT = {"clock": 4, "limit": 4, "move": 12, "idle": 2}


class Problem:
    """The parameters are the hidden share and then the constants, each as its distance from where it
    starts, in standard deviations."""

    def __init__(self, probe: Probe, cases: list[Case]) -> None:
        self.probe, self.cases = probe, cases
        self.generations = sorted(set(probe.generations))
        self.size = 1 + len(POSITIVE | SIGNED | OF_MOVES) + len(GENERATION) * len(self.generations)
        of_moves = [name in OF_MOVES for name in POSITIVE | SIGNED | OF_MOVES]
        self.of_moves = np.array(
            [False, *of_moves]
            + [key not in ("knee", "idle") for key in GENERATION] * len(self.generations)
        )
        self.questions = np.array([each.question for each in cases])
        self.truth = np.array([each.truth for each in cases])
        self.kinds = np.array([each.kind for each in cases])
        self.usual = np.array([[USUAL_MISS[each.kind]] for each in cases])
        # Each kind of question counts the same for each GPU that it ends on.
        keys = [(each.kind, each.target.name) for each in cases]
        self.groups = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
        counts = np.bincount(self.groups)[self.groups]
        self.weights = (
            np.isfinite(self.truth)
            * ([TABLE_WEIGHT[kind] for kind in self.kinds] / counts)[:, None]
        )
        self.hides_host = np.array([each.source.name == HIDES_HOST for each in cases])

    def without(self, chips: set[str]) -> Mask:
        return np.array([chips.isdisjoint(each.chips) for each in self.cases])

    def constants(self, x: Array, rest: dict[str, float]) -> dict[str, object]:
        steps = iter(x[1:].tolist())
        found = {name: start * math.exp(sd * next(steps)) for name, (start, sd) in POSITIVE.items()}
        found |= {
            name: start + sd * next(steps) for name, (start, sd) in (SIGNED | OF_MOVES).items()
        }
        found |= dict.fromkeys([*WIDTHS, *STRUCTURE, "source_narrowing"], 0.0) | rest
        generations = {
            name: {
                key: sd * next(steps) * (OTHER_MAKER if "DNA" in name else 1)
                for key, sd in GENERATION.items()
            }
            for name in self.generations
        }
        return {**found, "generations": generations}

    def misses(self, x: Array, rows: Mask, hidden: float = 0) -> Array:
        answers = self.probe.answers(self.constants(x, {}), self.questions[rows])
        answers[:, 1] = np.log1p(np.expm1(answers[:, 1]) * (1 - hidden * self.hides_host[rows]))
        return np.nan_to_num(self.truth[rows] - answers[:, :2])

    def fit(self, x: Array, kept: Mask, rounds: int) -> Array:
        """Moves say little of one board and much of the labs, so they get only their own constants."""
        moves = self.kinds == "move"
        x = self.descend(x, ~self.of_moves, kept & ~moves, rounds)
        return self.descend(x, self.of_moves, kept & moves, rounds)

    def descend(self, x: Array, free: Mask, rows: Mask, rounds: int) -> Array:
        """Gauss-Newton steps on a loss that grows as the size of a large miss, not as its square."""
        weights, usual, ways = self.weights[rows], self.usual[rows], np.eye(self.size)[free]

        def sizes_at(at: Array) -> Array:
            return self.misses(at, rows, HIDDEN_SHARE[0] + HIDDEN_SHARE[1] * at[0]) / usual

        def loss(at: Array, sizes: Array) -> float:
            return float((weights * np.hypot(1, 2 * sizes)).sum() + at @ at)

        sizes, nudge = sizes_at(x), 0.03
        for _ in range(rounds):
            slopes = (
                np.column_stack([(sizes - sizes_at(x + nudge * way)).ravel() for way in ways])
                / nudge
            )
            for _ in range(6):
                trust = (2 * weights / np.hypot(1, 2 * sizes)).ravel()
                curvature = slopes.T @ (trust[:, None] * slopes) + np.eye(len(ways))
                step = (
                    np.linalg.solve(curvature, slopes.T @ (trust * sizes.ravel()) - x[free]) @ ways
                )
                for trial in (x + step, x + step / 3):
                    if loss(trial, found := sizes_at(trial)) < loss(x, sizes):
                        x, sizes = trial, found
                        break
                else:
                    break
        return x


class Widths:
    """The variance of a miss is a sum of terms, each a width squared times what the probe gives."""

    def __init__(self, problem: Problem, x: Array) -> None:
        def variances(widths: dict[str, float]) -> Array:
            return (
                problem.probe.answers(problem.constants(x, widths), problem.questions)[:, 2:] ** 2
            )

        self.problem, self.fixed = problem, variances({})
        self.terms = np.stack([variances({name: 1}) - self.fixed for name in WIDTHS], axis=-1)

    def sds(self, widths: Array) -> Array:
        return np.asarray(np.sqrt(self.fixed + self.terms @ widths**2))

    def fit(self, misses: Array, kept: Mask) -> dict[str, float]:
        weights = self.problem.weights * kept[:, None]
        start = np.array([width for width, _ in WIDTHS.values()])
        widths = start.copy()
        for _ in range(60):  # The likeliest under Student's t with 4 degrees of freedom.
            variances = self.sds(widths) ** 2
            shares = weights[:, :, None] * self.terms * widths**2 / variances[:, :, None]
            seen = 5 * misses**2 / (3 * variances + misses**2)
            ratio = ((shares * seen[:, :, None]).sum((0, 1)) + (start / widths) ** 2) / (
                shares.sum((0, 1)) + 1
            )
            widths *= np.sqrt(ratio)
        for question in sorted({question for _, question in WIDTHS.values()} - {""}):
            own = np.array([each == question for _, each in WIDTHS.values()])
            widths[own] *= self.covering_scale(question, widths, own, misses, weights)
        return dict(zip(WIDTHS, widths.tolist(), strict=True)) | self.structure(
            misses / self.sds(widths), weights
        )

    def covering_scale(
        self, question: str, widths: Array, own: Mask, misses: Array, weights: Array
    ) -> float:
        """So that 90% of the misses are covered on the mean table, with room for how few there are."""
        kind, output = question.split()
        column = ("power", "time").index(output)
        weight = weights[:, column] * (self.problem.kinds == kind)
        if not weight.any():
            return 1.5
        for scale in np.arange(0.7, 3, 0.02):
            sds = self.sds(widths * np.where(own, scale, 1))[:, column]
            if weight @ (abs(misses[:, column]) <= Z_90 * sds) >= 0.9 * weight.sum():
                break
        names = {each.target.name for each, w in zip(self.problem.cases, weight, strict=True) if w}
        # The moves of one family share their lab and their chips, so they count once.
        count = len({name.rpartition("/")[0] for name in names} if kind == "move" else names)
        return float(scale * math.sqrt(1 + 1 / count))

    def structure(self, sizes: Array, weights: Array) -> dict[str, float]:
        """How the misses go together, each in its own standard deviations."""
        sizes, problem = sizes.clip(-3, 3), self.problem
        keys = [(each.kind, each.source.name, each.target.name) for each in problem.cases]
        tables = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
        sums = np.column_stack([np.bincount(tables, own) for own in sizes.T])
        means = (sums / np.bincount(tables)[:, None])[tables]
        found = {}
        for name, kinds in (("setting", ("clock", "limit")), ("part", ("move",))):
            own = weights * np.isin(problem.kinds, kinds)[:, None]
            moments = sizes.T @ (own.min(axis=1)[:, None] * sizes)
            found[f"{name}_correlation"] = moments[0, 1] / math.sqrt(moments[0, 0] * moments[1, 1])
            shared = (own * means**2).sum(axis=0) / (own * sizes**2).sum(axis=0)
            found |= {f"{name}_shared_power": shared[0], f"{name}_shared_time": shared[1]}
        return found


def report(problem: Problem, fitted: Array, held_out: Array, sds: Array) -> None:
    print(
        "Power / time, in percent: MAPE in the fit, MAPE with the chip left out, and its coverage"
    )
    for group in np.unique(problem.groups):
        rows = problem.groups == group
        known = problem.weights[rows].any(axis=0)
        figures = [
            abs(np.expm1(-fitted[rows])),
            abs(np.expm1(-held_out[rows])),
            abs(held_out[rows]) <= Z_90 * sds[rows],
        ]
        cells = [
            " / ".join(
                f"{100 * value:4.1f}" if ok else "    "
                for value, ok in zip(each.mean(axis=0), known, strict=True)
            )
            for each in figures
        ]
        first = problem.cases[int(rows.argmax())]
        print(f"{first.kind:7}{first.target.name:32}" + "     ".join(cells))


def scored_pairs(data: Path, chips: list[str]) -> Iterator[tuple[str, ...]]:
    """The chips at the two ends of each move that score_forecast.py asks about."""
    for folder in (data / "timed", data / "modern"):
        for tables in json.loads((folder / "tasks.json").read_text())["move"]:
            both = {score.chip_of((folder / table).with_suffix(".json")) for table in tables}
            yield tuple(sorted(both.intersection(chips)))


def as_json(constants: dict[str, object]) -> str:
    """Rounded, with a line for each constant and each generation."""
    text = json.dumps(
        json.loads(json.dumps(constants), parse_float=lambda s: round(float(s), 3) + 0.0), indent=1
    )
    return re.sub(r"\n {3}|\n {2}(?=})", " ", text)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("build", type=Path)
    parser.add_argument(
        "--data", type=Path, default=ROOT / "data", help="holds measured, timed and modern"
    )
    parser.add_argument(
        "--output", type=Path, default=ROOT / "src/model/board/fitted_constants.cpp"
    )
    parser.add_argument("--held-out", type=Path, metavar="DIR")
    args = parser.parse_args()
    if not (args.data / "modern").is_dir():
        sys.exit(f"{args.data} lacks modern/; see docs/how-it-works/data.md")
    probe = Probe(args.build)
    problem = Problem(probe, all_cases(args.data, args.build, probe))
    everything = np.ones(len(problem.cases), bool)
    x = problem.fit(np.zeros(problem.size), everything, 4)

    chips = sorted({each.target.chip for each in problem.cases} - {""})
    fits: dict[tuple[str, ...], Array] = {(): x}

    def fit_without(left_out: tuple[str, ...]) -> Array:
        if left_out not in fits:
            start = fit_without(left_out[:-1])
            fits[left_out] = problem.fit(start, problem.without(set(left_out)), 1)
        return fits[left_out]

    ends = [each.chips for each in problem.cases]
    held_out = np.zeros_like(problem.truth)
    for left_out in sorted(set(ends)):
        rows = np.array([own == left_out for own in ends])
        held_out[rows] = problem.misses(fit_without(left_out), rows)
    widths = Widths(problem, x)
    errors = widths.fit(held_out, everything)
    report(
        problem,
        problem.misses(x, everything),
        held_out,
        widths.sds(np.array([errors[name] for name in WIDTHS])),
    )

    def constants_without(*left_out: str) -> dict[str, object]:
        own_widths = widths.fit(held_out, problem.without(set(left_out)))
        names = {
            json.loads(datasheet.read_text())["name"]
            for datasheet in args.data.glob("*/*/*.json")
            if score.chip_of(datasheet) in left_out
        }
        return problem.constants(fit_without(left_out), own_widths) | {"left_out": sorted(names)}

    coverages = prior_width.coverages(args.build / "wattbridge", args.data, constants_without)
    errors["source_narrowing"] = prior_width.narrowing(coverages)
    args.output.write_text(
        "// Written by bench/fit_physics.py from public measurements, whose authors and licences are in\n"
        '// NOTICE.\n\n#include "model/board/constants.hpp"\n\nnamespace wattbridge {\n\n'
        f'std::string_view built_in_constants() {{\n  return R"({as_json(problem.constants(x, errors))})";\n}}\n\n'
        "}  // namespace wattbridge\n"
    )
    if args.held_out:
        args.held_out.mkdir(parents=True, exist_ok=True)
        for left_out in sorted(
            {*((chip,) for chip in score.CHIPS), *scored_pairs(args.data, chips)}
        ):
            constants = constants_without(*left_out)
            constants["source_narrowing"] = prior_width.narrowing(coverages, left_out)
            (args.held_out / f"{'+'.join(left_out)}.json").write_text(as_json(constants))


if __name__ == "__main__":
    main()
