// A user's program that calls every function of the library. Each line that it prints is promised.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <systole.h>

#define SHOW(expression) printf("%s = %lld\n", #expression, (long long)(expression))
#define SHOW_MEMBER(name)                                                \
  printf("%s: %zu bytes at %zu\n", #name, sizeof(systole_cycle){0}.name, \
         offsetof(systole_cycle, name))

static const int8_t a[] = {3, -128, 7, 127, 0, -9}, w[] = {1, -2, 30, 4, -128, 6};

static int add_macs(void *context, const systole_cycle *cycle) {
  *(uint64_t *)context += cycle->active_pes;
  return 0;
}

static int stop(void *context, const systole_cycle *cycle) {
  (void)context;
  return cycle->cycle == 3;
}

static void show_types(void) {
  SHOW(SYSTOLE_OK);
  SHOW(SYSTOLE_ERROR_HARDWARE);
  SHOW(SYSTOLE_ERROR_INPUT);
  SHOW(SYSTOLE_ERROR_ENVIRONMENT);
  SHOW(SYSTOLE_STOPPED);
  SHOW_MEMBER(cycle);
  SHOW_MEMBER(state);
  SHOW_MEMBER(op);
  SHOW_MEMBER(active_pes);
  SHOW_MEMBER(dram_read_bytes);
  SHOW_MEMBER(dram_write_bytes);
  SHOW_MEMBER(sram_read_bytes);
  SHOW_MEMBER(sram_write_bytes);
  SHOW_MEMBER(bank_reads);
  SHOW_MEMBER(bank_writes);
}

static void multiply(systole_chip *chip) {
  int32_t c[4] = {0};
  uint64_t watched = 0, counted = 0;
  systole_on_cycle(chip, add_macs, &watched);
  SHOW(systole_gemm(chip, 2, 2, 3, a, w, c));
  SHOW(systole_counter(chip, "macs", &counted));
  printf("c = %" PRId32 " %" PRId32 " %" PRId32 " %" PRId32 "\n", c[0], c[1], c[2], c[3]);
  SHOW(watched);
  SHOW(counted);
  for (size_t i = 0; systole_counter_name(i); i++) printf("counter %s\n", systole_counter_name(i));
  systole_on_cycle(chip, stop, NULL);
  SHOW(systole_gemm(chip, 1, 2, 3, a, w, c));
  systole_on_cycle(chip, NULL, NULL);
}

static void run_programs(systole_chip *chip) {
  int32_t c[4] = {0};
  char *program = NULL;
  SHOW(systole_gemm_program(chip, 2, 2, 3, &program));
  SHOW(systole_gemm_with(chip, program ? program : "", 2, 2, 3, a, w, c));
  SHOW(c[3]);
  free(program);
  static const char copy[] =
      "systole-program 1\n"
      "load dram=0 rows=1 bytes=4 sram=0\n"
      "store wait_load=0 dram=4 rows=1 bytes=4 sram=0\n";
  char dram[9] = "chip";
  SHOW(systole_run(chip, copy, dram, 8));
  printf("dram = %s\n", dram);
}

int main(void) {
  systole_chip *chip = NULL;
  double latency = 0;
  show_types();
  SHOW(strlen(systole_version()) > 0);
  SHOW(systole_open("default", &chip));
  SHOW(systole_set(chip, "no_such_setting", "1"));
  SHOW(strlen(systole_error(chip)) > 0);
  SHOW(systole_set(chip, "array", "16x16"));
  SHOW(systole_set(chip, "backend", "verilator"));
  SHOW(systole_set(chip, "grid", "auto"));
  SHOW(systole_set(chip, "max-memory", "1G"));
  SHOW(systole_set(chip, "dram_latency", "9"));
  SHOW(systole_get(chip, "dram_latency", &latency));
  SHOW(latency);
  multiply(chip);
  run_programs(chip);
  systole_close(chip);
  return 0;
}
