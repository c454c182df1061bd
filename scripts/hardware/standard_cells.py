"""Maps a block to the cells of a liberty file, and keeps the netlist under a hash of its inputs."""

import json
import re
import shutil
import tempfile
from collections import Counter
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from rtl_tools import ToolError, read_json, run_logged, write_json

from .machine import digest
from .yosys import DEEP, TO_WORDS, parse_statistics, run_yosys

# ABC maps for delay, then builds trees so that no gate drives more than ten others. It does so for
# registers and input ports only if it is told of a cell that drives them.
ABC_SCRIPT = "strash; &get -n; &dch; &nf; &put; buffer -p -N 10; upsize; dnsize"
# A net that enters this many blocks reaches each through a buffer, since each adds ten loads.
SHARED_BY = 3

# Stands for one pin of a deep memory, which is timed as a register and has no area here.
MEMORY_PIN = """
module memory_pin (input clk_i, input d_i, output reg q_o);
  always @(posedge clk_i) q_o <= d_i;
endmodule
"""
# The cell that this maps to stands for whatever drives a block's logic.
INVERTER = "module inverter (input a_i, output y_o); assign y_o = !a_i; endmodule\n"
# Becomes a buffer just before ABC runs. Yosys would remove a real one earlier.
PORT_BUFFER = "module port_buffer (input A, output Y); endmodule\n"

Netlist = dict[str, Any]  # a module in Yosys's JSON


@dataclass(frozen=True)
class Mapped:
    netlist: Path
    area: float  # of its own cells, in the liberty file's unit
    cells: int
    memory_bits: int  # in deep memories
    unclocked: list[str]  # the deep memories that are read without a clock
    blocks: dict[str, str]  # the module of each other block in it, by instance


def cut_out_memories(module: Netlist) -> tuple[int, list[str]]:
    """Replaces each deep memory by its pins. Returns their bits, and those read without a clock."""
    cells, bits, unclocked = module["cells"], 0, []
    for name, cell in list(cells.items()):
        if "deep" not in cell.get("attributes", {}):
            continue
        words, width = (int(cell["parameters"][key], 2) for key in ("SIZE", "WIDTH"))
        del cells[name]
        bits += words * width
        if "0" in cell["parameters"]["RD_CLK_ENABLE"]:
            unclocked.append(name)
        for port, nets in cell["connections"].items():
            if port.endswith("_CLK"):
                continue
            for index, net in enumerate(dict.fromkeys(n for n in nets if isinstance(n, int))):
                pins = {"d_i": ["0"], "q_o": [net]} if port == "RD_DATA" else {"d_i": [net]}
                cells[f"{name}.{port.lower()}[{index}]"] = {
                    "type": "memory_pin",
                    "attributes": {"keep": 1},
                    "connections": {"clk_i": module["ports"]["clk_i"]["bits"], **pins},
                }
    return bits, unclocked


def buffer_shared_inputs(module: Netlist, blocks: list[Netlist]) -> None:
    """ABC sees a net that leaves for many blocks as one load. With a buffer each it sees all."""
    inputs = [
        nets
        for cell in blocks
        for port, nets in cell["connections"].items()
        if cell["port_directions"][port] == "input" and port != "clk_i"
    ]
    loads = Counter(net for nets in inputs for net in nets if isinstance(net, int))
    named = (net for wire in module["netnames"].values() for net in wire["bits"])
    fresh = count(1 + max((net for net in named if isinstance(net, int)), default=1))
    for nets in inputs:
        for index, net in enumerate(nets):
            if loads[net] >= SHARED_BY:
                nets[index] = next(fresh)
                module["cells"][f"$buffer{nets[index]}"] = {
                    "type": "port_buffer",
                    "connections": {"A": [net], "Y": [nets[index]]},
                }


def renumber(named: dict[str, Any], prefix: str) -> dict[str, Any]:
    """A second run of Yosys would generate some of the first one's names again."""
    pairs = enumerate(named.items())
    return {f"${prefix}{n}" if name.startswith("$") else name: item for n, (name, item) in pairs}


