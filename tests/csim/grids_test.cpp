// Which grid a run gets, and the comparison that keeps the two the same circuit.
#include <gtest/gtest.h>

#include "tests/csim/rig.h"

extern "C" {
#include "csim/device/chip_model.h"
#include "csim/verilator/grids.h"
}

namespace {

using support::edit_file;

class Grids : public testing::Test, protected rig::Rig {
 protected:
  Grids() {
    config.rtl_dir = spec.source_dir = rtl.c_str();
    config.grid = SY_GRID_AUTO;
    spec.data_dir = config.data_dir;
    spec.list = "systole.f";
  }

  sy_grid chosen(int64_t side = 16, bool coverage = false) {
    sy_device_config sized = config;
    sized.geometry.rows = sized.geometry.cols = side;
    return sy_choose_grid(&sized, coverage);
  }

  support::Folder folder;
  const std::string rtl = folder.copy_rtl();
  sy_model_spec spec = {};
};

TEST_F(Grids, ThoseThatCountAsProvenAreEqual) {
  for (const bool output_stationary : {false, true}) {
    ASSERT_EQ(sy_compare_grids(&spec, output_stationary, &error), SY_OK) << error.message;
    EXPECT_TRUE(sy_grids_are_proven(&spec, output_stationary))
        << "The edited grids agree. If `make formal` passes too, their hash in "
           "csim/verilator/grids.c is now "
        << sy_hash_grids(&spec, output_stationary).text;
  }
}

TEST_F(Grids, FlatIsTheDefaultUnlessSomethingLooksIntoThePes) {
  EXPECT_EQ(chosen(), SY_GRID_FLAT);
  EXPECT_EQ(chosen(8), SY_GRID_FLAT);
  EXPECT_EQ(chosen(7), SY_GRID_CELLS);
  EXPECT_EQ(chosen(16, true), SY_GRID_CELLS);
  for (bool *looks : {&config.waves, &config.monitor}) {
    *looks = true;
    EXPECT_EQ(chosen(), SY_GRID_CELLS);
    EXPECT_EQ(chosen(17), SY_GRID_FLAT);
    *looks = false;
  }
  config.grid = SY_GRID_CELLS;
  EXPECT_EQ(chosen(32), SY_GRID_CELLS);
}

TEST_F(Grids, OnlyAnEditThatReachesThePesBringsTheCellsBack) {
  const auto after = [&](const char *file, const char *added) {
    const std::string path = rtl + "/" + file, before = support::read_file(path);
    support::write_file(path, before + added);
    const sy_grid grid = chosen();
    support::write_file(path, before);
    return grid;
  };
  for (const char *file : {"array/pe.sv", "array/pe_pkg.sv", "array/grid_cells.sv",
                           "array/grid_flat.sv", "array/systolic_array.sv"}) {
    EXPECT_EQ(after(file, "// edited\n"), SY_GRID_CELLS) << file;
  }
  EXPECT_EQ(after("vector/lane.sv", "// bind, g_cells\n"), SY_GRID_FLAT);
  EXPECT_EQ(after("systole.sv", "module spy; endmodule\nbind pe spy u_spy ();\n"), SY_GRID_CELLS);
  EXPECT_EQ(after("systole.sv", "`define PE u_array.g_cells.u_grid\n"), SY_GRID_CELLS);
  EXPECT_EQ(after("common/fifo.sv", "module pe; endmodule\n"), SY_GRID_CELLS);
  config.geometry.output_stationary = true;
  EXPECT_EQ(after("array/pe.sv", "// edited\n"), SY_GRID_FLAT);
  EXPECT_EQ(after("os/os_pe.sv", "// edited\n"), SY_GRID_CELLS);
}

TEST_F(Grids, AnEditToOneStopsAFlatBuild) {
  config.grid = SY_GRID_FLAT;
  edit_file(rtl + "/array/pe.sv", "pe_pkg::add(sum_i,", "pe_pkg::add(sum_i | 32'h100,");
  EXPECT_EQ(open(), SY_ERROR_HARDWARE);
  for (const char *part :
       {"sum_o differs", "array/pe.sv", "grid_cells.sv", "grid_flat.sv", "--grid cells"}) {
    EXPECT_TRUE(says(part)) << error.message;
  }
}

TEST_F(Grids, AgreeDespiteAssertionsAndEditsToWhatTheyShare) {
  edit_file(rtl + "/array/pe.sv", "endmodule",
            "always @(posedge clk_i) begin $display(sum_o); assert (!sum_o[0]); end endmodule");
  edit_file(rtl + "/array/pe_pkg.sv", "add = sum +", "add = sum -");
  testing::internal::CaptureStderr();
  EXPECT_EQ(sy_compare_grids(&spec, false, &error), SY_OK) << error.message;
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

}  // namespace
