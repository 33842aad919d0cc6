/* Catches many threads at one moment. A sampler that wakes on a full machine displaces one thread,
 * and the others soon wait for that one. So each CPU has a catcher, a thread that is pinned to it,
 * and all wake at the same time: every thread is displaced before it can notice. */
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
