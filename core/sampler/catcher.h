/* Catches many threads at one moment. A single sampler that wakes on a full machine preempts one
 * thread, and the others soon wait for that one. So each CPU has a catcher, which is a thread
 * pinned to it. All catchers wake together, so every thread is preempted before it can notice. */
#pragma once

#include "sources/source.h"

struct catchers {
  struct source *source;
  struct catcher *first;
};

/* Hands out the snapshots that still need a catcher. Returns at once, with 0 or errno. */
int catchers_order(struct catchers *catchers, struct moment *moment);
int64_t catchers_cpu_time(const struct catchers *catchers, int64_t *busiest);
void catchers_close(struct catchers *catchers);
