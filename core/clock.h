/* Clocks in integer nanoseconds, so that deadlines add up exactly. */
#pragma once

#include <stdint.h>
#include <time.h>

#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)
#define NEVER INT64_MAX

/* Returns -1 for the CPU clock of a thread that has ended. */
static inline int64_t clock_read(clockid_t clock) {
  struct timespec time;
  return clock_gettime(clock, &time) == 0 ? time.tv_sec * SECOND + time.tv_nsec : -1;
}

static inline int64_t clock_now(void) { return clock_read(CLOCK_MONOTONIC); }

static inline struct timespec clock_timespec(int64_t time) {
  return (struct timespec){.tv_sec = time / SECOND, .tv_nsec = time % SECOND};
}

/* The relative timeout that ppoll takes. */
static inline struct timespec clock_until(int64_t deadline) {
  int64_t left = deadline - clock_now();
  return clock_timespec(left > 0 ? left : 0);
}
