/* The table of functions that Go's runtime keeps for itself, and that stripping leaves: names,
 * lines, inlined calls and the size of each frame. It knows the layouts from Go 1.18 on. */
#pragma once

#include "lines.h"
#include "rules.h"

struct golang *golang_read(const struct binary *binary); /* NULL for any other program */
void golang_free(struct golang *go);

struct golang_program {
  uint64_t variables, variables_size; /* those that begin as zero, and may hold pointers */
  char *module;                       /* the main one, or else the main package; may be NULL */
  const char *runtime;                /* the path of one of its files; likewise */
};

const struct golang_program *golang_program(const struct golang *go);

/* Returns the minor version, such as the 22 of Go 1.22, even if its tables are not known. It is 0
 * if the program does not say, and -1 if Go has not built it. */
int golang_version(const struct binary *binary);

/* Each takes NULL for `go`, and finds nothing outside Go's own code. */
struct rules *golang_rules(const struct golang *go, uint64_t address);
bool golang_extent(const struct golang *go, uint64_t address, uint64_t *start, uint64_t *end);

/* Like `lines_find`. */
int golang_find(const struct golang *go, uint64_t address, struct origin origins[MOST_INLINED],
                uint64_t *start);
