// Computes an ONNX file with golden alone, which gives the chip's bits in a fraction of its time.
#include <stdio.h>

#include "tests/support/readers.h"

int main(int count, char **words) {
  sy_error error = {"usage: evaluate FILE.onnx INPUT.npy OUTPUT.npy"};
  const sy_status status =
      count == 4 ? evaluate_network(words[1], words[2], words[3], false, &error) : SY_ERROR_INPUT;
  if (status != SY_OK) fprintf(stderr, "%s\n", error.message);
  return (int)status;
}
