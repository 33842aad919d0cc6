/* What a ptrace stop does to the system call that a thread is in, and how to make up for it.
 * To the kernel a stop is a pending signal. Most calls start again by themselves. Some waits fail
 * with EINTR instead, and transfers return what they have moved so far. */
#pragma once

#include "../task.h"

/* By its arguments alone, so it serves for a blocked thread too. */
enum risk calls_risk(const struct task *task, const struct system_call *call);

/* Of the socket that a transfer uses: 0 for none, and -1 if the kernel does not tell. */
int64_t calls_timeout(const struct task *task, const struct system_call *call);

/* Gives the call that moves the next piece, after `call` has moved as much as its result says.
 * Returns how much that asks for: 0 if all has been moved, and -1 if no call can do it. */
long calls_rest(const struct task *task, const struct system_call *call, struct system_call *rest);

/* Whether a transfer has moved all that it was asked to, and so little that it hardly could not. */
bool calls_was_small(const struct task *task, const struct system_call *call);

/* Adds what such a piece has moved to the results of the call. */
void calls_add(const struct task *task, struct system_call *call, const struct system_call *rest);
