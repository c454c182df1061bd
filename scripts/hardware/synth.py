"""Synthesizes the chip to generic gates with Yosys, and counts its size by unit.

Other options choose the machine, as for `systole run`: --machine, --array and --set.
"""

import re
import sys
from collections import Counter
from functools import cache
from pathlib import Path

from rtl_tools import ToolError, exit_by, print_table, write_json

from .design import (
    CHIP,
    LINKED_CHIP,
    Design,
    new_design_parser,
    refuse_black_boxes,
    units_by_module,
)
from .machine import array_of, folder_for, resolve_machine
from .yosys import DEEP, TO_WORDS, base_name, parse_statistics, run_yosys

FORMAT = 1
MEASURES = ("cells", "flip_flops", "memory_bits")


def synthesize(design: Design, machine: dict[str, int], folder: Path, top: str) -> str:
    """Returns Yosys's statistics. Keeping the hierarchy makes one PE stand for all."""
    commands = [
        *design.read(machine, folder, top),
        "proc -norom; opt_expr; opt_clean; check -assert",
        TO_WORDS,
        f"select {DEEP} %m; write_rtlil -selected memories.il; select -clear",
        # -extern maps each shape of cell once, so that the time does not grow with the lanes.
        "techmap -extern; techmap -extern; techmap; opt_clean",
        "memory_unpack; tee -q -o stat.txt stat",
    ]
    run_yosys(commands, folder, "synth")
    refuse_black_boxes(folder)
    return (folder / "stat.txt").read_text(encoding="utf-8")


def outside_block_ram(folder: Path) -> list[str]:
    """The deep memories of memories.il that synthesis for an ECP5 puts anywhere else."""
    commands = [
        "read_rtlil memories.il",
        f"tee -q -o deep.txt select -list {DEEP}",
        f"memory_libmap -lib +/ecp5/lutrams.txt -lib +/ecp5/brams.txt {DEEP}",
    ]
    try:
        run_yosys(commands, folder, "memories")
    except ToolError as error:
        # Yosys stops at a memory that asks for block RAM and cannot have it.
        if refused := re.search(r"no valid mapping found for memory (\S+)\.(\S+)", str(error)):
            return [f"{base_name(refused[1])}.{refused[2]}"]
        raise
    finally:
        (folder / "memories.il").unlink()
    log = (folder / "memories.log").read_text(encoding="utf-8")
    in_blocks = re.findall(r"^mapping memory (\S+) via \S+16KD_$", log, re.M)
    deep = [line.split("/") for line in (folder / "deep.txt").read_text(encoding="utf-8").split()]
    left = [(module, name) for module, name in deep if f"{module}.{name}" not in in_blocks]
    return sorted({f"{base_name(module)}.{name}" for module, name in left})


def measure(statistics: str, rtl: Path) -> dict[str, Counter[str]]:
    """By unit. A module that the top instantiates counts, with all in it, under its folder."""
    modules = parse_statistics(statistics)

    @cache
    def size(kind: str) -> Counter[str]:
        if kind not in modules:
            if re.search(r"latch|\$_SR_", kind, re.I):
                return Counter(latches=1)
            if not kind.startswith(("$_", "$mem")):
                raise ToolError(f"a cell of type {kind} was not mapped to gates")
            return Counter(cells=kind.startswith("$_"), flip_flops="DFF" in kind)
        own = Counter(memory_bits=modules[kind].memory_bits)
        for part, count in modules[kind].cells.items():
            own.update({name: amount * count for name, amount in size(part).items()})
        if base_name(kind) == "sram_macro":
            own["sram_bits"] = own["memory_bits"]
        return own

    folders = units_by_module(rtl)
    units: dict[str, Counter[str]] = {}
    tops = [module for name, module in modules.items() if base_name(name) in (CHIP, LINKED_CHIP)]
    for part, count in (cell for top in tops for cell in top.cells.items()):
        if base_name(part) == CHIP:
            continue
        unit = units.setdefault(folders.get(base_name(part), "control"), Counter())
        unit.update({name: amount * count for name, amount in size(part).items()})
    return dict(sorted(units.items()))


def complaints(total: Counter[str], machine: dict[str, int], folder: Path) -> list[str]:
    found = []
    if total["latches"]:
        log = (folder / "synth.log").read_text(encoding="utf-8")
        found += [f"{total['latches']} latches", *re.findall(r"^Latch inferred for.*", log, re.M)]
    if total["sram_bits"] != machine["sram_kib"] * 8192:
        found.append(
            f"{total['sram_bits']} of the SRAM's {machine['sram_kib'] * 8192} bits are memory"
        )
    return found + [
        f"the deep memory {memory} does not infer block RAM. Read it on a clock, as ram_macro does"
        for memory in outside_block_ram(folder)
    ]


def main() -> bool:
    parser = new_design_parser(__doc__, Path("out/synth"))
    parser.add_argument("--linked", action="store_true", help="with the link unit")
    arguments, options = parser.parse_known_args()
    machine = resolve_machine(arguments.systole, options)
    # A report takes each result in OUT for that of a chip without links.
    top, out = (
        (LINKED_CHIP, arguments.out / "linked") if arguments.linked else (CHIP, arguments.out)
    )
    name, folder = array_of(machine), folder_for(machine, out, "synth.json")
    print(f"Synthesizing the {name} chip; the log is {folder / 'synth.log'}", file=sys.stderr)
    units = measure(synthesize(Design.of(arguments), machine, folder, top), arguments.rtl)
    total: Counter[str] = sum(units.values(), Counter())

    rows = [[unit, *(f"{size[m]:,}" for m in MEASURES)] for unit, size in units.items()]
    rows.append(["total", *(f"{total[m]:,}" for m in MEASURES)])
    print_table([["unit", "cells", "flip-flops", "memory bits"], *rows])
    if found := complaints(total, machine, folder):
        print("FAIL:", "\n".join(found))
        return False
    document = {
        "format": FORMAT,
        "machine": machine,
        "total": {m: total[m] for m in MEASURES},
        "units": {unit: {m: size[m] for m in MEASURES} for unit, size in units.items()},
    }
    write_json(folder / "synth.json", document)
    print("PASS: no latches, and every deep memory infers block RAM.")
    print(f"The counts are in {folder / 'synth.json'}")
    return True


if __name__ == "__main__":
    exit_by("synth", main)
