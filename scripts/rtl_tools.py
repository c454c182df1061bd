"""What the scripts that work on the RTL share: its list of sources, edits to a copy, and Yosys."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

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


def print_table(rows: Sequence[Sequence[object]], right: Sequence[int] = ()) -> None:
    """Prints aligned columns; `right` lists those that hold numbers."""
    texts = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    for row in texts:
        cells = [
            cell.rjust(widths[i]) if i in right else cell.ljust(widths[i])
            for i, cell in enumerate(row)
        ]
        print("  ".join(cells).rstrip())
