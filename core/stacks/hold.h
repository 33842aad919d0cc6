/* Takes snapshots, and holds each running thread with ptrace for as long as its copy takes.
 * The calling thread must have no children, and serve nothing else: it returns only when every
 * thread has been let go. */
#pragma once

#include <signal.h>
#include <time.h>

#include "task.h"

/* Wakes a thread that is inside hold_all. */
#define HOLD_SIGNAL (SIGRTMIN + 1)

struct hold_options {
  bool stacks;       /* without them nothing is held */
  bool finish_calls; /* carry on with a transfer that the stop has cut short */
};

struct holder {
  struct hold_options options;
  atomic_bool leaving;
  timer_t timer;
};

bool hold_open(struct holder *holder); /* in the thread that will use it */
void hold_close(struct holder *holder);
void hold_all(struct holder *holder, struct snapshot *first);

/* Whether a seccomp filter bars the calls. A child tries them, as the filter may kill for it. */
bool hold_is_filtered(void);
