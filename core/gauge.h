/* How long one CPU has been busy, to the microsecond and with no privilege. The kernel adds to
 * these counts only when a rest or a task's turn ends. So they are up to date only for a thread
 * that has just woken on that very CPU, and only such a thread may call these functions. */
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
  int64_t time, count, stolen;
  long sleeps;
};

/* Brings the totals up to date. Returns false if the count cannot be read on that CPU. */
bool gauge_look(struct gauge *gauge);

struct gauge_mark {
  long preemptions;
  int64_t missed;
};

/* What the hypervisor takes between these two is not busy time. The thread must not sleep there. */
struct gauge_mark gauge_begin_work(void);
void gauge_end_work(struct gauge *gauge, struct gauge_mark began);