def read_liberty(path: Path) -> bytes:
    """Refuses what Yosys and ABC would crash on, or explain badly."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise ToolError(f"cannot read the liberty file {path}: {error.strerror}") from error
    bare = re.sub(rb'/\*.*?\*/|"[^"]*"', b"", content, flags=re.S)
    if not re.search(rb"\blibrary\s*\(", bare):
        raise ToolError(f"{path} has no library group. It must be a liberty file, as ASCII text")
    if bare.count(b"{") != bare.count(b"}"):
        raise ToolError(f"the braces of {path} do not match. Is the file cut short?")
    if not re.search(rb"\bff\s*\(", bare):
        raise ToolError(f"{path} has no flip-flop. The library must be whole, in one file")
    return content


class Mapper:
    def __init__(self, liberty: Path, cache: Path) -> None:
        cells = read_liberty(liberty)
        self.liberty, self.cache = liberty.resolve(), cache
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as scratch:
            version = run_logged(["yosys", "-V"], Path(scratch), "version")
        self.method = digest(cells, version, DEEP, TO_WORDS, Path(__file__).read_bytes())
        try:
            inverter = self.map_verilog("inverter", INVERTER).netlist.read_text(encoding="utf-8")
        except ToolError as error:
            raise ToolError(f"cannot map an inverter to the cells of {liberty}: {error}") from error
        self.driver: str = re.findall(r"^  (\S+) +\S+ \($", inverter, re.M)[0]

    def map_verilog(self, name: str, text: str) -> Mapped:
        """For a module that stands alone, whose inputs have ideal drivers."""
        return self.map(name, text, "verilog", "")

    def map_block(self, name: str, text: str) -> Mapped:
        return self.map(name, text, "rtlil", self.driver)

    def map(self, name: str, text: str, language: str, driver: str) -> Mapped:
        entry = self.cache / f"{name}-{digest(self.method, driver, text)[:16]}"
        if not entry.exists():
            # Not in the cache, whose path may have a space, which ABC cannot take. After a failure
            # the folder stays, for its logs.
            folder = Path(tempfile.mkdtemp(prefix=f"systole-{name}-"))
            (folder / "block").write_text(text, encoding="utf-8")
            self.run(name, language, driver, folder)
            self.keep(folder / "result", entry)
            shutil.rmtree(folder)
        return Mapped(entry / "netlist.v", **read_json(entry / "facts.json"))

    def keep(self, result: Path, entry: Path) -> None:
        """An entry appears whole or not at all, so runs may share the cache."""
        with tempfile.TemporaryDirectory(dir=self.cache) as scratch:
            try:
                shutil.copytree(result, Path(scratch, "result")).rename(entry)
            except OSError:
                if not entry.exists():
                    raise

    def run(self, name: str, language: str, driver: str, folder: Path) -> None:
        (folder / "result").mkdir()
        (folder / "cells.lib").symlink_to(self.liberty)
        (folder / "stubs.v").write_text(MEMORY_PIN + PORT_BUFFER, encoding="utf-8")
        (folder / "map.abc").write_text(ABC_SCRIPT + "\n", encoding="utf-8")
        (folder / "abc.constr").write_text(f"set_driving_cell {driver}\n", encoding="utf-8")
        to_words = [f"read_{language} block", f"hierarchy -top {name}", "proc -norom; flatten"]
        # opt_reduce makes one net of the equal bits of a memory's write enable.
        to_words += [TO_WORDS, "opt_reduce; opt_merge; opt_clean", f"setattr -set deep 1 {DEEP}"]
        run_yosys([*to_words, "write_json words.json"], folder, "words")

        design = read_json(folder / "words.json")
        module = design["modules"][name]
        if any("latch" in cell["type"] for cell in module["cells"].values()):
            raise ToolError(f"{name} has a latch; see {folder / 'words.log'}")
        blocks = {n: c for n, c in module["cells"].items() if c["type"] in design["modules"]}
        buffer_shared_inputs(module, list(blocks.values()))
        memory_bits, unclocked = cut_out_memories(module)
        module.update({kind: renumber(module[kind], kind) for kind in ("cells", "netnames")})
        (folder / "words.json").write_text(json.dumps(design), encoding="utf-8")

        to_cells = [
            "read_json words.json; read_verilog -lib -nooverwrite stubs.v",
            "memory_map; opt -fast; techmap; opt -fast",
            "rename -wire -suffix _reg t:$_*DFF*",
            "dfflibmap -liberty cells.lib",
            "chtype -map port_buffer $_BUF_",
            "abc -liberty cells.lib -script map.abc" + (" -constr abc.constr" if driver else ""),
            "setundef -zero; splitnets; opt_clean -purge",
            "tee -o stat.txt stat -liberty cells.lib",
            "write_verilog -noattr -noexpr -nohex -nodec -simple-lhs result/netlist.v",
        ]
        run_yosys(to_cells, folder, "cells")
        [mapped] = parse_statistics((folder / "stat.txt").read_text(encoding="utf-8")).values()
        if unmapped := [kind for kind in mapped.cells if kind.startswith("$")]:
            raise ToolError(f"{self.liberty} has no cell for {unmapped[0]}")
        facts = {
            "area": mapped.area,
            "cells": sum(mapped.cells.values()),
            "memory_bits": memory_bits,
            "unclocked": unclocked,
            "blocks": {n: c["type"] for n, c in blocks.items() if c["type"] in mapped.cells},
        }
        write_json(folder / "result/facts.json", facts)
