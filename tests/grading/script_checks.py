"""The parts of the mutation, coverage and synthesis scripts that decide a figure."""

import io
import tempfile
import unittest
from contextlib import redirect_stdout
from pathlib import Path
from unittest.mock import patch

from grading.counts import LINES_FORMAT, TOGGLES_FORMAT, TOP, merge_toggles
from grading.coverage import Waiver, line_items, make_item, percent
from grading.mutants import find_mutants, plant
from grading.mutate import MOVED, Gate, Result, print_scores, read_equivalents, write_copy
from hardware.synth import measure
from rtl_tools import ROOT

MODULE = """module m #(parameter int N = 1 + 1) (input logic a);
  localparam int W = N * 2; typedef enum logic {A = 1'b0, B = 1'b1} t;
  if (N > 1) begin : g_wide
    assign y = {N + 1{a}} & x[N-1:0];  // a + b
  end
  always_ff @(posedge clk) if (!a) q <= q < 2'd1;
`ifndef SYNTHESIS
  always @(posedge clk) assert (a == b);
`endif
endmodule
"""

STATISTICS = """=== $paramod$1\\pe ===
   Number of memory bits:  0
     $_AND_   3
     $_SDFFE_PN0P_   2
=== $paramod\\matmul_unit\\Rows=2 ===
   Number of memory bits:  5
     $paramod$1\\pe   4
     $memrd_v2   1
=== systole ===
   Number of memory bits:  0
     $_DLATCH_P_   1
     $paramod\\matmul_unit\\Rows=2   1
"""


class Mutants(unittest.TestCase):
    def test_only_what_runs_is_changed(self) -> None:
        self.assertEqual(
            [(mutant.line, mutant.wrong) for mutant in find_mutants("m.sv", MODULE)],
            [(4, "{N + 1{a}} | x[N-1:0]"), (6, "a"), (6, "1'b0"), (6, "1'b1")]
            + [(6, "q <= 2'd1"), (6, "q < 2'h0"), (6, "q")],
        )

    def test_the_size_of_a_cast_is_not_changed(self) -> None:
        mutants = find_mutants("m.sv", "assign q = (N + 1)'(a - b);")
        self.assertEqual([mutant.wrong for mutant in mutants], ["(N + 1)'(a + b)"])

    def test_planting_keeps_the_original_and_the_lines(self) -> None:
        text = plant(MODULE, {find_mutants("m.sv", MODULE)[1]: 7})
        self.assertIn("if ((mutant_pkg::selected == 7 ? (a) : (!a))) q", text.splitlines()[5])

    def test_a_register_that_keeps_its_value_leaves_the_original_signed(self) -> None:
        text = "always_ff @(posedge clk) q <= $signed(a) * $signed(b);"
        kept = find_mutants("m.sv", text)[-1]
        self.assertIn("? ($signed(q)) : ($signed(a) * $signed(b))", plant(text, {kept: 1}))

    def test_moved_cycles_in_one_stage_do_not_hide_a_checker_in_the_next(self) -> None:
        for stages, verdict in [
            ([MOVED, None, "assertion"], "assertion"),
            ([None, MOVED, None], MOVED),
            (["divergence"], "divergence"),
            ([None, None, None], None),
        ]:
            with patch.object(Gate, "run", side_effect=stages):
                self.assertEqual(Gate(ROOT, ROOT, ROOT).judge(1), verdict)

    def test_a_mutant_that_only_moves_cycles_is_counted_apart(self) -> None:
        mutant = find_mutants("m.sv", MODULE)[0]
        results = [Result(mutant, how, None) for how in ("bus", "bus", MOVED, None)]
        with redirect_stdout(io.StringIO()) as output:
            self.assertFalse(print_scores([*results, Result(mutant, None, "a reason")]))
        self.assertRegex(
            output.getvalue(), r"all +5 +2 +1 +1 +1 +50.0% +75.0%\n\nKilled by: bus 2\n"
        )

    def test_the_copy_keeps_the_options_in_the_list_of_sources(self) -> None:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / "rtl").mkdir()
        (folder / "rtl/m.sv").write_text(MODULE)
        (folder / "rtl/systole.f").write_text("+define+A+B +libext+.sv\nm.sv  // old.sv\n")
        write_copy(folder / "rtl", {find_mutants("m.sv", MODULE)[0]: 1}, folder / "copy")
        self.assertIn("mutant_pkg.sv\n+define+A+B", (folder / "copy/systole.f").read_text())
        self.assertIn("selected == 1", (folder / "copy/m.sv").read_text())

    def test_every_listed_equivalent_has_a_reason(self) -> None:
        self.assertTrue(all(read_equivalents().values()))


