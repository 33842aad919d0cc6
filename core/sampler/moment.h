/* The snapshots of many threads at one time. Catchers share it with the sampler. */
#pragma once

#include "snapshot.h"

struct moment {
  atomic_int owners;
  atomic_int catchers_at_work; /* for a source whose catchers wait for each other */
  int64_t time;
  struct goroutines *goroutines; /* a list, with one entry for each process of Go's */
  size_t count;
  struct snapshot snapshots[];
};

struct moment *moment_new(size_t count, int64_t time);
void moment_set_task(struct moment *moment, size_t index, struct task *task);
void moment_release(struct moment *moment);

/* Whether all its snapshots are done, but for those of threads that blocked before they stopped. */
bool moment_is_ready(struct moment *moment);
