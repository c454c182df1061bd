"""What can be observed of a build, as facts that a later build must still give.

The same probes run on a release, to make its record, and on the present build. A fact that is a
list may gain members. Any other must stay equal. Cycle counts are no facts: they may change.
"""

import csv
import hashlib
import json
import os
import re
import shutil
import subprocess
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

Facts = Iterator[tuple[str, object]]

# One of the machines of the test suite, whose model is therefore cached.
SMALL = "--array 3x5 --set banks=4 --set sram_kib=4 --set acc_rows=16 --set bus_bytes=8"
# Each of these leaves its program in the record. Together they use every kind of instruction.
PROGRAMS = {
    "gemm": f"gemm --m 7 --n 11 --k 8 --bias -300 --multiplier 5 --shift 10 {SMALL}",
    "int4": "gemm --m 3 --n 40 --k 33 --set weight_bits=4 --set overlap=off --set weights=sram",
    "tiles": "tiles --model tiny --seq 3",
    "llama": "layer --model tiny-llama --seq 5",
    "topology": "topology layers-utf-8.csv",
    "spills": f"checkpoint checkpoint --tokens 3,1,4,1 --generate 1 {SMALL}",
}
RUNS = {
    **PROGRAMS,
    "bert": "layer --model tiny-bert --seq 19 --seed 3",
    "decode": "layer --model tiny --phase decode --seq 18 --batch 2",
    "matrices": "gemm --a-file a.npy --w-file w.npy --lockstep",
    "convolutions": "topology small-cnn.csv",
    "checkpoint": "checkpoint checkpoint --tokens 3,1,4 --generate 3",
}
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "latin-1"]
REGRESSION = f"regress {SMALL} --only ragged/6 --jobs 1"


class Refused(Exception):
    """A command ended otherwise than it should. The message has its complaint."""


@dataclass
class Build:
    tree: Path  # the sources
    binaries: Path  # holds systole and its library
    work: Path  # a copy of what the release stored, in which commands run

    def start(self, *words: str | Path) -> subprocess.CompletedProcess[str]:
        environment = {k: v for k, v in os.environ.items() if not k.startswith(("MAKE", "MFLAGS"))}
        return subprocess.run(
            words,
            cwd=self.work,
            env=environment | {"SYSTOLE_DATA": str(self.tree)},
            capture_output=True,
            encoding="utf-8",
        )

    def call(self, *words: str | Path, exit_code: int = 0) -> str:
        done = self.start(*words)
        if done.returncode != exit_code:
            command = " ".join([Path(words[0]).name, *map(str, words[1:])])
            raise Refused(f"`{command}` exits with {done.returncode}: {done.stderr.strip()}")
        return done.stdout

    def systole(self, line: str, exit_code: int = 0) -> str:
        return self.call(self.binaries / "systole", *line.split(), exit_code=exit_code)

    def text(self, name: str) -> str:
        return (self.work / name).read_text(encoding="utf-8")


def leaves(value: object, path: str = "") -> Iterator[tuple[str, object]]:
    """Each plain value of a JSON document, with a path such as .ops[2].name."""
    if isinstance(value, dict):
        for key, member in value.items():
            yield from leaves(member, f"{path}.{key}")
    elif isinstance(value, list) and value:
        for index, item in enumerate(value):
            yield from leaves(item, f"{path}[{index}]")
    else:
        yield path, value


def fields(document: str) -> list[str]:
    """The fields with their types. A null or an empty list promises only the name."""
    kinds = {bool: "boolean", int: "number", float: "number", str: "string"}
    found = set()
    for path, value in leaves(json.loads(document)):
        name = re.sub(r"\[\d+\]", "", path)
        found |= {name[: dot.start()] for dot in re.finditer(r"(?<=.)\.|$", name)}
        if type(value) in kinds:
            found.add(f"{name}:{kinds[type(value)]}")
    return sorted(found)


def columns(table: str) -> list[str]:
    return next(csv.reader(table.splitlines()))


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


# The first promise: a program that was written against a release keeps working.


def commands(build: Build) -> Facts:
    overview = build.systole("--help")
    names, workloads = (
        re.findall(r"^  (\S+)", overview.split(f"\n{title}:\n")[1].split("\n\n")[0], re.M)
        for title in ("Commands", "Workloads")
    )
    yield "commands", names
    yield "workloads", workloads
    for command in names + [f"{verb} {name}" for verb in ("run", "sweep") for name in workloads]:
        listed = re.findall(
            r"^  (--[\w-]+|\w+(?==))[ =]?(\S*)", build.systole(f"{command} --help"), re.M
        )
        words = {name for name, _ in listed}
        for name, form in listed:
            words |= {f"{name}={choice}" for choice in form.split("|") if choice == choice.lower()}
        yield f"options and settings of {command}", sorted(w for w in words if w[-1] != "=")
    for flag in "--version", "--man-page", "--bash-completion":
        yield f"{flag} prints", bool(build.systole(flag))
    presets = build.systole("machines --json")
    yield "presets", [preset["name"] for preset in json.loads(presets)]
    yield "fields of machines", fields(presets)
    build.systole("run gemm --m 0 --n 1 --k 1", exit_code=2)
    yield "exit code of bad input", 2


