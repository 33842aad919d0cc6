/* A CPU set as large as the kernel's own limit: glibc's cpu_set_t ends at 1,024. */
#pragma once

#include <sched.h>
#include <stdbool.h>

enum { CPUSET_LIMIT = 8192 };

struct cpuset {
  cpu_set_t bits[CPUSET_LIMIT / CPU_SETSIZE];
};

static inline void cpuset_add(struct cpuset *set, int cpu) {
  CPU_SET_S(cpu, sizeof set->bits, set->bits);
}

static inline int cpuset_has(const struct cpuset *set, int cpu) {
  return CPU_ISSET_S(cpu, sizeof set->bits, set->bits);
}

/* Keeps the calling thread to one CPU. */
static inline bool cpuset_pin(int cpu) {
  struct cpuset only = {0};
  cpuset_add(&only, cpu);
  return sched_setaffinity(0, sizeof only, only.bits) == 0;
}
