// Writes the tiny checkpoints into the current folder, for from_transformers.py.
#include <filesystem>

#include "tests/transformer/tiny_checkpoint.h"

int main() {
  for (const auto &[name, model] : tiny_checkpoints()) {
    const support::Folder folder;
    model.write(folder);
    std::filesystem::copy(folder.path(), name);
  }
}