def make_targets(build: Build) -> Facts:
    text = build.call("make", "-C", build.tree, "help")
    yield "targets", re.findall(r"^  make (\S+)", text, re.M)
    yield "variables", sorted(set(re.findall(r"\b([A-Z_]+)=", text)))


def instruction_set(build: Build) -> Facts:
    """The table is the source of the Verilog and the C. `make lint` checks that they follow it."""
    table = tomllib.loads((build.tree / "golden/isa/isa.toml").read_text(encoding="utf-8"))
    yield "constants", [f"{name}={row[0]}" for name, row in table["constants"].items()]
    for name, rows in {**table["enums"], "counter": table["counters"]["list"]}.items():
        yield f"values of {name}", [f"{row[0]}={value}" for value, row in enumerate(rows)]
    for name, rows in table["formats"].items():
        yield f"fields of {name}", [f"{r[0]}[{r[1]}+:{r[2]}]:{r[3]}" for r in rows]
    yield "registers", [f"{row[0]}@{row[1]:#x}:{row[2]}" for row in table["registers"]["list"]]
    package = (build.tree / "rtl/isa_pkg.sv").read_text(encoding="utf-8")
    yield "isa_hash", re.findall(r"\bIsaHash = 32'h(\w+)", package)


def top_module(build: Build) -> Facts:
    sources = re.findall(
        r"^\S*(?:_pkg|systole)\.sv", (build.tree / "rtl/systole.f").read_text(), re.M
    )
    shutil.copytree(build.tree / "rtl", build.work / "rtl")
    files = " ".join(f"rtl/{name}" for name in sources)
    build.call("yosys", "-q", "-p", f"read_verilog -sv -lib -Irtl {files}; write_json top.json")
    top = json.loads(build.text("top.json"))["modules"]["systole"]
    defaults = top["parameter_default_values"]
    yield "parameters", [f"{name}={int(bits, 2)}" for name, bits in defaults.items()]
    ports = [(f"{name}[{len(p['bits'])}]", p["direction"]) for name, p in top["ports"].items()]
    yield "ports", [f"{direction} {name}" for name, direction in ports]
    # An instance that was written against the release would leave a new input open.
    yield "number of inputs", sum(direction == "input" for _, direction in ports)


def library(build: Build) -> Facts:
    link = [f"-L{build.binaries}", f"-Wl,-rpath,{build.binaries}", "-lsystole"]
    present = build.tree / "harness/api"
    # With the release's header, the client is a binary that was built before.
    for which, folder in ("released", build.work), ("present", present):
        build.call("cc", "-std=c11", "-Werror", f"-I{folder}", "client.c", "-o", which, *link)
        yield f"client with the {which} header", build.call(build.work / which).splitlines()
    # C refuses a second declaration of another type.
    prototypes = re.findall(r"^SYSTOLE_API [^;]*;", build.text("systole.h"), re.M)
    (build.work / "again.c").write_text("\n".join(["#include <systole.h>", *prototypes, ""]))
    build.call("cc", "-std=c11", "-Werror", f"-I{present}", "-fsyntax-only", "again.c")
    yield "prototypes that agree", len(prototypes)


def results(build: Build) -> Facts:
    for name, line in RUNS.items():
        document = build.systole(f"run {line} --json --out new/{name}")
        summary = json.loads(document)
        yield f"fields of {name}", fields(document)
        yield f"files of {name}", summary["files"]
        for key in "format", "status", "output_hash", "checked_elements":
            yield f"{key} of {name}", summary[key]
    yield "c.npy", digest((build.work / "new/matrices/c.npy").read_bytes())
    defaults = json.loads(build.text("new/matrices/summary.json"))["machine"]
    yield "default settings", [f"{key}={value}" for key, value in defaults.items()]
    yield "fields of score", fields(build.systole("score checkpoint tokens.txt --logits"))
    rtl = shutil.copytree(build.tree / "rtl", build.work / "broken")
    (rtl / "systole.sv").write_text("module systole; no Verilog\n")
    yield "fields of a failure", fields(build.systole(f"run {RUNS['gemm']} --rtl broken --json", 1))


