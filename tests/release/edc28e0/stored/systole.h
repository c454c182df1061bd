// libsystole: runs matrices and programs through the RTL of a systolic-array accelerator. Every run
// is checked against a C reference. Compile with `pkg-config --cflags --libs systole`.
//
// The library never exits, and prints only what the Verilog itself prints. Use a chip from one
// thread at a time.
#ifndef SYSTOLE_H
#define SYSTOLE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SYSTOLE_API __attribute__((visibility("default")))

// After a failure, systole_error explains it, and the chip can still be used.
typedef enum {
  SYSTOLE_OK = 0,
  SYSTOLE_ERROR_HARDWARE = 1,     // a mismatch, a hang, a bus violation, or RTL that won't build
  SYSTOLE_ERROR_INPUT = 2,        // a bad argument, setting or program
  SYSTOLE_ERROR_ENVIRONMENT = 3,  // a missing tool, a full disk, no memory
  SYSTOLE_STOPPED = 4,            // by the cycle callback
} systole_status;

typedef struct systole_chip systole_chip;

SYSTOLE_API const char *systole_version(void);

// `machine` is a preset, a machine file, or NULL for the default machine. Close the chip also
// after a failure, which every setting and run on it then repeats. It is NULL only if there was no
// memory, which the next two functions accept.
SYSTOLE_API systole_status systole_open(const char *machine, systole_chip **chip);
SYSTOLE_API void systole_close(systole_chip *chip);
SYSTOLE_API const char *systole_error(const systole_chip *chip);

// Changes a setting, such as "banks", or one of the options "array", "backend", "grid", "rtl",
// "param", "define" and "max-memory". Values are spelled as on the command line. Whether the
// settings agree with each other is checked by the next run, which also builds the model unless
// it is cached.
SYSTOLE_API systole_status systole_set(systole_chip *chip, const char *name, const char *value);

// Reads a setting that is a number, with derived defaults filled in.
SYSTOLE_API systole_status systole_get(systole_chip *chip, const char *name, double *value);

// C[m x n] = A[m x k] * W[k x n], all dense and row-major. C is written only if the run passes.
SYSTOLE_API systole_status systole_gemm(systole_chip *chip, int64_t m, int64_t n, int64_t k,
                                        const int8_t *a, const int8_t *w, int32_t *c);

// Gives the program of such a product as text, whose first lines say where A, W and C lie in DRAM.
// The caller may edit it, and frees it with free(). Nothing is simulated.
SYSTOLE_API systole_status systole_gemm_program(systole_chip *chip, int64_t m, int64_t n, int64_t k,
                                                char **program);

// systole_gemm with an edited program, which must still compute the product.
SYSTOLE_API systole_status systole_gemm_with(systole_chip *chip, const char *program, int64_t m,
                                             int64_t n, int64_t k, const int8_t *a, const int8_t *w,
                                             int32_t *c);

// Runs any program from reset, with `dram` at address 0. A race between units, a read of unwritten
// SRAM or an access out of range is SYSTOLE_ERROR_INPUT. `dram` changes only if the run passes.
SYSTOLE_API systole_status systole_run(systole_chip *chip, const char *program, void *dram,
                                       size_t dram_bytes);

// Reads a counter of the last run, such as "cycles", "macs" or "state_weight_fetch".
SYSTOLE_API systole_status systole_counter(systole_chip *chip, const char *name, uint64_t *value);
SYSTOLE_API const char *systole_counter_name(size_t index);  // NULL past the last

// One counted cycle. Later versions may add members at the end, so only the library makes these.
typedef struct {
  uint64_t cycle;       // from 0 in each run
  const char *state;    // "compute", "weight_fetch" and so on; a static string
  uint32_t op;          // the `op` field of the instruction that the cycle is charged to
  uint32_t active_pes;  // processing elements that do a useful multiply-accumulate
  uint32_t dram_read_bytes, dram_write_bytes;
  uint32_t sram_read_bytes, sram_write_bytes;
  uint64_t bank_reads, bank_writes;  // a bit for each SRAM bank
} systole_cycle;

// Returns 0 to go on. It must not call the library on the same chip.
typedef int (*systole_cycle_callback)(void *context, const systole_cycle *cycle);

// Later runs call back for each cycle, in order and a little behind the simulation. NULL ends that.
SYSTOLE_API void systole_on_cycle(systole_chip *chip, systole_cycle_callback callback,
                                  void *context);

#ifdef __cplusplus
}
#endif

#endif
