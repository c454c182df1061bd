"""Runs synth.py, timing.py and fpga.py on a toy chip, and sees each fail on a planted fault.

Usage: checks.py SYSTOLE NEXTPNR
"""

import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from hardware.fit_estimates import solve
from hardware.timing import OSU_018, estimates_hold
from rtl_tools import ROOT, read_json

SYSTOLE, NEXTPNR = sys.argv[1:3]
MACHINE = ["--array", "2x2", "--set", "banks=1", "--set", "acc_rows=2", "--set", "sram_kib=16"]
CLOCKED_READ = "    if (read_i) data_o <= rows_q[read_row_i];\n    for"
# As many more flip-flops as a parameter and a macro say.
EXTRA = """
`ifndef EXTRA
`define EXTRA 0
`endif
  (* keep *) logic [Extra+`EXTRA-1:0] extra_q;
  if (Extra + `EXTRA > 0) always_ff @(posedge clk_i) extra_q <= data_i;
"""


class Toy(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="a toy ")))
        self.rtl = self.folder / "rtl"
        self.rtl.mkdir()
        sources = ["rtl/memory/ram_model.sv", "rtl/memory/sram_macro.sv", "tests/hardware/toy.sv"]
        for source in sources:
            shutil.copy(ROOT / source, self.rtl)
        (self.rtl / "systole.f").write_text("\n".join(Path(source).name for source in sources))

    def plant(self, source: str, right: str, wrong: str) -> None:
        text = (self.rtl / source).read_text()
        self.assertIn(right, text)
        (self.rtl / source).write_text(text.replace(right, wrong))

    def expect(self, status: int, words: str, script: str, *options: str) -> None:
        command = [sys.executable, "-m", f"hardware.{script}", "--systole", SYSTOLE]
        command += ["--rtl", str(self.rtl), "--out", str(self.folder), *MACHINE, *options]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertRegex(done.stdout + done.stderr, words)
        self.assertEqual(done.returncode, status)

    def test_a_deep_memory_must_infer_block_ram(self) -> None:
        self.expect(0, "PASS", "synth")
        self.plant("ram_model.sv", CLOCKED_READ, "    for")
        self.plant("ram_model.sv", "endmodule", "assign data_o = rows_q[read_row_i];\nendmodule")
        self.expect(1, "ram_model.rows_q does not infer block RAM", "synth")
        self.plant("ram_model.sv", 'ram_style = "block", ', "")
        self.expect(1, "ram_model.rows_q does not infer block RAM", "synth")

    def test_a_path_across_modules_counts_whole(self) -> None:
        self.expect(0, "PASS", "timing", "--limit", "1.1")
        self.plant(
            "toy.sv", "always_ff @(posedge clk_i) data_o <= data_q", "assign data_o = data_q"
        )
        self.expect(1, r"u_scale/\S+ -> u_square/(?s:.*)FAIL", "timing", "--limit", "1.1")

    def test_a_black_box_is_refused_and_no_earlier_result_stays(self) -> None:
        self.expect(0, "PASS", "synth")
        self.plant("toy.sv", "module square", "(* blackbox *) module square")
        for script, *options in [["synth"], ["timing"], ["fpga", "--nextpnr", NEXTPNR]]:
            self.expect(2, "square is a black box", script, *options)
        self.assertEqual(list(self.folder.glob("*/synth.json")), [])

    def cells(self, *options: str) -> int:
        self.expect(0, "PASS", "synth", *options)
        [result] = self.folder.glob("*/synth.json")
        return int(read_json(result)["total"]["cells"])

    def test_every_way_to_choose_a_variant_is_followed(self) -> None:
        plain = self.cells()
        self.plant("toy.sv", "int Lanes       = 1", "int Lanes = 1, parameter int Extra = 0")
        self.plant("toy.sv", "  scale u_scale", EXTRA + "  scale u_scale")
        self.assertEqual(self.cells("--param", "Extra=3"), plain + 3)
        self.assertEqual(self.cells("--define", "EXTRA=4"), plain + 4)
        self.plant("systole.f", "toy.sv", "toy.sv +define+OTHER+EXTRA=5")
        self.assertEqual(self.cells(), plain + 5)

    def test_a_list_may_name_sources_as_it_may_for_a_run(self) -> None:
        whole = self.cells()
        vendor = self.folder / "a vendor"
        (vendor / "headers").mkdir(parents=True)
        (vendor / "headers/nothing.svh").write_text("")
        self.plant("ram_model.sv", "module ram_model", '`include "nothing.svh"\nmodule ram_model')
        (self.rtl / "ram_model.sv").rename(vendor / "ram_model.sv")
        (self.rtl / "sram_macro.sv").rename(vendor / "a bank.v")
        (vendor / "all.f").write_text('-y . +incdir+headers -v "${VENDOR}/a bank.v"')
        self.enterContext(mock.patch.dict(os.environ, VENDOR=str(vendor)))
        (self.rtl / "toy.sv").rename(self.rtl / "my toy.sv")
        (self.rtl / "systole.f").write_text(
            '# old.sv\n/* older.sv\n*/ -Wno-WIDTH -F "../a vendor/all.f" dpi.cpp\nmy toy.sv\n'
        )
        self.assertEqual(self.cells(), whole)
        for entry, words in [("-GRows=3", "option -GRows=3"), ("-F systole.f", "lists itself")]:
            (self.rtl / "systole.f").write_text(entry)
            self.expect(2, words, "synth")

    def test_links_leave_the_chip_its_own_units_and_results(self) -> None:
        (self.rtl / "link").mkdir()
        shutil.copy(ROOT / "tests/hardware/linked_toy.sv", self.rtl / "link/linked_systole.sv")
        (self.rtl / "toy.sv").rename(self.rtl / "systole.sv")
        self.plant("systole.f", "toy.sv", "systole.sv link/linked_systole.sv")
        self.expect(0, "The clock", "timing", "--module", "linked_systole")
        result = read_json(next(self.folder.glob("*/timing.json")))
        self.assertEqual(result["units"]["control"]["path"], result["path"])
        self.assertEqual(result["units"]["link"]["memory_bits"], 0)
        self.assertLess(0, result["units"]["link"]["area"])
        self.expect(0, "PASS", "synth", "--linked")
        self.assertEqual(list(self.folder.glob("*/synth.json")), [])

    def test_a_wrong_option_or_program_is_named_at_once(self) -> None:
        self.expect(2, "unknown option --modul; --help", "timing", "--modul", "pe")
        self.expect(2, "Use --set sram_kib=N", "synth", "--param", "SramKib=4")
        self.expect(2, "Absent", "synth", "--param", "Absent=4")
        self.expect(2, "^fpga: there is no program absent", "fpga", "--nextpnr", "absent")

    def test_a_bad_liberty_file_is_explained(self) -> None:
        liberty = self.folder / "cells.lib"
        self.expect(2, "cannot read the liberty file", "timing", "--liberty", str(liberty))
        for text, words in [
            ("module cells;", "no library group"),
            (OSU_018.read_text()[:90_000], "cut short"),
            ("library (cells) { }", "no flip-flop"),
        ]:
            liberty.write_text(text)
            self.expect(2, words, "timing", "--liberty", str(liberty))

    def test_a_chip_routes_or_is_told_what_it_lacks(self) -> None:
        options = ["--nextpnr", NEXTPNR, "--device", "25F"]
        self.expect(0, r"routes on the LFE5U-25F-6 at \d+", "fpga", *options)
        resources = read_json(next(self.folder.glob("*/fpga.json")))["resources"]
        self.assertEqual(
            [resources[kind]["used"] for kind in ("block_rams", "multipliers")], [8, 2]
        )
        lacking = "does not fit the LFE5U-25F. It needs 64 block_rams of 56"
        self.expect(1, lacking, "fpga", *options, "--set", "sram_kib=128")


class Estimates(unittest.TestCase):
    def test_the_fit_finds_coefficients_and_none_below_zero(self) -> None:
        rows = [[1, 1], [1, 4], [1, 16]]
        self.assertEqual([round(value, 6) for value in solve(rows, [5, 11, 35])], [3, 2])
        self.assertEqual(solve(rows, [9, 8, 7])[1], 0)

    def test_an_estimate_that_has_drifted_fails(self) -> None:
        result = {"total": {"area": 10e6}, "clock_mhz": 200}
        for area, clock, holds in [(11, 180, True), (12, 200, False), (10, 160, False)]:
            estimates = {"logic_mm2": float(area), "clock_mhz": clock}
            self.assertEqual(estimates_hold(result, estimates), holds)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1], buffer=True)
