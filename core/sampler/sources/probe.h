/* One thread's perf events: a timer of its CPU time that copies its stack, and a log of its
 * switches. They belong to that thread alone, so they follow it through exec and from CPU to CPU,
 * and take locked memory only for threads that run. */
#pragma once

#include <linux/perf_event.h>

#include "../snapshot.h"

/* The sizes of the buffer for a sample. The kernel copies under 64 KiB of a stack. */
enum { PROBE_SMALLEST = 8 << 10, PROBE_USUAL = 32 << 10, PROBE_LARGEST = 64 << 10 };

struct probe {
  int fd, size;
  struct perf_event_mmap_page *samples, *switches;
  int64_t armed, period; /* when the timer was last set, and to what; 0 if it rests */
};

/* What a thread did between two times. */
struct activity {
  int64_t ran;
  bool asleep; /* at the end; it may have been woken, but has not had a CPU since */
};

/* Opens an event on the calling thread that never fires. Returns a descriptor, or -1. */
int probe_open_idle(bool with_kernel);

/* Returns 0 or errno, which is ENOMEM where the user may lock no more memory. */
int probe_open(struct probe *probe, pid_t tid, int size, bool with_kernel);
void probe_close(struct probe *probe);

/* Drops any old sample, and takes a new one once the thread has run for `period`. 0 stops the
 * timer. */
void probe_arm(struct probe *probe, int64_t period);

/* Moves the first sample since then to the snapshot, and returns its time; or 0. */
int64_t probe_take(struct probe *probe, struct snapshot *snapshot);

struct activity probe_activity(const struct probe *probe, int64_t from, int64_t to);
