"""Sets this checkout beside a release, in fresh copies of both that take turns."""

import json
import shutil
import subprocess
import tarfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from os import environ
from pathlib import Path

from rtl_tools import ROOT, ToolError

WIDE = "--array 32x32 --set dram_bytes_per_cycle=32"
RUNS = [
    "gemm --m 128 --n 512 --k 512",
    f"layer --model gpt2 --phase decode {WIDE}",
    f"layer --model bert-base {WIDE}",
    "gemm --m 1024 --n 1024 --k 1024 --array 128x128 --set dram_bytes_per_cycle=128",
]
DECODE_STEPS = 8


@dataclass(frozen=True)
class Edit:
    """Of text that every release has. Only the last occurrence is replaced."""

    name: str
    file: str
    old: str
    new: str
    passes: bool = True


EDITS = [
    Edit("a comment", "array/pe.sv", "module pe", "// A new line\nmodule pe"),
    Edit(
        "logic",
        "dma/store_dma.sv",
        "endmodule",
        "always @(posedge clk_i) if (rst_ni && start_i && !ready_o) $stop;\nendmodule",
    ),
    Edit(
        "a new register",
        "vector/vector_unit.sv",
        "endmodule",
        "logic idle_q;\nalways @(posedge clk_i) idle_q <= !rst_ni || idle_q && !start_i;\n"
        "always @(posedge clk_i) if (rst_ni && idle_q && retire_o) $stop;\nendmodule",
    ),
    Edit("a wrong PE", "array/pe_pkg.sv", "add = sum +", "add = sum -", passes=False),
]


@dataclass(frozen=True)
class Tree:
    root: Path

    def seconds(self, *command: str, passes: bool = True) -> float:
        """With a cache of its own, no ccache, and no options from the make that started us."""
        own = {"SYSTOLE_CACHE": str(self.root / "cache"), "CCACHE_DISABLE": "1", "MAKEFLAGS": ""}
        started = time.perf_counter()
        done = subprocess.run(
            command, cwd=self.root, env=environ | own, capture_output=True, text=True, check=False
        )
        if (done.returncode == 0) != passes or not (passes or "FAIL" in done.stdout):
            raise ToolError(f"{' '.join(command)} in {self.root}:\n{done.stdout}{done.stderr}")
        return time.perf_counter() - started

    def run(self, *options: str) -> float:
        return self.seconds("build/systole", "run", *options, "--out=result")

    def sim_seconds(self, line: str) -> float:
        self.run(*line.split())
        return float(json.loads((self.root / "result/summary.json").read_bytes())["sim_seconds"])

    def token(self, model: Path) -> float:
        """What further decode steps add to a run that has only its prefill."""
        options = ["checkpoint", str(model), "--tokens=464,3139,286", *WIDE.split()]
        first, more = (self.run(*options, f"--generate={n}") for n in (1, 1 + DECODE_STEPS))
        return (more - first) / DECODE_STEPS

    def check_after(self, edit: Edit) -> float:
        path = self.root / "rtl" / edit.file
        before = path.read_text(encoding="utf-8")
        head, found, tail = before.rpartition(edit.old)
        if not found:
            raise ToolError(f"{path} no longer says '{edit.old}'")
        path.write_text(head + edit.new + tail, encoding="utf-8")
        seconds = self.seconds("make", "check", passes=edit.passes)
        path.write_text(before, encoding="utf-8")
        return seconds


def git(*arguments: str) -> str:
    done = subprocess.run(
        ["git", *arguments], cwd=ROOT, capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        raise ToolError(f"the release comes from the checkout's history: {done.stderr.strip()}")
    return done.stdout


def copy_trees(release: str, folder: Path) -> Sequence[Tree]:
    git("archive", f"--output={folder / 'release.tar'}", release)
    with tarfile.open(folder / "release.tar") as archive:
        archive.extractall(folder / "release")
    for name in git("ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0"):
        if (ROOT / name).is_file():
            (folder / "now" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / "now" / name)
    return Tree(folder / "release"), Tree(folder / "now")


def measures(repeats: int) -> Iterator[tuple[str, int, Callable[[Tree], float]]]:
    """Each has a name, a number of rounds, and what it times. The order matters to the caches."""
    # Not at the top: a child's peak memory, which other parts report, starts at this process's.
    from systole_sim.extras.hub import folder_of

    yield "a first make sim", 1, lambda tree: tree.seconds("make", "sim")
    for line in RUNS:
        yield f"sim_seconds of {line}", repeats, partial(Tree.sim_seconds, line=line)
    model = folder_of("openai-community/gpt2")
    yield "a GPT-2 token", 1, partial(Tree.token, model=model)
    yield "a first make check", 1, lambda tree: tree.seconds("make", "check")
    for edit in EDITS:
        yield f"make check after {edit.name}", 1, partial(Tree.check_after, edit=edit)


def compare(release: str, folder: Path, repeats: int) -> list[list[object]]:
    trees = copy_trees(release, folder)
    table: list[list[object]] = [["seconds", release, "now", "times as fast"]]
    for name, rounds, measure in measures(repeats):
        turns = [[measure(tree) for tree in trees] for _ in range(rounds)]
        then, now = map(min, zip(*turns, strict=True))
        table.append([name, f"{then:.3g}", f"{now:.3g}", f"{then / now:.2f}"])
    return table
