/* A thread that uses an exact share of one CPU. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct burner;

/* Starts at rest. A `period` of 0 means short random cycles. With a `buffer_size` it streams
 * through that much memory, and without one it computes. Returns NULL and sets errno on failure;
 * EACCES means that `nice` (a step from the caller's own) was refused. */
struct burner *burn_start(int cpu, int64_t period, int nice, size_t buffer_size);

/* `share` is from 0 to 1, and holds from the next cycle. */
void burn_set(struct burner *burner, double share);

int64_t burn_cpu_time(struct burner *burner);
int64_t burn_bytes_moved(struct burner *burner);
void burn_stop(struct burner *burner);
