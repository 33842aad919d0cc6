/* The source that stops nothing. Before a moment, each running thread's timer is set to fire just
 * then, so all are sampled close together, and before any catcher can displace them. A thread that
 * has left its CPU meanwhile is late, and a catcher hurries its timer. Threads that keep running,
 * or keep waiting, need no catcher at all. */
#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "../../clock.h"
#include "probe.h"
#include "source.h"

#define MICROSECOND (MILLISECOND / 1000)

/* The timers fire this long before the catchers wake. One that is off by more is not punctual. */
#define HEAD_START (100 * MICROSECOND)
#define TOLERANCE (400 * MICROSECOND)

/* A firing stalls its thread for tens of us in a virtual machine, and a thread that is sampled
 * just then is found waiting for it. So the timers fire this far apart, within such a span. */
#define SPACING (150 * MICROSECOND)
#define WIDEST_SPAN (400 * MICROSECOND)

/* A hurried timer. Each firing costs the thread some microseconds, and the kernel throttles more
 * than one in ten. A user's timer gives nothing inside the kernel, and is given up after a while.
 */
#define HURRIED_PERIOD (30 * MICROSECOND)
#define LONGEST_HURRY (600 * MICROSECOND)

/* A catcher looks for hurried samples after the first time, and then ever more rarely. */
#define FIRST_PAUSE (150 * MICROSECOND)
#define LONGEST_PAUSE (2 * MILLISECOND)
#define LONGEST_QUEUE SECOND

/* After so many moments of running or of waiting, a thread is expected to go on with that. A late
 * sample undoes LAPSE punctual ones, of which twice STEADY count, so a hiccup changes nothing. */
enum { STEADY = 8, LAPSE = 6 };

struct perf {
  int anchor; /* the machine's first event takes milliseconds to open, so one stays open */
  bool with_kernel, reads_memory;
  int most_probes;
  atomic_int probes, most_pages;
  atomic_int served, unserved; /* threads with a probe and without, at the present moment */
  int64_t lags[2]; /* by which timers are late: on other CPUs, and on the sampler's own */
  unsigned turn;   /* changes which thread's timer is the first */
};

struct follower {
  struct source *source;
  struct probe probe;
  int64_t due;
  uint64_t program; /* at its last sample */
  int pages;        /* that its stack needs */
  int punctual;     /* its credit from samples that came on time */
  int turns;        /* moments for which it leaves its memory to others */
  bool displaced;   /* by the sampler, when its timer was set */
};

static int perf_attempt(void) {
  int fd = probe_open_idle(false);
  return fd < 0 ? errno : close(fd);
}

static int perf_open(struct source *source) {
  struct perf *perf = calloc(1, sizeof *perf);
  if (!perf) return ENOMEM;
  perf->anchor = probe_open_idle(true);
  perf->with_kernel = perf->anchor >= 0;
  if (!perf->with_kernel) perf->anchor = probe_open_idle(false);
  struct rlimit files;
  getrlimit(RLIMIT_NOFILE, &files);
  perf->most_probes = files.rlim_cur < INT32_MAX ? (int)files.rlim_cur / 2 : INT32_MAX;
  perf->most_pages = PROBE_MOST_PAGES;
  perf->reads_memory = source_reads_memory();
  source->state = perf;
  return 0;
}

static void perf_close(struct source *source) {
  struct perf *perf = source->state;
  if (perf->anchor >= 0) close(perf->anchor);
  free(perf);
}

static void perf_drop_probe(struct follower *follower) {
  if (!follower->probe.samples) return;
  probe_close(&follower->probe);
  ((struct perf *)follower->source->state)->probes--;
  follower->punctual = 0;
}

static void perf_forget(void *kept) {
  struct follower *follower = kept;
  perf_drop_probe(follower);
  source_release(follower->source);
  free(follower);
}

static int perf_pages(const struct perf *perf, const struct follower *follower) {
  int most = perf->most_pages;
  return follower->pages < most ? follower->pages : most;
}

