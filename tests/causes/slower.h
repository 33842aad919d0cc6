/* Code that gets slower when more threads run it, for the POSIX and the OpenMP programs alike.
 * None of it counts as work, so what it costs beyond one thread's time shows as lost. */
#ifndef CAUSES_SLOWER_H
#define CAUSES_SLOWER_H

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "work.h"

enum { HUGE_PAGE = 2 << 20, VECTOR_BYTES = 16 << 20 };

/* Adds up vectors that are far larger than a cache. */
static inline void add_vectors(int id) {
  typedef double pair __attribute__((vector_size(16)));
  size_t bytes = VECTOR_BYTES / workers, length = bytes / sizeof(pair);
  pair *sum = NULL;
  require(posix_memalign((void **)&sum, HUGE_PAGE, 3 * bytes) == 0, "posix_memalign");
  madvise(sum, 3 * bytes, MADV_HUGEPAGE);
  pair *left = sum + length, *right = left + length;
  for (size_t i = 0; i < length; i++) left[i] = right[i] = (pair){id, 1};
  for (int pass = 0; pass < troubled_seconds * 280; pass++) {
    for (size_t i = 0; i < length; i++) sum[i] = left[i] + 3 * right[i];
    __asm__ volatile("" : : "r"(sum) : "memory");
  }
  free(sum);
}

/* Each thread has a counter of its own, and eight of them share a cache line. */
static inline void count_matches(int id) {
  static _Alignas(64) atomic_long matches[MAX_WORKERS];
  for (long left = (long)(troubled_seconds * 1.1e8 / workers); left > 0; left--) {
    atomic_fetch_add_explicit(&matches[id], 1, memory_order_relaxed);
  }
}

/* Every worker builds the whole table for itself. */
static inline void build_lookup_table(int id) {
  volatile uint64_t table;
  uint64_t value = id;
  COMPUTE(troubled_seconds, value)
  table = value;
  (void)table;
}

#endif
