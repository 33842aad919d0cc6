#include "gauge.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "clock.h"

/* The place of the tasks' run time on a CPU's line: Documentation/scheduler/sched-stats.rst. */
enum { RUN_TIME_FIELD = 7 };

/* The files are opened anew each time: a large machine has more than a process may keep open. */
static bool gauge_read_cpuidle(int cpu, int64_t now, int64_t *busy) {
  *busy = now;
  for (int state = 0;; state++) {
    char path[80], microseconds[32] = {0};
    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/cpuidle/state%d/time", cpu, state);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return errno == ENOENT && state > 0;
    ssize_t length = read(file, microseconds, sizeof microseconds - 1);
    close(file);
    if (length <= 0) return false;
    *busy -= strtoll(microseconds, NULL, 10) * 1000;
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

bool gauge_look(struct gauge *gauge) {
  long sleeps = gauge_usage().ru_nvcsw;
  int64_t now = clock_now(), span = now - gauge->time;
  /* If this thread has not slept, its CPU was busy throughout, and the count may lag. */
  int64_t count = gauge->count + span;
  bool is_known = sched_getcpu() == gauge->cpu && ((gauge->has_looked && sleeps == gauge->sleeps) ||
                                                   gauge_read(gauge, now, &count));
  if (is_known && gauge->has_looked) {
    gauge->totals.span += span;
    gauge->totals.busy += count - gauge->count - gauge->stolen;
  }
  gauge->time = now;
  gauge->count = count;
  gauge->sleeps = sleeps;
  gauge->stolen = 0;
  return gauge->has_looked = is_known;
}

struct gauge_mark gauge_begin_work(void) {
  long preemptions = gauge_usage().ru_nivcsw;
  return (struct gauge_mark){preemptions, clock_now() - clock_read(CLOCK_THREAD_CPUTIME_ID)};
}

/* Unless another task has had a turn, what this thread's own clock has missed went to no task. */
void gauge_end_work(struct gauge *gauge, struct gauge_mark began) {
  int64_t missed = clock_now() - clock_read(CLOCK_THREAD_CPUTIME_ID) - began.missed;
  if (gauge_usage().ru_nivcsw == began.preemptions) gauge->stolen += missed;
}