def logs(build: Build) -> Facts:
    for name, option in ("each", "--trace"), ("summed", "--trace-every 5"):
        build.systole(f"run {PROGRAMS['gemm']} {option} --out new/{name}")
        yield f"columns of {option}", columns(build.text(f"new/{name}/cycles.csv"))
    for name in "timeline.json", "grid.json":
        yield f"fields of {name}", fields(build.text(f"new/each/{name}"))
    build.systole("sweep gemm --m 2,3 --n 4 --k 5 --backend predict --jobs 1 --out new/sweep")
    yield "fields of a sweep", fields(build.text("new/sweep/summary.json"))
    yield "columns of sweep.csv", columns(build.text("new/sweep/sweep.csv"))
    document = build.systole(f"{REGRESSION} --json --junit junit.xml --out new/regress")
    yield "fields of a regression", fields(document)
    elements = ElementTree.parse(build.work / "junit.xml").iter()
    yield (
        "JUnit",
        sorted({f"{element.tag}.{key}" for element in elements for key in element.attrib}),
    )


# The second promise: what a release stored opens whole.


def stored_machines(build: Build) -> Facts:
    pairs = [(f"machine-{encoding}.ini", f"layers-{encoding}.csv") for encoding in ENCODINGS]
    for machine, layers in [*pairs, ("scalesim.cfg", "small-cnn.csv")]:
        line = f"run topology {layers} --machine {machine} --backend predict --json"
        summary = json.loads(build.systole(line))
        # edc28e0 took SCALE-Sim's Bandwidth for all three operands together, and added a latency.
        corrected = ("bus_bytes", "dram_") if machine == "scalesim.cfg" else ()
        settings = summary["machine"].items()
        yield (
            machine,
            [f"{key}={value}" for key, value in settings if not key.startswith(corrected)],
        )
        yield layers, ["{name} {m}x{n}x{k}".format(**op) for op in summary["ops"]]


def stored_adapters(build: Build) -> Facts:
    for adapter in sorted((build.work / "arrays").glob("*.ini")):
        document = build.systole(f"check-array arrays/{adapter.name} --tiles 2 --json")
        yield f"status of {adapter.name}", json.loads(document)["status"]
        yield f"fields of {adapter.name}", fields(document)


def stored_programs(build: Build) -> Facts:
    for name, line in PROGRAMS.items():
        summary = json.loads(build.systole(f"run {line} --program programs/{name}.txt --json"))
        if name == "topology":  # the program is its first layer's, and the second is compiled
            (build.work / "second.csv").write_text("second,2,4,6\n")
            second = json.loads(build.systole("run topology second.csv --json"))
            summary["instructions"] -= second["instructions"]
        # The counts show that this program ran, all of it, and not one that was compiled anew.
        yield name, [f"{key}={summary[key]}" for key in ("output_hash", "instructions", "macs")]


def stored_summaries(build: Build) -> Facts:
    for folder in "run", "sweep":
        build.systole(f"report {folder}")
        page = build.text(f"{folder}/report.html")
        stored: Any = json.loads(build.text(f"{folder}/summary.json"))
        cycles = [f"{run['cycles']:,}" for run in (stored if folder == "sweep" else [stored])]
        yield f"cycles in the report of a {folder}", [n for n in cycles if f">{n}<" in page]
        yield f"charts of a {folder}", sorted(p.name for p in (build.work / folder).glob("*.svg"))
    frames = json.loads(build.text("run/grid.json"))["frames"]
    scripts = re.findall(r'"application/json">([^<]*)', build.text("run/report.html"))
    yield (
        "frames in the report",
        [len(frames) for s in scripts if json.loads(s)["frames"] == frames],
    )


def stored_shards(build: Build) -> Facts:
    for kind in "sweep", "regress":
        build.systole(f"merge {kind}-0 {kind}-1 --out new/all-{kind}")
        merged = json.loads(build.text(f"new/all-{kind}/summary.json"))
        wanted = re.compile(r"\.(name|status|cycles|macs|hash|output_hash|point\.\w+)$")
        values = leaves(merged if kind == "sweep" else merged["cases"])
        yield f"merged {kind}", [f"{path}={value}" for path, value in values if wanted.search(path)]


def stored_baseline(build: Build) -> Facts:
    line = f"regress {SMALL} --case 3x5/ragged/62 --cycles ignore --json --baseline"
    yield "status", json.loads(build.systole(f"{line} baseline.txt"))["status"]
    # A reader that passed over its cases would accept a wrong hash too.
    wrong = re.sub(r"(3x5/ragged/62 +\d+ +)\w+", r"\g<1>" + "0" * 16, build.text("baseline.txt"))
    (build.work / "wrong.txt").write_text(wrong)
    build.systole(f"{line} wrong.txt", exit_code=1)
    yield "a wrong hash is found", True


Probe = Callable[[Build], Facts]
PROBES: list[Probe] = [
    commands,
    make_targets,
    instruction_set,
    top_module,
    library,
    results,
    logs,
    stored_machines,
    stored_adapters,
    stored_programs,
    stored_summaries,
    stored_shards,
    stored_baseline,
]
