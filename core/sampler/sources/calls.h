/* What a ptrace stop does to the system call that a thread is in.
 * To the kernel a stop is a pending signal. Most calls start again by themselves. Some waits fail
 * with EINTR instead, and transfers return what they have moved so far. */
#pragma once

#include "../snapshot.h"

/* Judges a call by its arguments alone, so it serves for a blocked thread too. */
enum risk calls_risk(const struct task *task, const struct system_call *call);

/* Returns the timeout of a transfer's socket: 0 for none, and -1 if the kernel does not tell. */
int64_t calls_timeout(const struct task *task, const struct system_call *call);

/* Returns a type such as SOCK_STREAM, or 0 if the kernel does not tell. */
int calls_socket_type(const struct task *task, uint64_t fd);
