// The families of cases. Each numbers its cases, and a number and a machine decide a case in full.
#ifndef SY_HARNESS_CAMPAIGNS_REGRESS_FAMILIES_H
#define SY_HARNESS_CAMPAIGNS_REGRESS_FAMILIES_H

#include "harness/campaigns/regress/case.h"

// The case arrives with its machine and seeds, and no stress. A maker names a workload in it, or
// writes a program with the assembler.
typedef void sy_case_maker(sy_case *test, int64_t number, sy_assembler *assembler);

typedef struct {
  const char *name;
  sy_case_maker *make;
  int64_t count;  // 0 for a family that takes any number, as its seed
  bool spread;    // a quick run deals its cases out over the machines, instead of each on all
} sy_case_family;

// directed.c, faults.c and corners.c. Each list ends with a family that has no name.
extern const sy_case_family sy_directed_families[];
extern const sy_case_family sy_fault_families[];
extern const sy_case_family sy_corner_families[];

extern const sy_case_family sy_random_family, sy_predictor_family;  // random_case.c

// Ends a program with an illegal instruction or one that is out of range, chosen by any number.
void sy_assemble_fault(sy_assembler *assembler, uint64_t number);

#endif
