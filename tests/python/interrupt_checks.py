"""Long work shows a bar, and however it is stopped, nothing of it goes on."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

from support import InFolder

# It stays after the interrupt, as a notebook's kernel does, so its exit cannot end the work.
PROGRAM = """
import signal, sys, systole_sim as systole, systole_sim.progress as progress
signal.signal(signal.SIGINT, signal.default_int_handler)
progress.FIRST_SHOWN = progress.LOGGED_SECONDS = 0
try:
    systole.{call}
except KeyboardInterrupt:
    print("interrupted", flush=True)
    sys.stdin.read()
"""
LONG_RUN = 'run("gemm", m=1, n=512, k=512, set={"dram_bytes_per_cycle": 0.01})'
LONG_SWEEP = (
    'sweep("gemm", m=1, n=[1, 512, 513, 514], k=512, jobs=2, set={"dram_bytes_per_cycle": 0.01})'
)
PATIENCE = 60  # seconds, after which a test that would hang fails


def members(session: int) -> list[int]:
    """The live processes of a session."""
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if os.getsid(int(entry.name)) == session and (entry / "cmdline").read_bytes():
                found.append(int(entry.name))
    return found


class Interrupts(InFolder):
    def start(self, call: str, shows: str, awaited: Path = Path()) -> "subprocess.Popen[str]":
        """Returns once standard error has shown the pattern, and the awaited file exists."""
        self.set_variables(TMPDIR=self.temporary)
        with (log := self.folder / "log").open("w") as stream:
            child = subprocess.Popen(
                [sys.executable, "-c", PROGRAM.format(call=call)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stream,
                text=True,
                start_new_session=True,
            )
        self.enterContext(child)
        self.addCleanup(self.end_all, child.pid)
        deadline = time.monotonic() + PATIENCE
        while not (
            re.search(shows, said := log.read_text("utf-8", "replace")) and awaited.exists()
        ):
            self.assertTrue(child.poll() is None and time.monotonic() < deadline, said[-999:])
            time.sleep(0.02)
        self.assertGreater(len(members(child.pid)), 1)
        return child

    def end_all(self, session: int) -> None:
        for process in members(session):
            with contextlib.suppress(ProcessLookupError):
                os.kill(process, signal.SIGKILL)

    def expect_only(self, child: "subprocess.Popen[str]", left: list[int]) -> None:
        """A process that has its SIGKILL may take a moment to go."""
        deadline = time.monotonic() + 5
        while members(child.pid) != left and time.monotonic() < deadline:
            time.sleep(0.02)
        self.assertEqual(members(child.pid), left)

    def expect_a_clean_stop(self, child: "subprocess.Popen[str]") -> None:
        self.expect_only(child, [child.pid])
        assert child.stdout is not None
        self.assertEqual(child.stdout.readline(), "interrupted\n")
        self.assertEqual(list(self.temporary.iterdir()), [])

    def test_a_run_stops_when_only_python_is_interrupted(self) -> None:
        child = self.start(LONG_RUN, r"\d%\|.*\| cycles done: [1-9]")
        child.send_signal(signal.SIGINT)
        self.expect_a_clean_stop(child)

    def test_a_sweep_stops_at_a_terminals_ctrl_c(self) -> None:
        child = self.start(LONG_SWEEP, r"25%\|.*\| points done: 1")
        os.killpg(child.pid, signal.SIGINT)
        self.expect_a_clean_stop(child)

    def test_a_build_stops_with_all_that_it_started(self) -> None:
        body = f"""[ "$1" != --version ] || exec echo Verilator 5.006
            trap '' INT TERM; sleep 600 & touch '{self.folder}/started'; wait"""
        verilator = self.script("verilator", body)
        self.set_variables(VERILATOR=verilator, SYSTOLE_CACHE=self.folder / "cache")
        call = 'run("gemm", m=1, n=1, k=1, grid="cells")'
        child = self.start(call, r"(?s)Building.*working \[", self.folder / "started")
        child.send_signal(signal.SIGINT)
        self.expect_a_clean_stop(child)

    def test_a_sweep_ends_when_python_is_killed(self) -> None:
        child = self.start(LONG_SWEEP, "points done: 1")
        child.kill()
        self.expect_only(child, [])