/* Where locked memory runs out, all threads get smaller buffers, and in the end take turns. */
static int perf_give_probe(struct source *source, struct task *task) {
  struct perf *perf = source->state;
  struct follower *follower = task->kept;
  if (!follower) {
    if (!(follower = task->kept = calloc(1, sizeof *follower))) return ENOMEM;
    *follower = (struct follower){.source = source, .pages = PROBE_USUAL_PAGES};
    source->owners++;
    task->forget = perf_forget;
  }
  if (follower->probe.samples) return 0;
  if (follower->turns > 0 || perf->probes >= perf->most_probes) return ENOMEM;
  int error =
      probe_open(&follower->probe, task->tid, perf_pages(perf, follower), perf->with_kernel);
  perf->probes += !error;
  return error == EMFILE || error == ENFILE ? ENOMEM : error;
}

/* Gives up a probe that is not needed, or is needed more by others, or has the wrong size. */
static void perf_review(const struct perf *perf, const struct snapshot *snapshot, int turns) {
  struct follower *follower = snapshot->task->kept;
  if (follower->turns > 0) follower->turns--;
  if (!follower->probe.samples) return;
  follower->turns = turns;
  if (snapshot->history.was_short) follower->pages = PROBE_MOST_PAGES;
  bool is_dormant = snapshot->history.blocked >= STEADY;
  if (turns || is_dormant || follower->probe.pages != perf_pages(perf, follower)) {
    perf_drop_probe(follower);
  }
}

/* For how many moments those that were served must stand back. */
static int perf_share_memory(struct perf *perf) {
  int served = atomic_exchange(&perf->served, 0), unserved = atomic_exchange(&perf->unserved, 0);
  if (!unserved) return 0;
  if (perf->most_pages == PROBE_FEWEST_PAGES || perf->probes >= perf->most_probes) {
    return served ? (unserved + served - 1) / served : 0;
  }
  int most = perf->most_pages;
  perf->most_pages = (most > PROBE_USUAL_PAGES ? PROBE_USUAL_PAGES : most) / 2;
  return 0;
}

static void perf_arm(struct snapshot *snapshot, int64_t due, int64_t lag) {
  struct follower *follower = snapshot->task->kept;
  int64_t period = due - lag - clock_now();
  bool is_worth = period >= HEAD_START && snapshot->history.blocked == 0;
  follower->due = due;
  probe_arm(&follower->probe, is_worth ? period : 0);
  snapshot->deferred |= is_worth && follower->punctual >= STEADY;
}

/* The clock of the thread that the sampler has displaced stands still, so it comes last. */
static void perf_prepare(struct source *source, struct moment *moment) {
  struct perf *perf = source->state;
  int running = perf->served > 1 ? perf->served : 1;
  int64_t spacing = running * SPACING > WIDEST_SPAN ? WIDEST_SPAN / running : SPACING;
  int turns = perf_share_memory(perf), here = sched_getcpu();
  unsigned place = perf->turn++;
  for (int last = 0; last <= 1; last++) {
    for (size_t i = 0; i < moment->count; i++) {
      struct snapshot *snapshot = &moment->snapshots[i];
      if ((snapshot->history.cpu == here) != last || snapshot->task->held) continue;
      snapshot->deferred = snapshot->history.blocked >= STEADY;
      struct follower *follower = snapshot->task->kept;
      if (follower) perf_review(perf, snapshot, turns);
      if (!follower || !follower->probe.samples) continue;
      follower->displaced = last;
      int64_t due = moment->time - HEAD_START - place % running * spacing;
      perf_arm(snapshot, due, perf->lags[last]);
      place += snapshot->history.blocked == 0;
    }
  }
}

static void perf_discard(struct snapshot *snapshot) {
  snapshot->registers.known = 0;
  snapshot->in_kernel = false;
}

/* Takes the sample that was set for this moment, if it came then. */
static bool perf_take_punctual(struct snapshot *snapshot) {
  struct follower *follower = snapshot->task->kept;
  struct perf *perf = follower->source->state;
  struct probe *probe = &follower->probe;
  int64_t time = probe->period ? probe_take(probe, snapshot) : 0, delay = time - follower->due;
  if (time && llabs(delay) <= TOLERANCE && follower->program == snapshot->stat.program) {
    if (snapshot->deferred) perf->lags[follower->displaced] += delay / STEADY;
    follower->punctual += follower->punctual < 2 * STEADY;
    return true;
  }
  perf_discard(snapshot);
  if (probe->period)
    follower->punctual = follower->punctual > LAPSE ? follower->punctual - LAPSE : 0;
  /* It has had the CPU time, so the timer fired where a user's events see nothing. */
  int64_t until = time ? time : clock_now();
  int64_t ran = probe->period ? probe_activity(probe, probe->armed, until).ran : 0;
  snapshot->in_kernel = ran > probe->period + HEAD_START / 2;
  return false;
}

