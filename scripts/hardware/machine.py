"""The machine that the options choose, and the folder for its results."""

import hashlib
import json
import re
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rtl_tools import ToolError

# The settings of a machine that are parameters of the RTL.
SETTINGS = ("rows", "cols", "banks", "sram_kib", "acc_rows", "lanes", "bus_bytes", "weight_ports")


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def summarize(systole: Path, options: Sequence[str]) -> dict[str, Any]:
    """The summary of the least run on the machine that the options choose."""
    command = [str(systole), "run", "gemm", "--m", "1", "--n", "1", "--k", "1", *options]
    with tempfile.TemporaryDirectory() as scratch:
        command += ["--backend", "predict", "--json", "--out", scratch]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        unknown = re.search(r"unknown option \S+[\w]", done.stderr)
        raise ToolError(f"{unknown[0]}; --help lists them" if unknown else done.stderr.strip())
    summary: dict[str, Any] = json.loads(done.stdout)
    return summary


def resolve_machine(systole: Path, options: Sequence[str]) -> dict[str, int]:
    """Asks `systole`, so that presets, defaults and refusals are the same as in a run."""
    machine = summarize(systole, options)["machine"]
    parameters = {setting: machine[setting] for setting in SETTINGS}
    # A user's RTL need not have this parameter, unless it is asked for.
    return parameters | ({"output_stationary": 1} if machine["dataflow"] == "os" else {})


def array_of(machine: dict[str, int]) -> str:
    return f"{machine['rows']}x{machine['cols']}"


def folder_for(machine: dict[str, int], out: Path, result: str, *variant: object) -> Path:
    """Makes the folder for a machine in `out`, without the file `result` of an earlier run.

    `variant` is whatever else the result depends on.
    """
    key = "".join(map(str, [machine, *variant]))
    folder = out / f"{array_of(machine)}-{hashlib.sha256(key.encode()).hexdigest()[:8]}"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / result).unlink(missing_ok=True)
    return folder
