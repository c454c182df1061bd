"""Times several machines, and fits to them the formulas by which runs estimate area and time.

It writes harness/report/fitted.h, and prints the errors that docs/sweeps.md states.
"""

import math
import sys
from collections.abc import Sequence
from typing import Any

from rtl_tools import ROOT, exit_by, print_table

from .machine import SETTINGS, array_of
from .timing import measure, new_timing_parser, timing_folder

HEADER = ROOT / "harness/report/fitted.h"
# In the order of SETTINGS.
MACHINES = (
    (2, 2, 2, 16, 8, 1, 4, 1),
    (4, 4, 4, 16, 256, 4, 32, 1),
    (16, 16, 16, 1024, 512, 16, 32, 1),
)
# Each quantity is a sum of these products, each with a coefficient that is not negative.
TERMS = {
    "array": ["", "rows cols", "weight_ports line_bytes"],
    "vector": ["", "lanes"],
    "memory": ["cols", "banks line_bytes"],
    "dma": ["", "bus_bytes", "line_bytes"],
    "control": ["", "log_pes"],
    "buffer_bits": ["", "lanes"],
    "path_ns": ["", "log_pes"],
}
UNITS = ("array", "vector", "memory", "dma", "control")
ROUNDS = 20_000

Values = dict[str, float]
Model = dict[str, list[float]]  # the coefficients of TERMS


def factors_of(machine: dict[str, int]) -> Values:
    """As estimate.c has them."""
    rows, cols = machine["rows"], machine["cols"]
    line_bytes = 1 << (max(rows, cols) - 1).bit_length()
    return {**machine, "line_bytes": line_bytes, "log_pes": math.log2(rows * cols)}


def products(quantity: str, machine: dict[str, int]) -> list[float]:
    factors = factors_of(machine)
    return [math.prod(factors[name] for name in term.split()) for term in TERMS[quantity]]


def measured(result: dict[str, Any]) -> Values:
    areas = {unit: result["units"][unit]["area"] / 1e6 for unit in UNITS}
    buffer_bits = result["total"]["memory_bits"] - result["units"]["memory"]["memory_bits"]
    return {**areas, "buffer_bits": buffer_bits, "path_ns": result["path"]["ns"]}


def solve(rows: Sequence[Sequence[float]], targets: Sequence[float]) -> list[float]:
    """Least squares of the relative error, by coordinate descent, with no coefficient below 0."""
    scaled = [[value / target for value in row] for row, target in zip(rows, targets, strict=True)]
    columns = list(zip(*scaled, strict=True))
    coefficients, residuals = [0.0] * len(columns), [1.0] * len(rows)
    for _ in range(ROUNDS):
        for index, column in enumerate(columns):
            step = max(dot(column, residuals) / dot(column, column), -coefficients[index])
            coefficients[index] += step
            residuals = [left - step * value for left, value in zip(residuals, column, strict=True)]
    return coefficients


def dot(left: Sequence[float], right: Sequence[float]) -> float:
    return sum(a * b for a, b in zip(left, right, strict=True))


def fit(results: Sequence[dict[str, Any]]) -> Model:
    return {
        quantity: solve(
            [products(quantity, result["machine"]) for result in results],
            [measured(result)[quantity] for result in results],
        )
        for quantity in TERMS
    }


def errors(model: Model, result: dict[str, Any]) -> list[str]:
    """Of the logic's area and the path."""
    actual = measured(result)
    fitted = {name: dot(model[name], products(name, result["machine"])) for name in TERMS}
    return [
        f"{sum(fitted[name] for name in names) / sum(actual[name] for name in names) - 1:+.1%}"
        for names in (UNITS, ["path_ns"])
    ]


def header(model: Model) -> str:
    def formula(quantity: str) -> str:
        return "\n        + ".join(
            " * ".join([f"{coefficient:.5g}", *(f"f->{name}" for name in term.split())])
            for coefficient, term in zip(model[quantity], TERMS[quantity], strict=True)
            if coefficient > 1e-9
        )

    lines = [
        "// Written by `make fit-estimates`. Do not edit.",
        "#ifndef SY_HARNESS_REPORT_FITTED_H\n#define SY_HARNESS_REPORT_FITTED_H\n",
        "// clang-format off",
        "typedef struct {\n  double rows, cols, banks, lanes, bus_bytes, weight_ports;",
        "  double line_bytes, log_pes;\n} sy_fit_factors;\n",
        f"typedef struct {{\n  double {', '.join(UNITS)};  // each unit's cells, in mm2",
        "  double buffer_bits;  // in deep memories other than the SRAM and the accumulators",
        "  double path_ns;\n} sy_fitted;\n",
        "static inline sy_fitted sy_fitted_at(const sy_fit_factors *f) {\n  return (sy_fitted){",
        *(f"    .{quantity} = {formula(quantity)}," for quantity in TERMS),
        "  };\n}\n// clang-format on\n\n#endif\n",
    ]
    return "\n".join(lines)


def main() -> bool:
    arguments = new_timing_parser(__doc__).parse_args()
    results = []
    for values in MACHINES:
        machine = dict(zip(SETTINGS, values, strict=True))
        print(f"Timing {machine}", file=sys.stderr)
        results.append(measure(arguments, machine, timing_folder(arguments, machine)))
    model = fit(results)
    HEADER.write_text(header(model), encoding="utf-8")
    rows = []
    for result in results:
        without = fit([other for other in results if other is not result])
        rows.append([array_of(result["machine"]), *errors(model, result), *errors(without, result)])
    print_table([["error at", "logic", "path", "left out: logic", "path"], *rows])
    return True


if __name__ == "__main__":
    exit_by("fit-estimates", main)
