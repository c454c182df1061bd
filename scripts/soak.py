"""Runs random workloads on random machines, against golden and the predictor. See docs/soak.md."""

import argparse
import json
import os
import random
import re
import shlex
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import soak_cases
from soak_cases import Dice, Fields, Machine

# The smallest machine of `make check`, which builds it alone and linked.
GATE_MACHINE = Machine(
    {"rows": 3, "cols": 5, "banks": 4, "sram_kib": 4, "acc_rows": 16, "lanes": 5, "bus_bytes": 8}
    | {"weight_ports": 1, "dataflow": "ws"}
)
# How often each kind comes in a round, if not once.
WEIGHTS = {"model": 4, "onnx": 3, "convolution": 2, "tensor-parallel": 2}
ROUNDS = 6  # on one machine, so that its models' builds are the lesser part of the time
REGRESSIONS = {
    "regress": ["--only", "/random/"],
    "regress-predictor": ["--check-predictor"],
    "regress-links": ["--only", "/link-mixed/"],
}
REGRESS_CASES = 30
ROOMY = {"sram_kib": 16384}  # holds any case
HANG_SECONDS = 900  # allows for a model's build on a busy host
# Fields of a summary that need values, or that describe the back end.
UNPREDICTED = re.compile(
    "status|backend|predictor|rtl_hash|verilator|grid|replay|files|notes|warnings|sim_seconds"
    "|golden_seconds|checked_elements|output_hash|saturations|wrapped_sums|snr_db|routing|tokens"
)


class Fault(Exception):
    """Its arguments are what went wrong, and the commands that show it."""


def words_of(options: Fields, settings: Fields) -> list[object]:
    words = [word for key, value in options.items() for word in (f"--{key}", value)]
    return words + [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]


def differences(simulated: object, predicted: object, name: str = "") -> list[str]:
    if isinstance(simulated, list) and isinstance(predicted, list):
        simulated, predicted = dict(enumerate(simulated)), dict(enumerate(predicted))
    if isinstance(simulated, dict) and isinstance(predicted, dict):
        keys = [key for key in simulated | predicted if not UNPREDICTED.fullmatch(str(key))]
        pairs = ((simulated.get(key), predicted.get(key), f"{name}.{key}") for key in keys)
        return [line for pair in pairs for line in differences(*pair)]
    return [] if simulated == predicted else [f"{name[1:]} is {simulated}, predicted {predicted}"]


class Run:
    """One command, which has ended. Any exit code but 0 and 2 is a fault."""

    def __init__(self, words: list[object], out: Path, jobs: int = 1) -> None:
        command = [*map(str, words), "--jobs", str(jobs)]
        self.replay = shlex.join(command)
        command += ["--json", "--out", str(out)]
        try:  # in a session of its own, so that Ctrl-C does not look like a crash
            done = subprocess.run(
                command,
                capture_output=True,
                text=True,
                timeout=HANG_SECONDS,
                start_new_session=True,
            )
        except subprocess.TimeoutExpired:
            raise Fault(f"no end after {HANG_SECONDS} s", self.replay) from None
        if done.returncode not in (0, 2):
            raise Fault(f"exit code {done.returncode}: {done.stderr.strip()}", self.replay)
        self.refusal = done.stderr.strip().rpartition("systole: ")[2] if done.returncode else None
        self.summary: Fields = {} if done.returncode else json.loads(done.stdout)


