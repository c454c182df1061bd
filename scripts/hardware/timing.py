"""Maps the chip to standard cells with Yosys, and times it with OpenSTA.

Other options choose the machine, as for `systole run`: --machine, --array and --set.
"""

import argparse
import os
import re
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from rtl_tools import ToolError, exit_by, print_table, run_logged, write_json

from .blocks import cut, elaborate, find_module, source_name
from .design import CHIP, Design, new_design_parser, units_by_module
from .machine import array_of, folder_for, resolve_machine, summarize
from .standard_cells import MEMORY_PIN, Mapped, Mapper

FORMAT = 1
OSU_018 = Path("/usr/share/qflow/tech/osu018/osu018_stdcells.lib")
PERIOD_NS = 1000  # any period will do: a path's length is the period less its slack
LISTED_REGISTERS = 60
TOLERANCE = 0.15  # of the estimates; docs/sweeps.md states it
MAC = """
module mac (input clk_i, input signed [8:0] a_i, input signed [7:0] w_i,
            input signed [31:0] above_i, output reg signed [31:0] below_o);
  always @(posedge clk_i) below_o <= above_i + a_i * w_i;
endmodule
"""


@dataclass(frozen=True)
class TimedPath:
    start: str
    end: str
    ns: float


def parse_paths(report: str) -> list[TimedPath]:
    """The paths of OpenSTA's report, longest first."""
    found = re.findall(r"^Startpoint: (\S+).*?^Endpoint: (\S+).*?(\S+) +slack", report, re.M | re.S)
    paths = [
        TimedPath(
            start.replace("\\", ""), end.replace("\\", ""), round(PERIOD_NS - float(slack), 3)
        )
        for start, end, slack in found
    ]
    return sorted(paths, key=lambda path: -path.ns)


def time_netlists(top: str, blocks: list[Mapped], liberty: Path, folder: Path) -> list[TimedPath]:
    """Links the blocks, so that a path counts with all its loads wherever it goes."""
    folder.mkdir(exist_ok=True)
    (folder / "netlist.v").write_bytes(b"".join(block.netlist.read_bytes() for block in blocks))
    (folder / "cells.lib").unlink(missing_ok=True)
    (folder / "cells.lib").symlink_to(liberty)
    script = f"set top {top}\nset period {PERIOD_NS}\nset listed {LISTED_REGISTERS}\n"
    script += Path(__file__).with_suffix(".tcl").read_text(encoding="utf-8")
    (folder / "timing.tcl").write_text(script, encoding="utf-8")
    report = run_logged(
        ["sta", "-no_init", "-no_splash", "-exit", "timing.tcl"], folder, "paths.txt"
    )
    # OpenSTA exits with 0 after an error, and makes a black box of a module that it lacks.
    if problem := re.search(r"^Error.*|^Warning.*black box.*", report, re.M):
        raise ToolError(f"sta failed; see {folder / 'paths.txt'}\n{problem[0]}")
    if not (paths := parse_paths(report)):
        raise ToolError(f"{source_name(top)} has no path to time")
    return paths


def size_of(name: str, mapped: dict[str, Mapped]) -> Counter[str]:
    """Of a block with all the blocks in it."""
    block = mapped[name]
    size = Counter(area=round(block.area), cells=block.cells, memory_bits=block.memory_bits)
    for child, copies in Counter(block.blocks.values()).items():
        size.update({key: amount * copies for key, amount in size_of(child, mapped).items()})
    return size


def by_unit(
    top: str, mapped: dict[str, Mapped], paths: list[TimedPath], rtl: Path
) -> dict[str, dict[str, Any]]:
    """As in synth.py, an instance in the top or in the chip counts under its module's folder."""
    folders = units_by_module(rtl)
    sizes: dict[str, Counter[str]] = {}
    unit_by_prefix: dict[str, str] = {}  # of the names of an instance's pins

    def count(name: str, prefix: str, outer_unit: str) -> None:
        unit = unit_by_prefix[prefix] = folders.get(source_name(name), outer_unit)
        sizes.setdefault(unit, Counter()).update(size_of(name, mapped))
        if name == top or source_name(name) == CHIP:
            for instance, block in mapped[name].blocks.items():
                sizes[unit].subtract(size_of(block, mapped))
                count(block, f"{prefix}{instance}/", unit)

    count(top, "", "control")
    units: dict[str, dict[str, Any]] = {
        unit: {**sizes[unit], "path": None} for unit in sorted(sizes)
    }
    for path in reversed(paths):
        innermost = max(filter(path.end.startswith, unit_by_prefix), key=len)
        units[unit_by_prefix[innermost]]["path"] = asdict(path)
    return units


def timing_folder(arguments: argparse.Namespace, machine: dict[str, int]) -> Path:
    variant = arguments.module, Design.of(arguments), arguments.liberty.resolve()
    return folder_for(machine, arguments.out, "timing.json", *variant)


