/* Hides a ptrace stop from the system call that it broke into. */
#pragma once

#include "arch.h"

/* A list of the reads and writes whose rest is being done. */
struct transfer;

/* `stop` is the stop's status, as waitid gives it. Returns true if the thread has been set going,
 * and will stop again; else it is ready to be let go. */
bool resume_call(struct transfer **transfers, pid_t tid, int stop, const struct system_call *call,
                 uint64_t pc, bool may_finish);

/* Makes each transfer end with what it has. */
void resume_break_off(const struct transfer *transfers);
void resume_free(struct transfer *transfers);
