"""Synthesizes the chip to generic gates with Yosys, and counts its size by unit.

Other options choose the machine, as for `systole run`: --machine, --array and --set.
"""

import hashlib
import json
import re
import shutil
import subprocess
import sys
from collections import Counter
from functools import cache
from pathlib import Path

from rtl_tools import ToolError, exit_by, new_parser, print_table, read_sources, run_yosys, unit_of

FORMAT = 1
SETTINGS = ("rows", "cols", "banks", "sram_kib", "acc_rows", "lanes", "bus_bytes", "weight_ports")
MEASURES = ("cells", "flip_flops", "memory_bits")


def resolve_machine(systole: Path, options: list[str], scratch: Path) -> dict[str, int]:
    """Asks `systole`, so that presets, defaults and refusals are the same as in a run."""
    command = [str(systole), "run", "gemm", "--m", "1", "--n", "1", "--k", "1", *options]
    command += ["--backend", "predict", "--json", "--out", str(scratch)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    shutil.rmtree(scratch, ignore_errors=True)
    if done.returncode != 0:
        raise ToolError(done.stderr.strip())
    machine = json.loads(done.stdout)["machine"]
    return {setting: machine[setting] for setting in SETTINGS}


def synthesize(rtl: Path, machine: dict[str, int], folder: Path) -> str:
    """Returns Yosys's statistics. Keeping the hierarchy makes one PE stand for all."""
    shutil.rmtree(folder / "rtl", ignore_errors=True)
    shutil.copytree(rtl, folder / "rtl")
    sources = " ".join(f"rtl/{source}" for source in read_sources(rtl))
    parameters = [f"-chparam {name.title().replace('_', '')} {machine[name]}" for name in SETTINGS]
    commands = [
        f"read_verilog -sv -defer {sources}",
        f"hierarchy -check -top systole {' '.join(parameters)}",
        "proc -norom; opt_expr; opt_clean; check -assert",
        "opt -fast; wreduce; peepopt; opt_clean; alumacc; memory -nomap; opt -fast",
        # -extern maps each shape of cell once, so that the time does not grow with the lanes.
        "techmap -extern; techmap -extern; techmap; opt_clean",
        "memory_unpack; tee -q -o stat.txt stat",
    ]
    run_yosys(commands, folder, "synth")
    return (folder / "stat.txt").read_text(encoding="utf-8")


def base_name(module: str) -> str:
    return module.split("\\")[1] if module.startswith("$paramod") else module


def measure(statistics: str, rtl: Path) -> dict[str, Counter[str]]:
    """By unit. A module that the top instantiates counts, with all in it, under its folder."""
    modules = dict(re.findall(r"^=== (\S+) ===\n(.*?)(?=^===|\Z)", statistics, re.M | re.S))

    def parts(module: str) -> list[tuple[str, int]]:
        listed = re.findall(r"^     (\S+) +(\d+)$", modules[module], re.M)
        return [(kind, int(count)) for kind, count in listed]

    @cache
    def size(kind: str) -> Counter[str]:
        if kind not in modules:
            if re.search(r"latch|\$_SR_", kind, re.I):
                return Counter(latches=1)
            if not kind.startswith(("$_", "$mem")):
                raise ToolError(f"a cell of type {kind} was not mapped to gates")
            return Counter(cells=kind.startswith("$_"), flip_flops="DFF" in kind)
        bits = re.findall(r"Number of memory bits: +(\d+)", modules[kind])
        own = Counter(memory_bits=int(bits[0]))
        own["sram_bits"] = own["memory_bits"] if base_name(kind) == "sram_macro" else 0
        for part, count in parts(kind):
            own.update({name: amount * count for name, amount in size(part).items()})
        return own

    folders = {Path(source).stem: unit_of(source) for source in read_sources(rtl)}
    units: dict[str, Counter[str]] = {}
    for part, count in parts("systole"):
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
    return found


def main() -> bool:
    arguments, options = new_parser(__doc__, Path("out/synth")).parse_known_args()
    scratch = arguments.out / f"machine-{hashlib.sha256(str(options).encode()).hexdigest()[:8]}"
    machine = resolve_machine(arguments.systole, options, scratch)
    name = f"{machine['rows']}x{machine['cols']}"
    folder = arguments.out / f"{name}-{hashlib.sha256(str(machine).encode()).hexdigest()[:8]}"
    print(f"Synthesizing the {name} chip; the log is {folder / 'synth.log'}", file=sys.stderr)
    units = measure(synthesize(arguments.rtl, machine, folder), arguments.rtl)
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
    (folder / "synth.json").write_text(json.dumps(document, indent=2) + "\n", encoding="utf-8")
    print(f"PASS: no latches, and the SRAM is memory. The counts are in {folder / 'synth.json'}")
    return True


if __name__ == "__main__":
    exit_by("synth", main)
