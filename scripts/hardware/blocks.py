"""Cuts an elaborated chip into blocks, each of which can be mapped once and by itself.

The blocks are the top, each module that the chip or its wrapper instantiates, and each clocked
module that a block repeats, such as the PE. Every other module is flattened into its block.
"""

import re
from collections import Counter
from pathlib import Path

from rtl_tools import ToolError

from .design import CHIP, LINKED_CHIP, Design, refuse_black_boxes, units_by_module
from .machine import digest
from .yosys import base_name, run_yosys

# Fewer copies are flattened, which lets the mapper see through their ports.
REPEATS = 4


def plain_name(module: str) -> str:
    """A Verilog identifier that differs for each set of parameters."""
    return f"{base_name(module)}_{digest(module)[:8]}"


def canonical(body: str) -> str:
    """Without the line numbers and the serial numbers that an edit to another file would move."""
    body = re.sub(r"^ *attribute \\(src|hdlname) .*\n", "", body, flags=re.M)
    generated = re.findall(r"^  (?:wire|cell|process) (?:.* )?(\S*\$\S*)$", body, re.M)
    names = {name: f"${number}" for number, name in enumerate(generated)}
    return re.sub(r"[$\\]\S*", lambda word: names.get(word[0], word[0]), body)


def elaborate(design: Design, machine: dict[str, int], folder: Path, wanted: str) -> dict[str, str]:
    """Each distinct module's body as RTLIL, by plain name. With links, if `wanted` is of them."""
    top = LINKED_CHIP if units_by_module(design.rtl).get(wanted) == "link" else CHIP
    run_yosys([*design.read(machine, folder, top), "write_rtlil chip.il"], folder, "elaborate")
    text = (folder / "chip.il").read_text(encoding="utf-8")
    (folder / "chip.il").unlink()
    refuse_black_boxes(folder)
    bodies = dict(re.findall(r"^module (\S+)\n(.*?)^end$", text, re.M | re.S))

    def rename(cell: re.Match[str]) -> str:
        return f"  cell \\{plain_name(cell[1])}" if cell[1] in bodies else cell[0]

    return {
        plain_name(name): canonical(re.sub(r"^  cell (\S+)", rename, body, flags=re.M))
        for name, body in bodies.items()
    }


def source_name(name: str) -> str:
    return name.rpartition("_")[0]


def find_module(modules: dict[str, str], wanted: str) -> str:
    """Where a machine has a module with several sets of parameters, this is the largest."""
    found = [name for name in modules if source_name(name) == wanted]
    if not found:
        known = ", ".join(sorted({source_name(name) for name in modules}))
        raise ToolError(f"this machine has no module '{wanted}'. It has {known}")

    def port_bits(name: str) -> int:
        return sum(map(int, re.findall(r"width (\d+)", ports_of(modules[name]))))

    return max(found, key=port_bits)


def instances(body: str) -> dict[str, str]:
    """The module of each instance, by the instance's name."""
    return {name: kind for kind, name in re.findall(r"^  cell \\(\S+) \\?(\S+)$", body, re.M)}


def ports_of(body: str) -> str:
    return "".join(re.findall(r"^  wire .*\b(?:input|output) \d+ .*\n", body, re.M))


def cut(modules: dict[str, str], top: str) -> dict[str, str]:
    """`top` and the blocks below it: RTLIL of all that each holds, and of other blocks' ports."""
    children = {name: Counter(instances(body).values()) for name, body in modules.items()}
    blocks: dict[str, str] = {}

    def stands_alone(child: str, copies: int, parent: str) -> bool:
        ports = ports_of(modules[child])
        if source_name(parent) in (CHIP, LINKED_CHIP):
            return bool(ports)
        return copies >= REPEATS and "\\clk_i\n" in ports

    def add(name: str) -> None:
        inside, outside = {name}, set()
        level = Counter({name: 1})
        while level:
            below: Counter[str] = Counter()
            for parent, copies in level.items():
                below.update({child: n * copies for child, n in children[parent].items()})
            outside |= {c for c in below.keys() - inside if stands_alone(c, below[c], name)}
            level = Counter({c: n for c, n in below.items() if c not in outside})
            inside |= level.keys()
        whole = [f"module \\{m}\n{modules[m]}end\n" for m in sorted(inside)]
        stubs = [
            f"attribute \\blackbox 1\nmodule \\{m}\n{ports_of(modules[m])}end\n"
            for m in sorted(outside)
        ]
        blocks[name] = "".join(whole + stubs)
        for child in sorted(outside - blocks.keys()):
            add(child)

    add(top)
    return blocks
