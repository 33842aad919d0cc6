/* What the processes of a command have used, added up in its report. */
#pragma once

#include <sys/resource.h>

#include "order.h"

/* Adds a process that was reaped, with all that it had reaped itself. */
void usage_add_reaped(struct report *report, const struct rusage *usage);

/* Adds what our descendants that are not yet reaped have used so far. The kernel gives their times
 * in ticks. */
void usage_add_living(struct report *report);
