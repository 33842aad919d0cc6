#include "gauge.h"

#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "clock.h"
#include "textfile.h"

/* The place of the tasks' run time on a CPU's line: Documentation/scheduler/sched-stats.rst. */
enum { RUN_TIME_FIELD = 7 };

enum { MOST_TRIES = 3 };

/* The files are opened each time, since a large machine has more than a process may keep open. */
static bool gauge_read_cpuidle(int cpu, int64_t now, int64_t *busy) {
  *busy = now;
  for (int state = 0;; state++) {
    char path[80], microseconds[32];
    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/cpuidle/state%d/time", cpu, state);
    if (!textfile_read(path, microseconds, sizeof microseconds)) return state > 0;
    *busy -= strtoll(microseconds, NULL, 10) * MICROSECOND;
  }
}

static bool gauge_read_schedstat(int cpu, int64_t *busy) {
  FILE *file = fopen("/proc/schedstat", "re");
  if (!file) return false;
  char label[16], line[256];
  int length = snprintf(label, sizeof label, "cpu%d ", cpu);
  bool found = false;
  while (!found && fgets(line, sizeof line, file)) found = strncmp(line, label, length) == 0;
  fclose(file);
  char *next = line + length;
  for (int field = 1; found && field <= RUN_TIME_FIELD; field++) *busy = strtoll(next, &next, 10);
  return found;
}

static bool gauge_read(const struct gauge *gauge, int64_t now, int64_t *busy) {
  return gauge->source == GAUGE_CPUIDLE ? gauge_read_cpuidle(gauge->cpu, now, busy)
                                        : gauge_read_schedstat(gauge->cpu, busy);
}

static struct rusage gauge_usage(void) {
  struct rusage usage;
  getrusage(RUSAGE_THREAD, &usage);
  return usage;
}

/* Returns how far the scheduler's clock lags behind the real one. It stands still while the
 * hypervisor has the CPU. A thread's `exec_start` is that clock's latest reading, and reading the
 * thread's CPU clock updates it. */
static int64_t gauge_lost(int64_t otherwise) {
  for (int tries = 0; tries < MOST_TRIES; tries++) {
    long preemptions = gauge_usage().ru_nivcsw;
    clock_read(CLOCK_THREAD_CPUTIME_ID);
    int64_t now = clock_now();
    char text[256];
    if (!textfile_read("/proc/thread-self/sched", text, sizeof text)) break;
    char *line = strstr(text, "\nse.exec_start"), *value = line ? strchr(line, ':') : NULL;
    if (!value) break;
    int64_t milliseconds = strtoll(value + 1, &value, 10);
    int64_t charged = milliseconds * MILLISECOND + strtoll(value + 1, NULL, 10);
    if (gauge_usage().ru_nivcsw == preemptions) return now - charged;
  }
  return otherwise;
}

bool gauge_look(struct gauge *gauge) {
  long sleeps = gauge_usage().ru_nvcsw;
  int64_t lost = gauge_lost(gauge->lost), now = clock_now(), span = now - gauge->time;
  /* If this thread has not slept, its CPU was busy throughout, and the count may lag. */
  int64_t count = gauge->count + span;
  bool is_known = sched_getcpu() == gauge->cpu && ((gauge->has_looked && sleeps == gauge->sleeps) ||
                                                   gauge_read(gauge, now, &count));
  if (is_known && gauge->has_looked && span > 0) {
    /* The kernel does not tell whether time was stolen while the CPU was idle or busy, so it is
     * spread evenly. */
    double busy = (double)(count - gauge->count);
    double lost_share = gauge->lost ? fmin((double)(lost - gauge->lost) / (double)span, 1) : 0;
    gauge->totals.span += span;
    gauge->totals.busy += (int64_t)(busy * (1 - lost_share));
  }
  gauge->time = now;
  gauge->count = count;
  gauge->lost = lost;
  gauge->sleeps = sleeps;
  return gauge->has_looked = is_known;
}
