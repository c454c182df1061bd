"""Runs the quick regression on instrumented models, and reports its coverage with every hole.

Other options go to `systole regress`.
"""

import json
import os
import re
import shutil
import subprocess
import tomllib
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from rtl_tools import ROOT, ToolError, exit_by, new_parser, print_table, read_json, unit_of

from .counts import LINES_FORMAT, count_blocks, merge_counts, merge_toggles

FORMAT = 1
GOALS = {"line": 98, "toggle": 90, "functional": 100}  # percent
WAIVERS = ROOT / "tests/grading/waivers.toml"


@dataclass(frozen=True)
class Item:
    """A block, a signal or a group of bins. Its points are one block, its bits, or its bins."""

    kind: str
    file: str
    name: str
    points: int
    missed: int
    detail: str = ""  # what is missed
    waived: int = 0  # of those missed
    reason: str = ""


@dataclass(frozen=True)
class Waiver:
    kind: str
    patterns: list[str]  # FILE:NAME, with wildcards
    reason: str
    from_bit: int = 0


def read_waivers() -> list[Waiver]:
    table = tomllib.loads(WAIVERS.read_text(encoding="utf-8"))
    return [Waiver(kind=kind, **entry) for kind, entries in table.items() for entry in entries]


def make_item(kind: str, file: str, name: str, mask: int, bits: int, waivers: list[Waiver]) -> Item:
    """`mask` has a bit for each missed point."""
    for waiver in waivers:
        matches = any(fnmatchcase(f"{file}:{name}", pattern) for pattern in waiver.patterns)
        if waiver.kind == kind and matches and (waived := (mask >> waiver.from_bit).bit_count()):
            reason = " ".join(waiver.reason.split())
            return Item(kind, file, name, bits, mask.bit_count(), ranges(mask), waived, reason)
    return Item(kind, file, name, bits, mask.bit_count(), ranges(mask))


def ranges(mask: int) -> str:
    if mask == 1:
        return ""
    runs = [(run.end() - 1, run.start()) for run in re.finditer("1+", f"{mask:b}"[::-1])]
    return ",".join(f"{high}:{low}" if high > low else str(low) for high, low in runs)


def line_items(raw: Path, rtl: Path, out: Path, waivers: list[Waiver]) -> list[Item]:
    counts = merge_counts(raw)
    merged = [LINES_FORMAT, *(f"{key} {count}" for key, count in sorted(counts.items())), ""]
    (out / "lines.dat").write_text("\n".join(merged), encoding="utf-8")
    items = []
    for block, count in sorted(count_blocks(counts).items()):
        text = (rtl / block.file).read_text(encoding="utf-8").splitlines()[block.line - 1].strip()
        name = f"{block.line}: ({block.kind}) {text}"
        items.append(make_item("line", block.file, name, int(count == 0), 1, waivers))
    return items


def toggle_items(raw: Path, rtl: Path, waivers: list[Waiver]) -> list[Item]:
    return [
        make_item("toggle", file, name, signal.missed, signal.bits, waivers)
        for (file, name), signal in merge_toggles(raw, rtl).items()
    ]


def functional_item(summary: Path) -> Item:
    plan = read_json(summary)["functional_coverage"]
    holes = ", ".join(plan["holes"])
    return Item(
        "functional", "", "the test plan", plan["total"], plan["total"] - plan["hit"], holes
    )


def percent(items: list[Item], with_waivers: bool = True) -> float:
    points = sum(item.points - with_waivers * item.waived for item in items)
    return 100 * sum(item.points - item.missed for item in items) / max(points, 1)


def describe(item: Item) -> str:
    text = f"{item.kind:7} {item.file}:{item.name} {item.detail}".rstrip()
    return text + (f"\n        {item.waived} waived: {item.reason}" if item.waived else "")


def report(items: list[Item], out: Path) -> bool:
    holes = [item for item in items if item.missed]
    (out / "holes.txt").write_text("".join(f"{describe(i)}\n" for i in holes), encoding="utf-8")
    document = {"format": FORMAT, "items": [vars(item) for item in items]}
    (out / "coverage.json").write_text(json.dumps(document, indent=1) + "\n", encoding="utf-8")
    for item in holes:
        if item.kind != "toggle":
            print(describe(item))

    rows: list[list[object]] = [["", "points", "missed", "waived", "raw", "covered", "goal"]]
    good = True
    for kind, goal in GOALS.items():
        mine = [item for item in items if item.kind == kind]
        groups = {kind: mine}
        for unit in sorted({unit_of(item.file) for item in mine if item.file}):
            groups[f"  {unit}"] = [item for item in mine if unit_of(item.file) == unit]
        for name, group in groups.items():
            sums = [
                sum(vars(item)[key] for item in group) for key in ("points", "missed", "waived")
            ]
            shares = [f"{percent(group, False):.1f}%", f"{percent(group):.1f}%"]
            rows.append([name, *sums, *shares, f"{goal}%" if name == kind else ""])
        good &= percent(mine) >= goal
    print()
    print_table(rows)
    print(f"{'PASS' if good else 'FAIL'}: every hole and waiver is in {out / 'holes.txt'}")
    return good


def main() -> bool:
    parser = new_parser(__doc__, Path("out/coverage"))
    parser.add_argument("--report-only", action="store_true", help="reuse the last run's counts")
    arguments, options = parser.parse_known_args()
    out, rtl, raw = arguments.out, arguments.rtl, arguments.out / "raw"
    if not arguments.report_only:
        for folder in (raw, out / "regress"):
            shutil.rmtree(folder, ignore_errors=True)
        command = [str(arguments.systole), "regress", "--quick", "--stop", "--rtl", str(rtl)]
        command += ["--out", str(out / "regress"), *options]
        environment = os.environ | {"SYSTOLE_COVERAGE_DIR": str(raw)}
        if subprocess.run(command, env=environment, check=False).returncode != 0:
            raise ToolError("the regression must pass before its coverage means anything")
    if not (out / "regress/summary.json").is_file():
        raise ToolError(f"{out} holds no run to report on")
    waivers = read_waivers()
    items = line_items(raw, rtl, out, waivers) + toggle_items(raw, rtl, waivers)
    return report([*items, functional_item(out / "regress/summary.json")], out)


if __name__ == "__main__":
    exit_by("coverage", main)
