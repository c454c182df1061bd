// ONNX files through the whole program, damaged ones through the reader, and the cycles of the
// examples. checks.py holds values against onnxruntime.
#include <gtest/gtest.h>

#include <cmath>

#include "tests/support/npy.h"
#include "tests/support/summary.h"

extern "C" {
#include "tests/support/readers.h"
}

namespace {

using support::contains;
using support::Folder;
using support::Summary;

std::string sample(const std::string &name) {
  return support::read_file(support::root() + "/tests/fuzz/corpus/onnx/good-" + name);
}

// The message, or "" if the file is read.
std::string refusal_of(const Folder &folder, const std::string &bytes) {
  sy_error error = {};
  const sy_status status = evaluate_network(folder.write("m.onnx", bytes).c_str(), nullptr,
                                            (folder / "output.npy").c_str(), true, &error);
  EXPECT_EQ(status, error.message[0] ? SY_ERROR_INPUT : SY_OK);
  return error.message;
}

// A field of a protobuf message that holds another.
std::string field(int number, const std::string &contents) {
  std::string bytes(1, static_cast<char>(number << 3 | 2));
  size_t length = contents.size();
  for (; length > 127; length >>= 7) bytes += static_cast<char>(length | 128);
  return bytes + static_cast<char>(length) + contents;
}

TEST(Onnx, TheOutputHasTheFilesTypeAndShape) {
  for (const auto &[name, type, shape, values] : {std::tuple{"qdq", "<f4", "(2, 3)", "file"},
                                                  {"qoperator", "|i1", "(2, 2)", "file"},
                                                  {"sums", "<i4", "(2, 3, 4)", "file"},
                                                  {"floats", "<f4", "(2, 3)", "seeded"}}) {
    const Folder folder;
    folder.write("m.onnx", sample(name));
    const Summary run(folder, support::k3x5, "onnx m.onnx --batch 2");
    EXPECT_EQ(run.text("status"), "pass") << name;
    EXPECT_EQ(run.text("values"), values) << name;
    const std::string output = support::read_file(folder / "out/output.npy");
    EXPECT_PRED2(contains, output, type);
    EXPECT_PRED2(contains, output, shape);
  }
}

TEST(Onnx, OnlySeededWeightsMayHaveFourBits) {
  const Folder folder;
  folder.write("floats.onnx", sample("floats"));
  folder.write("qdq.onnx", sample("qdq"));
  EXPECT_EQ(Summary(folder, support::k3x5, "onnx floats.onnx --set weight_bits=4").text("status"),
            "pass");
  EXPECT_PRED2(contains,
               Summary(folder, support::k3x5, "onnx qdq.onnx --set weight_bits=4").result.err,
               "its weights have 8 bits");
}

TEST(Onnx, AnInputThatIsNotFiniteIsRefusedWithItsPlace) {
  const Folder folder;
  const std::string model = folder.write("m.onnx", sample("qdq"));
  for (const float value : {NAN, -INFINITY}) {
    std::vector<float> image(2 * 5 * 4);
    image[1 * 5 * 4 + 3 * 4 + 2] = value;
    const std::string input =
        folder.write("x.npy", support::npy("<f4", "(1, 2, 5, 4)", support::bits_of(image)));
    sy_error error = {};
    EXPECT_EQ(evaluate_network(model.c_str(), input.c_str(), (folder / "output.npy").c_str(), true,
                               &error),
              SY_ERROR_INPUT);
    EXPECT_PRED2(contains, error.message, "element [0, 1, 3, 2] is");
    EXPECT_PRED2(contains, error.message, "which is not a finite number");
  }
}

TEST(Onnx, AFileThatIsCutAnywhereIsRefused) {
  const Folder folder;
  const std::string whole = sample("sums");
  ASSERT_EQ(refusal_of(folder, whole), "");
  for (size_t length = 0; length < whole.size(); length++)
    EXPECT_PRED2(contains, refusal_of(folder, whole.substr(0, length)), "truncated") << length;
}

TEST(Onnx, NestingIsRefusedBeforeTheStackEnds) {
  const Folder folder;
  std::string graph;  // whose node has an attribute that is a graph
  for (int depth = 1; depth <= 5000; depth++) {
    graph = field(1, field(5, field(6, graph)));
    if (depth == 20) {
      EXPECT_PRED2(contains, refusal_of(folder, sample("sums") + field(7, graph)), "lacks");
    }
  }
  EXPECT_PRED2(contains, refusal_of(folder, field(7, graph)), "nested too deeply");
}

TEST(Onnx, TheLimitsAreNamed) {
  const Folder folder;
  std::string nodes;
  for (int i = 0; i < 32768; i++) nodes += field(1, "");
  const std::string many = sample("sums") + field(7, nodes);
  EXPECT_PRED2(contains, refusal_of(folder, many), "more than 32768 nodes");
  folder.write("many.onnx", many);
  EXPECT_PRED2(contains,
               Summary(folder, support::k3x5, "onnx many.onnx --max-memory 1M").result.err,
               "--max-memory");
  folder.write("sums.onnx", sample("sums"));
  EXPECT_PRED2(contains,
               Summary(folder, support::k3x5, "onnx sums.onnx --batch 200000000").result.err,
               "2^31 elements");
  EXPECT_PRED2(contains, refusal_of(folder, "version https://git-lfs.github.com/spec/v1\n"),
               "Git LFS");
}

Summary predicted(const Folder &folder, const std::string &name, int batch) {
  folder.write("m.onnx", support::read_file(support::root() + "/examples/networks/" + name));
  return {folder, support::kDefault,
          "onnx m.onnx --backend predict --batch " + std::to_string(batch)};
}

TEST(PredictedNetworks, ResNet18BeatsItsPeerWithoutSpilling) {
  const Summary run = predicted(Folder(), "resnet18.onnx", 1);
  EXPECT_EQ(run.integer("model_macs"), 1814073344);
  EXPECT_LT(run.integer("cycles"), 7729601);
  EXPECT_EQ(run.integer("spilled_bytes"), 0);
}

TEST(PredictedNetworks, ResNet50KeepsTheArrayBusy) {
  const Summary run = predicted(Folder(), "resnet50.onnx", 4);
  EXPECT_EQ(run.integer("model_macs"), 4 * int64_t{4089184256});
  EXPECT_GE(run.number("model_utilization"), 0.9);
}

TEST(PredictedNetworks, MobileNetV2PacksItsDepthwiseLayers) {
  const Summary run = predicted(Folder(), "mobilenet-v2.onnx", 1);
  EXPECT_EQ(run.integer("model_macs"), 300774272);
  EXPECT_LE(run.integer("cycles"), 3000000);
}

}  // namespace
