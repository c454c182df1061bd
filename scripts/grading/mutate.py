"""Measures how many seeded faults in the RTL `make check` catches."""

import hashlib
import json
import shutil
import subprocess
import sys
import tomllib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from rtl_tools import ROOT, ToolError, exit_by, new_parser, print_table, read_sources, unit_of

from .mutants import SELECTOR_FILE, SELECTOR_PACKAGE, Mutant, find_mutants, plant

FORMAT = 1
LEAST_CAUGHT, LEAST_CAUGHT_IN_A_UNIT = 95, 90  # percent
EQUIVALENT = ROOT / "tests/grading/equivalent.toml"
# Together they are all of the gate. Most mutants die in the first, which is the cheapest.
STAGES = (["--only", "3x5/"], ["--only", "2x2/"], ["--skip", "3x5/", "--skip", "2x2/"])
# The only cases that have these units.
OWN_CASES = {"link": ["--only", "link-"], "os": ["--only", "5x7-os/"]}
NOT_IN_THE_GATE = "os/os_grid_flat.sv"  # it is compared with its cells before each of its builds
SECONDS = 900  # for one stage
MOVED = "baseline"  # no checker objects: the gate fails only because cycles or counters moved
STATUSES = ("killed", "moved", "equivalent", "survived")


@dataclass(frozen=True)
class Gate:
    """`make check` on the copy of the RTL that holds the mutants."""

    systole: Path
    baseline: Path
    out: Path

    def run(self, number: int, options: list[str]) -> str | None:
        """How the gate fails with this mutant, or None if it passes. Number 0 is no mutant."""
        folder = self.out / "runs" / str(number)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        (folder / SELECTOR_FILE).write_text(f"{number}\n", encoding="utf-8")
        command = [str(self.systole), "regress", "--quick", "--stop", "--json", "--out", "results"]
        command += ["--rtl", str(self.out / "rtl"), "--baseline", str(self.baseline), *options]
        limit = SECONDS if number else None
        try:
            process = subprocess.run(command, cwd=folder, capture_output=True, timeout=limit)
        except subprocess.TimeoutExpired:
            raise ToolError(f"the regression was ended before its verdict, in {folder}") from None
        if process.returncode not in (0, 1):
            raise ToolError(f"the regression could not run in {folder}:\n{process.stderr.decode()}")
        cases = json.loads(process.stdout)["cases"]
        if number != 0 or process.returncode == 0:
            shutil.rmtree(folder)
        if process.returncode == 0:
            return None
        kinds = [case["failure"]["kind"] for case in cases if case["status"] == "fail"]
        return str(kinds[0]) if kinds else MOVED

    def judge(self, number: int, unit: str = "") -> str | None:
        """The checker that names the mutant in any stage, else MOVED or None."""
        verdict = None
        for stage in [OWN_CASES[unit]] if unit in OWN_CASES else STAGES:
            verdict = self.run(number, [*stage, "--jobs", "1"]) or verdict
            if verdict not in (None, MOVED):
                break
        return verdict


def choose(rtl: Path, seed: int, count: int, only: list[str]) -> list[Mutant]:
    """The same number from each unit, by a hash of each one's own text: an edit moves few."""

    def rank(mutant: Mutant) -> bytes:
        return hashlib.sha256(f"{seed} {mutant.file} {mutant.name}".encode()).digest()

    by_unit: dict[str, list[Mutant]] = {}
    for file in read_sources(rtl):
        if file == NOT_IN_THE_GATE:
            continue
        found = find_mutants(file, (rtl / file).read_text(encoding="utf-8"))
        by_unit.setdefault(unit_of(file), []).extend(found)
    chosen = [mutant for found in by_unit.values() for mutant in sorted(found, key=rank)[:count]]
    wanted = [m for m in chosen if not only or any(word in m.file for word in only)]
    if not wanted:
        raise ToolError("no mutant is left to run")
    return sorted(wanted, key=lambda mutant: (mutant.file, mutant.line, mutant.name))


def write_copy(rtl: Path, numbers: dict[Mutant, int], copy: Path) -> None:
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(rtl, copy)
    for file in read_sources(rtl):
        here = {mutant: number for mutant, number in numbers.items() if mutant.file == file}
        text = plant((rtl / file).read_text(encoding="utf-8"), here)
        (copy / file).write_text(text, encoding="utf-8")
    (copy / "mutant_pkg.sv").write_text(SELECTOR_PACKAGE, encoding="utf-8")
    (copy / "systole.f").write_bytes(b"mutant_pkg.sv\n" + (rtl / "systole.f").read_bytes())


