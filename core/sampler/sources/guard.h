/* Whether a running thread may be stopped just now. Lua decides what to be cautious of, from the
 * calls that a thread and its siblings were seen in. What must be fresh is checked here. */
#pragma once

#include "../snapshot.h"

enum caution {
  CAUTION_CALL = 1,       /* it may be in a call that a stop would harm */
  CAUTION_KERNEL = 2,     /* the same, if it has lately run in the kernel */
  CAUTION_WAITS = 4,      /* the same, if it has just blocked */
  CAUTION_FRAGILE = 8,    /* a stray signal could break its wait, or the call after that */
  CAUTION_SANITIZER = 16, /* it may have to trace itself, if it has a sanitizer's address space */
  CAUTION_RETRIES = 32,   /* it waits again after EINTR */
  CAUTION_PARENT = 64,    /* it may be about to have a child */
};

/* Tells why a running thread must not be stopped now, or SPARED_NOT. */
enum spared guard_spares(struct snapshot *snapshot);

/* Whether the signals of a process with several threads may be addressed to this one. */
bool guard_is_addressee(const struct snapshot *snapshot);

/* Returns a bit for each ignored signal, beginning with signal 1. */
uint64_t guard_ignored_signals(const struct task *task);

/* Whether a signal is pending whose handler the thread is about to run. */
bool guard_awaits_handler(const struct task *task);

/* Tells whether the process of a stopped thread has received a signal that it ignores. */
bool guard_has_stray_signal(const struct task *task, int status);
