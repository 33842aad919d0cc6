/* What is left of a transfer that a stop has cut short. */
#pragma once

#include "../task.h"

/* Gives the call that moves the next piece, after `call` has moved as much as its result says.
 * Returns how much that asks for: 0 if all has been moved, and -1 if no call can do it. It may
 * put the messages of a recvmmsg in order, and then lowers its result. */
long rest_next(const struct task *task, struct system_call *call, struct system_call *rest);

/* Whether a transfer was complete, and so small that a stop could hardly have cut it. */
bool rest_was_small(const struct task *task, struct system_call *call);

/* Adds what such a piece has moved to the results of the call. */
void rest_add(const struct task *task, struct system_call *call, const struct system_call *rest);