def read_equivalents() -> dict[tuple[str, str], str]:
    table = tomllib.loads(EQUIVALENT.read_text(encoding="utf-8"))
    return {
        (group["file"], name): " ".join(group["reason"].split())
        for group in table.get("equivalent", [])
        for name in group["mutants"]
    }


@dataclass(frozen=True)
class Result:
    mutant: Mutant
    killed_by: str | None
    equivalent: str | None  # the reason, if it is listed

    @property
    def status(self) -> str:
        if self.killed_by == MOVED:
            return "moved"
        return "killed" if self.killed_by else "equivalent" if self.equivalent else "survived"


def print_scores(results: list[Result]) -> bool:
    """`named` counts only the checkers. The goal is for `caught`, which counts the baseline too."""
    rows: list[list[object]] = [["unit", "mutants", *STATUSES, "named", "caught"]]
    met = True
    for unit in [*sorted({unit_of(result.mutant.file) for result in results}), "all"]:
        tally = Counter(r.status for r in results if unit in ("all", unit_of(r.mutant.file)))
        faults = max(1, tally.total() - tally["equivalent"])
        named = 100 * tally["killed"] / faults
        caught = 100 * (tally["killed"] + tally["moved"]) / faults
        met &= caught >= (LEAST_CAUGHT if unit == "all" else LEAST_CAUGHT_IN_A_UNIT)
        counts = [tally[status] for status in STATUSES]
        rows.append([unit, tally.total(), *counts, f"{named:.1f}%", f"{caught:.1f}%"])
    print_table(rows)
    kinds = Counter(result.killed_by for result in results if result.status == "killed")
    print("\nKilled by:", ", ".join(f"{kind} {count}" for kind, count in kinds.most_common()))
    return met


def report(results: list[Result], seed: int, path: Path) -> bool:
    for status in ("equivalent", "moved", "survived"):
        for mutant in (result.mutant for result in results if result.status == status):
            print(f"{status:10}  {mutant.file}:{mutant.line}  {mutant.name}")
    refuted = [result.mutant for result in results if result.killed_by and result.equivalent]
    for mutant in refuted:
        print(f"listed as equivalent, but killed: {mutant.file}:{mutant.line}  {mutant.name}")
    print()
    good = print_scores(results) and not refuted
    entries = [
        {"unit": unit_of(r.mutant.file), "file": r.mutant.file, "line": r.mutant.line}
        | {"name": r.mutant.name, "status": r.status, "reason": r.killed_by or r.equivalent}
        for r in results
    ]
    document = {"format": FORMAT, "seed": seed, "mutants": entries}
    path.write_text(json.dumps(document, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
    goal = f"{LEAST_CAUGHT}% of all and {LEAST_CAUGHT_IN_A_UNIT}% of each unit"
    print(f"{'PASS' if good else 'FAIL'}: the goal is to catch {goal}. Every mutant is in {path}")
    return good


def main() -> bool:
    parser = new_parser(__doc__, ROOT / "out/mutate")
    parser.add_argument("--seed", type=int, default=1, help="picks the mutants")
    parser.add_argument("--per-unit", type=int, default=80, help="mutants in each unit")
    parser.add_argument("--only", action="append", default=[], help="files with this in their path")
    parser.add_argument("--baseline", type=Path, default=ROOT / "golden/baseline.txt")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    mutants = choose(arguments.rtl, arguments.seed, arguments.per_unit, arguments.only)
    numbers = {mutant: number for number, mutant in enumerate(mutants, 1)}
    equivalents = read_equivalents()
    gate = Gate(arguments.systole.resolve(), arguments.baseline.resolve(), arguments.out.resolve())
    write_copy(arguments.rtl, numbers, gate.out / "rtl")

    print(f"Building models that hold {len(mutants)} mutants", file=sys.stderr)
    units = [unit_of(mutant.file) for mutant in mutants]
    cases = OWN_CASES.get(units[0], []) if len(set(units)) == 1 else []
    if failure := gate.run(0, [*cases, "--jobs", str(arguments.jobs)]):
        raise ToolError(f"the gate fails with no mutant ({failure}); see {gate.out / 'runs/0'}")
    results = []
    with ThreadPoolExecutor(arguments.jobs) as pool:
        verdicts = pool.map(gate.judge, numbers.values(), units)
        for mutant, killed_by in zip(mutants, verdicts, strict=True):
            results.append(Result(mutant, killed_by, equivalents.get((mutant.file, mutant.name))))
            if len(results) % 25 == 0:
                print(f"{len(results)} of {len(mutants)} mutants run", file=sys.stderr)
    return report(results, arguments.seed, gate.out / "mutants.json")


if __name__ == "__main__":
    exit_by("mutate", main)
