/* The table of functions that Go's runtime keeps for itself, and that stripping leaves: names,
 * lines, inlined calls and the size of each frame. It knows the layouts from Go 1.18 on. */
#pragma once

#include "lines.h"
#include "rules.h"

struct golang *golang_read(const struct binary *binary); /* NULL for any other program */
void golang_free(struct golang *go);

/* Each takes NULL for `go`, and finds nothing outside Go's own code. */
struct rules *golang_rules(const struct golang *go, uint64_t address);

/* Like `lines_find`. */
int golang_find(const struct golang *go, uint64_t address, struct origin sources[MOST_INLINED],
                uint64_t *start);
