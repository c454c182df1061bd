"""Sets array_cycles and the SRAM's accesses beside SCALE-Sim 3's, in each dataflow.

It fails unless the formulas of docs/scale-sim.md give every figure of both.
"""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import bench_scalesim
from bench_scalesim import Shape
from rtl_tools import ROOT, ToolError, exit_by, print_table, read_json, run_logged

R, C = 12, 14  # unequal, so that a formula cannot confuse them
SHAPES: list[Shape] = [
    *[(1, 1, 1), (5, 3, 7), (12, 14, 12), (14, 12, 12), (13, 15, 13)],  # about one tile
    *[(1, 128, 128), (128, 1, 128), (128, 128, 1)],  # a vector
    *[(4, 96, 200), (200, 4, 96), (96, 200, 4), (16, 16, 1000)],  # thin
    *[(24, 28, 36), (37, 53, 71), (64, 64, 64), (100, 100, 100)],
    *[(196, 32, 27), (49, 64, 288)],  # lowered convolutions
    *[(700, 20, 30), (20, 700, 30)],  # longer than the accumulators
]
QUICK_SHAPES = 5
LIKE_SCALESIM = ["--set=overlap=off", "--set=weights=sram", "--set=activations=sram"]


class Figures(NamedTuple):
    cycles: int
    inputs: int  # read from SRAM
    weights: int  # likewise
    outputs: int  # written to it


def parts(whole: int, part: int) -> int:
    return -(-whole // part)


def swapped(figures: Figures) -> Figures:
    return figures._replace(inputs=figures.weights, weights=figures.inputs)


def scalesim_formula(dataflow: str, m: int, n: int, k: int) -> Figures:
    if dataflow == "is":
        return swapped(scalesim_formula("ws", n, m, k))
    inputs = m * k * parts(n, C)
    if dataflow == "ws":
        tiles = parts(k, R) * parts(n, C)
        return Figures(tiles * (2 * R + C + m - 2) - 1, inputs, k * n, m * n * parts(k, R))
    tiles = parts(m, R) * parts(n, C)
    return Figures(
        tiles * (R + C + k - 2) - 1, inputs, k * n * parts(m, R), m * n + tiles * (R + C)
    )


def systole_formula(dataflow: str, m: int, n: int, k: int, passes: int) -> Figures:
    """Without the cycles of bank conflicts."""
    if dataflow == "is":
        return swapped(systole_formula("ws", n, m, k, passes))
    inputs = m * k * parts(n, C)
    if dataflow == "ws":
        tiles = parts(k, R) * parts(n, C)
        return Figures(tiles * (passes * (2 * R + C + 1) + m), inputs, passes * k * n, m * n)
    tiles = parts(m, R) * parts(n, C)
    cycles = tiles * (R * parts(k, R) + C + 1) + m * parts(n, C)
    return Figures(cycles, inputs, k * n * parts(m, R), m * n)


def passes_of(dataflow: str, shape: Shape, ours: Figures, acc_rows: int) -> int:
    """How often each tile was loaded. That is the compiler's choice, within these bounds."""
    m, n, k = shape
    if dataflow == "os":
        return 1
    streamed, loads = (
        (m, ours.weights // (k * n)) if dataflow == "ws" else (n, ours.inputs // (k * m))
    )
    return min(max(loads, parts(streamed, acc_rows)), parts(streamed, acc_rows // 2))


def run_scalesim(folder: Path, shapes: Sequence[Shape], dataflow: str) -> list[Figures]:
    commands = bench_scalesim.commands(folder, shapes, (R, C), dataflow, None)
    run_logged(commands[bench_scalesim.QUIET_COMMAND], folder, "scalesim.log")
    times = bench_scalesim.take_report(folder, "COMPUTE")
    accesses = bench_scalesim.take_report(folder, "DETAILED_ACCESS")
    if len(times) != len(shapes):
        raise ToolError("SCALE-Sim did not report every layer")
    columns = ("Total Cycles", "SRAM IFMAP Reads", "SRAM Filter Reads", "SRAM OFMAP Writes")
    rows = (time | access for time, access in zip(times, accesses, strict=True))
    return [Figures(*(int(row[column]) for column in columns)) for row in rows]


def run_systole(systole: Path, folder: Path, backend: str) -> dict[str, Any]:
    """On the very files that SCALE-Sim read."""
    files = [bench_scalesim.TOPOLOGY, "--machine", bench_scalesim.CONFIG]
    options = [*LIKE_SCALESIM, "--backend", backend, "--out", "systole"]
    run_logged([str(systole.resolve()), "run", "topology", *files, *options], folder, "systole.log")
    return read_json(folder / "systole/summary.json")


def figures_of(layer: dict[str, Any]) -> Figures:
    sram = layer["bytes_by_operand"]["sram"]
    reads = sram["inputs"]["read"], sram["weights"]["read"]
    return Figures(layer["array_cycles"], *reads, sram["outputs"]["write"])


def compare(
    dataflow: str, shapes: Sequence[Shape], scalesim: list[Figures], summary: dict[str, Any]
) -> int:
    """Prints a table, and returns how many of its rows the formulas explain."""
    table: list[Sequence[object]] = [["MxNxK", *Figures._fields, "conflicts", "passes", ""]]
    explained = 0
    for shape, theirs, layer in zip(shapes, scalesim, summary["ops"], strict=True):
        ours, conflicts = figures_of(layer), layer["cycles_by_state"]["bank_conflict"]
        passes = passes_of(dataflow, shape, ours, summary["machine"]["acc_rows"])
        found = ours._replace(cycles=ours.cycles - conflicts), theirs
        expected = systole_formula(dataflow, *shape, passes), scalesim_formula(dataflow, *shape)
        explained += found == expected
        pairs = [f"{own:,} / {other:,}" for own, other in zip(ours, theirs, strict=True)]
        verdict = "" if found == expected else "UNEXPLAINED"
        table.append(["x".join(map(str, shape)), *pairs, conflicts, passes, verdict])
    print(f"\n{dataflow} on {R}x{C}: Systole ({summary['backend']}) / SCALE-Sim")
    print_table(table)
    return explained


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--systole", type=Path, default=ROOT / "build/systole")
    parser.add_argument("--quick", action="store_true", help="a few shapes, and no RTL")
    arguments = parser.parse_args()
    shapes = SHAPES[:QUICK_SHAPES] if arguments.quick else SHAPES
    backend = "predict" if arguments.quick else "verilator"
    dataflows = "ws", "is", "os"
    explained = 0
    with tempfile.TemporaryDirectory() as name:
        for dataflow in dataflows:
            scalesim = run_scalesim(Path(name), shapes, dataflow)
            summary = run_systole(arguments.systole, Path(name), backend)
            explained += compare(dataflow, shapes, scalesim, summary)
    print(f"\nThe formulas explain {explained} of {len(dataflows) * len(shapes)} rows.")
    return explained == len(dataflows) * len(shapes)


if __name__ == "__main__":
    exit_by("compare-scalesim", main)
