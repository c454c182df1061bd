"""What the scripts that work on the RTL share: its list of sources, Yosys, and a command line."""

import argparse
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parents[1]


class ToolError(Exception):
    """A failure whose message is for the user."""


def read_sources(rtl: Path) -> list[str]:
    """The Verilog files that systole.f itself lists, in order and relative to `rtl`."""
    try:
        lines = (rtl / "systole.f").read_text(encoding="utf-8").splitlines()
    except OSError as error:
        raise ToolError(f"cannot read {error.filename}: {error.strerror}") from error
    words = [word for line in lines for word in line.partition("//")[0].split()]
    return [word for word in words if word.endswith((".sv", ".v")) and word[0] not in "+-"]


def unit_of(source: str) -> str:
    """A source's folder. The top counts as control, and the shared queue as memory."""
    folder = source.rpartition("/")[0]
    return {"": "control", "common": "memory"}.get(folder, folder)


def run_logged(arguments: Sequence[str], folder: Path, log: str) -> str:
    """Runs a program in `folder`, and returns its output, which the file `log` there keeps."""
    with (folder / log).open("w", encoding="utf-8") as stream:
        done = subprocess.run(
            arguments, cwd=folder, stdout=stream, stderr=subprocess.STDOUT, check=False
        )
    output = (folder / log).read_text(encoding="utf-8", errors="replace")
    if done.returncode != 0:
        tail = "\n".join(output.splitlines()[-4:])
        raise ToolError(f"{arguments[0]} failed; see {folder / log}\n{tail}")
    return output


def run_yosys(commands: Sequence[str], folder: Path, name: str) -> str:
    """Runs the commands as NAME.ys in `folder`, where a user can run them again."""
    (folder / f"{name}.ys").write_text("\n".join(commands) + "\n", encoding="utf-8")
    return run_logged(["yosys", "-s", f"{name}.ys"], folder, f"{name}.log")


def print_table(rows: Sequence[Sequence[object]]) -> None:
    """Prints names in the first column, and figures aligned right in the others."""
    first, *others = (max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True))
    for name, *figures in rows:
        cells = map(str.rjust, map(str, figures), others)
        print("  ".join([str(name).ljust(first), *cells]).rstrip())


def new_parser(description: str | None, out: Path) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, allow_abbrev=False)
    parser.add_argument("--rtl", type=Path, default=ROOT / "rtl", help="an edited copy of rtl/")
    parser.add_argument("--systole", type=Path, default=ROOT / "build/systole")
    parser.add_argument("--out", type=Path, default=out, help="the folder for results")
    return parser


def exit_by(name: str, main: Callable[[], bool]) -> NoReturn:
    """With 0 if the goal is met, 1 if it is missed, and 2 if there is no verdict."""
    try:
        sys.exit(0 if main() else 1)
    except ToolError as error:
        print(f"{name}: {error}", file=sys.stderr)
        sys.exit(2)
