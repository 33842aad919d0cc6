/* Catches many threads at one moment. A sampler that wakes on a full machine displaces one thread,
 * and the others soon wait for that one. So each CPU has a catcher, a thread that is pinned to it,
 * and all wake at the same time: every thread is displaced before it can notice. */
#pragma once

#include "seize.h"

struct moment {
  atomic_int owners;
  int64_t time;
  size_t count;
  struct snapshot snapshots[];
};

struct catchers {
  struct seize_options options;
  struct catcher *first;
};

struct moment *moment_new(size_t count, int64_t time); /* the caller sets each snapshot's task */
void moment_release(struct moment *moment);

/* Whether all its snapshots are done, but for those of threads that blocked before they stopped. */
bool moment_is_ready(struct moment *moment);

/* Returns at once, with 0 or errno. */
int catchers_order(struct catchers *catchers, struct moment *moment);
int64_t catchers_cpu_time(const struct catchers *catchers);
void catchers_close(struct catchers *catchers);
