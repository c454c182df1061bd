"""Sees the check fail on broken promises. Usage: plants.py BUILD RELEASE

A fault is planted in a copy of a source, or in a copy of the program: a text in it is replaced with
another of the same length, which saves a build.
"""

import shutil
import sys
import tempfile
import unittest
from pathlib import Path

import probes
from check import ROOT, breaks

BINARIES, RELEASE = Path(sys.argv[1]), sys.argv[2]


class Plants(unittest.TestCase):
    def setUp(self) -> None:
        self.copy = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def plant(self, path: Path, old: str, new: str) -> None:
        data = path.read_bytes()
        self.assertTrue(old.encode() in data, f"{path.name} has no {old!r} to plant a fault in")
        path.write_bytes(data.replace(old.encode(), new.encode()))

    def in_program(self, probe: probes.Probe, old: str, new: str) -> str:
        self.plant(Path(shutil.copy(BINARIES / "systole", self.copy)), old, new)
        return "\n".join(breaks(probe, ROOT, self.copy, RELEASE))

    def in_source(self, probe: probes.Probe, name: str, old: str, new: str) -> str:
        for folder in "rtl", "golden/isa", "harness/api":
            shutil.copytree(ROOT / folder, self.copy / folder)
        self.plant(self.copy / name, old, new)
        return "\n".join(breaks(probe, self.copy, BINARIES, RELEASE))

    def test_renamed_option(self) -> None:
        found = self.in_program(probes.commands, "dump-program\0", "dump-listing\0")
        self.assertIn("options and settings of run gemm: lost --dump-program", found)

    def test_renamed_field(self) -> None:
        found = self.in_program(probes.logs, "limited_by\0", "bounded_by\0")
        self.assertIn("fields of a sweep: lost .limited_by", found)

    def test_changed_format_of_programs(self) -> None:
        found = self.in_program(probes.stored_programs, "systole-program", "systole-listing")
        self.assertRegex(found, "programs/gemm.txt.*exits with 2")

    def test_changed_format_of_shards(self) -> None:
        found = self.in_program(probes.stored_shards, "shards\0", "shares\0")
        self.assertRegex(found, "merge sweep-0 sweep-1.*exits with 2")

    def test_moved_field_of_an_instruction(self) -> None:
        edit = '["serial", 54,', '["serial", 55,'
        found = self.in_source(probes.instruction_set, "golden/isa/isa.toml", *edit)
        self.assertEqual(found, "fields of matmul: lost serial[54+:1]:u")

    def test_new_input_but_not_a_new_output(self) -> None:
        edit = " rst_ni,", " rst_ni, input logic scan_i, output logic scan_o,"
        found = self.in_source(probes.top_module, "rtl/systole.sv", *edit)
        self.assertRegex(found, r"\Anumber of inputs: was \d+, is \d+\Z")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
