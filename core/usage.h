/* What the processes of a command have used, added up in its report. */
#pragma once

#include <sys/resource.h>

#include "order.h"

/* A process that was reaped, with all that it had reaped. */
void usage_add_reaped(struct report *report, const struct rusage *usage);

/* Our descendants that are not yet reaped, as of now. The kernel gives their times in ticks. */
void usage_add_living(struct report *report);
