"""Has Yosys read the chip that a run would simulate: all of systole.f, --define and --param."""

import argparse
import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from rtl_tools import ToolError, new_parser, read_sources, read_words, unit_of

from .machine import SETTINGS
from .yosys import base_name

CHIP, LINKED_CHIP = "systole", "linked_systole"  # the top modules
PARAMETERS = {setting.title().replace("_", ""): setting for setting in SETTINGS}
# Entries of a list that mean nothing to synthesis.
FOR_VERILATOR = r"-W.*|\+libext\+.*|[^+-].*\.(vlt|c|cc|cpp)"


@dataclass
class Listed:
    """What a list of sources holds, with paths as they are seen from the folder of a result."""

    files: list[Path] = field(default_factory=list)
    includes: list[Path] = field(default_factory=list)
    libraries: list[Path] = field(default_factory=list)  # folders, with a file for each module
    defines: list[str] = field(default_factory=list)

    def add(self, folder: Path, name: Path, start: Path, outer: tuple[Path, ...] = ()) -> None:
        """Reads the list `name`, whose paths begin at `start`, as Verilator does."""
        if (path := (folder / name).resolve()) in outer:
            raise ToolError(f"{path} lists itself")
        words = iter(read_words(path))
        for word in words:
            if word in ("-F", "-f", "-v", "-y"):
                if (value := next(words, None)) is None:
                    raise ToolError(f"{path} ends with {word}, which needs a path")
                if word in ("-F", "-f"):
                    inner = (start / value).parent if word == "-F" else Path()
                    self.add(folder, start / value, inner, (*outer, path))
                else:
                    (self.files if word == "-v" else self.libraries).append(start / value)
            elif word.startswith("+define+"):
                self.defines += filter(None, word.split("+")[2:])
            elif word.startswith("+incdir+"):
                self.includes += (start / part for part in word.split("+")[2:])
            elif word.startswith("-D"):
                self.defines.append(word[2:])
            elif word.startswith("-I"):
                self.includes.append(start / word[2:])
            elif not re.fullmatch(FOR_VERILATOR, word):
                if word.startswith(("+", "-")):
                    raise ToolError(f"{path} has the option {word}, which Yosys cannot be given")
                self.files.append(start / word)


def link(path: Path, target: Path) -> None:
    if path.resolve() == target.resolve():
        return
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)
    path.symlink_to(target.resolve())


def for_yosys(paths: list[Path], folder: Path, kind: str) -> list[str]:
    """Yosys cannot take every character in a path, so it gets a link in place of an odd one."""
    names = []
    for number, path in enumerate(dict.fromkeys(paths)):
        name = str(path)
        if re.search(r"[^\w./-]", name, re.A):
            name = f"{kind}{number}"
            link(folder / name, folder / path)
        names.append(name)
    return names


@dataclass(frozen=True)
class Design:
    rtl: Path
    parameters: tuple[str, ...]  # NAME=VALUE, of those that a user has added to the chip
    defines: tuple[str, ...]  # NAME or NAME=VALUE

    @staticmethod
    def of(arguments: argparse.Namespace) -> "Design":
        return Design(arguments.rtl.resolve(), tuple(arguments.param), tuple(arguments.define))

    def read(self, machine: dict[str, int], folder: Path, top: str) -> list[str]:
        """Links the sources into `folder`, and returns the commands that elaborate them there."""
        link(folder / "rtl", self.rtl)
        listed = Listed()
        listed.add(folder, Path("rtl/systole.f"), Path("rtl"))
        defines = [*listed.defines, *self.defines]
        values = {name: str(machine[setting]) for name, setting in PARAMETERS.items()}
        if machine.get("output_stationary"):
            values["OutputStationary"] = "1"
        added = dict(parameter.split("=") for parameter in self.parameters)
        if top == CHIP:
            values |= added
        elif added:
            passed = ", ".join(f".{name}({value})" for name, value in added.items())
            defines.append(f"SYSTOLE_CHIP_PARAMETERS={passed}")
        macros = "".join(f"`define {define.replace('=', ' ', 1)}\n" for define in defines)
        (folder / "defines.sv").write_text(macros, encoding="utf-8")

        searched = [*listed.includes, *listed.libraries, *(file.parent for file in listed.files)]
        includes = [f"-I{name}" for name in for_yosys(searched, folder, "include")]
        options = [f"-libdir {name}" for name in for_yosys(listed.libraries, folder, "library")]
        options += [f"-chparam {name} {value}" for name, value in values.items()]
        return [
            f"verilog_defaults -add -sv {' '.join(includes)}",
            f"read_verilog -defer defines.sv {' '.join(for_yosys(listed.files, folder, 'source'))}",
            f"hierarchy -check -top {top} {' '.join(options)}",
            "verilog_defaults -clear",
            "tee -q -o boxes.txt select -list =A:blackbox =o:* %i",
        ]


def refuse_black_boxes(folder: Path) -> None:
    """After the commands of `Design.read`. The logic around a black box would be optimized away."""
    if outputs := (folder / "boxes.txt").read_text(encoding="utf-8").split():
        raise ToolError(
            f"{base_name(outputs[0].partition('/')[0])} is a black box, which cannot be measured. "
            "Give it a behavioural model, as ram_model.sv is for the memories"
        )


def units_by_module(rtl: Path) -> dict[str, str]:
    return {Path(source).stem: unit_of(source) for source in read_sources(rtl)}


def parameter(text: str) -> str:
    if not (match := re.fullmatch(r"([A-Za-z_]\w*)=\d[\w']*", text)):
        raise argparse.ArgumentTypeError(f"'{text}' is not NAME=NUMBER, with a number from 0")
    if setting := PARAMETERS.get(match[1]):
        raise argparse.ArgumentTypeError(f"{match[1]} follows the machine. Use --set {setting}=N")
    if match[1] == "OutputStationary":
        raise argparse.ArgumentTypeError(f"{match[1]} follows the machine. Use --set dataflow=os")
    return text


def define(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*(=.*)?", text):
        raise argparse.ArgumentTypeError(f"'{text}' is neither NAME nor NAME=VALUE")
    return text


def new_design_parser(description: str | None, out: Path) -> argparse.ArgumentParser:
    """With all that `Design.of` reads."""
    parser = new_parser(description, out)
    for option, kind, meaning in [
        ("--param", parameter, "NAME=NUMBER, for a parameter that you added to the chip"),
        ("--define", define, "a Verilog macro: NAME or NAME=VALUE"),
    ]:
        parser.add_argument(option, type=kind, action="append", default=[], help=meaning)
    return parser
