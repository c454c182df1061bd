"""What the scripts that work on the RTL share: its list of sources, logs, and a command line."""

import argparse
import json
import os
import re
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

ROOT = Path(__file__).resolve().parents[1]


class ToolError(Exception):
    """A failure whose message is for the user."""


def read_words(path: Path) -> list[str]:
    """Of a list of sources, without its comments and with its variables expanded."""
    try:
        text = path.read_text(encoding="utf-8-sig", errors="surrogateescape")
    except OSError as error:
        raise ToolError(f"cannot read {error.filename}: {error.strerror}") from error
    words: list[str] = []
    for line in re.sub(r"(?<!\S)#.*|//.*|/\*(?s:.*?)\*/", " ", text).splitlines():
        # A line that is the path of a file needs no quotes around its spaces.
        whole = os.path.isfile(path.parent / line.strip())
        words += [line.strip()] if whole else re.findall(r'(?:"[^"]*"|\S)+', line)
    return [os.path.expandvars(word.replace('"', "")) for word in words]


def read_sources(rtl: Path) -> list[str]:
    """The Verilog files that systole.f itself lists, in order and relative to `rtl`."""
    words = read_words(rtl / "systole.f")
    return [word for word in words if word.endswith((".sv", ".v")) and word[0] not in "+-"]


def unit_of(source: str) -> str:
    """A source's folder. The top counts as control, and the shared queue as memory."""
    folder = source.rpartition("/")[0]
    return {"": "control", "common": "memory"}.get(folder, folder)


def read_json(path: Path) -> dict[str, Any]:
    document: dict[str, Any] = json.loads(path.read_text(encoding="utf-8"))
    return document


def write_json(path: Path, document: dict[str, Any]) -> None:
    path.write_text(json.dumps(document, indent=2) + "\n", encoding="utf-8")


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
    except (ToolError, OSError) as error:
        print(f"{name}: {error}", file=sys.stderr)
        sys.exit(2)
