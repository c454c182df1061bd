"""Runs the proofs of tests/formal/proofs.toml with Yosys and ABC.

Each runs on the RTL, where it must hold, and on copies with a planted fault, where it must fail.
"""

import argparse
import re
import shutil
import sys
import time
import tomllib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from rtl_tools import ROOT, ToolError, read_sources, run_logged

from .yosys import run_yosys

PROOFS = ROOT / "tests/formal"
SECONDS = 120  # for one solver run


@dataclass(frozen=True)
class Fault:
    file: str
    old: str
    new: str
    breaks: str  # the assertion that must catch it


@dataclass(frozen=True)
class Proof:
    name: str
    top: str
    engine: str  # ABC's commands; with bmc3 the proof is bounded
    faults: list[Fault]
    assertions: Sequence[str] = ("*",)  # patterns of those to prove
    cut: Sequence[str] = ()  # instances whose outputs may be anything
    zero_state: bool = False  # registers start at 0, and not with any value


def read_proofs() -> list[Proof]:
    table = tomllib.loads((PROOFS / "proofs.toml").read_text(encoding="utf-8"))
    return [
        Proof(name=name, faults=[Fault(**fault) for fault in entry.pop("faults")], **entry)
        for name, entry in table.items()
    ]


def plant(fault: Fault, rtl: Path) -> None:
    path = rtl / fault.file
    text = path.read_text(encoding="utf-8")
    if text.count(fault.old) != 1:
        raise ToolError(f"'{fault.old}' must occur once in {fault.file}: update proofs.toml")
    path.write_text(text.replace(fault.old, fault.new), encoding="utf-8")


def write_circuit(proof: Proof, assertions: Sequence[str], folder: Path) -> None:
    """Writes circuit.aig, whose outputs are the assertions, and circuit.il for replaying."""
    sources = [f"rtl/{path}" for path in read_sources(folder / "rtl")]
    sources += [f"formal/{path.name}" for path in sorted(PROOFS.glob("*.sv"))]
    others = "t:$assert" + "".join(f" c:{pattern} %d" for pattern in assertions)
    commands = [
        f"read_verilog -formal -sv -defer {' '.join(sources)}",
        f"hierarchy -check -top {proof.top}",
        "proc",
        *[f"cutpoint {instance}" for instance in proof.cut],
        f"flatten; delete {others}; select -assert-min 1 t:$assert",
        "opt_expr -keepdc; opt_clean; memory_collect; memory_map",
        "setundef -zero -init" if proof.zero_state else "",
        # An X becomes a free input before any pass can pick a convenient value for it.
        "setundef -undriven -anyseq; opt_expr; opt_clean; wreduce; opt_clean",
        "write_rtlil circuit.il",
        "techmap -map formal/multiplier.v; opt_expr; aigmap; techmap",
        "setundef -undriven -anyseq; aigmap; opt_clean",
        "write_aiger -I -B -zinit -map circuit.map circuit.aig",
    ]
    run_yosys(commands, folder, "circuit")


def broken_assertions(folder: Path) -> list[str]:
    """Replays ABC's counterexample into trace.vcd, and names what it violates."""
    # The solver may have dropped registers, which all start at 0. Yosys skips the last cycle.
    registers = int((folder / "circuit.aig").read_bytes().split(maxsplit=4)[3])
    cycles = re.findall(r"^[01]+", (folder / "trace.aiw").read_text().partition("\n")[2], re.M)
    (folder / "trace.aiw").write_text("\n".join(["0" * registers, *cycles, cycles[-1], ""]))
    commands = [
        "read_rtlil circuit.il",
        "sim -clock clk_i -r trace.aiw -map circuit.map -vcd trace.vcd",
    ]
    if "clk_i" not in (folder / "circuit.map").read_text(encoding="utf-8"):
        commands[0] += "; add -input clk_i 1"
    output = run_yosys(commands, folder, "replay")
    return sorted(set(re.findall(r"Assert \S*?(\w+) \(.*failed", output)))


def solve(engine: str, folder: Path) -> tuple[str, list[str]]:
    """Returns the verdict, and the assertions that a counterexample violates."""
    script = f"read_aiger circuit.aig; fold; strash; {engine} -T {SECONDS}; write_cex -a trace.aiw"
    output = run_logged(["yosys-abc", "-c", script], folder, "solver.log")
    if failed := re.search(r"was asserted in frame (\d+)", output):
        return f"fails in cycle {failed[1]}", broken_assertions(folder)
    if "Property proved" in output:
        return "proved", []
    bound = re.search(r"bmc3 .*-F (\d+)", engine)
    if bound and f"No output asserted in {bound[1]} frames" in output:
        return f"holds for {bound[1]} cycles (bounded)", []
    raise ToolError(f"the solver gave no verdict; see {folder / 'solver.log'}")


def run_job(proof: Proof, fault: Fault | None, rtl: Path, folder: Path) -> tuple[bool, str]:
    """Whether the verdict is the expected one, and the time and the verdict in words."""
    start = time.monotonic()
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(rtl, folder / "rtl")
    shutil.copytree(PROOFS, folder / "formal")
    try:
        if fault:
            plant(fault, folder / "rtl")
        write_circuit(proof, [f"*{fault.breaks}"] if fault else proof.assertions, folder)
        text, broken = solve(proof.engine, folder)
    except ToolError as error:
        return False, f"{time.monotonic() - start:5.1f} s  {error}"
    fails = text.startswith("fails")
    good = fault.breaks in broken if fault else not fails
    if fails:
        text += f": {', '.join(broken)}" + ("" if good else f"; see {folder / 'trace.vcd'}")
    if fault and not good:
        text += f", but should break {fault.breaks}"
    return good, f"{time.monotonic() - start:5.1f} s  {text}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--rtl", type=Path, default=ROOT / "rtl", help="an edited copy of rtl/")
    parser.add_argument("--out", type=Path, default=ROOT / "out/formal", help="for logs and traces")
    parser.add_argument("--only", default="", help="run the proofs whose name has this word")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    proofs = [proof for proof in read_proofs() if arguments.only in proof.name]
    if not proofs:
        parser.error(f"no proof's name has '{arguments.only}'")
    if not (arguments.rtl / "systole.f").is_file():
        parser.error(f"{arguments.rtl} has no systole.f")

    with ThreadPoolExecutor(arguments.jobs) as pool:
        jobs = {}
        for proof in proofs:
            for number, fault in enumerate([None, *proof.faults]):
                name = f"{proof.name}-fault-{number}" if fault else proof.name
                jobs[name] = pool.submit(run_job, proof, fault, arguments.rtl, arguments.out / name)
        width = max(map(len, jobs))
        for name, job in jobs.items():
            good, text = job.result()
            print(f"{'ok  ' if good else 'FAIL'}  {name:{width}} {text}", flush=True)
    return 0 if all(job.result()[0] for job in jobs.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
