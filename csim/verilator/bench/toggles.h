// Toggle coverage: which bits of a model have risen, and which have fallen.
//
// Verilator's --coverage-toggle writes C++ for every bit, 240 MB of it for the smallest useful
// chip, and skips generate blocks. This compares whole signals from cycle to cycle instead, and
// finds them in Verilator's table of public signals. Arrays are storage, and only their ports
// count.
#ifndef SY_CSIM_VERILATOR_BENCH_TOGGLES_H
#define SY_CSIM_VERILATOR_BENCH_TOGGLES_H

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <string>
#include <unordered_map>
#include <vector>

#include "verilated_syms.h"

namespace sy {

class Toggles {
 public:
  explicit Toggles(const VerilatedScopeNameMap &scopes) {
    for (const auto &[path, scope] : scopes) {
      if (scope->varsp() == nullptr) continue;
      for (const auto &[name, variable] : *scope->varsp()) {
        if (variable.isParam() || variable.udims() > 0) continue;
        signals_.push_back({std::string(path) + "." + name,
                            static_cast<const uint8_t *>(variable.datap()), variable.entSize(),
                            bits_of(variable, 0)});
      }
    }
    find_words();
  }

  bool started() const { return started_; }

  // The first sample only sets the starting values.
  void sample() {
    for (Word &word : words_) {
      uint64_t now;
      std::memcpy(&now, word.data, sizeof now);
      if (started_) {
        word.rose |= now & ~word.last;
        word.fell |= word.last & ~now;
      }
      word.last = now;
    }
    started_ = true;
  }

  // After the format's line, each has a signal's path, its width, and two masks in hexadecimal.
  bool write(const std::string &path) const {
    FILE *file = std::fopen(path.c_str(), "w");
    if (file == nullptr) return false;
    std::string text = "systole-toggles 1\n";
    for (const Signal &signal : signals_) {
      text += signal.path + " " + std::to_string(signal.bits);
      append_mask(signal, &Word::rose, text);
      append_mask(signal, &Word::fell, text);
      text += "\n";
    }
    const bool written = std::fputs(text.c_str(), file) >= 0;
    return std::fclose(file) == 0 && written;
  }

 private:
  struct Signal {
    std::string path;
    const uint8_t *data;
    size_t bytes;
    int bits;
  };

  // Eight aligned bytes of the model, which small signals share.
  struct Word {
    const uint8_t *data;
    uint64_t last, rose, fell;
  };

  // The first form is that of older versions of Verilator.
  template <typename Variable>
  static auto bits_of(const Variable &variable, int) -> decltype(variable.packed().elements()) {
    return variable.packed().elements();
  }
  template <typename Variable>
  static int bits_of(const Variable &variable, long) {
    return static_cast<int>(variable.entBits());
  }

  static const uint8_t *word_of(const uint8_t *byte) {
    return byte - reinterpret_cast<uintptr_t>(byte) % sizeof(uint64_t);
  }

  void find_words() {
    for (const Signal &signal : signals_) {
      for (const uint8_t *at = word_of(signal.data); at < signal.data + signal.bytes; at += 8) {
        if (places_.emplace(at, words_.size()).second) words_.push_back({at, 0, 0, 0});
      }
    }
  }

  void append_mask(const Signal &signal, uint64_t Word::*mask, std::string &text) const {
    text += " ";
    for (const uint8_t *at = signal.data + signal.bytes; at-- != signal.data;) {
      const uint64_t byte = words_[places_.at(word_of(at))].*mask >> 8 * (at - word_of(at));
      text += "0123456789abcdef"[byte >> 4 & 15];
      text += "0123456789abcdef"[byte & 15];
    }
  }

  std::vector<Signal> signals_;
  std::vector<Word> words_;
  std::unordered_map<const uint8_t *, size_t> places_;  // in words_
  bool started_ = false;
};

}  // namespace sy

#endif
