"""Places and routes the chip for a Lattice ECP5, with Yosys and nextpnr.

Other options choose the machine, as for `systole run`: --machine, --array and --set.
"""

import argparse
import re
import shutil
import sys
from pathlib import Path
from typing import Any

from rtl_tools import ToolError, exit_by, print_table, read_json, run_logged, write_json

from .blocks import elaborate, find_module, ports_of
from .design import Design, new_design_parser
from .machine import array_of, folder_for, resolve_machine
from .yosys import run_yosys

FORMAT = 1
DEVICES = ("25F", "45F", "85F")
# nextpnr's name for each resource, and the usual one.
RESOURCES = {
    "TRELLIS_COMB": "luts",
    "TRELLIS_FF": "flip_flops",
    "TRELLIS_RAMW": "lut_rams",
    "DP16KD": "block_rams",
    "MULT18X18D": "multipliers",
}
# The chip has more ports than any ECP5 has pins. So two scan chains drive and sample them: no logic
# is optimized away, and each port is timed to a register, as it would be in a larger design.
WRAPPER = """
module wrapper (input clk_i, input shift_i, input scan_i, output scan_o);
  reg [{inputs}:0] inputs;
  reg [{outputs}:0] sampled;
  wire [{outputs}:0] outputs;
  always @(posedge clk_i) begin
    if (shift_i) inputs <= {{inputs, scan_i}};
    sampled <= shift_i ? {{sampled, 1'b0}} : outputs;
  end
  assign outputs[0] = 1'b0;
  assign scan_o = sampled[{outputs}];
  {top} chip ({connections});
endmodule
"""


def wrap(top: str, body: str) -> str:
    """The Verilog of a module with four pins, around the one whose RTLIL is `body`."""
    used = {"input": 0, "output": 0}
    connections = []
    for port in ports_of(body).splitlines():
        words = port.split()
        name = words[-1].removeprefix("\\")
        width = int(words[words.index("width") + 1]) if "width" in words else 1
        kind = "input" if "input" in words else "output"
        if name == "clk_i":
            connections.append(".clk_i(clk_i)")
        else:
            connections.append(f".{name}({kind}s[{used[kind] + 1} +: {width}])")
            used[kind] += width
    return WRAPPER.format(
        inputs=used["input"], outputs=used["output"], top=top, connections=", ".join(connections)
    )


def synthesize(modules: dict[str, str], top: str, folder: Path) -> None:
    """Writes netlist.json."""
    text = "".join(f"module \\{name}\n{body}end\n" for name, body in modules.items())
    (folder / "chip.il").write_text(text, encoding="utf-8")
    (folder / "wrapper.v").write_text(wrap(top, modules[top]), encoding="utf-8")
    commands = [
        "read_rtlil chip.il; read_verilog wrapper.v",
        "synth_ecp5 -top wrapper -run :coarse",
        # The coarse steps of synth_ecp5, without `share`, which takes long and lengthens paths.
        "proc; flatten; opt_expr; opt_clean; opt -nodffe -nosdff; opt; wreduce; peepopt; opt_clean",
        "techmap -map +/cmp2lut.v -D LUT_WIDTH=4; opt_expr; opt_clean",
        # Multipliers are scarce, so a product with a narrow factor is left to the LUTs.
        "techmap -map +/mul2dsp.v -map +/ecp5/dsp_map.v -D DSP_NAME=$__MUL18X18"
        " -D DSP_A_MAXWIDTH=18 -D DSP_B_MAXWIDTH=18 -D DSP_A_MINWIDTH=7 -D DSP_B_MINWIDTH=7",
        "chtype -set $mul t:$__soft_mul; alumacc; opt; memory -nomap; opt_clean",
        # A wide, shallow queue in block RAMs would draw its wires across the whole device.
        'setattr -set ram_style "distributed" t:$mem_v2 r:SIZE<=32 %i',
        "synth_ecp5 -abc9 -nowidelut -run map_ram:check",
        "blackbox =A:whitebox; write_json netlist.json",
    ]
    run_yosys(commands, folder, "synth")
    (folder / "chip.il").unlink()


