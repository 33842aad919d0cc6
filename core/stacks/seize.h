/* Takes snapshots, and holds each running thread with ptrace for as long as its copy takes.
 * The calling thread must have no children, and serve nothing else: it returns only when every
 * thread has been let go. */
#pragma once

#include <signal.h>
#include <time.h>

#include "task.h"

/* Wakes a thread that is inside seize_all. */
#define SEIZE_SIGNAL (SIGRTMIN + 1)

struct seize_options {
  bool stacks;       /* without them nothing is held */
  bool finish_calls; /* carry on with a transfer that the stop has cut short */
};

struct tracer {
  struct seize_options options;
  atomic_bool leaving;
  timer_t timer;
};

bool seize_open(struct tracer *tracer); /* in the thread that will use it */
void seize_close(struct tracer *tracer);
void seize_all(struct tracer *tracer, struct snapshot *first);

/* Whether a seccomp filter bars the calls. A child tries them, as the filter may kill for it. */
bool seize_is_filtered(void);
