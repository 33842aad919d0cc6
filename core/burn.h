/* A thread that uses an exact share of one CPU, or fills the CPU up to that share. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "gauge.h"

struct burner;

/* Starts a burner with a share of 0. A `period` of 0 means short random cycles. With a
 * `buffer_size` it streams through that much memory, and without one it computes. With a `source`,
 * its share counts all the CPU's tasks together. Returns NULL and sets errno on failure. EACCES
 * means that `nice`, which is relative to the caller's, was refused. */
struct burner *burn_start(int cpu, int64_t period, int nice, size_t buffer_size,
                          enum gauge_source source);

/* `share` is from 0 to 1, and holds from the next cycle. */
void burn_set(struct burner *burner, double share);

/* Returns the gauge's totals at the end of the last cycle. A thread whose share is 0 is woken to
 * update them. */
struct gauge_totals burn_totals(struct burner *burner);

int64_t burn_cpu_time(struct burner *burner);
int64_t burn_bytes_moved(struct burner *burner);
void burn_stop(struct burner *burner);
