/* Tells how long one CPU has been busy, to the microsecond and without privileges. The kernel
 * updates these counts only when an idle period or a task's turn ends. So only a thread that has
 * just woken on that CPU sees fresh counts, and only such a thread may call `gauge_look`. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum gauge_source { GAUGE_NONE, GAUGE_CPUIDLE, GAUGE_SCHEDSTAT };

/* Nanoseconds, summed over the times between two looks that both succeeded. */
struct gauge_totals {
  int64_t span, busy;
};

struct gauge {
  enum gauge_source source;
  int cpu;
  struct gauge_totals totals;
  bool has_looked;
  int64_t time, count;
  int64_t lost; /* the lag of the scheduler's clock, which is mostly steal time */
  long sleeps;
};

/* Brings the totals up to date. Like the tasks' own run time, they leave out steal time. That is
 * exact if the thread has not slept since its last look. Returns false if the count cannot be read
 * on that CPU. */
bool gauge_look(struct gauge *gauge);