def measure(arguments: argparse.Namespace, machine: dict[str, int], folder: Path) -> dict[str, Any]:
    """Writes timing.json, and returns its document."""
    cache = arguments.cache or arguments.out / "blocks"
    mapper = Mapper(arguments.liberty, cache)
    mac = mapper.map_verilog("mac", MAC)
    mac_ns = time_netlists("mac", [mac], mapper.liberty, folder / "mac")[0].ns
    modules = elaborate(Design.of(arguments), machine, folder, arguments.module)
    top = find_module(modules, arguments.module)
    blocks = cut(modules, top)
    names = sorted(blocks, key=lambda name: -len(blocks[name]))
    with ThreadPoolExecutor(arguments.jobs) as pool:
        results = pool.map(lambda name: mapper.map_block(name, blocks[name]), names)
        mapped = dict(zip(names, results, strict=True))
    netlists = [*mapped.values(), mapper.map_verilog("memory_pin", MEMORY_PIN)]
    paths = time_netlists(top, netlists, mapper.liberty, folder)
    result = {
        "format": FORMAT,
        "machine": machine,
        "module": arguments.module,
        "liberty": mapper.liberty.name,
        "mac_ns": mac_ns,
        "path": asdict(paths[0]),
        "path_macs": round(paths[0].ns / mac_ns, 3),
        "clock_mhz": round(1000 / paths[0].ns, 1),
        "total": size_of(top, mapped),
        "units": by_unit(top, mapped, paths, arguments.rtl),
        "paths": [asdict(path) for path in paths],
        "unclocked_memories": sorted(
            f"{source_name(name)}.{memory}" for name in names for memory in mapped[name].unclocked
        ),
    }
    write_json(folder / "timing.json", result)
    return result


def show(result: dict[str, Any], listed: int) -> None:
    def row(name: str, size: dict[str, Any], path: dict[str, Any] | None) -> list[str]:
        times = [f"{path['ns']:.2f}", f"{path['ns'] / result['mac_ns']:.2f}"] if path else ["-"] * 2
        return [name, f"{size['area'] / 1e6:.3f}", f"{size['memory_bits']:,}", *times]

    rows = [row(unit, size, size["path"]) for unit, size in result["units"].items()]
    rows.append(row("total", result["total"], result["path"]))
    print_table([["unit", "cells, mm2", "memory bits", "path, ns", "MACs"], *rows])
    print("\nThe longest paths:")
    for path in result["paths"][:listed]:
        macs = path["ns"] / result["mac_ns"]
        print(f"  {path['ns']:.2f} ns  {macs:.2f} MACs  {path['start']} -> {path['end']}")
    if result["unclocked_memories"]:
        names = ", ".join(result["unclocked_memories"])
        print(f"\nRead without a clock, and timed as if they had one: {names}")
    ns, mac_ns = result["path"]["ns"], result["mac_ns"]
    print(
        f"\nThe clock is {result['clock_mhz']:.0f} MHz: {ns:.2f} ns, or {ns / mac_ns:.2f} "
        f"multiply-accumulates (MACs) of {mac_ns:.2f} ns.\n"
        "Wires and the memories' access time are left out, and so is the memories' area."
    )


def within_limit(result: dict[str, Any], limit: float) -> bool:
    passed: bool = result["path_macs"] <= limit
    print(f"{'PASS: within' if passed else 'FAIL: over'} the limit of {limit} MACs")
    return passed


def estimates_hold(result: dict[str, Any], estimates: dict[str, float]) -> bool:
    area = estimates["logic_mm2"] * 1e6 / result["total"]["area"] - 1
    clock = estimates["clock_mhz"] / result["clock_mhz"] - 1
    passed: bool = max(abs(area), abs(clock)) <= TOLERANCE
    print(
        f"{'PASS' if passed else 'FAIL'}: a run's estimates are off by {area:+.1%} in the cells' "
        f"area and by {clock:+.1%} in the clock{'' if passed else '. Run `make fit-estimates`'}"
    )
    return passed


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def new_timing_parser(description: str | None) -> argparse.ArgumentParser:
    """With all that `measure` reads."""
    parser = new_design_parser(description, Path("out/timing"))
    parser.add_argument("--jobs", type=positive, default=os.cpu_count())
    parser.add_argument("--cache", type=Path, help="for mapped blocks; by default OUT/blocks")
    parser.set_defaults(liberty=OSU_018, module="systole")
    return parser


def main() -> bool:
    parser = new_timing_parser(__doc__)
    parser.add_argument("--liberty", type=Path, help="the library of cells")
    parser.add_argument("--module", help="only this module of the machine, or of rtl/link")
    parser.add_argument("--paths", type=positive, default=5, help="how many paths to list")
    parser.add_argument("--limit", type=float, help="fail if the path is longer, in MACs")
    parser.add_argument("--check-estimates", action="store_true", help="fail if a run's are off")
    arguments, options = parser.parse_known_args()
    if arguments.check_estimates and (arguments.module, arguments.liberty) != ("systole", OSU_018):
        parser.error("the estimates are of the whole chip, in the default library")
    machine = resolve_machine(arguments.systole, options)
    if arguments.check_estimates and "output_stationary" in machine:
        parser.error("a run has no estimates of the output-stationary chip")
    folder = timing_folder(arguments, machine)
    print(f"Timing {arguments.module} at {array_of(machine)} in {folder}", file=sys.stderr)
    result = measure(arguments, machine, folder)
    show(result, arguments.paths)
    print(f"Each path is in {folder / 'paths.txt'}, cell by cell.")
    passed = arguments.limit is None or within_limit(result, arguments.limit)
    if arguments.check_estimates:
        passed &= estimates_hold(result, summarize(arguments.systole, options)["estimates"])
    return passed


if __name__ == "__main__":
    exit_by("timing", main)
