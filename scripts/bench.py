"""Measures how fast Systole simulates. Times drift, so compare figures of one run."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import bench_release
import bench_scalesim
from rtl_tools import ToolError, print_table

Table = list[list[object]]


@dataclass(frozen=True)
class Gemm:
    side: int
    grid: str
    shape: tuple[int, int, int]
    bytes_per_cycle: int

    def name(self) -> str:
        return "x".join(map(str, self.shape))

    def options(self) -> list[str]:
        sizes = [f"--{name}={size}" for name, size in zip("mnk", self.shape, strict=True)]
        machine = [f"--array={self.side}x{self.side}", f"--grid={self.grid}"]
        return [*sizes, *machine, f"--set=dram_bytes_per_cycle={self.bytes_per_cycle}"]


CHIPS = [
    Gemm(8, "cells", (128, 256, 256), 8),
    Gemm(16, "cells", (128, 512, 512), 16),
    Gemm(16, "flat", (128, 512, 512), 16),
    Gemm(32, "flat", (512, 768, 768), 32),
    Gemm(128, "flat", (1024, 1024, 1024), 128),
    Gemm(256, "flat", (1024, 1024, 1024), 128),
]


@dataclass
class Cost:
    seconds: float
    mib: float  # the peak of the largest process, which is never below this script's own
    summary: dict[str, Any] = field(default_factory=dict)


def measure(command: Sequence[str], folder: Path, extra: Mapping[str, str] | None = None) -> Cost:
    """Runs a command as a whole process."""
    log = folder / "log.txt"
    with log.open("wb") as stream:
        started = time.perf_counter()
        process = subprocess.Popen(
            command, stdout=stream, stderr=stream, env={**os.environ, **(extra or {})}
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise ToolError(f"{command[0]} failed:\n{log.read_text(errors='replace')[-2000:]}")
    return Cost(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


@dataclass
class Bench:
    systole: str
    folder: Path
    repeats: int
    common: Gemm  # for whole processes
    commit: str  # of a release

    def once(self, options: Sequence[str], extra: Mapping[str, str] | None = None) -> Cost:
        out = self.folder / "run"
        cost = measure([self.systole, "run", "gemm", *options, f"--out={out}"], self.folder, extra)
        cost.summary = json.loads((out / "summary.json").read_text(encoding="utf-8"))
        return cost

    def best(self, options: Sequence[str]) -> Cost:
        """The quickest of several runs, after one that builds the model if need be."""
        self.once(options)
        return min((self.once(options) for _ in range(self.repeats)), key=lambda c: c.seconds)

    def chips(self) -> Table:
        """The cycle loop under a busy GEMM"""
        table: Table = [["array", "grid", "GEMM", "utilization", "cycles/s", "G PE-cycles/s"]]
        for gemm in CHIPS:
            summary = self.best(gemm.options()).summary
            rate = summary["cycles"] / summary["sim_seconds"]
            table.append(
                [
                    f"{gemm.side}x{gemm.side}",
                    gemm.grid,
                    gemm.name(),
                    f"{summary['utilization']:.0%}",
                    f"{rate:,.0f}",
                    f"{rate * gemm.side**2 / 1e9:.2f}",
                ]
            )
        return table

    def processes(self) -> Table:
        """Whole processes on one GEMM, with 32x32 and 32 DRAM bytes a cycle"""
        gemm = self.common
        options = gemm.options()
        base = self.best(options)
        costs = {
            "the RTL, checked": base,
            "with --trace": self.best([*options, "--trace"]),
            "ten times the rows": self.best([*options, "--batch=10"]),
            "the predictor": self.best([*options, "--backend=predict"]),
            "a run of 1x1x1": self.best(Gemm(32, "flat", (1, 1, 1), 32).options()),
        }
        peers = bench_scalesim.commands(
            self.folder, [gemm.shape], (gemm.side, gemm.side), "ws", gemm.bytes_per_cycle
        )
        for name, command in peers.items():
            costs[name] = measure(command, self.folder)
            if not bench_scalesim.take_report(self.folder, "COMPUTE"):
                raise ToolError(f"{name} wrote no report")
        table: Table = [[gemm.name(), "seconds", "ratio", "MiB", "ratio"]]
        for name, cost in costs.items():
            time_ratio, memory_ratio = cost.seconds / base.seconds, cost.mib / base.mib
            figures = (f"{cost.seconds:.3f}", f"{time_ratio:.2f}", f"{cost.mib:.0f}")
            table.append([name, *figures, f"{memory_ratio:.1f}"])
        golden = base.summary["golden_seconds"]
        table.append(["golden's part", f"{golden:.3f}", f"{golden / base.seconds:.2f}", "", ""])
        return table

    def builds(self) -> Table:
        """A first run, with an empty cache and no ccache"""
        table: Table = [["array", "grid", "seconds", "MiB"]]
        for side, grid in ((16, "cells"), (16, "flat"), (256, "flat")):
            extra = {"SYSTOLE_CACHE": str(self.folder / f"{grid}{side}"), "CCACHE_DISABLE": "1"}
            cost = self.once(Gemm(side, grid, (1, 1, 1), 8).options(), extra)
            table.append([f"{side}x{side}", grid, f"{cost.seconds:.1f}", f"{cost.mib:.0f}"])
        return table

    def release(self) -> Table:
        """Beside a release, with every core"""
        return bench_release.compare(self.commit, self.folder, self.repeats)


PARTS: dict[str, Callable[[Bench], Table]] = {
    "chips": Bench.chips,
    "processes": Bench.processes,
    "builds": Bench.builds,
    "release": Bench.release,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--systole", default="build/systole")
    parser.add_argument("--release", required=True, help="the commit to compare with")
    parser.add_argument("--only", choices=PARTS, action="append", help="a part; may repeat")
    parser.add_argument("--repeats", type=int, default=5, help="runs to take the quickest of")
    parser.add_argument(
        "--gemm", type=int, nargs=3, default=(128, 768, 768), help="M, N and K for `processes`"
    )
    arguments = parser.parse_args()
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    with tempfile.TemporaryDirectory() as folder:
        common = Gemm(32, "flat", arguments.gemm, 32)
        bench = Bench(arguments.systole, Path(folder), arguments.repeats, common, arguments.release)
        try:
            for name in arguments.only or PARTS:
                print(f"\n{PARTS[name].__doc__}", flush=True)
                print_table(PARTS[name](bench))
        except (ToolError, OSError) as error:
            print(f"bench: {error}", file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
