"""Runs Yosys, and reads what it prints."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from rtl_tools import run_logged

# From processes to word-wide cells and whole memories.
TO_WORDS = "opt -fast; wreduce; peepopt; opt_clean; alumacc; memory -nomap; opt -fast"
# Selects the deep memories, which are too large to be built of flip-flops: those of more than 64
# words, or of 32 words of 128 bits.
DEEP = "r:SIZE>=32 r:WIDTH>=128 %i r:SIZE>64 %u t:$mem_v2 %i"


class Statistics(NamedTuple):
    """Of one module, without what is inside the modules that it instantiates."""

    cells: dict[str, int]  # how many of each kind, those modules included
    memory_bits: int
    area: float  # if `stat` had a liberty file


def run_yosys(commands: Sequence[str], folder: Path, name: str) -> str:
    """Runs the commands as NAME.ys in `folder`, where a user can run them again."""
    (folder / f"{name}.ys").write_text("\n".join(commands) + "\n", encoding="utf-8")
    return run_logged(["yosys", "-s", f"{name}.ys"], folder, f"{name}.log")


def base_name(module: str) -> str:
    """A module's name in the source, from the one that Yosys gives it for its parameters."""
    return module.split("\\")[1] if module.startswith("$paramod") else module.removeprefix("\\")


def parse_statistics(report: str) -> dict[str, Statistics]:
    """By module, from what Yosys's `stat` prints."""
    modules = {}
    for name, text in re.findall(r"^=== (\S+) ===\n(.*?)(?=^===|\Z)", report, re.M | re.S):
        cells = re.findall(r"^     (\S+) +(\d+)$", text, re.M)
        bits = re.search(r"Number of memory bits: +(\d+)", text)
        area = re.search(r"Chip area for module .*: (\S+)", text)
        modules[name] = Statistics(
            cells={kind: int(count) for kind, count in cells},
            memory_bits=int(bits[1]) if bits else 0,
            area=float(area[1]) if area else 0,
        )
    return modules