class Soak:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.end = time.monotonic() + 60 * options.minutes
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)
        self.lock = threading.Lock()

    def simulator(self, machine: Machine) -> list[object]:
        return ["--grid", machine.grid, *(["--rtl", self.options.rtl] if self.options.rtl else [])]

    def regress(self, kind: str, dice: Dice, machine: Machine, folder: Path) -> Counter[str]:
        options = {"cases": REGRESS_CASES, "seed": dice.getrandbits(30)}
        words = [self.options.systole, "regress", *REGRESSIONS[kind], *self.simulator(machine)]
        run = Run(words + words_of(options, machine.settings), folder)
        if run.refusal is not None:
            raise Fault(f"refused: {run.refusal}", run.replay)
        passed, skipped = run.summary["passed"], run.summary["skipped"]
        predicted = passed if kind == "regress-predictor" else 0
        return Counter(cases=passed + skipped, predicted=predicted, refusals=skipped)

    def workload(self, kind: str, dice: Dice, machine: Machine, folder: Path) -> Counter[str]:
        case = (soak_cases.ONE_CHIP | soak_cases.LINKED)[kind](dice, folder)
        settings = machine.settings | soak_cases.draw_modes(dice, machine) | case.settings
        second = settings | soak_cases.draw_modes(dice, machine)
        second |= {"weight_bits": settings["weight_bits"], "clock_mhz": dice.randint(400, 2500)}

        def second_ring(name: str, changes: Fields) -> list[object]:
            if "ffn-chips" not in case.options:
                return []
            (folder / name).write_text(
                "".join(f"{k} = {v}\n" for k, v in (second | changes).items())
            )
            return ["--ffn-machine", folder / name]

        options = case.options | {"seed": dice.getrandbits(30)}
        words = [self.options.systole, "run", *case.words, *words_of(options, settings)]
        words += second_ring("ffn.ini", {})
        simulate = [*words, *self.simulator(machine)]
        simulate.append("--lockstep" if machine.lockstep else "--no-locate")
        predict = [*words, "--backend", "predict", "--predictor", "cycle"]

        calm, predicted = Run(simulate, folder / "calm"), Run(predict, folder / "predicted")
        if calm.refusal != predicted.refusal and not case.routed:
            refusal = calm.refusal or predicted.refusal
            raise Fault(f"only one back end says: {refusal}", calm.replay, predicted.replay)
        if calm.refusal is not None:
            larger = [*predict, *words_of({}, ROOMY), *second_ring("roomy.ini", ROOMY)]
            if "SRAM" not in calm.refusal or Run(larger, folder / "roomy").refusal:
                raise Fault(f"refused, and not for its size: {calm.refusal}", calm.replay)
            return Counter(cases=1, refusals=1)
        stressed = Run([*simulate, "--stress"], folder / "stressed", jobs=2)
        if stressed.summary.get("output_hash") != calm.summary["output_hash"]:
            raise Fault("stress changes the outputs", calm.replay, stressed.replay)
        if not case.routed and (lines := differences(calm.summary, predicted.summary)):
            raise Fault("\n".join(lines[:5]), calm.replay, predicted.replay)
        return Counter(cases=1, predicted=int(not case.routed))

    def case(self, name: str, kind: str, machine: Machine) -> None:
        folder = self.options.out / name
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        check = self.regress if kind in REGRESSIONS else self.workload
        try:
            counts = check(kind, Dice(name), machine, folder)
            shutil.rmtree(folder)
        except Fault as fault:
            counts = Counter(cases=1, faults=1)
            report = f"FAULT in {folder}: " + "\n  ".join(fault.args) + "\n"
            (folder / "fault.txt").write_text(report)
            print(report, flush=True)
        with self.lock:
            self.counts[kind] += counts

    def machine(self, number: int) -> None:
        name = f"{self.options.seed}-{number}"
        machine = GATE_MACHINE if self.options.quick else soak_cases.draw_machine(Dice(name))
        settings = " ".join(f"{key}={value}" for key, value in machine.settings.items())
        print(f"machine {name}: {settings} grid={machine.grid}", flush=True)
        kinds = [*soak_cases.ONE_CHIP, *(soak_cases.LINKED if machine.linked else [])]
        if machine.settings["dataflow"] == "os":
            kinds.remove("input-stationary")
        if not self.options.quick:
            kinds = [kind for kind in kinds for _ in range(WEIGHTS.get(kind, 1))] * ROUNDS
            if machine.lockstep:  # then it has the models that a regression needs
                kinds += [kind for kind in REGRESSIONS if machine.linked or kind != "regress-links"]
        for index, kind in enumerate(kinds):
            if time.monotonic() < self.end:
                self.case(f"{name}-{index}-{kind}", kind, machine)

    def work(self, job: int) -> None:
        try:
            number = job
            while time.monotonic() < self.end:
                self.machine(number)
                number += self.options.jobs
        finally:
            self.stop()

    def stop(self, *_: object) -> None:
        self.end = 0

    def report(self, seconds: float) -> int:
        """Prints the table, and returns the exit code."""
        total = sum(self.counts.values(), Counter[str]())
        columns = ["cases", "predicted", "refusals", "faults"]
        print(f"\n{'kind':18}" + "".join(f"{column:>10}" for column in columns))
        for kind, counts in [*self.counts.items(), ("all", total)]:
            print(f"{kind:18}" + "".join(f"{counts[column]:10}" for column in columns))
        cpu = sum(os.times()[:4])
        print(f"seed {self.options.seed}: {seconds / 60:.1f} minutes, {cpu / 60:.1f} CPU minutes")
        return 1 if total["faults"] or not total["cases"] else 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--systole", default="build/systole")
    parser.add_argument("--minutes", type=float, default=10, help="no case starts after these")
    parser.add_argument("--seed", type=int, default=random.randrange(10**9), help="default: fresh")
    parser.add_argument("--jobs", type=int, default=1, help="machines at a time")
    parser.add_argument("--quick", action="store_true", help="a case of each kind, on one machine")
    parser.add_argument("--rtl", help="an edited copy of rtl/")
    parser.add_argument("--out", type=Path, default=Path("out/soak"), help="for faults' files")
    options = parser.parse_args()
    if options.jobs < 1 or not options.minutes > 0:
        parser.error("--jobs and --minutes must be positive")
    print(f"seed {options.seed}", flush=True)
    soak, started = Soak(options), time.monotonic()
    signal.signal(signal.SIGINT, soak.stop)
    try:
        if options.quick:
            soak.machine(0)
        else:
            with ThreadPoolExecutor(options.jobs) as pool:
                list(pool.map(soak.work, range(options.jobs)))
    finally:
        exit_code = soak.report(time.monotonic() - started)
    sys.exit(exit_code)


if __name__ == "__main__":
    main()
