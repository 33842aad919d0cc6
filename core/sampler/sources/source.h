/* A source of samples fills snapshots with registers and a copy of the stack. It knows nothing of
 * unwinding or names. All sources see a blocked thread through /proc, and differ in the others. */
#pragma once

#include <signal.h>

#include "../moment.h"

/* Wakes a catcher whose source holds threads. */
#define CATCHER_SIGNAL (SIGRTMIN + 1)

/* Shared with the catchers, which may outlive the sampler. */
struct source {
  const struct source_kind *kind;
  atomic_int owners;
  atomic_int disturbed; /* how many times the program may have noticed a sample */
  void *state;
};

/* What a catcher hands to its source. */
struct capture {
  struct source *source;
  struct moment *moment; /* that it is working on */
  int64_t held_at;       /* when it had interrupted the threads of that moment */
  atomic_bool leaving;
};

/* Only `name` and `take` are required. */
struct source_kind {
  const char *name;
  bool holds; /* it stops threads */

  /* Makes the calls that it depends on, and returns errno if one fails. */
  int (*attempt)(void);
  int (*open)(struct source *source);
  void (*close)(struct source *source);

  /* Runs in the sampler's thread, before the moment. It may defer the snapshots of idle threads,
   * which then get a catcher only if they turn out to have run. */
  void (*prepare)(struct source *source, struct moment *moment);
  /* Runs in a catcher, at the moment, and fills a list of snapshots. */
  void (*take)(struct capture *capture, struct snapshot *first);
};

extern const struct source_kind SOURCE_PERF, SOURCE_PTRACE, SOURCE_BLOCKED, SOURCE_STATES;

/* Returns the errno that keeps this kind from working here, or 0. */
int source_obstacle(const struct source_kind *kind);

struct source *source_open(const struct source_kind *kind); /* NULL sets errno */
void source_release(struct source *source);

/* Whether the stacks of blocked threads can be read, which a seccomp filter may forbid. */
bool source_reads_memory(void);