class Coverage(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def test_a_bit_must_rise_and_fall_in_some_instance(self) -> None:
        for run, (owner, masks) in enumerate([("u_load", "4 07 00"), ("u_store", "5 00 09")]):
            line = f"{TOP}{owner}.u_beats.done_q {masks}"
            (self.folder / f"{run}.toggles").write_text(f"{TOGGLES_FORMAT}\n{line}\n")
        signals = merge_toggles(self.folder, ROOT / "rtl")
        self.assertEqual(list(signals), [("dma/beat_walker.sv", "done_q")])
        self.assertEqual(signals["dma/beat_walker.sv", "done_q"].missed, 0b11110)

    def test_a_linked_model_starts_at_the_wrapper(self) -> None:
        paths = ["rid", "systole.want", "u_links.u_reads.park"]
        lines = [TOGGLES_FORMAT, *(f"{TOP}{path} 1 1 1" for path in paths), ""]
        (self.folder / "0.toggles").write_text("\n".join(lines))
        files = [file for file, _ in merge_toggles(self.folder, ROOT / "rtl")]
        self.assertEqual(files, ["link/link_reads.sv", "link/linked_systole.sv", "systole.sv"])

    def test_an_instance_after_a_nested_generate_block_counts(self) -> None:
        pe = "u_array.g_cells.u_grid.g_row[0].g_col[1].u_pe.valid_o 1 1 1"
        for array, file in (("g_ws", "array/pe.sv"), ("g_os", "os/os_pe.sv")):
            (self.folder / "0.toggles").write_text(
                f"{TOGGLES_FORMAT}\n{TOP}u_matmul.{array}.{pe}\n"
            )
            self.assertEqual(list(merge_toggles(self.folder, ROOT / "rtl")), [(file, "valid_o")])

    def test_genvars_have_one_letter_or_the_models_with_coverage_do_not_build(self) -> None:
        for path in (ROOT / "rtl").rglob("*.sv"):
            self.assertNotRegex(path.read_text(encoding="utf-8"), r"genvar \w\w", path.name)

    def test_a_block_is_missed_only_if_every_run_misses_it(self) -> None:
        point = "C '\x01f\x02rtl/systole.sv\x01l\x02{}\x01n\x021\x01o\x02if' {}\n"
        for run in (0, 1):
            text = f"{LINES_FORMAT}\n{point.format(1, run)}{point.format(2, 0)}"
            (self.folder / f"{run}.dat").write_text(text)
        items = line_items(self.folder, ROOT / "rtl", self.folder, [])
        self.assertEqual([item.missed for item in items], [0, 1])

    def test_a_waiver_removes_only_its_own_missed_bits(self) -> None:
        waivers = [Waiver("toggle", ["*:count"], "too wide", from_bit=4)]
        item = make_item("toggle", "a.sv", "count", 0b11000010, 8, waivers)
        self.assertEqual((item.missed, item.waived, item.detail), (3, 2, "1,7:6"))
        self.assertEqual((percent([item], False), percent([item])), (62.5, 500 / 6))
        self.assertEqual(make_item("toggle", "a.sv", "other", 0xF0, 8, waivers).waived, 0)


class Synthesis(unittest.TestCase):
    def test_instances_multiply_and_latches_show(self) -> None:
        units = measure(STATISTICS, ROOT / "rtl")
        self.assertEqual(+units["array"], {"cells": 20, "flip_flops": 8, "memory_bits": 5})
        self.assertEqual(units["control"]["latches"], 1)


if __name__ == "__main__":
    unittest.main()
