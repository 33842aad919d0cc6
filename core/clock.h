/* Clocks in integer nanoseconds, so that deadlines add up exactly. */
#pragma once

#include <pthread.h>
#include <stdint.h>
#include <sys/time.h>
#include <time.h>

#define MICROSECOND INT64_C(1000)
#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)
#define NEVER INT64_MAX

/* Returns -1 for the CPU clock of a thread that has ended. */
static inline int64_t clock_read(clockid_t clock) {
  struct timespec time;
  return clock_gettime(clock, &time) == 0 ? time.tv_sec * SECOND + time.tv_nsec : -1;
}

static inline int64_t clock_now(void) { return clock_read(CLOCK_MONOTONIC); }

static inline double clock_seconds(int64_t time) { return (double)time / (double)SECOND; }

static inline int64_t clock_of_timeval(struct timeval time) {
  return time.tv_sec * SECOND + time.tv_usec * MICROSECOND;
}

static inline struct timespec clock_timespec(int64_t time) {
  return (struct timespec){.tv_sec = time / SECOND, .tv_nsec = time % SECOND};
}

/* The relative timeout that ppoll takes. */
static inline struct timespec clock_until(int64_t deadline) {
  int64_t left = deadline - clock_now();
  return clock_timespec(left > 0 ? left : 0);
}

static inline void clock_pause(int64_t duration) {
  struct timespec time = clock_timespec(duration);
  nanosleep(&time, NULL);
}

/* Makes a condition variable whose deadlines are on the clock of `clock_now`. */
static inline void clock_init_condition(pthread_cond_t *condition) {
  pthread_condattr_t monotonic;
  pthread_condattr_init(&monotonic);
  pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
  pthread_cond_init(condition, &monotonic);
}