def run_nextpnr(arguments: argparse.Namespace, folder: Path, name: str, *more: str) -> str:
    command = [arguments.nextpnr, f"--{arguments.device[:-1]}k", "--package", "CABGA381"]
    command += ["--speed", str(arguments.speed), "--freq", str(arguments.mhz)]
    command += ["--seed", str(arguments.seed), "--json", "netlist.json", "--timing-allow-fail"]
    return run_logged([*command, *more], folder, f"{name}.log")


def parse_resources(log: str) -> dict[str, dict[str, int]]:
    rows = {kind: counts for kind, *counts in re.findall(r"(\w+): +(\d+)/ *(\d+) +\d+%", log)}
    if missing := sorted(RESOURCES.keys() - rows.keys()):
        raise ToolError(f"nextpnr did not count {missing[0]}; it may be older than 0.4")
    return {
        name: {"used": int(rows[kind][0]), "available": int(rows[kind][1])}
        for kind, name in RESOURCES.items()
    }


def shortages(resources: dict[str, dict[str, int]]) -> list[str]:
    return [
        f"{count['used']:,} {name} of {count['available']:,}"
        for name, count in resources.items()
        if count["used"] > count["available"]
    ]


def place_and_route(arguments: argparse.Namespace, folder: Path) -> float:
    """Returns the clock in MHz."""
    try:
        run_nextpnr(arguments, folder, "route", "--report", "report.json")
    except ToolError as error:
        raise ToolError(f"{error}\nA chip that nearly fills the device may not route") from error
    clocks = read_json(folder / "report.json")["fmax"].values()
    return round(min(float(clock["achieved"]) for clock in clocks), 1)


def main() -> bool:
    parser = new_design_parser(__doc__, Path("out/fpga"))
    parser.add_argument("--nextpnr", default="nextpnr-ecp5", help="the program")
    parser.add_argument("--device", type=str.upper, choices=DEVICES, default="85F")
    parser.add_argument("--speed", type=int, choices=(6, 7, 8), default=6, help="the speed grade")
    parser.add_argument("--mhz", type=float, default=60, help="the clock to aim at")
    parser.add_argument("--seed", type=int, default=1, help="of the placer")
    parser.add_argument("--module", default="systole", help="only this module of the machine")
    parser.add_argument("--fit-only", action="store_true", help="only count the resources")
    arguments, options = parser.parse_known_args()
    if not arguments.mhz > 0:
        parser.error("--mhz must be positive")
    if not (program := shutil.which(arguments.nextpnr)):
        raise ToolError(
            f"there is no program {arguments.nextpnr}. Without NEXTPNR, make installs one"
        )
    arguments.nextpnr = str(Path(program).absolute())
    machine = resolve_machine(arguments.systole, options)
    variant = arguments.module, Design.of(arguments), arguments.device
    folder = folder_for(machine, arguments.out, "fpga.json", *variant)
    subject, device = f"{arguments.module} at {array_of(machine)}", f"LFE5U-{arguments.device}"
    print(f"Synthesizing {subject} in {folder}", file=sys.stderr)
    modules = elaborate(Design.of(arguments), machine, folder, arguments.module)
    synthesize(modules, find_module(modules, arguments.module), folder)

    resources = parse_resources(run_nextpnr(arguments, folder, "pack", "--pack-only"))
    rows = [
        [name, f"{n['used']:,}", f"{n['available']:,}", f"{n['used'] / n['available']:.0%}"]
        for name, n in resources.items()
    ]
    print_table([["resource", "used", "available", "share"], *rows])
    if lacking := shortages(resources):
        print(f"FAIL: {subject} does not fit the {device}. It needs {' and '.join(lacking)}.")
        print(
            "Block RAM follows sram_kib, acc_rows and lanes; the rest, the array, lanes and banks."
        )
        return False
    if arguments.fit_only:
        print(f"PASS: the {device} has the resources for {subject}")
        return True

    sys.stdout.flush()
    print(f"Placing and routing; the log is {folder / 'route.log'}", file=sys.stderr)
    document: dict[str, Any] = {
        "format": FORMAT,
        "machine": machine,
        "module": arguments.module,
        "device": device,
        "speed": arguments.speed,
        "clock_mhz": place_and_route(arguments, folder),
        "resources": resources,
    }
    write_json(folder / "fpga.json", document)
    print(
        f"PASS: {subject} routes on the {device}-{arguments.speed} at {document['clock_mhz']} MHz"
    )
    return True


if __name__ == "__main__":
    exit_by("fpga", main)
