"""Reads and merges the line and toggle counts that simulations leave in SYSTOLE_COVERAGE_DIR."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from rtl_tools import ToolError, read_sources

TOP = "TOP.chip_bench.systole."
TOGGLES_FORMAT = "systole-toggles 1"
LINES_FORMAT = "# SystemC::Coverage-3"


@dataclass(frozen=True, order=True)
class Block:
    """Statements that run together: a process, a function, a case, or one side of an `if`."""

    file: str
    line: int
    column: int
    kind: str


@dataclass
class Signal:
    """Of one module, in all its instances and on all machines. The masks have a bit for each."""

    bits: int = 0
    rose: int = 0
    fell: int = 0

    @property
    def missed(self) -> int:
        return (1 << self.bits) - 1 & ~(self.rose & self.fell)


def read_lines(path: Path, heading: str) -> list[str]:
    first, *lines = path.read_text(encoding="utf-8").splitlines()
    if first != heading:
        raise ToolError(f"{path} does not start with '{heading}'")
    return lines


def merge_counts(folder: Path) -> Counter[str]:
    """Verilator's points with their summed counts. A point's key is as its files have it."""
    counts: Counter[str] = Counter()
    for path in folder.glob("*.dat"):
        for line in read_lines(path, LINES_FORMAT):
            key, _, count = line.rpartition(" ")
            counts[key] += int(count)
    return counts


def count_blocks(counts: Counter[str]) -> Counter[Block]:
    blocks: Counter[Block] = Counter()
    for key, count in counts.items():
        fields = dict(field.split("\x02") for field in key[len("C '") : -1].split("\x01")[1:])
        if fields["f"].startswith("rtl/"):
            file = fields["f"].removeprefix("rtl/")
            blocks[Block(file, int(fields["l"]), int(fields["n"]), fields["o"])] += count
    return blocks


def find_instances(rtl: Path) -> dict[tuple[str, str], str]:
    """From a file and the path of an instance in it to the instance's file."""
    files = {Path(source).stem: source for source in read_sources(rtl)}
    pattern = r"^ *(\w+)(?: #\([^;]*?\))? (u_\w+|systole) \("
    instances = {}
    for source in files.values():
        text = (rtl / source).read_text(encoding="utf-8")
        for match in re.finditer(pattern, text, re.M):
            # Two branches of a generate block may give their instances one name.
            for label in ("", *re.findall(r"begin : (g_\w+)", text[: match.start()])[-1:]):
                instances[source, f"{label}.{match[2]}"] = files.get(match[1], "")
    return instances


def place_signal(
    path: str, instances: dict[tuple[str, str], str], linked: bool = False
) -> tuple[str, str] | None:
    """Its file and name, or None for a signal of the bench or a temporary of a process."""
    if not path.startswith(TOP):
        return None
    *scopes, name = re.sub(r"\[\d+\]|__BRA__\d+__KET__", "", path.removeprefix(TOP)).split(".")
    file = "link/linked_systole.sv" if linked else "systole.sv"
    blocks: list[str] = []
    for scope in scopes:
        if scope.startswith("g_"):
            blocks.append(scope)
            continue
        in_block = instances.get((file, f"{''.join(blocks[-1:])}.{scope}"))
        file = in_block or instances.get((file, f".{scope}"), "")
        blocks = []
    return (file, ".".join([*blocks, name])) if file else None


def merge_toggles(folder: Path, rtl: Path) -> dict[tuple[str, str], Signal]:
    instances = find_instances(rtl)
    places: dict[tuple[str, bool], tuple[str, str] | None] = {}
    signals: dict[tuple[str, str], Signal] = {}
    lines: set[tuple[str, bool]] = set()
    for file in folder.glob("*.toggles"):
        run = read_lines(file, TOGGLES_FORMAT)
        linked = any(line.startswith(f"{TOP}u_links.") for line in run)  # TOP is then the wrapper
        lines.update((line, linked) for line in run)
    for line, linked in lines:
        path, bits, rose, fell = line.split()
        if (path, linked) not in places:
            places[path, linked] = place_signal(path, instances, linked)
        if place := places[path, linked]:
            signal = signals.setdefault(place, Signal())
            signal.bits = max(signal.bits, int(bits))
            signal.rose |= int(rose, 16)
            signal.fell |= int(fell, 16)
    return dict(sorted(signals.items()))