static void perf_collect(struct snapshot *snapshot) {
  struct follower *follower = snapshot->task->kept;
  if (snapshot->history.blocked >= STEADY) {
    snapshot->done = task_is_dormant(snapshot);
    return;
  }
  if (!task_stat(snapshot->task, &snapshot->stat)) return;
  if (!perf_take_punctual(snapshot)) return probe_arm(&follower->probe, 0);
  ((struct perf *)follower->source->state)->served++;
  snapshot->seen = SEEN_RUNNING;
  snapshot->history.cpu = snapshot->stat.cpu;
  snapshot->done = true;
}

/* Returns whether the thread's timer has been hurried, and its sample is to come. */
static bool perf_catch(struct source *source, struct snapshot *snapshot) {
  struct perf *perf = source->state;
  task_look(snapshot, perf->reads_memory);
  struct follower *follower = snapshot->task->kept;
  if (snapshot->seen != SEEN_RUNNING || !snapshot->stat.program) {
    if (follower) follower->punctual = 0;
    snapshot->in_kernel = false;
    return false;
  }
  int error = perf_give_probe(source, snapshot->task);
  if (error == ENOMEM) {
    snapshot->spared = SPARED_MEMORY;
    perf->unserved++;
  } else if (error) {
    task_refuse(snapshot, error);
  }
  if (error) return false;
  perf->served++;
  follower = snapshot->task->kept;
  int64_t now = clock_now();
  if (snapshot->history.has_waited && probe_activity(&follower->probe, now - 1, now).asleep) {
    follower->punctual = 0;
    snapshot->woken = true;
    return false;
  }
  if (perf_take_punctual(snapshot)) return false;
  follower->program = snapshot->stat.program;
  probe_arm(&follower->probe, HURRIED_PERIOD);
  return true;
}

/* Returns whether the wait for a hurried sample is over. */
static bool perf_await(struct snapshot *snapshot, bool gives_up) {
  struct follower *follower = snapshot->task->kept;
  struct probe *probe = &follower->probe;
  int64_t time = probe_take(probe, snapshot);
  struct activity since = probe_activity(probe, probe->armed, time ? time : clock_now());
  struct task_stat stat;
  bool is_same = task_stat(snapshot->task, &stat) && stat.program == snapshot->stat.program;
  if (!time && is_same && !gives_up && since.ran < LONGEST_HURRY && !since.asleep) return false;
  snapshot->in_kernel |= since.ran > 2 * HURRIED_PERIOD;
  if (!is_same) perf_discard(snapshot);
  probe_arm(probe, 0);
  return true;
}

static void perf_finish(struct snapshot *snapshot) {
  snapshot->task->held = false;
  snapshot->done = true;
}

static void perf_capture(struct post *post, struct snapshot *first) {
  int hurried = 0;
  for (struct snapshot *each = first; each; each = each->next) {
    if (atomic_exchange(&each->task->held, true)) {
      each->seen = SEEN_HELD;
      each->done = true;
    } else if (perf_catch(post->source, each)) {
      hurried++;
    } else {
      perf_finish(each);
    }
  }
  int64_t deadline = clock_now() + LONGEST_QUEUE;
  for (int64_t pause = FIRST_PAUSE; hurried > 0; pause += pause < LONGEST_PAUSE ? pause : 0) {
    struct timespec time = clock_timespec(pause);
    nanosleep(&time, NULL);
    for (struct snapshot *each = first; each; each = each->next) {
      if (each->done || !perf_await(each, post->leaving || clock_now() > deadline)) continue;
      perf_finish(each);
      hurried--;
    }
  }
}

const struct source_kind SOURCE_PERF = {.name = "perf",
                                        .attempt = perf_attempt,
                                        .open = perf_open,
                                        .close = perf_close,
                                        .prepare = perf_prepare,
                                        .collect = perf_collect,
                                        .capture = perf_capture};
